"""The commands that work on the source alone, beside `validate`."""

import re
import resource
import statistics
from collections.abc import Callable, Sequence

from benchmarks.measure import Service
from benchmarks.ours import Factoryctl
from benchmarks.workload import seeded


def processor_seconds(tool: Factoryctl, *command: str, codes: tuple[int, ...] = (0, 2)) -> float:
    """Steadier than the time that passes, on a busy machine."""
    began = resource.getrusage(resource.RUSAGE_CHILDREN)
    tool.run(*command, codes=codes)
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime - began.ru_utime - began.ru_stime


def elapsed_seconds(tool: Factoryctl, *command: str, codes: tuple[int, ...]) -> float:
    return tool.run(*command, codes=codes).seconds


def in_turns(
    tools: Sequence[Factoryctl],
    command: Sequence[str],
    runs: int,
    seconds: Callable[..., float] = processor_seconds,
) -> list[float]:
    """Return each tool's median time. They take turns, so that a busy moment weighs on all."""
    rounds = [[seconds(tool, *command, codes=(0,)) for tool in tools] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def compare(service: Service, runs: int) -> None:
    tool, factory = Factoryctl(service, "adf-source"), seeded(1000, seed=7)
    tool.declare(factory)
    used = f"linkedService.{next(iter(factory['linkedServices']))}"

    def seconds(*command: str) -> float:
        return statistics.median(processor_seconds(tool, *command) for _ in range(runs))

    tool.run("fmt")
    times = {
        command: seconds(*command.split()) for command in ("validate", "fmt --check", "render", "unused")
    }
    times["rename, in three environments"] = seconds("rename", used, "renamed", "--dry-run")
    for path in tool.folder.glob("resources/**/*.yaml"):
        path.write_text(re.sub(r"(?m)^(\w+):$", r"\1: # to be moved", path.read_text()))
    times["fmt --check, all files untidy"] = seconds("fmt", "--check")
    times["fmt, all files untidy"] = processor_seconds(tool, "fmt")

    print("| 1,000 files | CPU seconds | Times `validate` |\n| --- | --: | --: |")
    for work, taken in times.items():
        print(f"| {work} | {taken:.2f} | {taken / times['validate']:.1f} |")
