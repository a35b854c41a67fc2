"""Mermaid and DOT. Nodes get generated ids, so that a name only appears inside a label."""

import re
from collections.abc import Iterator

from factoryctl.views.formats.terminal import plain
from factoryctl.workflows.graph.drawing import ACTIVITY, Graph, Node

# Each change's fill and border. Labels name the change too, for those who cannot see the colour.
_COLOURS = {
    "create": ("#dafbe1", "#1a7f37"),
    "update": ("#fff8c5", "#9a6700"),
    "replace": ("#fbefff", "#8250df"),
    "delete": ("#ffebe9", "#cf222e"),
}
_MERMAID_SHAPES = {"trigger": ("([", "])"), "dataset": ("[(", ")]"), "linkedService": ("{{", "}}")}
_DOT_SHAPES = {"trigger": "ellipse", "dataset": "cylinder", "linkedService": "component"}
# Mermaid reads labels as Markdown and HTML, so all but plain words is written as a character code.
_MERMAID_SPECIAL = re.compile(r"^[^A-Za-z]|[^\w .,/()-]|(?<![^\W_])_|_(?![^\W_])")


def mermaid(graph: Graph) -> Iterator[str]:
    ids = _ids(graph)
    yield "flowchart LR"
    for node in graph.nodes:
        opening, closing = _MERMAID_SHAPES.get(node.kind, ("[", "]"))
        label = "<br>".join(map(_mermaid_text, _label(node)))
        style = node.change or ("" if node.declared else "undeclared")
        yield f'  {ids[node.address]}{opening}"{label}"{closing}{f":::{style}" if style else ""}'
    for edge in graph.edges:
        label = f'|"{_mermaid_text(edge.label)}"|' if edge.label else ""
        yield f"  {ids[edge.source]} {'-.->' if edge.enters else '-->'}{label} {ids[edge.target]}"
    for change, (fill, border) in _COLOURS.items():
        if any(node.change == change for node in graph.nodes):
            yield f"  classDef {change} fill:{fill},stroke:{border},color:#1f2328"
    if any(not node.declared and not node.change for node in graph.nodes):
        yield "  classDef undeclared fill:none,stroke-dasharray:4"


def dot(graph: Graph) -> Iterator[str]:
    ids = _ids(graph)
    yield "digraph {"
    yield "  rankdir=LR"
    yield '  node [shape=box, style=filled, fillcolor="#f6f8fa", color="#818b98", fontname=Helvetica]'
    yield '  edge [color="#818b98", fontname=Helvetica, fontsize=11]'
    for node in graph.nodes:
        label = "\\n".join(map(_dot_text, _label(node)))
        attributes = [f'label="{label}"']
        if node.kind in _DOT_SHAPES:
            attributes.append(f"shape={_DOT_SHAPES[node.kind]}")
        if node.change:
            fill, border = _COLOURS[node.change]
            attributes.append(f'fillcolor="{fill}", color="{border}"')
        elif not node.declared:
            attributes.append("style=dashed")
        yield f"  {ids[node.address]} [{', '.join(attributes)}]"
    for edge in graph.edges:
        style = f' [label="{_dot_text(edge.label)}"{", style=dashed" * edge.enters}]' if edge.label else ""
        yield f"  {ids[edge.source]} -> {ids[edge.target]}{style}"
    yield "}"


def _ids(graph: Graph) -> dict[str, str]:
    return {node.address: f"n{number}" for number, node in enumerate(graph.nodes)}


def _label(node: Node) -> tuple[str, str]:
    what = node.type or ACTIVITY if node.kind == ACTIVITY else node.kind
    status = [node.change or "not declared"] if node.change or not node.declared else []
    status += ["stopped"] if node.running is False else []
    return node.name, f"{what} ({', '.join(status)})" if status else what


def _mermaid_text(text: str) -> str:
    return _MERMAID_SPECIAL.sub(lambda match: f"#{ord(match[0])};", plain(text))


def _dot_text(text: str) -> str:
    return plain(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
