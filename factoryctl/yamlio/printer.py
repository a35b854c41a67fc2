"""Format YAML text in the writer's style, keeping its comments, anchors and order.

The parser reports no comments, so they are taken from the text between one scalar and the next.
"""

import re
from typing import Any, NamedTuple

from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.events import (
    AliasEvent,
    DocumentEndEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from factoryctl.yamlio import writer

_STARTS = (MappingStartEvent, SequenceStartEvent, DocumentStartEvent)
_ENDS = (MappingEndEvent, SequenceEndEvent, DocumentEndEvent)
_BLOCK_STYLES = ("|", ">")
_PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s|#.*)*)*")  # an anchor and a tag
_COMMENT = re.compile(r"#.*")
_PLAIN_ONLY_IN_PLACE = re.compile(r"[-?](?:\s|$)|(?:---|\.\.\.)(?:\s|$)|.*:$")

# A scalar or an alias is its event. A collection or a document is a list: start, children, end.
_Node = Any


class _Level(NamedTuple):
    """The indentation of a block's entries, before and after formatting."""

    column: int  # in the text as it was
    indent: int


def laid_out(text: str) -> str:
    """Format a text, which must be YAML that the reader accepts, with LF line ends."""
    printer = _Printer(text)
    for document in _parse(text):
        printer.document(document)
    return printer.finish()


def comments_and_anchors(text: str) -> tuple[list[str], list[str]]:
    """Return a text's comments, and its anchors and aliases, to check that formatting keeps them."""
    comments, anchors, position = [], [], 0
    event: Any
    for event in iter(CParser(text).get_event, None):
        if getattr(event, "anchor", None):
            anchors.append(f"{'*' if type(event) is AliasEvent else '&'}{event.anchor}")
        if hasattr(event, "value"):
            start = _content_start(text, event)
            if event.style in _BLOCK_STYLES:
                start = f"{text}\n".index("\n", start)
            comments += _COMMENT.findall(text, position, start)
            position = event.end_mark.index
    return sorted(comment.rstrip() for comment in comments + _COMMENT.findall(text, position)), anchors


def _parse(text: str) -> list[_Node]:
    node: list[_Node] = []
    stack = []
    for event in iter(CParser(text).get_event, None):
        form = type(event)
        if form in _STARTS:
            stack.append(node)
            node.append(node := [event])
        else:
            node.append(event)
            if form in _ENDS:
                node = stack.pop()
    return node[1:-1]


def _content_start(text: str, event: Any) -> int:
    start: int = event.start_mark.index
    if hasattr(event, "value") and (event.anchor or event.tag):
        found = _PROPERTIES.match(text, start, event.end_mark.index)
        return found.end() if found else start
    return start


def _properties(event: Any) -> str:
    """The anchor and the tag, each with a space after it."""
    anchor = f"&{event.anchor} " if event.anchor else ""
    return anchor + event.tag.replace("tag:yaml.org,2002:", "!!") + " " if event.tag else anchor


def _is_block(node: _Node) -> bool:
    """Tell whether a collection is printed as a block. Flow style is kept only if it is on one line."""
    if type(node) is not list or len(node) == 2:
        return False
    return bool(not node[0].flow_style or node[0].end_mark.line != node[-1].end_mark.line)


def _inline(node: _Node, in_flow: bool, key: str = "") -> str:
    if type(node) is ScalarEvent:
        text: str = node.value
        if node.style or "\n" in text or _PLAIN_ONLY_IN_PLACE.match(text):
            text = writer.value_of(key, writer.scalar(text, in_flow))
        return _properties(node) + text if node.anchor or node.tag else text
    if type(node) is AliasEvent:
        return f"*{node.anchor}"
    if type(node[0]) is SequenceStartEvent:
        return f"{_properties(node[0])}[{', '.join([_inline(item, True) for item in node[1:-1]])}]"
    pairs = zip(node[1:-1:2], node[2:-1:2], strict=True)
    entries = [f"{_key(key, True)}: {_inline(value, True, key.value)}" for key, value in pairs]
    return f"{_properties(node[0])}{{{', '.join(entries)}}}"


def _key(event: Any, in_flow: bool, line_break: str = "") -> str:
    text = _inline(event, in_flow) + ("" if event.value or event.style else '""')
    return f"? {text}{line_break}" if len(event.value) > writer.LONGEST_SIMPLE_KEY else text


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


class _Printer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0  # all before it has been printed
        self.lines: list[str] = []
        self.closed: list[_Level] = []  # the blocks that ended with the last line, deepest first
        self.takes_comment = False  # whether one may follow on the last line
        self.takes_blank = False  # whether a blank line may follow it

    def document(self, node: _Node) -> None:
        start, root, end = node
        top = _Level(0, 0)
        if start.explicit:
            self._marker("---", start.end_mark.index)
        if _is_block(root) or _inline(root, False):
            self._value("", root, top, 0)
        if end.explicit:
            self._marker("...", end.end_mark.index)

    def finish(self) -> str:
        self.text += "\n"
        self._comments(len(self.text), _Level(0, 0), before_entry=False)
        return "".join([f"{line}\n" for line in self.lines])

    def _marker(self, marker: str, end: int) -> None:
        self._comments(end - len(marker), _Level(0, 0))
        self._line(marker, end, takes_blank=False)

    def _value(self, lead: str, node: _Node, level: _Level, indent: int, key: str = "") -> None:
        """Print what follows `lead`, which is dashes or a key. Further lines stand at `indent`."""
        has_key = lead.endswith(": ")
        if _is_block(node):
            if (properties := _properties(node[0])) or has_key:
                if not has_key:
                    self._comments(node[0].start_mark.index, level)
                end = self.position if has_key else node[0].start_mark.index
                self._line((lead + properties).rstrip(" "), end, takes_blank=False)
                self._block(" " * indent, node, None, indent)
            else:
                self._block(lead, node, level if lead else None, indent)
            return
        event = node[0] if type(node) is list else node
        start = event.end_mark.index if type(node) is list else _content_start(self.text, event)
        end = (node[-1] if type(node) is list else node).end_mark.index
        if not has_key:
            self._comments(start, level)
        elif start > self.position + 2:  # comments between a key and its value go above both
            comments = _COMMENT.findall(self.text, self.position, start)
            self.lines += (" " * _margin(lead) + comment.rstrip() for comment in comments)
        if type(node) is not ScalarEvent:
            self._line(lead + _inline(node, False), end if type(node) is list and node[2:] else start)
        elif node.style in _BLOCK_STYLES:
            self._block_text(lead, node, start, indent or 2)
        elif "\n" in self.text[start:end]:
            self._line(lead + _properties(node) + _wrapped(self.text[start:end], indent or 2), end)
        else:
            self._line((lead + _inline(node, False, key)).rstrip(" "), max(end, self.position))
            if not (node.value or node.style):  # its entries may be commented out
                self.closed = [_Level(level.column + 1, indent)]

    def _block(self, lead: str, node: _Node, outer: _Level | None, indent: int) -> None:
        """Print a block mapping or list.

        The first entry follows `lead`, which holds the dashes of `outer` if that is given.
        """
        start, margin = node[0], " " * indent
        if type(start) is MappingStartEvent:
            level = _Level(node[1].start_mark.column, indent)
            for key, value in zip(node[1:-1:2], node[2:-1:2], strict=True):
                self._comments(_content_start(self.text, key), outer or level)
                self.position = key.end_mark.index
                written = _key(key, False, f"\n{margin}")
                self._value(f"{lead}{written}: ", value, level, indent + 2, key.value)
                lead, outer = margin, None
        else:
            # A list that is not indented under its key starts after its first dash.
            end = start.end_mark
            level = _Level(end.column - (self.text[end.index - 1 : end.index] == "-"), indent)
            for item in node[1:-1]:
                self._value(f"{lead}- ", item, outer or level, indent + 2)
                lead, outer = margin, None
        self.closed.append(level)

    def _block_text(self, lead: str, event: Any, start: int, indent: int) -> None:
        header, *lines = self.text[start : event.end_mark.index].split("\n")
        value, comment = event.value, "".join(f"  {found.rstrip()}" for found in _COMMENT.findall(header))
        if not value.strip(" \n"):
            self._line(lead + _inline(event, False) + comment, start + len(header))
            self.takes_comment = False
            return
        written, meant = (next(one for one in part if one.strip(" ")) for part in (lines, value.split("\n")))
        cut, blanks = _margin(written) - _margin(meant), max(len(value) - len(value.rstrip("\n")) - 1, 0)
        while not lines[-1][cut:]:
            lines.pop()
        body = [" " * indent + line[cut:] if line[cut:] else "" for line in lines] + [""] * blanks
        first = f"{lead}{_properties(event)}{event.style}{writer.block_indicators(value)}{comment}"
        self._line(
            "\n".join([first, *body]), start + len("\n".join([header, *lines])), takes_blank=not blanks
        )
        self.takes_comment = False

    def _line(self, text: str, end: int, takes_blank: bool = True) -> None:
        self.lines.append(text)
        self.position, self.closed = end, []
        self.takes_comment, self.takes_blank = True, takes_blank

    def _comments(self, end: int, level: _Level, before_entry: bool = True) -> None:
        """Print the comments and blank lines that come before an entry of `level`."""
        gap = self.text[self.position : end]
        self.position = max(end, self.position)
        if "#" not in gap and gap.count("\n") < 2 and self.lines:
            return
        lines = gap.split("\n")[:-1]
        if self.lines and lines and (self.takes_comment or "#" not in lines[0]):
            self.lines[-1] += "".join(f"  {found.rstrip()}" for found in _COMMENT.findall(lines.pop(0)))
        is_apart, closed = False, self.closed
        for line in lines:
            before, mark, comment = ("", "%", line[1:]) if line.startswith("%") else line.partition("#")
            if before.strip():  # a dash or a bracket, so what follows is not about the last entry
                closed = []
            if not mark:
                is_apart = is_apart or not before.strip()
                continue
            # A comment that is indented further than the next entry stays with the block above it.
            inner = (one for one in closed if level.column < one.column <= len(before))
            self._blank(is_apart)
            self.lines.append(" " * next(inner, level).indent + (mark + comment).rstrip())
            is_apart, self.takes_comment, self.takes_blank = False, False, True
        self._blank(is_apart and before_entry)

    def _blank(self, is_wanted: bool) -> None:
        if is_wanted and self.takes_blank:
            self.lines.append("")


def _wrapped(text: str, indent: int) -> str:
    """Indent the further lines of a plain or quoted scalar, which keep their indentation among themselves."""
    first, *rest = (re.sub(r"(?<![\\ \t])[ \t]+$", "", line) for line in text.split("\n"))
    cut = min(_margin(line) for line in rest if line.strip(" \t"))
    return "\n".join([first, *(" " * indent + line[cut:] if line.strip(" \t") else "" for line in rest)])
