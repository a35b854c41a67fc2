"""A `rename` or `fmt` that is killed between two files."""

import shutil
import subprocess
import sys

import pytest

from tests.checks.helpers import write
from tests.support import run_cli

FILES = {
    "factoryctl.yaml": "",
    "resources/Load.yaml": "pipelines:  {Load: {}}\n",
    "resources/b.yaml": "triggers:  {T: {pipelines: [Load]}}\n",
}
RENAME = ("rename", "pipeline.Load", "New")
# Ends the process with no clean-up, just after a given number of files were replaced or moved.
KILLED = """
import os, pathlib, runpy, sys
left = int(sys.argv.pop(1))
def counted(step):
    def run(*arguments):
        global left
        step(*arguments)
        if not (left := left - 1):
            os._exit(137)
    return run
pathlib.Path.replace, pathlib.Path.rename = counted(pathlib.Path.replace), counted(pathlib.Path.rename)
runpy.run_module("factoryctl", run_name="__main__")
"""


def killed(root, command, steps):
    write(root, FILES)
    assert subprocess.run([sys.executable, "-c", KILLED, str(steps), *command], cwd=root).returncode == 137
    return root


def contents(root):
    return {path.relative_to(root): path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.mark.parametrize(("command", "steps"), [(RENAME, 1), (RENAME, 3), (("fmt",), 1)])
def test_other_commands_stop_until_it_is_run_again(tmp_path, command, steps):
    root = killed(tmp_path / "killed", command, steps)
    for other in (("render",), ("fmt", "--check"), ("rename", "trigger.T", "U", "--dry-run")):
        assert f"Run `factoryctl {' '.join(command)}` again" in run_cli(*other, cwd=root, code=1).err
    run_cli(*command, cwd=root)
    run_cli(*command, cwd=write(tmp_path / "whole", FILES))
    assert contents(root) == contents(tmp_path / "whole")


def test_a_later_edit_or_another_copy_is_left_alone(tmp_path):
    root = killed(tmp_path / "killed", RENAME, 1)
    copy = shutil.copytree(root, tmp_path / "copy")
    write(root, {"resources/b.yaml": "# edited\n"})
    for folder, words in ((root, "has changed since"), (copy, "another copy")):
        before = contents(folder)
        assert words in run_cli(*RENAME, cwd=folder, code=1).err
        assert contents(folder) == before
