"""Find the parameters that are used as secrets, whatever their names, and those that are passed to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from factoryctl.model.address import Address
from factoryctl.model.graph import reachable
from factoryctl.model.references import references
from factoryctl.model.tree import Body, JsonPath, strings
from factoryctl.secrets.detect import is_secret_key, secret_spans
from factoryctl.secrets.known_values import VALUE_KEYS

Parameter = tuple[Address, str]  # its name is in lower case

_READ = r"(?:(?:linkedService|dataset)\(\)|pipeline\(\)\??\.parameters)\??(?:\.|\[')(\w+)(?:'\])?"
_WHOLE = re.compile(rf"@\{{?{_READ}\}}?", re.IGNORECASE)
_INTERPOLATED = re.compile(rf"@\{{{_READ}\}}", re.IGNORECASE)


def used_as_secrets(bodies: Mapping[Address, Body], secure: set[Parameter]) -> set[Parameter]:
    """Return the secure parameters, those that are a whole password or key, and all that reach either."""
    secret = set(secure)
    arguments: dict[Address, list[tuple[JsonPath, str]]] = defaultdict(list)
    for address, body in bodies.items():
        for path, text in strings(body, holding="()"):
            if whole := _WHOLE.fullmatch(text):
                place = path[:-1] if path[-1] in VALUE_KEYS and len(path) > 1 else path
                if is_secret_key(str(place[-1]), address.kind.holds_connection):
                    secret.add((address, whole[1].lower()))
                elif place[-2:-1] == ("parameters",):
                    arguments[address].append((place, whole[1].lower()))
            elif "@{" in text:
                secret.update((address, name.lower()) for name in _secret_parts(text))
    passed_from: dict[Parameter, set[Parameter]] = defaultdict(set)
    for address, given in arguments.items() if secret else ():
        targets = defaultdict(list)  # arguments stand in a reference or beside it
        for path, target in references(address, bodies[address]):
            targets[path].append(target)
            targets[path[:-1]].append(target)
        for place, name in given:
            for target in targets[place[:-2]]:
                passed_from[target, str(place[-1]).lower()].add((address, name))
    return reachable(secret, passed_from)


def _secret_parts(text: str) -> Iterator[str]:
    if names := _INTERPOLATED.findall(text):
        filled = _INTERPOLATED.sub(r"\1", text)
        yield from (filled[a:b] for a, b in secret_spans(filled) if filled[a:b] in names)
