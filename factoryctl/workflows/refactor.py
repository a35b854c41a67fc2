"""Format a project's files, and rename in them. Each writes all its files or none."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.project.selection import Selection
from factoryctl.project.undo import discard_undo, read_undo, save_undo, steps_back, unfinished
from factoryctl.refactor.layout import untidy_files
from factoryctl.workflows.scaffold import write_files

if TYPE_CHECKING:
    from factoryctl.refactor.rename import Rename


def format_files(selection: Selection, check: bool) -> list[Path]:
    """Return the files that changed or, with `check`, that would."""
    if not check:
        _undo(selection.root, "fmt")
    if errors := list(unfinished(selection)):
        raise Failure.of(errors)
    files = untidy_files(selection, verify=not check)
    if not check:
        _commit(selection.root, ["fmt"], files, {})
    return list(files)


def rename(
    selection: Selection,
    address: Address,
    name: str,
    activity: str | None,
    allow_computed: bool,
    dry_run: bool,
) -> "Rename":
    from factoryctl.refactor.rename import plan_rename

    if not dry_run:
        _undo(selection.root, "rename")
    planned = plan_rename(selection, address, name, activity, allow_computed)
    if not dry_run:
        options = [*(("--activity", activity) if activity else ()), *["--allow-computed"] * allow_computed]
        _commit(selection.root, ["rename", str(address), name, *options], planned.files, planned.moves)
    return planned


def _commit(root: Path, command: list[str], files: Mapping[Path, bytes], moves: Mapping[Path, Path]) -> None:
    """Write and move the files. If any step fails or is interrupted, those before it are undone."""
    if not (files or moves):
        return
    save_undo(root, command, files, moves)
    try:
        write_files(Path(), dict(files.items()), force=True)
        for source, target in moves.items():
            source.rename(target)
    except BaseException:
        _undo(root, command[0])
        raise
    discard_undo(root)


def _undo(root: Path, command: str) -> None:
    """Put back the files of this command, if its last run did not finish."""
    if not (undo := read_undo(root)) or undo.command[0] != command:
        return
    moves, files = steps_back(root.absolute(), undo)
    for source, target in moves.items():
        source.rename(target)
    write_files(Path(), dict(files.items()), force=True)
    for folder in {path.resolve().parent for path in files}:
        for draft in folder.glob(f".{undo.process}-*.tmp"):  # as `write_files` names them
            draft.unlink()
    discard_undo(root)
