"""Recognise secrets by their names and shapes: a secret-like key, a part of a connection string or URL."""

import re
from collections.abc import Iterable
from functools import lru_cache

from factoryctl.expressions.outline import around_interpolations, is_call
from factoryctl.model.definition import HIDDEN
from factoryctl.secrets.shapes import PASSWORD_OWNERS, SHAPES, Context

SHORTEST_TRACED_SECRET = 6  # anything shorter turns up by chance in ordinary text
Span = tuple[int, int]

# These two are matched against a name in lower case, without its separators.
_SECRET_KEY = re.compile(
    r"(?:passw(?:or)?ds?|passphrase|pwd|authorization|credstring|pfx|apikeys|privatekeycontent"
    rf"|^pw|(?:{PASSWORD_OWNERS})(?:pass|pw)"
    r"|(?:client|consumer|app|api|token|shared|signing|webhook)secret"
    r"|(?:account|access|secret|api|license|functions?|subscription|principal|private"
    r"|storage|sas|auth|master|shared|signing)key"
    r"|(?:access|api|auth|bearer|refresh|sas|user|security|session|secret|developer)token"
    r"|(?:github|gitlab|devops|databricks)pat|(?:encrypted|principal)credential|embeddedcert(?:data)?)"
    r"(?:\d{1,3}|value|dev|test|uat|qa|staging|prod|production|prd|old|new){0,3}$"
    r"|^(?:secret|token|cookie)$"
    r"|^fsazureaccountkey"  # Spark's setting, which ends in the account's name
)
_DOUBTFUL_KEY = re.compile(r"passw|pwd|secret|token|credential|(?:key|pat|pass|auth)(?:\d+|value)?$")
_NAMES_SOMETHING_ELSE = re.compile(
    r"(?:names?|ids?|version|ur[il]|path|file|type|columns?|thumbprint|hash"
    r"|(?:partition|row|sort|foreign|business|surrogate|natural|unique|public|idempotency|cache|lookup"
    r"|object|tenant|instrumentation)key)$"
)
# Elsewhere `key` is usually a dictionary key or a column.
_CONNECTION_KEYS = frozenset({"key", "keyfilecontent", "clientkey", "consumerkey", "credential"})
_SEPARATORS = str.maketrans("", "", "-_. ")
_CURSOR = re.compile(r"(?:page|continuation|next|skip|delta|sync)[-_ ]?token$", re.IGNORECASE)
_FLAGS = frozenset({"true", "false", "yes", "no", "y", "n", "0", "1"})
_WORD = re.compile(r"[A-Za-z0-9]{10,}")
_GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HINTS = tuple({hint: None for shape in SHAPES for hint in shape.hints})

_SCHEME = re.compile(r"\s*(?:\w+ (?:\w+=)?)?['\"]?")  # as in `Bearer @{...}` or `Token token="@{...}"`
_DATABRICKS_SECRET = re.compile(r"\{\{secrets/[^{}]+\}\}")
_VAULT_ADDRESS = re.compile(r"https://[\w-]+\.vault\.[\w.]+/(?:secrets/[\w/-]*(?:\?api-version=[\w.-]+)?)?")
_SCRIPT = re.compile(
    r"\s*(?:--\s|/\*|(?:alter|begin|copy|create|declare|delete|drop|exec|execute|grant|if|insert|merge|select"
    r"|set|truncate|update|with)[\s(])",
    re.IGNORECASE,
)
_FORM = re.compile(r"[\w-]+=[^&\s]*&[\w-]+=")
_MASK = re.compile(r"\*{8,}")


def is_secret_key(key: str, in_connection: bool) -> bool:
    folded = key.lower().translate(_SEPARATORS)
    return bool(_SECRET_KEY.search(folded)) or (in_connection and folded in _CONNECTION_KEYS)


def may_be_secret_key(key: str) -> bool:
    """Tell whether a name, such as `dbSecret` or `primaryKey`, is secret-like if its value is too."""
    folded = key.lower().translate(_SEPARATORS)
    return bool(_DOUBTFUL_KEY.search(folded)) and not (
        folded == "key" or _NAMES_SOMETHING_ELSE.search(folded) or _CURSOR.search(key)
    )


def is_secret(key: str, text: str, in_connection: bool = False) -> bool:
    """Tell whether a value is secret, judging by its key and, if that is unclear, by its text."""
    if is_secret_key(key, in_connection):
        return not is_flag(key, text)
    if key.lower().endswith(("secret", "token")) or key == "authHeaders":
        return not _CURSOR.search(key) and looks_generated(text)
    return may_be_secret_key(key) and "://" not in text and bool(looks_random(text) or _GUID.fullmatch(text))


def looks_generated(text: str) -> bool:
    """Whether the text looks like a generated key: it has digits inside a long word, not only at its end."""
    return " " not in text and any(not word.rstrip("0123456789").isalpha() for word in _WORD.findall(text))


def looks_random(text: str) -> bool:
    """A stricter `looks_generated`: letters and digits alternate more than in a name like `Address1Line2`."""
    words = _WORD.findall(_GUID.sub("", text)) if " " not in text else ()
    return any(
        len(re.findall(r"\d[A-Za-z]", word)) >= 2 and len(_RUN.findall(word)) > max(5, len(word) / 3)
        for word in words
    )


def is_flag(key: str, text: str) -> bool:
    """Whether the value is a yes or a no, as in `usePassword: "true"`."""
    return text.lower() in _FLAGS and key.lower() not in ("password", "pwd")


def is_computed(text: str) -> bool:
    """Tell whether the text only says how the service is to get a value at run time."""
    if is_call(text) or _DATABRICKS_SECRET.fullmatch(text) or _VAULT_ADDRESS.fullmatch(text):
        return True
    around = around_interpolations(text)
    return bool(around and _SCHEME.fullmatch(around[0]) and around[1].rstrip() in ("", "'", '"'))


def is_mask(text: str) -> bool:
    return bool(_MASK.fullmatch(text))


def secret_spans(text: str) -> list[Span]:
    """Where a longer text holds passwords, keys and signatures."""
    folded = text.lower()
    if not (hints := tuple([hint for hint in _HINTS if hint in folded])):
        return []
    found = (match for pattern in _patterns(hints, _context(text)) for match in pattern.finditer(text))
    spans: list[Span] = []
    for match in sorted(found, key=re.Match.start):
        start, end = match.span(match.lastindex or 0)
        if not (spans and start < spans[-1][1]) and _is_secret_part(match):
            spans.append((start, end))
    return spans


def random_spans(name: str) -> list[Span]:
    """Where a name or a key holds a generated secret, such as a provider's token."""
    return [span for span in secret_spans(name) if looks_random(name[slice(*span)])]


@lru_cache(maxsize=1024)
def _patterns(hints: tuple[str, ...], context: Context) -> list[re.Pattern[str]]:
    """Return the patterns that may match a text with these hints."""
    return [
        re.compile(shape.pattern, re.IGNORECASE)
        for shape in SHAPES
        if context in shape.within and not set(hints).isdisjoint(shape.hints)
    ]


def _context(text: str) -> Context:
    if is_call(text):
        return Context.EXPRESSION
    if _SCRIPT.match(text) or "~>" in text:
        return Context.SCRIPT
    return Context.FORM if ";" not in text and _FORM.match(text) else Context.TEXT


def _is_secret_part(match: re.Match[str]) -> bool:
    name, part = match.groupdict().get("name"), match[match.lastindex or 0]
    if doubtful := match.groupdict().get("doubtful"):
        return is_secret(doubtful, part) and looks_generated(part)
    if name and (_CURSOR.search(name) or is_flag(name, part)):
        return False
    return bool(part.strip("\"' ")) and not (part.startswith(("@{", "',")) or is_computed(part))


def redact_spans(text: str, spans: Iterable[Span]) -> str:
    edges = [0, *(edge for span in merged(spans) for edge in span), len(text)]
    return HIDDEN.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start < result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def occurrences(text: str, values: Iterable[str]) -> list[Span]:
    return [
        found.span() for value in values if value in text for found in re.finditer(re.escape(value), text)
    ]
