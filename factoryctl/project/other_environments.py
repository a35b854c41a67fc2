"""Read the environments other than the chosen one, and refuse two that name one factory."""

import os
from contextlib import suppress
from pathlib import Path

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.connections import foreign_stages, stages, words
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import Failure
from factoryctl.model.tree import JsonPath
from factoryctl.project.config import LOCAL, Config
from factoryctl.project.environment import Environment
from factoryctl.project.load import ADJUSTING, READING, run_stages
from factoryctl.project.selection import Selection
from factoryctl.project.source_map import Cause, SourceMap

_ORDINARY_WORDS = {"test", "staging", "qa"}
_FACTORY_KEYS = ("factory", "resourceGroup", "subscription", "endpoint", "cloud")


def other_environments(environment: Environment) -> dict[str, Environment]:
    """Return them by name, without this command's variables, which are meant for the chosen one."""
    config = environment.config
    return {
        name: _plain(config, name) for name in config.environments if name not in (LOCAL, environment.name)
    }


def _plain(config: Config, name: str) -> Environment:
    return Environment(config, name, Selection(config.root), exported=False)


def declared_in(config: Config, name: str) -> dict[Address, Artifact]:
    """Return as much of an environment as can be loaded without this command's variables.

    The bodies may hold secrets, so they are only for comparing.
    """
    with suppress(Failure):
        entries, _ = run_stages(_plain(config, name), [*READING, *ADJUSTING], [])
        return {
            at: Artifact(at, Definition(entry.body), source=entry.source_map) for at, entry in entries.items()
        }
    return {}


def passed_in(environment: Environment, artifact: Artifact, path: JsonPath) -> list[Path | None]:
    """Return each variable file that supplies part of a value; None for `--var` or an exported variable."""
    if not isinstance(artifact.source, SourceMap):
        return []
    files = dict(
        zip((one.file for one in environment.variable_files), environment.selection.var_files, strict=True)
    )
    origins = (origin.file for origin in artifact.source.trace(path) if origin.cause is Cause.VARIABLE)
    return [files[file] if file else None for file in origins if file is None or file in files]


def named_by(environment: Environment, file: Path) -> str | None:
    """Return the environment or stage that a variable file's name, or else its nearest folder, names.

    That is the chosen environment's name if the file suits it. Outside the project one folder counts.
    """
    path, root = Path(os.path.abspath(file)), Path(os.path.abspath(environment.config.root))
    steps = path.relative_to(root).parts if path.is_relative_to(root) else path.parts[-2:]
    own, others = environment.name, other_environments(environment)
    for step, place in zip(reversed(steps), (path, *path.parents), strict=False):
        found = [name for name in (own, *others) if words(name) and words(name) <= words(step)]
        # prod.yaml may serve prod-eu beside prod, but prod-eu.yaml is not for prod.
        found = [name for name in found if not any(words(name) < words(longer) for longer in (*found, own))]
        if own in found or not {*found}.isdisjoint(environment.partners):
            return own
        if _is_ordinary_name(place, found):
            continue
        if found:
            return found[0]
        if stages(step) & stages(own):
            if not any(stages(step) & stages(name) for name in others):
                return own
        elif foreign := stages(step) & foreign_stages(own, others):
            return min(foreign)
    return None


def _is_ordinary_name(path: Path, environments: list[str]) -> bool:
    """Whether a stage is an ordinary word, as in test-data.yaml with no prod-data.yaml beside it."""
    named = stages(path.name)
    if not (named and named <= _ORDINARY_WORDS) or any(words(name) - named for name in environments):
        return False
    rest = words(path.name) - named
    return all(words(piece) != named for piece in path.name.split(".")) and not any(
        stages(other.name) - named and words(other.name) - stages(other.name) == rest
        for other in path.parent.glob("*")
    )


def is_from_studio(artifact: Artifact) -> bool:
    """Whether a file of Studio's declares it. Studio writes the values of the development factory."""
    file = artifact.source.trace(())[-1].file if isinstance(artifact.source, SourceMap) else None
    return bool(file and file.name.lower().endswith(".json"))


def refuse_shared_factory(environment: Environment) -> None:
    """Refuse two environments that name one factory: each would deploy over the other, or destroy it."""
    others = other_environments(environment) if environment.name != LOCAL else {}
    chosen: dict[str, str] = {}
    for key in _FACTORY_KEYS if others else ():
        with suppress(Failure):  # reported by whatever needs the setting
            chosen[key] = _folded(environment.setting(key))
    for name, other in others.items():
        compared = {key: _folded(value) for key, value in other.declared_settings(*_FACTORY_KEYS).items()}
        # Azure gives each factory name out once, so only a setting that is known to differ tells two apart.
        differs = any(chosen[key] != compared[key] for key in compared if chosen.get(key) and compared[key])
        is_alike = bool(chosen.get("endpoint")) == bool(other.settings.get("endpoint"))
        if chosen.get("factory") and compared.get("factory") and is_alike and not differs:
            raise environment.failure(
                ("factory",),
                f"The environments '{environment.name}' and '{name}' both name factory {chosen['factory']}.",
                "Give each a factory of its own, or remove one of them.",
            )


def _folded(value: object) -> str:
    return str(value or "").strip().rstrip("/").lower()
