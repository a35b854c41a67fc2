"""Every command in every format, on factories of many sizes and shapes."""

import io
import json
import os
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from copy import deepcopy
from pathlib import Path
from unittest.mock import patch

import yaml

from benchmarks.measure import Sample, Service
from benchmarks.ours import Factoryctl
from benchmarks.workload import Factory, pipeline, reference, seeded
from factoryctl.cli.main import main
from factoryctl.project.load import load_artifacts
from factoryctl.project.selection import Selection

FORMATS = ("text", "json", "markdown")
RISKS = ("overwrite", "missing-credential", "irreversible", "mass-delete", "backfill")
APPROVED = ("--auto-approve", *(word for risk in RISKS for word in ("--allow", risk)))
QUICKSTART = Path(__file__).resolve().parent.parent / "examples" / "quickstart"
Timings = Iterator[tuple[str, Sample]]


def chain() -> Factory:
    def calling(number: int) -> dict[str, object]:
        settings = {"pipeline": reference("Pipeline", f"pl_{number - 1}")}
        return {"activities": [{"name": "Next", "type": "ExecutePipeline", "typeProperties": settings}]}

    return {"pipelines": {f"pl_{number}": calling(number) if number else {} for number in range(1000)}}


def one_huge_pipeline() -> Factory:
    factory = seeded(20)
    body = pipeline(random.Random(2), list(factory["datasets"]), [], length=120)
    for activity in body["activities"]:
        activity["description"] = "\n".join(
            f"Line {number} of the notes on this step." for number in range(30)
        )
    factory["pipelines"]["pl_huge"] = body
    return factory


def secrets() -> Factory:
    def service(number: int) -> dict[str, object]:
        password = {"type": "SecureString", "value": f"${{secret.PW_{number}}}"}
        return {"type": "SqlServer", "typeProperties": {"server": "sql.example", "password": password}}

    return {"linkedServices": {f"ls_{number}": service(number) for number in range(200)}}


def touched(factory: Factory) -> Factory:
    """With every artifact and every activity changed."""
    factory = deepcopy(factory)
    for body in (body for group in factory.values() for body in group.values()):
        for part in (body, *body.get("activities", ())):
            part["description"] = part.get("description", "").replace("Line 7", "Row 7") + "Changed"
    return factory


def every_command(tool: Factoryctl, change: Callable[[], object]) -> Timings:
    """The emulator answers at once here, so that what is measured is factoryctl's own work."""

    def in_formats(*command: str, formats: tuple[str, ...] = FORMATS) -> Timings:
        for form in formats:
            yield " ".join(command), tool.run(*command, "--format", form, codes=(0, 2))

    address = str(list(load_artifacts(Selection(tool.folder, "dev").open()))[-1])
    yield from in_formats("validate", formats=(*FORMATS, "sarif"))
    yield from in_formats("render", formats=("text", "json"))
    yield from in_formats("unused")
    yield "fmt --check", tool.run("fmt", "--check", codes=(0, 2))
    yield "rename --dry-run", tool.run("rename", address, "Renamed", "--dry-run")
    yield from in_formats("triggers", "next")
    yield "apply, first", tool.run("apply", *APPROVED)
    yield "plan, no change", tool.run("plan", "--detailed-exitcode")
    yield from in_formats("drift")
    yield from in_formats("diff", "dev", "twin")
    yield from in_formats("graph", formats=("mermaid", "dot", "html", "json"))
    for form in ("studio", "arm"):
        yield "export", tool.run("export", f"exported-{form}", "--format", form)
    for source in ([], [tool.folder / "exported-studio"]):
        empty = tool.folder / f"imported-{len(source)}"
        empty.mkdir()
        (empty / "factoryctl.yaml").write_text(json.dumps({"environments": tool.environments}))
        yield "import", tool.run("-C", empty, "import", *source)
    change()
    for form in FORMATS:
        yield "plan, all changed", tool.run("plan", "--out", "saved", "--format", form)
    yield from in_formats("plan", "--summary")
    yield from in_formats("show", "saved")
    yield "apply saved", tool.run("apply", "saved", *APPROVED, "--format", "json")
    for command in (("state", "list"), ("history",), ("triggers", "list"), ("runs",)):
        yield from in_formats(*command)
    yield from in_formats("history", "2", "--diff")
    yield "history ADDRESS", tool.run("history", address)
    yield "connections test", tool.run("connections", "test", codes=(0, 1))
    yield "triggers replay", tool.run("triggers", "replay")
    yield "state pull", tool.run("state", "pull")
    yield "rollback", tool.run("rollback", *APPROVED)
    for verb in ("pause", "resume"):
        yield "triggers pause, resume", tool.run("triggers", verb, "--auto-approve")
    yield "destroy", tool.run("destroy", *APPROVED)


def _generated(service: Service, name: str, factory: Factory, one_file: bool = False) -> Timings:
    tool = Factoryctl(service, name, **{f"PW_{number}": f"not-a-password-{number}" for number in range(200)})
    tool.declare(factory, one_file)
    return every_command(tool, lambda: tool.declare(touched(factory), one_file))


def _from_folder(service: Service, name: str, source: Path, **settings: object) -> Timings:
    tool = Factoryctl(service, name)
    file = tool.folder / "factoryctl.yaml"
    config = json.loads(file.read_text()) | {"sources": [str(source)], **settings}
    file.write_text(json.dumps(config))
    changed = config | {
        "overrides": {"pipeline.*": {"description": "Changed"}, "dataset.*": {"description": "Changed"}}
    }
    return every_command(tool, lambda: file.write_text(json.dumps(changed)))


def _long_history(service: Service) -> Timings:
    tool, factory = Factoryctl(service, "adf-history"), seeded(20)
    for number in range(500):
        factory["pipelines"]["pl_00000"]["description"] = f"Release {number}"
        tool.declare(factory)
        with (
            patch.dict(os.environ, tool.env, clear=True),
            chdir(tool.folder),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            assert main(["apply", "--auto-approve"]) == 0
    return every_command(tool, lambda: tool.declare(touched(factory)))


def survey(service: Service, only: list[str], studio: Path | None) -> None:
    variables = yaml.safe_load((QUICKSTART / "factoryctl.yaml").read_text())["variables"]
    shapes: dict[str, Callable[[], Timings]] = {
        "quickstart": lambda: _from_folder(
            service, "adf-quick", QUICKSTART / "resources", variables=variables
        ),
        "1,000": lambda: _generated(service, "adf-1000", seeded(1000, seed=7)),
        "10,000": lambda: _generated(service, "adf-10000", seeded(10000, seed=7)),
        "one file": lambda: _generated(service, "adf-one-file", seeded(1000, seed=7), one_file=True),
        "chain": lambda: _generated(service, "adf-chain", chain()),
        "200 KB": lambda: _generated(service, "adf-huge", one_huge_pipeline()),
        "secrets": lambda: _generated(service, "adf-secrets", secrets()),
        "history": lambda: _long_history(service),
    }
    if studio:
        shapes[studio.name] = lambda: _from_folder(service, "adf-studio", studio.absolute())
    shapes = {name: timings for name, timings in shapes.items() if name in only or not only}
    slowest: dict[str, dict[str, float]] = defaultdict(dict)
    with service.set_to(latency=0):
        for name, timings in shapes.items():
            for work, sample in timings():
                print(f"{name}: {work}: {sample.seconds:.2f} s, {sample.mebibytes:.0f} MiB", file=sys.stderr)
                slowest[work][name] = max(slowest[work].get(name, 0), sample.seconds)
                slowest["Peak MiB"][name] = max(slowest["Peak MiB"].get(name, 0), sample.mebibytes)
    print(f"| Seconds, in the slowest format | {' | '.join(shapes)} |")
    print("| --- |" + " --: |" * len(shapes))
    for work in sorted(slowest, key=lambda work: work == "Peak MiB"):
        digits = 0 if work == "Peak MiB" else 1
        print(f"| {work} | {' | '.join(f'{value:.{digits}f}' for value in slowest[work].values())} |")
