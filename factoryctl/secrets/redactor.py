"""The redactor, through which a command passes every live body, old record and message."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Protocol
from urllib.parse import quote, quote_plus

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import HIDDEN, UNCONFIRMED, Definition, Secret
from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.live import Live
from factoryctl.model.tree import Json, canonical, dig
from factoryctl.secrets import echoes
from factoryctl.secrets.detect import (
    SHORTEST_TRACED_SECRET,
    is_secret_key,
    occurrences,
    redact_spans,
    secret_spans,
)
from factoryctl.secrets.digests import Digests
from factoryctl.secrets.extract import redact, redact_again, redact_live
from factoryctl.secrets.known_values import held, marked
from factoryctl.secrets.parameters import Parameters, SecureParameters, secure_arguments

_VAULT_SECRET = re.compile(r"https://[^/]+\.vault\.[^/]+/secrets/")
Definitions = Mapping[Address, Definition]


class _Record(Protocol):
    @property
    def sent(self) -> Definition: ...
    @property
    def response(self) -> Definition: ...
    @property
    def etag(self) -> str | None: ...


class _State(Protocol):
    @property
    def lineage(self) -> str: ...
    @property
    def records(self) -> Mapping[Address, _Record]: ...
    @property
    def forgotten(self) -> Definitions: ...
    @property
    def group_digests(self) -> tuple[str, ...]: ...


class Redactor:
    """Redacts the secrets of one environment, from its state, its factory and its source.

    `forgotten` reads the history, for a state of format 1, which has no such field. It and `source` are
    called only when needed. `on_disk` is for the local factory. `variables` gives what `${secret.NAME}` may
    name.
    """

    def __init__(
        self,
        state: _State | None = None,
        live: Mapping[Address, Live] | None = None,
        source: Callable[[], Definitions] = dict,
        forgotten: Callable[[], Definitions] = dict,
        on_disk: bool = False,
        variables: Callable[[], Mapping[str, str]] = lambda: os.environ,
    ) -> None:
        self.variables = variables
        self.digests = Digests(state.lineage, state.group_digests) if state else Digests("")
        self._records, self.listing = dict(state.records if state else {}), live or {}
        self._unrecorded, self._on_disk = dict(state.forgotten if state else {}), on_disk
        self._source, self._forgotten = lru_cache(source), lru_cache(forgotten)
        self._parameters = Parameters((at, one.properties) for at, one in self.listing.items())
        self._learnt: set[str] = set()

    def learn(self, values: Iterable[str]) -> None:
        """Redact these values too, from now on."""
        self._learnt = self._learnt | set(values)  # a new set, as other threads may be reading the old

    @cached_property
    def source(self) -> Definitions:
        return {address: self._declared(address, one) for address, one in self._source().items()}

    def prepared(self, declared: Mapping[Address, Artifact]) -> dict[Address, Artifact]:
        """Prepare the declared artifacts for a plan, and compute the digests that it needs.

        This also redacts arguments to SecureString parameters that only the factory declares.
        """
        found = {at: self._declared(at, one.definition) for at, one in declared.items()}
        self.digests.prepare(found, {at: record.sent for at, record in self._records.items()})
        return {
            at: one if found[at] is one.definition else replace(one, definition=found[at])
            for at, one in declared.items()
        }

    def _declared(self, address: Address, definition: Definition) -> Definition:
        """Redact arguments to SecureString parameters of artifacts that only the factory has."""
        arguments = secure_arguments(address, definition.body, self._undeclared_secure)
        if not self.listing and address in self._records:  # the record shows which were secure last time
            sent = self._records[address].sent
            nameless = (one.path for one in marked(sent) if not one.name and sent.text_of(one) == HIDDEN)
            arguments = {path for path in nameless if path[-2:-1] == ("parameters",)}
        return redact_again(address, definition, (), {}, arguments) if arguments else definition

    @cached_property
    def _undeclared_secure(self) -> SecureParameters:
        bodies = self._parameters.bodies
        return self._parameters.secure(bodies.keys() - self._source().keys()) if bodies else {}

    @cached_property
    def values(self) -> dict[str, str | None]:
        """Each value that is available or echoed, with its name if it is the whole of a `${secret.NAME}`."""
        found = dict(self._echoed())
        for declared in self.source.values():
            found |= {value: found.get(value) for value in declared.values}
            found |= {value: name for name, value in declared.variables.items()}
        return {value: name for value, name in found.items() if len(value) >= SHORTEST_TRACED_SECRET}

    def _echoed(self) -> echoes.Named:
        records, source = self._records, self.source
        edited = {
            at: live
            for at, live in self.listing.items()
            if not (live.etag and at in records and live.etag == records[at].etag)
        }
        for address in source.keys() & edited.keys() - records.keys():
            yield from echoes.by_place(source[address], edited[address]) if source[address].secrets else ()
        known = {at: (sent, sent) for at, sent in self._unrecorded.items() if at in edited}
        known |= {at: (one.sent, one.response) for at, one in records.items() if edited and one.sent.secrets}
        for address, (sent, response) in known.items():
            if address in self.listing and address not in edited:
                yield from echoes.by_place(sent, self.listing[address])
            else:
                others = (live for at, live in edited.items() if at != address and address in records)
                available = source[address].values if address in source else []
                digest = partial(self.digests.of, address)
                yield from echoes.by_digest(sent, response, digest, available, edited.get(address), others)

    def live(self, live: Live, *like: Definition) -> Definition:
        """Redact a response. The definitions in `like` say where its secrets are."""
        values = [*self.values, *(one for one in self._learnt if len(one) >= SHORTEST_TRACED_SECRET)]
        secure = self._parameters.secure_for(live.address, live.properties)
        return self.digests.added(live.address, redact_live(live, like, values, secure))

    def other_places(self, address: Address, known: Definition | None) -> list[Definition]:
        """Return the source's definition, or a forgotten one, if it marks secrets that `known` does not."""
        other = self.source.get(address) or (
            None if known else self._unrecorded.get(address) or self._forgotten().get(address)
        )
        return [other] if other and _places(other) - (_places(known) if known else set()) else []

    def recorded(self, address: Address, old: Definition, exact: bool = False) -> Definition:
        """Redact an old definition for what has since become secret. Returns `old` itself if nothing has.

        `exact` redacts only what is certain to be secret, for a definition that a rollback may need.
        """
        today = self.source.get(address)
        if today and today.body == old.body:
            return old
        values = set(held(old.body, self.values))
        values -= set(held(today.body, values) if today else ())  # the source has these in plain text
        names = {value: self.values[value] for value in values if self.values[value] or not exact}
        like = self.other_places(address, old) if today else self._renamed(address, old)
        arguments = secure_arguments(address, old.body, self._parameters.secure_for(address, old.body))
        new = redact_again(address, old, like, names, arguments, exact)

        def digested(secret: Secret) -> Secret:
            if secret.value is None:  # an existing secret, or one that contains it
                is_new = not secret.digest and secret not in old.secrets
                return replace(secret, digest=UNCONFIRMED) if is_new else secret
            # The local factory holds it in plain text, so it must be written again, with a dummy value.
            value = "" if self._on_disk else secret.value
            return replace(secret, digest=self.digests.of(address, value))

        return old if new is old else new.with_secrets(digested)

    def _renamed(self, address: Address, old: Definition) -> list[Definition]:
        """Return any new definition that is the old one under another name, but with more secrets."""
        return [
            new
            for at, new in self._new_with_marks.items()
            if at.kind is address.kind
            and all(isinstance(dig(old.body, *secret.path), str) for secret in new.secrets)
            and redact_again(address, old, [new], {}, set(), exact=True).body == new.body != old.body
        ]

    @cached_property
    def _new_with_marks(self) -> Definitions:
        return {at: one for at, one in self.source.items() if at not in self._records and marked(one)}

    def text(self, text: Json) -> str:
        """Redact a message, in which the service may have quoted a secret."""
        return redact_text(str(text), [*self._learnt, *self.values]) if text else ""

    def diagnostics(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        return [
            replace(one, message=self.text(one.message), remedy=self.text(one.remedy)) for one in diagnostics
        ]

    def value(self, value: Json, key: str = "") -> Json:
        """Redact data from a run. `key` is the name of the field that holds it."""
        return self._value(redact(None, {key: value}, {}).body[key], key)

    def _value(self, value: Json, key: str = "") -> Json:
        if isinstance(value, dict):
            # How a Web activity returns what it fetched from Key Vault.
            fetched = "value" in value and _VAULT_SECRET.match(str(value.get("id")))
            redacted = {name: self._value(item, name) for name, item in value.items()}
            return redacted | ({"value": HIDDEN} if fetched else {})
        if isinstance(value, list):
            return HIDDEN if is_secret_key(key, False) else [self._value(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        return HIDDEN if canonical(value) in self._learnt else value


def redact_text(text: str, values: Iterable[str] = ()) -> str:
    """Redact these values, however they are quoted, and whatever has the shape of a secret."""
    spans = [
        (start, end)
        for value in values
        for start, end in occurrences(text, _quotations(value))
        if end - start >= SHORTEST_TRACED_SECRET
        or not (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha())
    ]
    pieces = redact_spans(text, spans).split(HIDDEN)
    return HIDDEN.join(redact_spans(piece, secret_spans(piece)) for piece in pieces)


@lru_cache(maxsize=4096)
def _quotations(value: str) -> set[str]:
    """Return the forms that a value, or a secret inside it, may take in a message."""
    forms: set[str] = set()
    for part in {value, value.strip(), *(value[start:end] for start, end in secret_spans(value))} - {""}:
        forms |= {part, repr(part)[1:-1]}
        forms |= {escape(part, safe="", errors="replace") for escape in (quote, quote_plus)}
        for ascii_only in (True, False):
            once = json.dumps(part, ensure_ascii=ascii_only)[1:-1]
            forms |= {once, json.dumps(once, ensure_ascii=ascii_only)[1:-1]}
    return forms


def _places(definition: Definition) -> set[tuple[str, str]]:
    """Return the slot and the surrounding text of each secret that the source marks."""
    return {(secret.slot, definition.text_of(secret)) for secret in marked(definition)}
