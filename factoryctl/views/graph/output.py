"""Print a graph or save it, in the format that was asked for."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from factoryctl.model.diagnostics import Failure, Place, counted, warning
from factoryctl.views.formats import terminal
from factoryctl.views.formats.diagnostics import warn

if TYPE_CHECKING:
    from factoryctl.workflows.graph.drawing import Graph


class GraphFormat(StrEnum):
    MERMAID = "mermaid"
    DOT = "dot"
    HTML = "html"
    JSON = "json"


_BY_SUFFIX = {f".{form}": form for form in GraphFormat} | {".gv": GraphFormat.DOT, ".htm": GraphFormat.HTML}
_GRAPH_START = re.compile(
    rb'flowchart LR|digraph {|{"format_version": "[\d.]+", "shows"|<!doctype.{0,400}<title>factoryctl',
    re.DOTALL,
)
# Mermaid's own defaults, which a diagram cannot raise.
_MERMAID_EDGES, _MERMAID_CHARACTERS = 500, 50_000


def show_graph(graph: "Graph", form: GraphFormat | None, out: Path | None) -> None:
    form = form or _BY_SUFFIX.get(out.suffix.lower() if out else "", GraphFormat.MERMAID)
    text = _text(graph, form)
    if out:
        _save(text, out)
        terminal.note(
            [f"Wrote {out}: {counted(len(graph.nodes), 'node')}, {counted(len(graph.edges), 'edge')}."]
        )
    else:
        sys.stdout.write(text)
    if form is GraphFormat.MERMAID and (len(graph.edges) > _MERMAID_EDGES or len(text) > _MERMAID_CHARACTERS):
        remedy = "Draw a part with --focus SELECTOR, or all of it with --out graph.html."
        warn([warning("This is more than Mermaid draws by default.", remedy)])


def _save(text: str, path: Path) -> None:
    """Save a graph. It only replaces another graph, so `--out factoryctl.yaml` loses nothing."""
    if path.is_file() and (old := path.read_bytes()) and not _GRAPH_START.match(old):
        raise Failure("This file exists and is not a graph.", "Choose another name.", Place(str(path)))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _text(graph: "Graph", form: GraphFormat) -> str:
    from factoryctl.views.graph import diagrams, documents

    if form is GraphFormat.HTML:
        return documents.html(graph)
    if form is GraphFormat.JSON:
        return documents.json_text(graph) + "\n"
    return "\n".join(diagrams.dot(graph) if form is GraphFormat.DOT else diagrams.mermaid(graph)) + "\n"
