"""Get a `yes`, and consent to each risk, before anything is written."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from factoryctl.model.diagnostics import Diagnostic, Failure, counted
from factoryctl.model.risks import Consent, Risk, RiskName
from factoryctl.plan.risks import alternatives
from factoryctl.workflows.operator import Operator

NAMED_ONE_BY_ONE = 3


@dataclass(frozen=True)
class Approval:
    """What the command line grants in advance."""

    automatic: bool = False
    consents: Sequence[Consent] = ()
    lock_timeout: float = 0

    def obtain(self, operator: Operator, question: str, risks: Sequence[Risk] = ()) -> None:
        """Get approval, or fail.

        `risks` are those without consent, and at a prompt one `yes` covers them too.
        """
        if self.automatic or not operator.can_answer:
            errors = _refusals(risks)
            if not self.automatic:
                errors.append(Diagnostic("There is no terminal to ask for approval.", "Add --auto-approve."))
            if errors:
                raise Failure.of(errors)
        elif not operator.confirm(question, risks):
            raise Failure("Cancelled. Nothing has been written.")


def allow_options(risks: Sequence[Risk]) -> list[str]:
    """Return the narrowest `--allow` flags for these risks, or one per risk name if there are many."""
    by_name: dict[RiskName, list[str]] = defaultdict(list)
    for risk in risks:
        by_name[risk.name].append(f"{risk.name}:{risk.address}" if risk.address else risk.name)
    values = [
        value
        for name, each in by_name.items()
        for value in (each if len(each) <= NAMED_ONE_BY_ONE else [name])
    ]
    return [word for value in values for word in ("--allow", value)]


def _refusals(risks: Sequence[Risk]) -> list[Diagnostic]:
    """Return one error for all the risks without consent. The plan has just listed them."""
    if not risks:
        return []
    message = f"Consent is lacking for {counted(len(risks), 'risk')} of this plan. Nothing has been written."
    remedy = [*alternatives(risks), f"To accept, add: {shlex.join(allow_options(risks))}"]
    return [Diagnostic(message, "\n".join(remedy))]
