"""Measure, change the case of, and sort text as .NET does."""

import re
import unicodedata
from collections.abc import Callable

from factoryctl.expressions.syntax import LimitError

WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# The order of the Unicode Collation Algorithm. All of these come before digits and letters.
_SYMBOLS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_RANKS = {symbol: rank for rank, symbol in enumerate(_SYMBOLS)}
_LETTERS = 0x200000  # added to the code of a letter or a digit, to rank it after every symbol
_LIGATURES = str.maketrans(
    {"ß": "s\u0300s", "æ": "a\u0300e", "Æ": "A\u0300E", "œ": "o\u0300e", "Œ": "O\u0300E"}
    | {letter: f"{base}\u0338" for letter, base in zip("øØłŁđĐ", "oOlLdD", strict=True)}
)


def units(text: str) -> str:
    """The text with one character for each UTF-16 unit, which is what lengths and positions count."""
    return text if text.isascii() else _ASTRAL.sub(_surrogates, text)


def _surrogates(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def sliced(text: str, start: int | None, end: int | None) -> str:
    if text.isascii():
        return text[start:end]
    try:
        return units(text)[start:end].encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise LimitError("This would cut a character in half: one such as an emoji counts as two.") from None


def upper(text: str) -> str:
    return text.upper() if text.isascii() else _each(text, str.upper, str.title)


def lower(text: str) -> str:
    return text.lower() if text.isascii() else _each(text, str.lower)


def _each(text: str, *changes: Callable[[str], str]) -> str:
    """Change letter by letter, never to several letters. The Turkish dotless i stays."""
    table = {
        ord(letter): next((new for change in changes if len(new := change(letter)) == 1), letter)
        for letter in set(text) - {"\u0131"}
    }
    return text.translate(table)


def searchable(text: str) -> str:
    """Return the text in upper case, for a search that ignores letter case."""
    if not unicodedata.is_normalized("NFC", text):
        raise LimitError("Text with an accent that is apart from its letter cannot be searched.")
    return upper(text)


def compare(left: str, right: str) -> int:
    """Return -1, 0 or 1, as `left` sorts before, with or after `right`."""
    first, second = _sort_key(left), _sort_key(right)
    deciding = next((pair for pair in zip(first[0], second[0], strict=False) if pair[0] != pair[1]), ())
    if any(rank > _LETTERS + 127 for rank in deciding) and min(deciding) > _LETTERS + ord("9"):
        raise LimitError("The order of letters outside the Latin alphabet is not known.")
    return (first > second) - (first < second)


def _sort_key(text: str) -> tuple[list[int], list[str], list[bool]]:
    """Order by letters, then by accents, then with lower case first."""
    letters: list[int] = []
    accents: list[str] = []
    cases: list[bool] = []
    for character in unicodedata.normalize("NFKD", text.translate(_LIGATURES)):
        category = unicodedata.category(character)
        if category == "Mn" and accents:
            # An acute accent sorts before a grave one.
            accents[-1] += chr(ord(character) ^ 1) if character in "\u0300\u0301" else character
        elif character in _RANKS or category[0] != "C":
            base = _LETTERS if character.isalnum() or character == "\ufffd" else len(_RANKS)
            letters.append(_RANKS.get(character, base + ord(character.lower()[0])))
            accents.append("")
            cases.append(character.isupper())
    return letters, accents, cases
