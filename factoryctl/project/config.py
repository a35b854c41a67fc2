"""Read and check factoryctl.yaml."""

import os
import re
from dataclasses import dataclass
from pathlib import Path as FilePath

from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.schema_errors import violations
from factoryctl.model.tree import Body, Json, path_text
from factoryctl.project.config_schema import CONFIG_SCHEMA
from factoryctl.project.files import SourceFile

CONFIG_NAME = "factoryctl.yaml"
CONFIG_NAMES = (CONFIG_NAME, "factoryctl.yml")
DEFAULT_SOURCE = "resources"
LOCAL = "local"
WORK_FOLDER = ".factoryctl"
_MISNAMED = re.compile(r"\.?factory[-_]?ctl\.(?:ya?ml.*|txt|json|toml)", re.IGNORECASE)


@dataclass(frozen=True)
class Config:
    root: FilePath
    file: SourceFile
    settings: Body

    @property
    def environments(self) -> list[str]:
        """The names of the declared environments. `local` exists whether or not it is among them."""
        return list(self.settings.get("environments") or {})

    @property
    def with_local(self) -> list[str]:
        """The names of all environments, declared or not."""
        return list(dict.fromkeys([*self.environments, LOCAL]))

    def choose(self, name: str | None, alternative: str = "") -> str:
        """The environment that `--env` means. `alternative` is a further remedy for a missing one."""
        known = self.with_local
        if name is None and known != [LOCAL]:
            raise Failure(
                "This project has environments, so say which one to use.",
                f"Add --env NAME or set FACTORYCTL_ENV. The environments are: {', '.join(known)}."
                + (alternative and f"\n{alternative}"),
            )
        name = name or LOCAL
        for candidate in known:
            if candidate.lower() == name.lower():
                return candidate
        hint = did_you_mean(name, known) or f"The environments are: {', '.join(known)}."
        if known == [LOCAL]:
            hint += f" Declare others under `environments` in {CONFIG_NAME}."
        raise Failure(f"There is no environment '{name}'.", hint)


def find_config(root: FilePath) -> FilePath | None:
    """Return the folder's factoryctl.yaml, or None if a project may be started there."""
    entries = sorted(root.iterdir())
    found = [path for path in entries if path.name.lower() in CONFIG_NAMES]
    if len(found) > 1:
        raise Failure(f"Both {found[0].name} and {found[1].name} are here.", f"Keep only {CONFIG_NAME}.")
    if found:
        return found[0]
    for path in entries:
        if _MISNAMED.fullmatch(path.name):
            raise Failure(f"There is no {CONFIG_NAME} here, but there is {path.name}.", "Rename it.")
    if (above := _project_above(root)) and root.absolute().is_relative_to(above / DEFAULT_SOURCE):
        raise _elsewhere(root, above)
    return None


def _project_above(root: FilePath) -> FilePath | None:
    return next((one for one in root.absolute().parents if os.path.isfile(one / CONFIG_NAME)), None)


def _elsewhere(root: FilePath, project: FilePath) -> Failure:
    way = os.path.relpath(project, root)
    return Failure(
        f"There is no {CONFIG_NAME} in {root}, which is inside a project.",
        f"Run the command in {project}, or add `-C {way}`.",
    )


def load_config(root: FilePath) -> Config:
    root = root.absolute()
    path = find_config(root)
    if path is None:
        if not (root / DEFAULT_SOURCE).is_dir():
            if above := _project_above(root):
                raise _elsewhere(root, above)
            raise Failure(
                f"There is no {CONFIG_NAME} in {root}.",
                "Start a project with `factoryctl init` or `factoryctl import`, or point to one with -C DIR.",
            )
        return Config(root, SourceFile(root / CONFIG_NAME), {})
    file = SourceFile(path)
    settings = _canonical_case(file.yaml_mapping(), CONFIG_SCHEMA)
    if errors := [
        Diagnostic(message, remedy, file.locate(where), path=path_text(settings, where))
        for where, message, remedy in violations(CONFIG_SCHEMA, settings)
    ]:
        raise Failure.of(errors)
    return Config(root, file, _with_distinct_environments(settings, file))


def _canonical_case(value: Json, schema: Json) -> Json:
    """Accept our own keys and choices in any letter case, and one item where a list is due."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, str):
        choices = {choice.lower(): choice for choice in schema.get("enum", ())}
        return [value] if "items" in schema else choices.get(value.lower(), value)
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    by_lower_case = {key.lower(): key for key in properties if key not in value}
    result = {}
    for written, item in value.items():
        key = by_lower_case.pop(written.lower(), written)
        result[key] = _canonical_case(item, properties.get(key, schema.get("additionalProperties")))
    return result


def _with_distinct_environments(settings: Body, file: SourceFile) -> Body:
    """Refuse environments whose names differ only in case, since they become folder names."""
    environments: Body = {}
    for name, values in (settings.get("environments") or {}).items():
        if name.lower() in map(str.lower, environments):
            raise file.failure(f"Another environment is also called '{name}'.", path=("environments", name))
        environments[LOCAL if name.lower() == LOCAL else name] = values or {}
    return settings | {"environments": environments}
