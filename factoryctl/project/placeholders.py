"""Recognise placeholders such as `${var.NAME}` and `$file`, and escape text that looks like them."""

import re
from collections.abc import Callable
from functools import lru_cache

import msgspec

from factoryctl.model.tree import Json

_SPACES = "var|env|secret|each|with"
PLACEHOLDER = re.compile(rf"\$(\$?)\{{({_SPACES})\.(?:([^{{}}$]*)\}})?")
ANY_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}")
FILE_KEY = re.compile(r"\$+file", re.IGNORECASE)


@lru_cache(maxsize=1024)
def placeholders_in(text: str) -> list[re.Match[str]]:
    """Find the placeholders in a text. Cached, since a template is filled in once for each entry."""
    return list(PLACEHOLDER.finditer(text))


def escape(text: str) -> str:
    """Escape placeholders in a text, so that substitution gives back the original."""
    return re.sub(rf"\$\{{(?=(?:{_SPACES})\.)", "$${", text) if "${" in text else text


def escaped(value: Json, text: Callable[[str], str] = escape) -> Json:
    """Escape a whole value, so that substitution gives back the original. `text` escapes each string."""
    if isinstance(value, dict):
        return {
            f"${key}" if key[:1] == "$" and FILE_KEY.fullmatch(key) else text(key): escaped(item, text)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [escaped(item, text) for item in value]
    return text(value) if isinstance(value, str) else value


def may_hold_placeholders(value: Json) -> bool:
    """Whether a value may hold a placeholder. Encoding it is far quicker than walking it."""
    text = msgspec.json.encode(value)
    return b"$" in text and (b"${" in text or b'$file"' in text.lower())
