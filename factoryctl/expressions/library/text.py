"""Functions on text."""

import uuid

from factoryctl.expressions.context import Context
from factoryctl.expressions.dotnet.text import WHITE_SPACE, lower, searchable, sliced, units, upper
from factoryctl.expressions.library.registry import function
from factoryctl.expressions.limits import check_length
from factoryctl.expressions.syntax import ExpressionError
from factoryctl.expressions.values import joined
from factoryctl.model.tree import Json

function("toLower")(lower)
function("toUpper")(upper)


@function("concat")
def concat(first: Json, *others: Json) -> str:
    return joined((first, *others))


@function("startsWith")
def starts_with(text: str, start: str) -> bool:
    return searchable(text).startswith(searchable(start))


@function("endsWith")
def ends_with(text: str, end: str) -> bool:
    return searchable(text).endswith(searchable(end))


@function("indexOf")
def index_of(text: str, part: str) -> int:
    return units(searchable(text)).find(units(searchable(part)))


@function("lastIndexOf")
def last_index_of(text: str, part: str) -> int:
    return units(searchable(text)).rfind(units(searchable(part)))


@function("replace")
def replace(text: str, old: str, new: str) -> str:
    if not text:
        return text
    if not old:
        raise ExpressionError("replace() cannot replace empty text.")
    check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@function("split")
def split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else [text]


@function("substring")
def substring(text: str, start: int, length: int | None = None) -> str:
    size = len(units(text))
    end = size if length is None else start + length
    if not (0 <= start < size and start <= end <= size):
        message = f"substring() reaches outside the text, which has {size:,} characters."
        raise ExpressionError(message, advice="take() and skip() stop at the end instead.")
    return sliced(text, start, end)


@function("trim")
def trim(text: str) -> str:
    return text.strip(WHITE_SPACE)


@function("guid")
def guid(context: Context, form: str = "D") -> str:
    value = uuid.UUID(int=context.random.getrandbits(128), version=4)
    if form == "X":
        last = ",".join(f"0x{byte:02x}" for byte in value.bytes[8:])
        return f"{{0x{value.hex[:8]},0x{value.hex[8:12]},0x{value.hex[12:16]},{{{last}}}}}"
    if form not in ("N", "D", "B", "P"):
        raise ExpressionError("guid() takes the format N, D, B, P or X.")
    return {"N": value.hex, "D": str(value), "B": f"{{{value}}}", "P": f"({value})"}[form]
