import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project

pytest_plugins = ["tests.azurite"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A run in the background or under nohup ignores these, and so would each command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

_FOREIGN = ("ARM_", "AZURE_", "GITHUB_", "ACTIONS_", "TF_BUILD", "SYSTEM_", "NO_COLOR", "FORCE_COLOR")
_OURS = ("FACTORYCTL_ENV", "FACTORYCTL_VAR_", "FACTORYCTL_STATE_")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """No test may sign in with, or be steered by, the settings of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(_FOREIGN + _OURS):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def collectable():
    """A command exempts what it has loaded from collection, and tests run many in one process."""
    yield
    gc.unfreeze()


@pytest.fixture
def project(tmp_path):
    from factoryctl.emulator import Emulator, Settings
    from factoryctl.emulator.server import serve

    emulator = Emulator(Settings(keep_log=True))
    with serve(emulator) as server:
        yield Project(tmp_path / "project", emulator, server.url)
