"""Put the schemas where an editor finds them."""

import json
import os
from pathlib import Path, PurePath

from factoryctl.checks.schemas import CONFIG_FILE, FRAGMENT_FILE, RESOURCES_FILE, TESTS_FILE, published
from factoryctl.project.config import CONFIG_NAMES, DEFAULT_SOURCE
from factoryctl.project.fragments import TESTS_FOLDER as TESTS
from factoryctl.workflows.scaffold import write_files

# Unlike .factoryctl/, this folder is committed, so that the editor works in a fresh clone.
SCHEMA_FOLDER = ".schemas"
_EDITOR_SETTINGS = {
    "yaml.schemas": {
        f"{SCHEMA_FOLDER}/{CONFIG_FILE}": list(CONFIG_NAMES),
        f"{SCHEMA_FOLDER}/{RESOURCES_FILE}": [f"{DEFAULT_SOURCE}/**/*.yaml", f"{DEFAULT_SOURCE}/**/*.yml"],
        f"{SCHEMA_FOLDER}/{TESTS_FILE}": [f"{TESTS}/**/*.yaml", f"{TESTS}/**/*.yml"],
        f"{SCHEMA_FOLDER}/{FRAGMENT_FILE}": ["shared/**/*.yaml", "shared/**/*.yml"],
    }
}


def write_schemas(folder: Path) -> list[Path]:
    """Write this release's schemas, over those of an earlier one."""
    files = {PurePath(name): text for name, text in published().items()}
    write_files(folder, files, force=True)
    return [folder / name for name in files]


def set_up_editor(root: Path) -> None:
    """Add the schemas, and VS Code settings for files without a modeline. Nothing is overwritten."""
    files = {PurePath(SCHEMA_FOLDER, name): text for name, text in published().items()}
    files[PurePath(".vscode/settings.json")] = json.dumps(_EDITOR_SETTINGS, indent=2) + "\n"
    write_files(root, {path: text for path, text in files.items() if not (root / path).exists()}, force=False)


def modeline(root: Path, file: Path) -> str:
    """The first line of a config, resource or test file, unterminated. `file` is absolute or from `root`."""
    name = CONFIG_FILE if file.name.lower() in CONFIG_NAMES else RESOURCES_FILE
    name = TESTS_FILE if (root / file).is_relative_to(root / TESTS) else name
    relative = Path(os.path.relpath(root / SCHEMA_FOLDER / name, (root / file).parent)).as_posix()
    return f"# yaml-language-server: $schema={relative}"
