"""Find the parameters that are secret: SecureStrings, those used as a password, and all passed to either."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from factoryctl.model.address import Address
from factoryctl.model.graph import reachable
from factoryctl.model.pipeline import mapping
from factoryctl.model.references import references
from factoryctl.model.tree import Body, Json, JsonPath, dig, strings, without
from factoryctl.secrets.detect import is_secret_key, secret_spans
from factoryctl.secrets.known_values import VALUE_KEYS

SecureParameters = Mapping[Address, Collection[str]]  # their names are in lower case
_Parameter = tuple[Address, str]

_READ = r"(?:(?:linkedService|dataset)\(\)|pipeline\(\)\??\.parameters)\??(?:\.|\[')(\w+)(?:'\])?"
_WHOLE = re.compile(rf"@\{{?{_READ}\}}?", re.IGNORECASE)
_INTERPOLATED = re.compile(rf"@\{{{_READ}\}}", re.IGNORECASE)


class Parameters:
    """The parameters of some artifacts. A body is searched once, and only when an answer depends on it."""

    def __init__(self, bodies: Iterable[tuple[Address, Body]]) -> None:
        self.bodies = {address: body for address, body in bodies if mapping(body.get("parameters"))}
        self._secret: dict[Address, set[str]] = {}

    def secure(self, addresses: Collection[Address]) -> SecureParameters:
        self._search(list(addresses))
        return {address: names for address in addresses if (names := self._secret.get(address))}

    def secure_for(self, address: Address, body: Body) -> SecureParameters:
        """Return those that `secure_arguments` needs for this body."""
        return self.secure({address, *(target for target, _ in _arguments(address, body))})

    def _search(self, waiting: list[Address]) -> None:
        found: dict[Address, set[str]] = {}
        passed_from: dict[_Parameter, set[_Parameter]] = defaultdict(set)
        for address in waiting:
            if address in self.bodies and address not in found and address not in self._secret:
                found[address], passed = _uses(address, self.bodies[address])
                for name, to in passed:
                    passed_from[to].add((address, name))
                    waiting.append(to[0])
        known = ChainMap(found, self._secret)
        secret = ((at, name) for at in set(waiting) for name in known.get(at, ()))
        for address, name in reachable(secret, passed_from):
            if address in found:
                found[address].add(name)
        self._secret.update(found)  # all at once, as other threads may be asking


def secure_parameters(bodies: Iterable[tuple[Address, Body]]) -> SecureParameters:
    parameters = Parameters(bodies)
    return parameters.secure(parameters.bodies)


def secure_arguments(address: Address | None, body: Body, secure: SecureParameters | None) -> set[JsonPath]:
    """Find the defaults of secure parameters, and their arguments."""
    if not (address and secure):
        return set()
    own = [name for name in mapping(body.get("parameters")) if name.lower() in secure.get(address, ())]
    return {("parameters", name, "defaultValue") for name in own} | {
        path for target, path in _arguments(address, body) if str(path[-1]).lower() in secure.get(target, ())
    }


def is_secure_string(node: Json) -> bool:
    form = dig(node, "type")
    return isinstance(form, str) and form.lower() == "securestring"


def _arguments(address: Address, body: Body) -> Iterator[tuple[Address, JsonPath]]:
    """Yield each argument with the artifact that gets it. It stands in a reference or beside it."""
    for path, target in references(address, body):
        for holder in (path, path[:-1]):
            for name in mapping(dig(body, *holder, "parameters")):
                yield target, (*holder, "parameters", name)


def _uses(address: Address, body: Body) -> tuple[set[str], list[tuple[str, _Parameter]]]:
    """Return the parameters that are secret by this body alone, and where it passes each on."""
    secret = {name.lower() for name, parameter in body["parameters"].items() if is_secure_string(parameter)}
    passed: list[tuple[str, _Parameter]] = []
    for path, text in strings(body, holding="()"):
        if whole := _WHOLE.fullmatch(text):
            place = path[:-1] if path[-1] in VALUE_KEYS and len(path) > 1 else path
            if is_secret_key(str(place[-1]), address.kind.holds_connection):
                secret.add(whole[1].lower())
            elif place[-2:-1] == ("parameters",):
                found = references(address, without(dig(body, *place[:-2]), "parameters"))
                passed += ((whole[1].lower(), (to, str(place[-1]).lower())) for at, to in found if not at[1:])
        elif "@{" in text:
            secret.update(map(str.lower, _secret_parts(text)))
    return secret, passed


def _secret_parts(text: str) -> Iterator[str]:
    if names := _INTERPOLATED.findall(text):
        filled = _INTERPOLATED.sub(r"\1", text)
        yield from (filled[a:b] for a, b in secret_spans(filled) if filled[a:b] in names)
