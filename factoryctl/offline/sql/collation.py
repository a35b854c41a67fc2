"""Compare, sort and match as SQL_Latin1_General_CP1_CI_AS does, ignoring letter case and trailing spaces."""

import re
import string
import unicodedata

from factoryctl.offline.data.duck import literal
from factoryctl.offline.sql.errors import Unsupported, refusing
from factoryctl.offline.sql.types import Value, let

# Punctuation sorts before digits. Unicode text has its own order for it, and passes over - and '.
_PUNCTUATION = {False: " " + string.punctuation, True: ' !"#$%&()*,./:;?@[\\]^_`{|}~+<=>'}
_LIGATURES = {"æ": "ae", "œ": "oe", "ß": "ss", "þ": "th"}
_LOW = "".join(map(chr, range(1, 34)))


def equality_key(value: Value) -> str:
    """Return an expression that is the same for values that SQL Server calls equal."""
    if value.type.family == "text":
        return f"lower(rtrim({value.sql}, ' '))"
    if value.type.family == "binary":  # the shorter is padded with zeros
        return f"rtrim(hex({value.sql}), '0')"
    return value.sql


def sort_key(value: Value) -> str:
    """Return an expression that sorts as SQL Server sorts the value."""
    if value.type.family == "guid":
        raise Unsupported("sorting by a uniqueidentifier")
    if value.type.family != "text":
        return equality_key(value)
    marks = _PUNCTUATION[value.type.is_unicode]
    source, target = literal(marks + "-'" * value.type.is_unicode), literal(_LOW[: len(marks)])
    return let(
        equality_key(value), lambda text: f"translate({_latin(text)}, {source}, {target}) || chr(0) || {text}"
    )


def _latin(text: str) -> str:
    """Return lower-case text in ASCII, with symbols as punctuation. Other alphabets are refused."""
    plain = f"translate(strip_accents({text}), 'øđðłħ', 'oddlh')"
    for ligature, letters in _LIGATURES.items():
        plain = f"replace({plain}, '{ligature}', '{letters}')"
    refusal = refusing("the order of '{}', which has letters outside the Latin alphabet", text)

    def checked(name: str) -> str:
        symbols = f"regexp_replace({name}, '[^[:ascii:]]', '~', 'g')"
        return rf"if(regexp_matches({name}, '[^\PL[:ascii:]]'), {refusal}, {symbols})"

    return f"if(strlen({text}) = length({text}), {text}, {let(plain, checked)})"


def like(text: Value, pattern: Value, escape: str) -> str:
    """Return the condition `text LIKE pattern`. Trailing spaces count only if one of them is Unicode."""
    unicode = text.type.is_unicode or pattern.type.is_unicode
    if isinstance(pattern.known, str):
        expression = _regular_expression(pattern.known.lower(), escape.lower()) + ("" if unicode else " *")
        return f"regexp_full_match(lower({text.sql}), {literal(expression)}, 's')"
    if escape:
        raise Unsupported("ESCAPE with a pattern that is not constant")
    refusal = refusing("a LIKE pattern that is not constant and has [ or a trailing space")
    plain = let(pattern.sql, lambda p: f"if(regexp_matches({p}, '\\[| $'), {refusal}, lower({p}))")
    subject = f"lower({text.sql})" if unicode else equality_key(text)
    return f"({subject} LIKE {plain})"


def _regular_expression(pattern: str, escape: str) -> str:
    escaped = f"{re.escape(escape)}.|" if escape else ""
    parts = []
    for part in re.findall(rf"{escaped}\[[^\]]+\]|.", pattern, re.DOTALL):
        if part in ("[", "[^]", escape) or (escape and part[0] == "[" and escape in part):
            raise Unsupported(f"the LIKE pattern '{pattern}'")
        if part[0] == "[":
            members = part[1:-1].removeprefix("^")
            listed = "".join(_members(found) for found in re.findall(".-.|.", members, re.DOTALL))
            parts.append(f"[{'^' * (part[1] == '^')}{_coded(listed)}]")
        else:
            parts.append({"%": ".*", "_": "."}.get(part) or _coded(part[-1]))
    return "".join(parts)


def _members(item: str) -> str:
    """Return the characters of `a` or `a-f`. A range follows the collation, so it takes in accents."""
    if len(item) == 1:
        return item
    if not re.fullmatch("[a-z]-[a-z]|[0-9]-[0-9]", item) or item[0] > item[2]:
        raise Unsupported(f"the range [{item}] in a LIKE pattern")
    latin = map(chr, range(0x250))
    return "".join(one for one in latin if item[0] <= unicodedata.normalize("NFD", one) <= item[2])


def _coded(characters: str) -> str:
    return "".join(f"\\x{{{ord(one):x}}}" for one in characters)
