"""The data folder that a run works in."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Workspace(ExitStack):
    """The data folder of one run or test case, and whatever is kept open on it until that ends."""

    def __init__(self, folder: Path, temporary: bool = False, root: Path = Path()) -> None:
        super().__init__()
        self.root = root  # of the project, whose SQL files a set-up script may name
        self.folder = folder  # resolved, and it exists
        self.temporary = temporary  # the folder is thrown away afterwards, so nothing need be saved in it
        self.used: set[str] = set()  # the files and tables that were looked at, as LINKED_SERVICE/NAME
        self.listed: set[str] = set()  # the folders whose contents decided something, likewise
        self._opened: dict[object, Any] = {}

    def opened(self, open_on: Callable[["Workspace"], AbstractContextManager[T]]) -> T:
        """Enter `open_on(self)` on first use, and give the same value from then on."""
        if open_on not in self._opened:
            self._opened[open_on] = self.enter_context(open_on(self))
        return cast(T, self._opened[open_on])
