"""Put a template's parameters into factoryctl.yaml as variables."""

from collections.abc import Collection

from factoryctl.convert.destination import Destination
from factoryctl.convert.imported import Imported, variables_in
from factoryctl.convert.outcome import ImportOutcome
from factoryctl.convert.placeholders import spelled
from factoryctl.model.address import Address
from factoryctl.model.definition import MARK
from factoryctl.model.diagnostics import Failure, warning
from factoryctl.model.tree import identical, strings
from factoryctl.secrets.redactor import redact_text
from factoryctl.yamlio import writer

_UNSET_HEADING = "# The template gave these no value. Set each under `variables`, here or in an environment:"


def add_variables(
    destination: Destination,
    imported: Imported,
    chosen: Collection[Address],
    force: bool,
    outcome: ImportOutcome,
) -> None:
    """Add the variables that the chosen artifacts use to factoryctl.yaml.

    With --env, values from a parameters file that the user named go under that environment.
    """
    if not (imported.variables or imported.unset):
        return
    used = variables_in((imported.bodies[address] for address in chosen), imported.variables)
    used_by_new = variables_in((imported.bodies[address] for address in outcome.added), imported.variables)
    settings, environment = destination.settings, destination.environment
    for name, marked in imported.variables.items():
        if name not in used:
            continue
        value = spelled(marked)
        is_its_own = destination.selection.env and name in imported.given
        declared = environment.declared_variables.get(name)
        if is_its_own and declared and identical(declared.value, value):
            continue
        holder = (*environment.path, "variables") if is_its_own else ("variables",)
        present = settings.get(holder) or {}
        if name in present and identical(present[name], value):
            continue
        if name in present and not force:
            if is_its_own or name in used_by_new:
                remedy = f"Add --force to take the template's, or give the project's with --var {name}=VALUE."
                raise Failure(
                    f"The variable '{name}' has another value in the project than in the template.", remedy
                )
            message = f"The variable '{name}' keeps its value in the project, though the template's differs."
            outcome.warnings.append(warning(message, "Add --force to take the template's."))
            continue
        settings.set((*holder, name), value)
        outcome.variables.append(name)
        for secret in (secret for _, text in strings(marked) for secret in MARK.findall(text)):
            outcome.secrets.setdefault(secret, []).append(f"the variable {name}")
    outcome.unset = {
        name: redact_text(" ".join(about.split()))
        for name, about in imported.unset.items()
        if name in used and name not in environment.declared_variables
    }
    lines = [f"  # {writer.flow(name)}:  # {_printable(about)}" for name, about in outcome.unset.items()]
    if lines := [line for line in lines if not settings.mentions(line)]:
        opening = ["variables:"] if destination.is_new and not outcome.variables else []
        settings.footer = "\n".join([*opening, f"  {_UNSET_HEADING}", *lines, ""])


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
