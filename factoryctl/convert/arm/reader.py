"""Turn a template into definitions, variables and secrets."""

import json
from collections.abc import Mapping
from pathlib import Path as FilePath

from factoryctl.convert.arm.alerts import fixed_scopes, without_arm_ids
from factoryctl.convert.arm.evaluation import ArmScope, Work
from factoryctl.convert.arm.files import ArmFile, named, parameters_beside, read_parameters
from factoryctl.convert.arm.modules import output
from factoryctl.convert.arm.resources import Resources
from factoryctl.convert.arm.secrets import without_secrets
from factoryctl.convert.arm.secure_types import resolved
from factoryctl.convert.imported import Imported, is_synapse_type, portable, started_among, variables_in
from factoryctl.convert.placeholders import SecretNames, variable_mark
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure, counted, did_you_mean, warning
from factoryctl.model.kinds import GLOBAL_PARAMETER
from factoryctl.model.tree import Body, Json, dig

_TYPES = {"int": int, "bool": bool, "array": list, "object": dict, "secureobject": dict}


def read_template(
    path: FilePath, parameters: FilePath | None, assigned: Mapping[str, str], names: SecretNames
) -> Imported:
    """Import a template. `assigned` overrides the parameters file, which overrides the defaults."""
    file = ArmFile(path)
    document = file.mapping()
    if "resources" not in document:
        raise file.failure(
            "This is not an ARM template: it has no `resources`.",
            "Give a template, or the Studio folder that holds pipeline/, dataset/ and the rest.",
        )
    values = parameters or parameters_beside(path)
    work = Work(names, {name.lower(): text for name, text in assigned.items()})
    source = _Parameters(read_parameters(values) if values else {})
    resources = Resources()
    try:
        scope = ArmScope(file, document, (), work, source.value, output)
        resources.read(scope, ())
        _add_side_globals(path, resources)
        errors = resources.errors or _unknown(assigned, scope)
        if errors:
            raise Failure.of({error.message: error for error in reversed(errors)}.values())
        if not resources.bodies and any(map(is_synapse_type, resources.foreign)):
            message = "This is the template of a Synapse workspace, and holds no Data Factory artifact."
            raise file.failure(
                message, "To move its pipelines to a factory, import the workspace's Git folder."
            )
        if not resources.bodies:
            raise file.failure("This template holds no Data Factory artifact.")
        bodies = {address: portable(address, body) for address, body in sorted(resources.bodies.items())}
        without_arm_ids(bodies, resources, work.variables)
        bodies = without_secrets(bodies, work.variables, names)
    except RecursionError:
        raise file.failure("This template's variables and expressions are nested too deeply.") from None
    variables = work.variables
    imported = Imported(bodies, started_among(resources.bodies), variables.values, unset=variables.unset)
    imported.given = source.from_file if parameters else set()
    imported.warnings = _warnings(resources, work, variables_in(bodies.values(), variables.values))
    imported.warnings += fixed_scopes(bodies)
    return imported


class _Parameters:
    def __init__(self, entries: Mapping[str, Body]) -> None:
        self.entries = entries
        self.from_file: set[str] = set()

    def value(self, scope: ArmScope, parameter: str) -> Json:
        path = ("parameters", parameter)
        definitions, variables, secure = (
            scope.mapping(("definitions",)),
            scope.work.variables,
            scope.work.secure,
        )
        declaration = resolved(scope.mapping(path), definitions)
        form, entry = declaration["type"], self.entries.get(parameter.lower(), {})
        is_given = parameter.lower() in scope.work.given
        # Bicep allows a secure object no default but an empty one, which says nothing about its keys.
        has_keys = is_given or entry.get("value") is not None or declaration.get("defaultValue")
        if form == "securestring" or (form == "secureobject" and not has_keys):
            return secure.unknown(parameter, form)
        if "reference" in entry and not (form == "secureobject" and is_given):
            return secure.unknown(parameter, form)
        name = variables.declare(parameter, form)
        about = dig(declaration, "metadata", "description") or declaration.get("metadata")
        about = f"{form}: {about}" if isinstance(about, str) else form
        if is_given:
            variables.values[name] = _typed(scope, parameter, form)
        elif entry.get("value") is not None:
            variables.values[name] = entry["value"]
            self.from_file.add(name)
        elif "defaultValue" not in declaration and declaration.get("nullable"):
            return None
        elif "defaultValue" not in declaration:
            variables.unset[name] = about
        else:
            try:
                default = scope.value((*path, "defaultValue"))
            except Failure as failure:
                variables.unset[name] = f"{about} (Its default is of no use here. {failure})"
            else:
                if scope.work.deployment.is_awaited_by(default):
                    variables.unset[name] = f"{about} (Only a deployment can work out its default.)"
                else:
                    variables.values[name] = default
        value = variables.values.get(name)
        hidden = secure.hidden(value, declaration, definitions, (parameter,))
        if form != "secureobject" and hidden == value:
            return variable_mark(name)
        # It holds secrets, so it is written where it is used, and is no variable.
        variables.values.pop(name, None)
        variables.unset.pop(name, None)
        self.from_file.discard(name)
        return secure.unknown(parameter, form) if hidden is None else hidden


def _typed(scope: ArmScope, parameter: str, form: str) -> Json:
    text = scope.work.given[parameter.lower()]
    if form not in _TYPES:
        return text
    try:
        value = json.loads(text)
    except ValueError:
        value = text
    if type(value) is not _TYPES[form]:
        raise Failure(f"The parameter '{parameter}' is of type {form}.", "Write its value as JSON.")
    return value


def _unknown(assigned: Mapping[str, str], scope: ArmScope) -> list[Diagnostic]:
    known = [*scope.mapping(("parameters",)), *scope.work.variables.types]
    return [
        Diagnostic(f"--var sets '{name}', which is no parameter of the template.", did_you_mean(name, known))
        for name in assigned
        if name.lower() not in map(str.lower, known)
    ]


def _add_side_globals(template: FilePath, resources: Resources) -> None:
    """Add global parameters from the separate file that Studio writes if the template omits them."""
    folder = named(template.parent, "globalParameters")
    if not folder or any(address.kind is GLOBAL_PARAMETER for address in resources.bodies):
        return
    for path in sorted(folder.glob("*_GlobalParameters.json"))[:1]:
        file = ArmFile(path)
        for name, body in file.mapping().items():
            if not isinstance(body, dict):
                raise file.failure("A global parameter must have a type and a value.", path=(name,))
            resources.bodies[Address(GLOBAL_PARAMETER, name)] = body


def _warnings(resources: Resources, work: Work, used: set[str]) -> list[Diagnostic]:
    found = [
        warning(f"Left out {counted(number, 'resource')} of type {form}, which is no part of a factory.")
        for form, number in resources.foreign.items()
    ]
    found += (
        warning(f"Left out the resource at {file.locate(path)}: its condition is false.")
        for file, path in resources.switched_off
    )
    found += (warning(f"Left out {settings}.") for settings in dict.fromkeys(resources.unread))
    for name, by in work.variables.computed_with.items():
        rest = "Changing the variable will not change that." if name in used else "It is not a variable."
        found.append(warning(f"{by} used the present value of '{name}', and the result is now fixed.", rest))
    return found
