"""Parse YAML into nodes that know their position, to find a value's line or to edit it in place."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import yaml

from factoryctl.model.tree import JsonPath

MERGE = "<<"


@dataclass(slots=True)
class Node:
    mark: Any  # with its line and column
    start: int
    end: int
    shape: str  # block, flow, scalar or alias
    is_mapping: bool = False
    children: list["Node"] = field(default_factory=list)  # of a mapping: key, value, key, value
    text: str | None = None
    unquoted: str | None = None  # the text of a scalar that has neither quotes nor a tag
    in_flow: bool = False  # it stands within brackets
    has_anchor: bool = False
    anchored: "Node | None" = None  # what an alias stands for
    # By key or index: the value, its key, and the alias that merged it in, if one did.
    entries: dict[Any, tuple["Node", ...]] = field(default_factory=dict)

    @property
    def holds_anchor(self) -> bool:
        return self.has_anchor or any(child.holds_anchor for child in self.children)


def parse(text: str) -> list[Node]:
    """The root of each document."""
    stack = [Node(None, 0, 0, "block")]
    anchors: dict[str, Node] = {}
    event: Any
    for event in yaml.parse(text, yaml.CBaseLoader):
        node = Node(event.start_mark, event.start_mark.index, event.end_mark.index, "scalar")
        node.in_flow = stack[-1].shape == "flow"
        if isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            closed.end = node.end if closed.shape == "flow" else closed.children[-1].end
            closed.entries = _entries(closed)
        elif isinstance(event, yaml.AliasEvent):
            node.anchored = anchor = anchors.get(str(event.anchor), node)
            node.shape, node.entries, node.unquoted = "alias", anchor.entries, anchor.unquoted
            stack[-1].children.append(node)
        elif isinstance(event, yaml.NodeEvent):
            anchors[str(event.anchor)], node.has_anchor = node, bool(event.anchor)
            stack[-1].children.append(node)
            if isinstance(event, yaml.ScalarEvent):
                node.text, node.unquoted = event.value, None if event.style or event.tag else event.value
                node.start -= 2 * text.endswith("? ", 0, node.start)  # a key may be marked as one
                if event.style in ("|", ">") and not event.value.endswith("\n\n"):
                    node.end = node.start + len(text[node.start : node.end].rstrip("\n"))
            elif isinstance(event, yaml.CollectionStartEvent):
                node.shape = "flow" if event.flow_style else "block"
                node.is_mapping = isinstance(event, yaml.MappingStartEvent)
                stack.append(node)
    return stack[0].children


def _entries(node: Node) -> dict[Any, tuple[Node, ...]]:
    if not node.is_mapping:
        return {index: (item, item) for index, item in enumerate(node.children)}
    pairs = zip(node.children[::2], node.children[1::2], strict=True)
    entries: dict[Any, tuple[Node, ...]] = {key.text: (value, key) for key, value in pairs}
    if MERGE in entries:
        merged = entries[MERGE][0]
        for source in [merged] if merged.is_mapping or merged.shape == "alias" else merged.children:
            entries = {key: (*entry[:2], source) for key, entry in source.entries.items()} | entries
    return {str(key).lower(): entry for key, entry in entries.items()} | entries


def alias_counts(text: str) -> Counter[str]:
    """How often each anchor is used."""
    events = yaml.parse(text, yaml.CBaseLoader) if "*" in text else ()
    return Counter(str(event.anchor) for event in events if isinstance(event, yaml.AliasEvent))


def find(node: Node, path: JsonPath) -> list[Node]:
    """Return the node at a path, its key, and the aliases on the way to it.

    If the text lacks the path, as a short form may, this returns its nearest ancestor.
    """
    key, aliases = node, list[Node]()
    for step in path:
        if not (entry := node.entries.get(step) or node.entries.get(str(step).lower())):
            break
        aliases += [each for each in (node, *entry[2:]) if each.shape == "alias"]
        node, key = entry[:2]
    return [node, key, *reversed(aliases)]
