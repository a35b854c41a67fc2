"""Turn parser errors into advice. The offending line is never quoted: it may hold a secret."""

import json
import re

import yaml

from factoryctl.model import limits
from factoryctl.model.diagnostics import Failure, Place
from factoryctl.yamlio.misreadings import NO_BREAK_SPACE, QUOTE

MARKDOWN_FENCE = "This is the fence of a Markdown code block.", "Remove it, and the one at the end."
_ADVICE = [
    (r"^ *\t", "YAML does not allow tabs for indentation.", "Indent with spaces."),
    (r"^ *\xa0|[:-]\xa0", NO_BREAK_SPACE, "Retype it."),
    (r"^```", *MARKDOWN_FENCE),
    (r"(?:[:,\[-]\s|^\s*)\s*@", "A value that starts with @ needs quotes in YAML.", QUOTE),
    (r"[:-]\s+\[[^\]]*\]\s*[^\s,\]}#]", "YAML reads a leading [ as a list, as in [dbo].[t].", QUOTE),
    (r"[\[{].*[$@]\{", "Inside [...] or {...}, a value that holds ${...} or @{...} needs quotes.", QUOTE),
    (r"[:-]\s+[*%`&]", "A value that starts with *, &, % or ` needs quotes in YAML.", QUOTE),
]
_BY_PROBLEM = {
    "mapping values are not allowed": "Check the indentation, and quote a value that holds ': '.",
    "unknown escape": "Use single quotes around text that holds backslashes.",
    "hexdecimal number": "Use single quotes around text that holds backslashes.",
    "end of stream": "Close the quotes.",
}
_JSON_ADVICE = {
    "//": "JSON has no comments.",
    "/*": "JSON has no comments.",
    "```": "Remove the fences of the Markdown code block.",
    "'": "JSON takes double quotes.",
}


def json_failure(error: json.JSONDecodeError, file: str) -> Failure:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip(", \t\r\n")
    remedy = next((advice for start, advice in _JSON_ADVICE.items() if rest.startswith(start)), "")
    if not error.doc.strip():
        remedy = "The file is empty. Restore it, or remove it."
    elif rest.startswith(("}", "]")) and "," in (before[-1:], error.doc[error.pos]):
        remedy = "Remove the comma after the last item."
    return Failure(f"This is not valid JSON: {error.msg}.", remedy, Place(file, error.lineno, error.colno))


def syntax_failure(error: yaml.YAMLError, text: str, file: str) -> Failure:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        number = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        remedy = 'Save the file as UTF-8, and write control characters as "\\x01".'
        return Failure("This holds a control character.", remedy, Place(file, number, 1))
    problem = error.problem or ""
    # A quote or a key that never ends is noticed far below the line that is wrong.
    unfinished = "end of stream" in problem or "expected ':'" in problem
    mark = error.context_mark if unfinished and error.context_mark else error.problem_mark
    place = Place(file, mark.line + 1, mark.column + 1)
    if "nesting depth" in problem:  # the parser reads ahead, and may reach its own limit before we reach ours
        return Failure(f"This is nested more than {limits.DEPTH} levels deep.", place=place)
    # A key before a no-break space is no key, which the parser notices only on the next line.
    above, line, *_ = [*["", *text.split("\n")][mark.line :], "", ""]
    if ":\xa0" in above:
        line, place = above, Place(file, mark.line, above.index(":\xa0") + 2)
    for pattern, message, remedy in _ADVICE:
        if re.search(pattern, line[:2000]):
            return Failure(message, remedy, place)
    remedy = next((advice for words, advice in _BY_PROBLEM.items() if words in problem), "")
    return Failure(
        f"This is not valid YAML: {problem}.", remedy or "Check the indentation and quotes.", place
    )
