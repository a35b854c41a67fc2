"""A thousand artifacts from one template, beside the same written out."""

import json
import shutil
from pathlib import Path

from benchmarks.measure import Service
from benchmarks.ours import Factoryctl
from benchmarks.source import in_turns
from factoryctl.project.load import load_entries
from factoryctl.project.selection import Selection
from factoryctl.project.short_forms import shorten
from factoryctl.yamlio.writer import to_yaml

EXAMPLE = Path(__file__).parent.parent / "examples" / "many-tables"
TABLES = 500  # a dataset and a pipeline each


def compare(service: Service, runs: int) -> None:
    tool = Factoryctl(service, "adf-reuse")
    for name in ("resources", "shared", "sql"):
        shutil.copytree(EXAMPLE / name, tool.folder / name)
    (tool.folder / "resources" / "triggers.yaml").unlink()
    settings = {
        "environments": {"dev": tool.environments["dev"]},
        "variables": {"hook": "https://example.com"},
    }
    (tool.folder / "factoryctl.yaml").write_text(json.dumps(settings))
    rows = (f"Table{number}: {{db: {('erp', 'crm', 'hr')[number % 3]}}}\n" for number in range(TABLES))
    (tool.folder / "tables.yaml").write_text("".join(rows))
    tool.run("apply", "--auto-approve")

    written = Factoryctl(service, "adf-reuse-written")
    shutil.copy(tool.folder / "factoryctl.yaml", written.folder)
    shutil.copytree(tool.folder / ".factoryctl", written.folder / ".factoryctl")
    _write_out(tool.folder, written.folder / "resources")

    print("| 1,000 artifacts, CPU seconds | One template | Written out | Ratio |\n| --- | --: | --: | --: |")
    for command in (("validate",), ("plan", "--detailed-exitcode")):
        ours, theirs = in_turns((tool, written), command, runs)
        print(f"| {command[0]} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")


def _write_out(project: Path, folder: Path) -> None:
    """One file for each artifact, with every short form."""
    folder.mkdir()
    for address, entry in load_entries(Selection(project, "dev").open()).items():
        shorten(address.kind, entry.body)
        (folder / f"{address}.yaml").write_text(to_yaml({address.kind.plural: {address.name: entry.body}}))
