"""Edit a YAML file in place, keeping its comments and layout."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from factoryctl.model.diagnostics import Failure, Place
from factoryctl.model.tree import Json, JsonPath, identical, item_label, match_items
from factoryctl.yamlio import writer
from factoryctl.yamlio.nodes import MERGE, Node, find, parse
from factoryctl.yamlio.reader import read_documents

Splice = tuple[int, int, str]
_PASSES = 4
_ALIAS = re.compile(r"[\s\[{,]\*\w")
_COMMENT = re.compile(r"[ \t]+#.*")
_COMMA = re.compile(r"\s*,[ \t]*")
_COLON = re.compile(r"(?:\s|#.*)*:")


def edited(text: str, documents: list[Json], file: str, keep_aliases: bool = False) -> str:
    """Return the text, edited so that it parses as `documents`."""
    if text and not text.endswith("\n"):
        text += "\n"
    # An edit under an anchor also changes its aliases, which the next pass writes out as they were.
    for attempt in range(2 if keep_aliases else _PASSES):
        try:
            current = read_documents(text, file)
        except Failure:
            break
        if identical(current, documents):
            return text
        if not current:
            text += writer.to_yaml(documents[0])
            continue
        editor = _Editor(text, cautious=attempt >= _PASSES - 2)
        pairs = zip(parse(text), current, documents, strict=False)
        text = spliced(text, [splice for pair in pairs for splice in editor.document(*pair)])
    raise Failure(
        "This file cannot be changed without changing something else in it.",
        "An alias may need an anchor in the part that would go. Write that alias out, and try again.",
        Place(file),
    )


def commented(text: str, path: JsonPath, comment: str) -> str:
    """Add a comment after a value, if that ends its line. `path` is a document's number, then keys."""
    node = find(parse(text)[int(path[0])], path[1:])[0]
    return f"{text[: node.end]}  # {comment}{text[node.end :]}" if text[node.end] == "\n" else text


def spliced(text: str, splices: list[Splice]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[position:start], new]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _is_flat(value: Json) -> bool:
    """Tell whether a value is a mapping of one-line scalars, and so can replace `{}` inline."""
    return isinstance(value, dict) and not any(
        isinstance(item, dict | list) or "\n" in str(item) for item in value.values()
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


class _Editor:
    def __init__(self, text: str, cautious: bool) -> None:
        self.text = text
        self.cautious = cautious  # write values inline: a block scalar can absorb the lines after it
        self.is_json = _is_json(text)  # and stays so, for other programs that read it

    def _flow(self, value: Json) -> str:
        return writer.as_json(value) if self.is_json else writer.flow(value)

    def document(self, node: Node, old: Json, new: Json) -> Iterator[Splice]:
        if self._fits(node, old, new):
            yield from self._inside(node, old, new)
        elif self.is_json:
            yield node.start, node.end, self._flow(new)
        elif not identical(old, new):
            lead = "" if self._starts_line(node.start) else "\n"
            yield node.start, self._line_end(node.end), lead + (writer.to_yaml(new) or "{}\n")

    def _fits(self, node: Node, old: Json, new: Json) -> bool:
        """Whether the node can be edited part by part."""
        if not node.children or type(old) is not type(new) or not new:
            return False
        if not node.is_mapping:
            return True
        explicit = {key.text for key in node.children[::2]}
        may_empty = node.shape == "block" and self._starts_line(node.children[0].start)
        return may_empty or bool(explicit & old.keys() & new.keys())

    def _inside(self, node: Node, old: Json, new: Json) -> Iterator[Splice]:
        if not identical(old, new):
            yield from (self._mapping if node.is_mapping else self._list)(node, old, new)

    def _mapping(self, node: Node, old: Json, new: Json) -> Iterator[Splice]:
        entries = list(zip(node.children[::2], node.children[1::2], strict=True))
        indent = self._column(entries[0][0].start)
        last = entries[0][1]
        explicit = {key.text for key, _ in entries}
        gone = old.keys() - new.keys()
        if gone - explicit:  # a merged key can be removed only by removing the <<
            gone.add(MERGE)
            old = {name: item for name, item in old.items() if name in explicit}
        kept = [key.start for key, _ in entries if key.text not in gone]
        for key, value in entries:
            if key.text in gone:
                yield self._removal(node, key.start, value.end, kept)
                continue
            last = value
            if key.text in old:
                colon = _COLON.match(self.text, key.end)
                edits = self._value(
                    node, colon.end() if colon else key.end, value, old[key.text], new[key.text], indent
                )
                yield from ((start, end, writer.value_of(key.text or "", text)) for start, end, text in edits)
        for name, item in new.items():
            if name in explicit or (name in old and identical(old[name], item)):
                continue
            if node.shape == "flow":
                yield last.end, last.end, f", {self._flow({name: item})[1:-1]}"
            else:
                line = f"{' ' * indent}{writer.flow_entry(name, item)}\n"
                end = self._line_end(node.end)
                yield end, end, line if self.cautious else writer.entry(name, item, indent)

    def _list(self, node: Node, old: Json, new: Json) -> Iterator[Splice]:
        in_flow = node.shape == "flow"
        starts = [child.start for child in node.children] if in_flow else self._dashes(node)
        indent = self._column(starts[0])
        last = None
        opcodes = SequenceMatcher(None, list(map(item_label, old)), list(map(item_label, new))).get_opcodes()
        pairs = [pair for _, a, b, c, d in opcodes for pair in zip_longest(range(a, b), range(c, d))]
        may_move = not (in_flow or self.cautious) and self._starts_line(starts[0])
        gone = [before for before, after in pairs if after is None and may_move]
        added = [after for before, after in pairs if before is None]
        found = match_items([old[at] for at in gone], [new[at] for at in added])
        moves = {after: gone[at] for after, at in zip(added, found, strict=True) if at is not None}
        # A moved item keeps its comments, unless it has an alias, which might move above its anchor.
        spans = {
            at: (self._above_comments(starts[at] - indent), self._line_end(node.children[at].end))
            for at in moves.values()
        }
        lines = {at: span for at, span in spans.items() if not _ALIAS.search(self.text, *span)}
        kept = [starts[before] for before, after in pairs if before is not None and after is not None]
        for before, after in pairs:
            if before is not None and after is not None:
                last = node.children[before]
                yield from self._value(node, starts[before] + 1, last, old[before], new[after], indent)
            elif before is not None and before in lines:
                yield *lines[before], ""
            elif before is not None:
                yield self._removal(node, starts[before], node.children[before].end, kept)
            elif after is not None:
                text = self.text[slice(*lines[moves[after]])] if moves.get(after) in lines else None
                yield self._insertion(new[after], text, last, starts[0], in_flow)

    def _insertion(
        self, value: Json, lines: str | None, last: Node | None, first: int, in_flow: bool
    ) -> Splice:
        if in_flow:
            text = self._flow(value)
            return (last.end, last.end, f", {text}") if last else (first, first, f"{text}, ")
        indent = self._column(first)
        lines = lines or writer.item(value, indent)
        if last:
            return self._line_end(last.end), self._line_end(last.end), lines
        if self._starts_line(first):
            above = self._above_comments(first - indent)
            return above, above, lines
        return first, first, lines[indent:] + " " * indent

    def _value(
        self, parent: Node, start: int, node: Node, old: Json, new: Json, indent: int
    ) -> Iterator[Splice]:
        """Yield the edits that turn one value into another. `start` is just past the colon or the dash."""
        if identical(old, new):
            return
        if self._fits(node, old, new):
            yield from self._inside(node, old, new)
        elif parent.shape == "flow" or (old == {} and _is_flat(new)):
            yield node.start, node.end, (" " if node.start == node.end else "") + self._flow(new)
        else:
            end = self._line_end(node.end)
            if self.cautious:
                text = f" {writer.flow(new)}\n"
            else:
                text = (
                    writer.after_key(new, indent)
                    if parent.is_mapping
                    else writer.item(new, indent)[indent + 1 :]
                )
            yield start, end, self._decorated(text, start, node)

    def _decorated(self, text: str, start: int, node: Node) -> str:
        """Add the old value's anchor and comment to a new value's text."""
        header = re.compile(r"(?:\s*(&\S+))?(?:[ \t]*[|>][-+\d]*)?").match(self.text, start)
        assert header
        comment = _COMMENT.match(self.text, header.end())
        if node.shape != "block":  # after a block, a comment is about its last line
            comment = comment or _COMMENT.match(self.text, node.end)
        first, _, rest = text.partition("\n")
        return f"{f' {header[1]}' if header[1] else ''}{first}{comment[0] if comment else ''}\n{rest}"

    def _removal(self, parent: Node, start: int, end: int, kept: list[int]) -> Splice:
        if parent.shape == "flow":
            before = self.text[:start].rstrip()
            may_follow_comment = "#" in before.rpartition("\n")[2] and self._starts_line(start)
            if start > max(kept) and (self.is_json or not may_follow_comment):
                return len(before.removesuffix(",")), end, ""
            comma = _COMMA.match(self.text, end)
            return start, comma.end() if comma else end, ""
        if self._starts_line(start):
            return start - self._column(start), self._line_end(end), ""
        # The first key of a list item shares its line with the dash.
        return start, kept[0], ""

    def _dashes(self, node: Node) -> list[int]:
        dash = re.compile(r"(?:\s|#.*|[&!]\S*)*(-)")
        positions = [node.start, *(child.end for child in node.children[:-1])]
        return [match.start(1) for position in positions if (match := dash.match(self.text, position))]

    def _above_comments(self, line_start: int) -> int:
        while line_start:
            previous = self.text.rfind("\n", 0, line_start - 1) + 1
            if not self.text[previous:line_start].lstrip().startswith("#"):
                break
            line_start = previous
        return line_start

    def _column(self, position: int) -> int:
        return position - self.text.rfind("\n", 0, position) - 1

    def _starts_line(self, position: int) -> bool:
        return not self.text[position - self._column(position) : position].strip()

    def _line_end(self, position: int) -> int:
        return position if self._column(position) == 0 else self.text.index("\n", position) + 1
