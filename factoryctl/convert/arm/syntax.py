"""Parse ARM's expressions, such as `[concat(parameters('a'), '/b')]`, which have a pipeline's grammar."""

import re
from functools import lru_cache

from factoryctl.expressions.syntax import ExpressionError, LimitError, Node, parse_value

LENGTH = 100_000  # ARM itself stops at 24,576
# A template's own function is called as `namespace.name()`. The parser takes no dot in a name, so a letter
# that no template uses stands in for it.
DOT = "\u01c2"
_NAMESPACE = re.compile(r"'[^']*+'|(?<![\w.])([A-Za-z_]\w*+)\.(?=\w++\s*+\()")

# ARM writes these as calls, and a pipeline as words.
_CONSTANT = re.compile(r"'[^']*+'|(?<![\w.])(true|false|null)\s*+\(\s*+\)", re.IGNORECASE)


class Unevaluable(Exception):
    """Its arguments are the cause and perhaps a remedy. The reader of the template adds the place."""


def is_expression(text: str) -> bool:
    return text.startswith("[") and text.endswith("]") and not text.startswith("[[")


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    """Parse an ARM expression, including its square brackets."""
    if len(text) > LENGTH:
        raise Unevaluable(f"This ARM expression is over {LENGTH:,} characters long.")
    text = _CONSTANT.sub(lambda found: found[1] or found[0], text)
    try:
        node = parse_value(_NAMESPACE.sub(lambda found: found[1] + DOT if found[1] else found[0], text), 1)
        if text[node.end :].strip() == "]":
            return node
    except LimitError as error:
        raise Unevaluable(str(error)) from None
    except ExpressionError:
        pass
    raise Unevaluable(
        "This is not a valid ARM expression.",
        "If it is plain text, start it with [[ in place of [.",
    )
