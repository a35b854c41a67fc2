"""Nested and linked templates, which Bicep calls modules: their parameters and their outputs."""

import re
from functools import partial
from pathlib import Path

from factoryctl.convert.arm.evaluation import ArmScope
from factoryctl.convert.arm.files import ArmFile, named
from factoryctl.convert.arm.secure_types import resolved
from factoryctl.model.tree import Body, Json, JsonPath, dig
from factoryctl.project.files import SourceFile

DEPLOYMENT = "Microsoft.Resources/deployments"
_JSON_NAME = re.compile(r"(?:^|[/\ufdd3])([^/\\?\ufdd1\ufdd3]+\.json)", re.IGNORECASE)


def inner_template(outer: ArmScope, deployment: JsonPath) -> tuple[ArmScope, JsonPath]:
    """Return the scope in which a deployment's template is evaluated, and the path to that template."""
    path = (*deployment, "properties")
    argument = partial(_argument, outer, (*path, "parameters"))

    def redirection() -> Body:
        given = (key for key in ("subscriptionId", "resourceGroup") if key in outer.mapping(deployment))
        return outer.redirection() | {key: outer.value((*deployment, key)) for key in given}

    def scope_of(file: SourceFile, document: Body, template: JsonPath) -> ArmScope:
        scope = ArmScope(file, document, template, outer.work, argument, output)
        scope.redirection = redirection
        return scope

    if outer.raw((*path, "template")) is None:
        file = ArmFile(_linked_file(outer, (*path, "templateLink")))
        return scope_of(file, file.mapping(), ()), ()
    default = "inner" if outer.raw((*outer.path, "languageVersion")) else "outer"
    is_inner = str(outer.raw((*path, "expressionEvaluationOptions", "scope")) or default).lower() == "inner"
    path = (*path, "template")
    return scope_of(outer.file, outer.document, path) if is_inner else outer, path


def resource_paths(scope: ArmScope, holder: JsonPath) -> list[JsonPath]:
    """Return the path of each resource in the template or parent resource at `holder`."""
    path = (*holder, "resources")
    listed = scope.raw(path)
    if not isinstance(listed, list | dict):
        raise scope.failure(path, "`resources` must be a list.")
    return [(*path, key) for key in (listed if isinstance(listed, dict) else range(len(listed)))]


def output(scope: ArmScope, deployment: str, name: str) -> list[Json]:
    """Evaluate an output of the nested deployment with this id or name.

    The list is empty if there is no such output, or if a `copy` loop creates it or the deployment.
    """
    wanted = deployment.rpartition("/deployments/")[2]
    for path in resource_paths(scope, scope.path):
        declared = scope.raw((*path, "properties", "template", "outputs", name))
        if dig(declared, "value") is None or "copy" in scope.mapping(path):
            continue
        if wanted == path[-1] or wanted == scope.value((*path, "name")):
            scope.work.count_step()
            inner, template = inner_template(scope, path)
            return [inner.value((*template, "outputs", name, "value"))]
    return []


def _argument(outer: ArmScope, arguments: JsonPath, inner: ArmScope, name: str) -> Json:
    declared, secure = (*inner.path, "parameters", name), outer.work.secure
    definitions = inner.mapping((*inner.path, "definitions"))
    declaration = resolved(inner.mapping(declared), definitions)

    def hidden(value: Json) -> Json:
        return value and secure.hidden(value, declaration, definitions, (name,))

    for path in [(*arguments, given) for given in outer.mapping(arguments) if given.lower() == name.lower()]:
        entry = outer.value(path)  # Bicep makes the whole entry an expression if it has a condition
        if not isinstance(entry, dict):
            raise outer.failure(path, "This must be an object.")
        if "value" not in entry:  # a reference to Key Vault
            return secure.unknown(name, declaration["type"])
        if entry["value"] is not None or "defaultValue" not in declaration:
            return hidden(entry["value"])
    if "defaultValue" not in declaration and not declaration.get("nullable"):
        raise outer.failure(arguments, f"This gives its template no value for '{name}'.")
    return hidden(inner.value((*declared, "defaultValue")))


def _linked_file(scope: ArmScope, path: JsonPath) -> Path:
    """Find a linked template beside its parent, or in linkedTemplates/. Nothing is downloaded."""
    folder = Path(scope.file.path).parent
    link = scope.value(path)
    names = _JSON_NAME.findall(str(dig(link, "relativePath") or dig(link, "uri")))
    for place in (folder, folder / "linkedTemplates") if names else ():
        if found := named(place, names[-1]):
            return found
    raise scope.failure(
        path,
        f"The linked template{f' {names[-1]}' if names else ''} is not beside this one.",
        "Put a copy in the same folder. Nothing is downloaded.",
    )
