"""Check a project offline, in one environment or in each."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from factoryctl.checks.finding import Rule
from factoryctl.checks.policy_settings import read_policies
from factoryctl.checks.run import check
from factoryctl.model.diagnostics import Diagnostic, Failure, Severity, without_repeats, without_uses
from factoryctl.project.config import LOCAL, load_config
from factoryctl.project.environment import Environment
from factoryctl.project.factory_settings import factory_settings
from factoryctl.project.load import load_artifacts
from factoryctl.project.other_environments import refuse_shared_factory
from factoryctl.project.selection import Selection


@dataclass
class Validation:
    strict: bool
    environments: list[str] = field(default_factory=list)
    artifacts: int = 0
    policies: dict[str, Rule] = field(default_factory=dict)
    # Each diagnostic with the environments that it holds in.
    found: dict[Diagnostic, list[str]] = field(default_factory=lambda: defaultdict(list))

    def count(self, severity: Severity) -> int:
        return sum(diagnostic.severity is severity for diagnostic in self.found)

    @property
    def passed(self) -> bool:
        return not (self.found if self.strict else self.count(Severity.ERROR))


def validate(selection: Selection, strict: bool) -> Validation:
    """Validate a project. Its errors are part of the result, and are never raised."""
    result = Validation(strict)
    try:
        config = load_config(selection.root)
        result.environments = (
            [config.choose(selection.env)] if selection.env else config.environments or [LOCAL]
        )
    except Failure as failure:
        result.found = {diagnostic: [] for diagnostic in failure.diagnostics}
        return result
    first: dict[Diagnostic, Diagnostic] = {}
    for name in result.environments:
        environment = Environment(config, name, selection)
        diagnostics = _unreachable(environment)
        try:
            environment.check_settings()
            factory_settings(environment, offline=True)
            refuse_shared_factory(environment)
        except Failure as failure:
            diagnostics += failure.diagnostics
        try:
            declared = load_artifacts(environment)
            result.policies |= {policy.rule.name: policy.rule for policy in read_policies(environment)}
            result.artifacts = max(result.artifacts, len(declared))
            diagnostics += without_repeats(finding.diagnostic() for finding in check(declared, environment))
        except Failure as failure:
            diagnostics += failure.diagnostics
        for diagnostic in dict.fromkeys(first.setdefault(without_uses(one), one) for one in diagnostics):
            result.found[diagnostic].append(name)
    return result


def _unreachable(environment: Environment) -> list[Diagnostic]:
    """Warn of an environment that names no factory. It can still be exported and drawn."""
    absent = [key for key in ("resourceGroup", "factory") if not environment.settings.get(key)]
    if environment.name == LOCAL or not absent:
        return []
    message = f"The environment '{environment.name}' does not give its {' or '.join(absent)}."
    failure = environment.failure((), message, "Nothing can be planned for it until it does.")
    return [replace(failure.diagnostics[0], severity=Severity.WARNING)]
