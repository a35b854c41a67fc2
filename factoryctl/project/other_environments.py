"""Read the environments other than the chosen one, and refuse two that name one factory."""

from contextlib import suppress

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import Definition
from factoryctl.model.diagnostics import Failure
from factoryctl.model.tree import Body, JsonPath
from factoryctl.project.config import LOCAL
from factoryctl.project.environment import Environment
from factoryctl.project.load import ADJUSTING, READING, run_stages
from factoryctl.project.selection import Selection
from factoryctl.project.source_map import Cause, SourceMap

_FACTORY_KEYS = ("factory", "resourceGroup", "subscription", "endpoint", "cloud")


def other_environments(environment: Environment) -> dict[str, Environment]:
    """Return them by name, without this command's variables, which are meant for the chosen one."""
    config = environment.config
    names = [name for name in config.environments if name not in (LOCAL, environment.name)]
    return {name: Environment(config, name, Selection(config.root)) for name in names}


def declared_in(environment: Environment, name: str) -> dict[Address, Artifact]:
    """Return as much of an environment as can be loaded without this command's variables.

    The bodies may hold secrets, so they are only for comparing.
    """
    plain = Environment(environment.config, name, Selection(environment.config.root))
    with suppress(Failure):
        entries, _ = run_stages(plain, [*READING, *ADJUSTING], [])
        return {
            at: Artifact(at, Definition(entry.body), source=entry.source_map) for at, entry in entries.items()
        }
    return {}


def is_from_command_line(environment: Environment, artifact: Artifact, path: JsonPath) -> bool:
    """Whether `--var` or `--var-file` may supply some of a value."""
    source, files = artifact.source, [one.file for one in environment.variable_files]
    return isinstance(source, SourceMap) and any(
        origin.file in files if origin.file else bool(environment.selection.assignments)
        for origin in source.trace(path)
        if origin.cause is Cause.VARIABLE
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
        compared = {key: _folded(value) for key, value in _declared(other).items()}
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


def _declared(environment: Environment) -> Body:
    """Return the settings of its factory that factoryctl.yaml alone settles."""
    given = {key: environment.settings[key] for key in _FACTORY_KEYS if key in environment.settings}
    unknown: set[JsonPath] = set()
    filled = environment.declared_substitution.apply(given, lambda path, _: unknown.add(path))
    return {key: value for key, value in filled.items() if (key,) not in unknown}
