"""Take the secrets out of a body, whether it came from the source, the service or an old record."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from factoryctl.model.address import Address
from factoryctl.model.definition import (
    CREDENTIAL_PATH,
    HIDDEN,
    KEEP,
    MARK,
    Definition,
    Plaintext,
    Secret,
    mark,
    slotted,
)
from factoryctl.model.kinds import GLOBAL_PARAMETER, PIPELINE, Kind
from factoryctl.model.live import Live
from factoryctl.model.tree import Body, Json, JsonPath, dig, replaced
from factoryctl.secrets.detect import (
    Span,
    is_computed,
    is_mask,
    is_secret,
    is_secret_key,
    may_be_secret_key,
    merged,
    occurrences,
    random_spans,
    redact_spans,
    secret_spans,
)
from factoryctl.secrets.known_values import VALUE_KEYS, KnownValues
from factoryctl.secrets.parameters import SecureParameters, is_secure_string, secure_arguments
from factoryctl.secrets.shapes import SHORTEST_TOKEN

Spans = Mapping[JsonPath, list[Span]]

_KEYED_BY_DATA = ("columnMappings", "schemaMapping", "paginationRules")  # their keys name no setting
_CERTAIN = "password"  # the label of a value that is secret whatever it is
_ORDINARY_KEYS: dict[Kind, set[str]] = defaultdict(set)  # those already seen to hint at no secret
_secret_spans = lru_cache(maxsize=8192)(secret_spans)  # most texts in a factory recur
_random_spans = lru_cache(maxsize=8192)(random_spans)


def redact(
    address: Address | None,
    body: Body,
    environ: Mapping[str, str],
    secure: SecureParameters | None = None,
    values: Collection[str] = (),
    spans: Spans | None = None,
) -> Definition:
    """Redact a declared body, or data of no artifact. `${secret.NAME}` takes its value from `environ`.

    The `values` are secret wherever they stand, and so are the `spans` of the texts at their paths.
    """
    known = KnownValues(body, (), values) or None
    return _Extractor(address, environ, known, secure_arguments(address, body, secure), spans).redact(body)


def redact_live(
    live: Live,
    like: Sequence[Definition],
    values: Collection[str] = (),
    secure: SecureParameters | None = None,
) -> Definition:
    """Redact a response, in which the service may have echoed our secrets."""
    owned = live.address.kind.server_owned
    body = {key: value for key, value in live.properties.items() if key not in owned}
    if any(known.keeps_credential for known in like) and isinstance(body.get("typeProperties"), dict):
        body = replaced(body, CREDENTIAL_PATH, KEEP)
    arguments = {
        path
        for path in secure_arguments(live.address, body, secure)
        if all(dig(known.body, *path) != dig(body, *path) for known in like)
    }
    return _Extractor(live.address, {}, KnownValues(body, like, values) or None, arguments).redact(body)


def redact_again(
    address: Address,
    old: Definition,
    like: Sequence[Definition],
    names: Mapping[str, str | None],
    arguments: set[JsonPath],
    exact: bool = False,
) -> Definition:
    """Redact more of a definition, or return it as it is. `names` has the values to look for."""
    earlier = {mark(f"_{number}"): secret for number, secret in enumerate(old.secrets)}
    marks = iter(earlier)
    body = old.revealed(lambda _: next(marks))
    known = KnownValues(body, like, names, exact) or None
    new = _Extractor(address, {}, known, arguments).redact(body)

    def restored(secret: Secret) -> Secret:
        if secret.template in earlier:
            return replace(earlier[secret.template], slot=secret.slot)
        inside = {one: earlier[one] for one in map(mark, secret.variables)}  # secrets that it contains
        if not (secret.template and all(one.template for one in inside.values())):
            return replace(secret, plaintext=Plaintext())
        template = MARK.sub(lambda found: inside[found[0]].template or "", secret.template)
        environ = {name: value for one in inside.values() for name, value in one.plaintext.filled.items()}
        return replace(secret, name=names.get(template), plaintext=Plaintext(template, environ))

    return old if new.body == old.body else new.with_secrets(restored)


class _Extractor:
    def __init__(
        self,
        address: Address | None,
        environ: Mapping[str, str],
        known: KnownValues | None,
        arguments: set[JsonPath],
        spans: Spans | None = None,
    ) -> None:
        self.spans = spans or {}
        self.address, self.environ, self.known, self.arguments = address, environ, known, arguments
        self.kind = address.kind if address else PIPELINE
        self.in_connection = self.kind.holds_connection
        self.ordinary_keys = _ORDINARY_KEYS[self.kind]
        self.found: list[tuple[JsonPath, str, list[Span], bool]] = []
        self.secret_keys: dict[str, str] = {}  # each key that holds a secret, and its redacted form

    def redact(self, body: Body) -> Definition:
        name = self.address.name if self.address and self.kind is GLOBAL_PARAMETER else ""
        self._search(body, (), _secret_like(name, False))
        if self.secret_keys:
            body, self.found = _with_keys(body, self.secret_keys), []
            self._search(body, (), _secret_like(name, False))
        secrets: list[Secret] = []
        for path, text, spans, by_origin in self.found:
            secrets += [self._secret(path, text[start:end], by_origin) for start, end in spans]
            body = replaced(body, path, redact_spans(text, spans))
        return slotted(body, secrets) if secrets else Definition(body)

    def _secret(self, path: JsonPath, part: str, by_origin: bool) -> Secret:
        if is_mask(part):
            return Secret(path, "")
        sole = MARK.fullmatch(part)
        plaintext = Plaintext(part, self.environ)
        return Secret(path, "", sole[1] if sole else None, by_origin, plaintext=plaintext)

    def _search(self, node: Json, path: JsonPath, label: str | None) -> None:
        """Find the secrets below a node. `label` is its key or name, if that is secret-like."""
        if type(node) is list:
            option = None
            for index, item in enumerate(node):
                if type(item) is str:
                    is_option = item.startswith("--") and "=" not in item
                    self._inspect((*path, index), item, None if is_option else label or option)
                    option = _secret_like(item, False) if is_option else None
                elif type(item) in (dict, list):
                    self._search(item, (*path, index), None)
            return
        known = self.known is not None
        inspect_all = known or self.arguments or self.spans
        ordinary = () if known or label == "authHeaders" else self.ordinary_keys
        for key, item in node.items():
            form = type(item)
            hint = None if key in ordinary else self._label(node, path, label, key)
            if form is str:
                # Skip short words, as most strings are, unless their key or path suggests a secret.
                if hint or inspect_all or len(item) >= SHORTEST_TOKEN or not item.isidentifier():
                    self._inspect((*path, key), item, hint)
            elif form is dict or form is list:
                if item:
                    self._search(item, (*path, key), hint)
            elif form in (int, float) and (hint or (self.arguments and (*path, key) in self.arguments)):
                self._inspect((*path, key), str(item), hint)

    def _label(self, node: Body, path: JsonPath, label: str | None, key: str) -> str | None:
        """Inspect a key, and return the label of its value."""
        if self.known or len(key) >= SHORTEST_TOKEN:
            self._inspect_key(key)
        if key in VALUE_KEYS:
            return _CERTAIN if is_secure_string(node) else label or _named(node)
        if key in self.kind.secret_keys or label == "authHeaders":
            return None if key == "type" else _CERTAIN
        if hint := _secret_like(key, self.in_connection):
            return None if path and path[-1] in _KEYED_BY_DATA else hint
        if len(key) < SHORTEST_TOKEN:
            self.ordinary_keys.add(key)
        return None

    def _inspect_key(self, key: str) -> None:
        """Find a secret in a key, as when a header's name and value are swapped.

        Such a secret is dropped, so the body cannot be sent.
        """
        if spans := _random_spans(key) + (self.known.key_spans(key) if self.known else []):
            self.secret_keys[key] = redact_spans(key, spans)

    def _inspect(self, path: JsonPath, text: str, label: str | None) -> None:
        is_named = label and is_secret(label, text, self.in_connection)
        if (is_named or path in self.arguments) and text and not is_computed(text):
            if (path, text) != (CREDENTIAL_PATH, KEEP):
                self.found.append((path, text, [(0, len(text))], not is_named))
            return
        marks = [match.span() for match in MARK.finditer(text)] if "\ufdd0" in text else []
        if self.spans:
            marks += self.spans.get(path, ())
        if self.known and text:
            marks += self.known.spans(path, text)
        if spans := _secret_spans(text) + marks:
            # Redact a literal HIDDEN beside a secret too, or the two could not be told apart.
            self.found.append((path, text, merged(spans + occurrences(text, [HIDDEN])), bool(marks)))


def _with_keys(node: Json, keys: Mapping[str, str]) -> Json:
    if isinstance(node, dict):
        return {keys.get(key, key): _with_keys(item, keys) for key, item in node.items()}
    return [_with_keys(item, keys) for item in node] if isinstance(node, list) else node


def _named(node: Body) -> str | None:
    """Return the name of a name and value pair, such as a header or Set Variable, if it is secret-like."""
    name = node.get("name") or node.get("variableName") or node.get("key")
    return _secret_like(name, False) if isinstance(name, str) else None


@lru_cache(maxsize=8192)
def _secret_like(key: str, in_connection: bool) -> str | None:
    return (
        key if is_secret_key(key, in_connection) or may_be_secret_key(key) or key == "authHeaders" else None
    )
