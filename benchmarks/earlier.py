"""Projects that use no template, on this code and on earlier commits."""

import compileall
import json
import shutil
import subprocess
from pathlib import Path

from benchmarks.measure import Service
from benchmarks.ours import Factoryctl
from benchmarks.shapes import APPROVED
from benchmarks.source import elapsed_seconds, in_turns, processor_seconds
from benchmarks.workload import seeded

ROOT = Path(__file__).resolve().parent.parent
COMMITS = {"before templates": "22b9852^", "aa114d7": "aa114d7"}


def compare(service: Service, runs: int, studio: Path | None) -> None:
    folders = [ROOT, *(_checked_out(commit, service.scratch) for commit in COMMITS.values())]
    sources: dict[str, int | Path] = {"20": 20, "1,000": 1000} | ({studio.name: studio} if studio else {})
    print(f"| No templates, elapsed (CPU) | Now | Times {' | Times '.join(COMMITS)} |")
    print("| --- | --: |" + " --: |" * len(COMMITS))
    for number, (name, source) in enumerate(sources.items()):
        tools = [
            _deployed(Factoryctl(service, f"adf-earlier-{number}-{index}", PYTHONPATH=str(folder)), source)
            for index, folder in enumerate(folders)
        ]
        for command in (("validate",), ("plan", "--detailed-exitcode")):
            times = (in_turns(tools, command, runs, one) for one in (elapsed_seconds, processor_seconds))
            (elapsed, processor), *earlier = zip(*times, strict=True)
            cells = " | ".join(f"{elapsed / one:.2f} ({processor / other:.2f})" for one, other in earlier)
            print(f"| {command[0]}, {name} | {elapsed:.2f} s ({processor:.2f} s) | {cells} |")


def _checked_out(commit: str, scratch: Path) -> Path:
    archive, folder = scratch / "package.tar", scratch / commit
    subprocess.run(["git", "archive", "--output", archive, commit, "factoryctl"], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder, filter="data")
    compileall.compile_dir(folder, quiet=1)
    return folder


def _deployed(tool: Factoryctl, source: int | Path) -> Factoryctl:
    if isinstance(source, int):
        tool.declare(seeded(source, seed=7))
    else:
        settings = {"environments": tool.environments, "sources": [str(source.absolute())]}
        (tool.folder / "factoryctl.yaml").write_text(json.dumps(settings))
    with tool.service.set_to(latency=0):
        tool.run("apply", *APPROVED)
    return tool
