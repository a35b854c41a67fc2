"""Write JSON values as readable YAML that YAML 1.1 and 1.2 both read back exactly."""

import json
import re
from functools import lru_cache

from factoryctl.model.tree import Json
from factoryctl.yamlio.misreadings import WINDOWS_NAME, WINDOWS_NAME_KEYS

_FLOW_WIDTH = 72
LONGEST_SIMPLE_KEY = 250  # YAML allows 1,024 bytes
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff"
_INVISIBLE = r"\xa0\xad\u200b-\u200f\u202a-\u202f\u2060-\u2069"
_NEEDS_ESCAPE = re.compile(rf"[\t\n{_UNPRINTABLE}{_INVISIBLE}]")
_BREAKS_BLOCK = re.compile(f"[{_UNPRINTABLE}]")
_BREAKS_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|^\.\.\.|: | #|[:\s]$""")
_BREAKS_FLOW = re.compile(r"[,\[\]{}:?]")
# What some version of YAML reads as a null, a boolean, a number, a time or a date.
_NOT_TEXT = re.compile(
    r"|~|null|y|n|yes|no|on|off|true|false|<<|=|[-+]?\.(?:inf|nan)"
    r"|[-+]?(?:[\d._][\d._:]*(?:e[-+]?\d+)?|0[xob][\da-f_]+)|\d{4}-\d\d?-\d\d?(?:[t ].*)?",
    re.IGNORECASE,
)


def to_yaml(mapping: dict[str, Json]) -> str:
    return "".join(entry(key, value, 0) for key, value in mapping.items())


def entry(key: str, value: Json, indent: int) -> str:
    """The lines of one key of a block mapping."""
    margin = " " * indent
    if len(key) > LONGEST_SIMPLE_KEY:
        return f"{margin}? {scalar(key, False)}\n{margin}:{after_key(value, indent)}"
    return f"{margin}{scalar(key, False)}:{value_of(key, after_key(value, indent))}"


def value_of(key: str, written: str) -> str:
    r"""Write a \t or the like by its number where the reader would take it for a mistyped `server\test`."""
    if key in WINDOWS_NAME_KEYS and (found := re.match(WINDOWS_NAME, written)):
        code = ord(json.loads(f'"{found[1]}"'))
        return f"{written[: found.start(1)]}\\u{code:04x}{written[found.end(1) :]}"
    return written


def item(value: Json, indent: int) -> str:
    """The lines of one item of a block list."""
    dash = " " * indent + "-"
    if short := _short_flow(value):
        return f"{dash} {short}\n"
    text = after_key(value, indent)
    return dash + (text[indent + 2 :] if text[0] == "\n" else text)


def after_key(value: Json, indent: int) -> str:
    """All that follows the colon of a key which stands at `indent`."""
    if type(value) is dict and value:
        return "\n" + "".join([entry(key, inner, indent + 2) for key, inner in value.items()])
    if type(value) is list and value:
        if short := _short_flow(value):
            return f" {short}\n"
        return "\n" + "".join([item(inner, indent + 2) for inner in value])
    if type(value) is not str:
        return f" {flow(value)}\n"
    if "\n" in value and value.strip() and not _BREAKS_BLOCK.search(value):
        return _block(value, indent + 2)
    return f" {scalar(value, False)}\n"


def flow(value: Json) -> str:
    """Write a value in flow style, on one line, so that it is valid in any position."""
    if isinstance(value, str):
        return scalar(value, True)
    if isinstance(value, dict):
        return "{" + ", ".join(flow_entry(key, inner) for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    text = json.dumps(value)
    return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text


def as_json(value: Json) -> str:
    """Write a value as JSON that YAML reads the same."""
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def flow_entry(key: str, value: Json) -> str:
    return f"{'? ' if len(key) > LONGEST_SIMPLE_KEY else ''}{flow(key)}: {value_of(key, flow(value))}"


def _short_flow(value: Json) -> str | None:
    """Write a short list or mapping of unquoted scalars on one line. Returns None for any other value."""
    if type(value) not in (dict, list):
        return None
    for inner in value.values() if type(value) is dict else value:
        if type(inner) in (dict, list) or (type(inner) is str and scalar(inner, True) != inner):
            return None
    text = flow(value)
    return text if len(text) <= _FLOW_WIDTH else None


@lru_cache(maxsize=16384)
def scalar(text: str, in_flow: bool) -> str:
    """Text on one line, in quotes only if it needs them."""
    if _NEEDS_ESCAPE.search(text):
        quoted = as_json(text)
        if re.match("[A-Za-z]:", text) and _NEEDS_ESCAPE.match(text, 2):  # or it reads as a mistyped C:\path
            quoted = quoted.replace(":", r"\u003a", 1)
        return quoted
    if not (
        _BREAKS_PLAIN.search(text) or _NOT_TEXT.fullmatch(text) or (in_flow and _BREAKS_FLOW.search(text))
    ):
        return text
    if '"' in text or "\\" in text:
        return "'" + text.replace("'", "''") + "'"
    return f'"{text}"'


def block_indicators(text: str) -> str:
    """What follows the | or > of a block that is indented by two spaces."""
    depth = "2" if text.lstrip("\n")[0] in " \t" else ""
    return depth + ("+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-")


def _block(text: str, indent: int) -> str:
    lines = text.removesuffix("\n").split("\n")
    body = "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in lines)
    return f" |{block_indicators(text)}\n{body}"
