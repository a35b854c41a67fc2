"""Find the parameters of a linked service or a dataset that it uses as secrets, whatever their names."""

import re
from collections.abc import Collection, Iterator

from factoryctl.model.kinds import Kind
from factoryctl.model.tree import Body, JsonPath, strings
from factoryctl.secrets.detect import is_secret_key, secret_spans
from factoryctl.secrets.known_values import VALUE_KEYS

_READ = r"(?:linkedService|dataset)\(\)\.(\w+)"
_WHOLE = re.compile(rf"@\{{?{_READ}\}}?", re.IGNORECASE)
_INTERPOLATED = re.compile(rf"@\{{{_READ}\}}", re.IGNORECASE)


def used_as_secrets(kind: Kind, body: Body, secure_arguments: Collection[JsonPath] = ()) -> Iterator[str]:
    """Yield, in lower case, each parameter that is a whole password, key or secure argument."""
    for path, text in strings({key: body.get(key) for key in ("typeProperties", "linkedServiceName")}):
        if "()." not in text:
            continue
        if whole := _WHOLE.fullmatch(text):
            place = path[:-1] if path[-1] in VALUE_KEYS else path
            if place in secure_arguments or is_secret_key(str(place[-1]), kind.holds_connection):
                yield whole[1].lower()
        elif names := _INTERPOLATED.findall(text):
            filled = _INTERPOLATED.sub(r"\1", text)
            yield from (filled[a:b].lower() for a, b in secret_spans(filled) if filled[a:b] in names)
