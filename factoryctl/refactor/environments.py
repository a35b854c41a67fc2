"""List a project's environments, and say which of them must load without errors."""

from factoryctl.project.config import LOCAL, load_config
from factoryctl.project.environment import Environment
from factoryctl.project.selection import Selection


def every_environment(selection: Selection) -> list[Environment]:
    config = load_config(selection.root)
    return [Environment(config, name, selection) for name in config.with_local]


def must_load(environment: Environment) -> bool:
    """Tell whether errors in an environment are fatal.

    A project that declares other environments need not give `local` its variables.
    """
    return environment.name in (environment.config.environments or [LOCAL])
