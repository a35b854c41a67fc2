"""Find a factory's artifacts among a template's resources, through nested and linked templates."""

from collections import Counter
from functools import partial
from pathlib import Path

from factoryctl.convert.arm.deployment import group_id
from factoryctl.convert.arm.evaluation import ArmScope
from factoryctl.convert.arm.modules import DEPLOYMENT, inner_template, resource_paths
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.kinds import ALERT, ENDPOINT, GLOBAL_PARAMETER, KINDS, NETWORK, Home, Kind
from factoryctl.model.tree import Body, JsonPath, dig
from factoryctl.project.files import SourceFile

FACTORY = "Microsoft.DataFactory/factories"
_MOST_TEMPLATES = 1000
_MOST_ERRORS = 50


def arm_type(kind: Kind) -> str:
    if kind.home is Home.GROUP:
        return f"Microsoft.Insights/{kind.collection}"
    parent = f"{FACTORY}/{NETWORK.collection}" if kind is ENDPOINT else FACTORY
    return f"{parent}/{kind.plural if kind.plural.lower() == kind.collection else kind.collection}"


_KINDS = {arm_type(kind).lower(): kind for kind in KINDS}


class Resources:
    def __init__(self) -> None:
        self.bodies: dict[Address, Body] = {}
        self.foreign: Counter[str] = Counter()
        self.switched_off: dict[tuple[SourceFile, JsonPath], None] = {}
        self.unread: list[str] = []  # settings that are not imported, such as tags
        self.errors: list[Diagnostic] = []
        self.factory: str | None = None
        self.groups: dict[Address, str] = {}  # the id of the resource group that each alert is deployed to
        self._templates = 0
        self._open: list[str] = []

    def read(self, scope: ArmScope, path: JsonPath, parent_type: str = "", parent_name: str = "") -> None:
        """Collect the artifacts under `path`, which leads to a template or to a parent resource."""
        for resource in resource_paths(scope, path):
            try:
                if len(self.errors) < _MOST_ERRORS:
                    self._resource(scope, resource, parent_type, parent_name)
            except Failure as failure:
                self.errors += failure.diagnostics

    def _resource(self, scope: ArmScope, path: JsonPath, parent_type: str, parent_name: str) -> None:
        resource = scope.mapping(path)
        form = resource.get("type")
        if not isinstance(form, str) or not isinstance(resource.get("name"), str):
            raise scope.failure(path, "A resource needs a `type` and a `name`.")
        is_relative = parent_type and "." not in form
        form = f"{parent_type}/{form}" if is_relative else form
        kind = _KINDS.get(form.lower())
        if not kind and form.lower() not in (FACTORY.lower(), DEPLOYMENT.lower()):
            self.foreign[form] += 1
            return
        if resource.get("existing") is True:
            return
        read = partial(self._instance, scope, path, form, parent_name if is_relative else "")
        if form.lower() == DEPLOYMENT.lower() and not _may_hold_artifacts(scope, path):
            self._deployment(scope, path)  # only to count its resources: its loop and condition do not matter
        elif "copy" in resource:
            scope.repeat((*path, "copy"), read, is_resource=True)
        else:
            read()

    def _instance(self, scope: ArmScope, path: JsonPath, form: str, parent_name: str) -> None:
        if not self._is_wanted(scope, path):
            return
        if form.lower() == DEPLOYMENT.lower():
            self._deployment(scope, path)
            return
        resource, kind = scope.mapping(path), _KINDS.get(form.lower())
        name = str(scope.value((*path, "name")))
        name = f"{parent_name}/{name}" if parent_name else name
        if unread := _unread(resource, kind):
            self.unread.append(f"{', '.join(unread)} of the resource at {scope.file.locate(path)}")
        if kind:
            self._artifact(scope, path, kind, name)
        elif dig(resource, "properties", "globalParameters"):
            self._add_globals(scope, (*path, "properties", "globalParameters"))
        if resource.get("resources"):
            self.read(scope, path, form, name)

    def _is_wanted(self, scope: ArmScope, path: JsonPath) -> bool:
        where = (*path, "condition")
        if scope.raw(where) is None or scope.needed(scope.value(where), where, "A `condition`") is not False:
            return True
        self.switched_off[scope.file, path] = None
        return False

    def _artifact(self, scope: ArmScope, path: JsonPath, kind: Kind, name: str) -> None:
        where = (*path, "name")
        if kind.home is not Home.GROUP:
            if "/" not in name:
                name = str(scope.needed(name, where, "A resource's name"))
            factory, _, name = name.partition("/")
            factory = str(scope.work.variables.filled(factory)).lower()
            self.factory = self.factory or factory
            if factory != self.factory:
                raise scope.failure(
                    where, "This belongs to a second factory.", "Import one factory at a time."
                )
        name = str(scope.needed(name, where, "A resource's name"))
        if not name:
            raise scope.failure(where, "A resource's name must be the factory's name, a / and its own.")
        if kind is GLOBAL_PARAMETER:
            self._add_globals(scope, (*path, "properties"))
        else:
            self._add(scope, path, Address(kind, name), self._object(scope, (*path, "properties")))

    def _add_globals(self, scope: ArmScope, path: JsonPath) -> None:
        for name, body in self._object(scope, path).items():
            if isinstance(body, str):
                body = scope.needed(body, (*path, name), "A whole definition")
            if not isinstance(body, dict):
                raise scope.failure((*path, name), "A global parameter must have a type and a value.")
            self.bodies[Address(GLOBAL_PARAMETER, name)] = body

    def _object(self, scope: ArmScope, path: JsonPath) -> Body:
        value = scope.value(path)
        if isinstance(value, str):
            value = scope.needed(value, path, "A whole definition")
        if not isinstance(value, dict | None):
            raise scope.failure(path, "This must be an object.")
        for parameter in scope.work.secure.used_whole(value):
            raise scope.failure(
                path,
                f"This uses the whole of the secure object '{parameter}', whose keys are not given.",
                """Give them with --var 'NAME={"KEY": ""}', or with --parameters. No value is copied.""",
            )
        return value or {}

    def _add(self, scope: ArmScope, path: JsonPath, address: Address, body: Body) -> None:
        if address in self.bodies:
            raise scope.failure(path, f"The template declares {address} twice.", "Names ignore letter case.")
        self.bodies[address] = body
        if address.kind is ALERT:
            self.groups[address] = group_id(scope.redirection())

    def _deployment(self, scope: ArmScope, path: JsonPath) -> None:
        self._templates += 1
        if self._templates > _MOST_TEMPLATES:
            raise scope.failure(path, f"This takes in more than {_MOST_TEMPLATES:,} templates.")
        inner, template = inner_template(scope, path)
        if template:
            self.read(inner, template)
            return
        if inner.file.name in self._open:
            raise scope.failure((*path, "properties"), f"{Path(inner.file.path).name} links to itself.")
        self._open.append(inner.file.name)
        try:
            self.read(inner, template)
        finally:
            self._open.pop()


def _may_hold_artifacts(scope: ArmScope, deployment: JsonPath) -> bool:
    template = (*deployment, "properties", "template")
    if scope.raw(template) is None:
        return True
    forms = {path: str(scope.raw((*path, "type"))).lower() for path in resource_paths(scope, template)}
    return any(
        _may_hold_artifacts(scope, path) if form == DEPLOYMENT.lower() else form in (*_KINDS, FACTORY.lower())
        for path, form in forms.items()
    )


def _unread(resource: Body, kind: Kind | None) -> list[str]:
    """List the settings that an import leaves out, of an artifact or, with no kind, of the factory."""
    settings = {key: resource.get(key) for key in ("tags", "identity")}
    if kind is None and isinstance(resource.get("properties"), dict):
        settings |= resource["properties"]
    return [f"`{key}`" for key, value in settings.items() if value and key != "globalParameters"]
