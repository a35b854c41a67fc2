"""An apply as it happens: one line for each step, under a live bar if there is a terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from factoryctl.apply.report import Status, Watcher
from factoryctl.plan.plan import EFFECTS, Action, Plan, Step
from factoryctl.state.state import Operation
from factoryctl.views.formats import terminal
from factoryctl.views.formats.terminal import Line
from factoryctl.views.plan.wording import names

if TYPE_CHECKING:
    from rich.console import RenderableType

_WAITING_SHOWN = 5


class _Log:
    def __init__(self, plan: Plan) -> None:
        self.actions = {change.address: change.action for change in plan.changes}

    def began(self, step: Step) -> None:
        pass

    def waiting(self, reason: str) -> None:
        with suppress(OSError):  # a closed terminal must not cut an apply short
            terminal.note([reason])

    def ended(self, step: Step, status: Status, seconds: float) -> None:
        terminal.note([self.line(step, status, seconds)])

    def line(self, step: Step, status: Status, seconds: float) -> Line:
        if status is Status.FAILED:
            verb = "write" if step.operation is Operation.PUT else step.operation
            return [(f"{names(step.addresses)}: ", "bold"), (f"failed to {verb}", "bold red")]
        action = self.actions.get(step.addresses[0], Action.UPDATE)
        is_one_write = step.operation is Operation.PUT and len(step.addresses) == 1
        done = EFFECTS[
            (Action.CREATE if action is Action.REPLACE else action) if is_one_write else step.operation
        ]
        return [(f"{names(step.addresses)}: ", ""), (done, "green"), (f" ({seconds:.1f}s)", "dim")]


class _Live(_Log):
    """A live progress bar. Lines are drawn with it ten times a second, since a redraw is slow."""

    def __init__(self, plan: Plan) -> None:
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

        super().__init__(plan)
        self.console = terminal.console(sys.stderr)
        self.progress = Progress(BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=self.console)
        self.task = self.progress.add_task("", total=len(plan.steps))
        self.running: dict[Step, None] = {}
        self.lines: list[Line] = []

    def began(self, step: Step) -> None:
        self.running[step] = None

    def waiting(self, reason: str) -> None:
        self.lines.append(reason)

    def ended(self, step: Step, status: Status, seconds: float) -> None:
        self.running.pop(step, None)
        self.lines.append(self.line(step, status, seconds))
        self.progress.advance(self.task)

    def renderable(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        waiting = [
            f"  {step.operation} {names(step.addresses)}" for step in list(self.running)[:_WAITING_SHOWN]
        ]
        return Group(self.progress, *(Text(terminal.plain(text), "dim", no_wrap=True) for text in waiting))

    def print_lines(self) -> None:
        lines = [self.lines.pop(0) for _ in range(len(self.lines))]
        self.console.print(terminal.segments(lines), crop=False, end="")


@contextmanager
def watching(plan: Plan) -> Iterator[Watcher]:
    if not (plan.steps and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield _Log(plan)
        return
    from rich.live import Live

    watcher, finished = _Live(plan), threading.Event()

    def draw() -> None:
        while not finished.wait(0.1):
            watcher.print_lines()

    printer = threading.Thread(target=draw, daemon=True)
    with Live(get_renderable=watcher.renderable, console=watcher.console, transient=True, auto_refresh=False):
        printer.start()
        try:
            yield watcher
        finally:
            finished.set()
            printer.join()
            watcher.print_lines()
