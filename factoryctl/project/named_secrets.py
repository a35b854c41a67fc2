"""Find the secrets that variables, fields and arguments hold, and refuse one in an artifact's name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from factoryctl.model.address import Address
from factoryctl.model.definition import MARK, Definition
from factoryctl.model.diagnostics import Diagnostic, Failure
from factoryctl.model.tree import Json, JsonPath, strings, walk
from factoryctl.project.entry import Entry
from factoryctl.project.source_map import Cause, SourceMap
from factoryctl.project.substitution import Substitution
from factoryctl.secrets.detect import (
    SHORTEST_TRACED_SECRET,
    Span,
    is_computed,
    is_secret,
    is_secret_key,
    looks_random,
    occurrences,
    random_spans,
)
from factoryctl.secrets.shapes import SHORTEST_TOKEN

_SECRET_NAME = re.compile(r"secret[-_]?name$", re.IGNORECASE)


class NamedSecrets:
    """The values under secret-like names.

    One that looks random is secret wherever it stands. A plain one may be a word that turns up by chance,
    so it is secret only where it was filled in.
    """

    def __init__(self, substitution: Substitution) -> None:
        self.random: list[str] = []
        self._plain: dict[str, set[str | int]] = defaultdict(set)  # with the keys that hold it
        written = ((name, one.value) for name, one in substitution.variables.items())
        for path, text in dict.fromkeys(_texts([*written, *substitution.values_used])):
            keys = [step for step in path if isinstance(step, str)]
            name = next((key for key in keys[-2:-1] if key.lower().endswith("passwords")), keys[-1])
            if not is_secret(name, text) or "://" in text or MARK.search(text):
                continue
            if looks_random(text):
                self.random.append(text)
            # A plain word under `secret` is usually the name of one in a vault.
            elif is_secret_key(name, False) and name.lower() != "secret" and not is_computed(text):
                self._plain[text].add(path[-1])

    def filled_in(self, entry: Entry) -> dict[JsonPath, list[Span]]:
        """Return where plain values were filled into an entry's body."""
        texts = strings(entry.body) if self._plain else ()
        found = ((path, self._spans(text, entry.source_map, path)) for path, text in texts)
        return {path: spans for path, spans in found if spans}

    def _spans(self, text: str, source_map: SourceMap, path: JsonPath) -> list[Span]:
        values = [value for value in self._plain if value in text]
        if not values or any(_SECRET_NAME.search(str(key)) for key in path[-2:]):
            return []
        origins = [one for one in source_map.trace(path) if one.cause is not Cause.DEFINITION]
        if not any(one.cause is Cause.VARIABLE and not one.file for one in origins):  # that has no key
            keys = {key for one in origins for key in (*one.path[-1:], *one.inner)}
            values = [value for value in values if self._plain[value] & keys]
        spans = occurrences(text, values)
        return [span for span in spans if not text.endswith("/secrets/", 0, span[0])]

    def refuse_in_names(self, entries: Iterable[Entry]) -> None:
        def holds_secret(entry: Entry) -> bool:
            name, source_map = entry.address.name, entry.source_map.keys.get(())
            return bool(
                any(value in name for value in self.random)
                or (len(name) >= SHORTEST_TOKEN and random_spans(name))
                or (source_map and self._spans(name, source_map, ()))
            )

        _refuse(filter(holds_secret, entries))


def refuse_secrets_as_names(entries: Mapping[Address, Entry], definitions: Collection[Definition]) -> None:
    """Refuse a name with a placeholder whose value is a secret in a definition, or with a generated one."""
    secrets = [secret for definition in definitions for secret in definition.secrets]
    inline = {
        one.value for one in secrets if not one.variables and len(one.value or "") >= SHORTEST_TRACED_SECRET
    }
    random = {value for definition in definitions for value in definition.values if looks_random(value)}
    names = "\0".join(address.name for address in entries) if random else ""
    random = {value for value in random if value in names}
    _refuse(
        entry
        for entry in (entries.values() if inline or random else ())
        if not inline.isdisjoint(_filled_into_name(entry)) or any(one in entry.address.name for one in random)
    )


def _filled_into_name(entry: Entry) -> list[str]:
    source_map = entry.source_map.keys.get(())
    template = source_map.templates.get(()) if source_map else None
    return (
        [value or entry.address.name for placeholder, value in template.pieces if placeholder]
        if template
        else []
    )


def _refuse(entries: Iterable[Entry]) -> None:
    """Raise at once, since any other error might quote the name."""
    message = "This name holds a secret, and a name is shown in every URL, log and plan."
    remedy = "Name it otherwise. If the value is no secret, give its variable or field another name."
    if places := dict.fromkeys(entry.locate(()) for entry in entries):
        raise Failure.of(Diagnostic(message, remedy, place) for place in places)


def _texts(named: Iterable[tuple[str, Json]]) -> Iterator[tuple[JsonPath, str]]:
    for name, value in named:
        yield from (
            (path, str(one)) for path, one in walk(value, path=(name,)) if type(one) in (str, int) and one
        )
