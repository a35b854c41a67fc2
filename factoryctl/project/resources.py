"""Read a resource file: kind, then name, then definition."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure, bare_word, did_you_mean
from factoryctl.model.kinds import BY_PLURAL, KINDS, NETWORK, Kind
from factoryctl.model.schema_errors import describe
from factoryctl.model.tree import Json, JsonPath, path_text
from factoryctl.project import short_forms
from factoryctl.project.budget import TooLarge
from factoryctl.project.config import CONFIG_NAME
from factoryctl.project.documents import EACH, KEYWORDS, ONLY, Document
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.fragments import TESTS_FOLDER
from factoryctl.project.named_secrets import NamedSecrets
from factoryctl.project.placeholders import may_hold_placeholders
from factoryctl.project.scope import NOT_LOADED, TOP, Written

NO_KIND = "There is no kind called"
_SHAPE = "A resource file maps kind to name to definition, as in `pipelines:`, then `Load:` below it."
_KEYS_OF_OTHER_TOOLS = {
    **dict.fromkeys(("foreach", "matrix", "loop"), f"Write `{EACH}`."),
    **dict.fromkeys(("environments", "environment", "env", "enabled", "when"), f"Write `{ONLY}: [NAME]`."),
    **dict.fromkeys(("include", "includes", "import", "module"), "Write `$file: PATH`."),
}


def read_document(environment: Environment, document: Document, errors: list[Diagnostic]) -> Iterator[Entry]:
    """The artifacts as they are written. A body may still be a placeholder."""
    written = document.written
    if not isinstance(written.value, dict | None):
        errors += written.failure(f"This document is {describe(written.value)}.", _SHAPE).diagnostics
        return
    for plural, group in written.children():
        try:
            if kind := BY_PLURAL.get(plural.lower()):
                group = environment.substitution.opened(group).mapping(f"`{plural}`", _SHAPE)
                yield from (_entry(kind, name, body, document.is_here) for name, body in group.children())
            elif not plural.startswith(NOT_LOADED):
                if plural.lower() == "tests":
                    remedy = f"Move them to a file under {TESTS_FOLDER}/, beside {CONFIG_NAME}."
                    raise group.failure("Test cases do not belong among the resources.", remedy)
                hint = did_you_mean(plural, [*(known.plural for known in KINDS), *KEYWORDS]) or _SHAPE
                raise group.failure(
                    f"{NO_KIND} '{plural}'.", _KEYS_OF_OTHER_TOOLS.get(bare_word(plural), hint)
                )
        except TooLarge:
            raise
        except Failure as failure:
            errors += failure.diagnostics if document.is_here else ()


def _entry(kind: Kind, name: str, body: Written, is_here: bool) -> Entry:
    source_map = body.source_map.definition(body.path)
    origin = next(one for one in source_map.trace(()) if one.file)
    assert origin.file
    path, document = origin.whole_path, origin.document or 0
    entry = Entry(Address(kind, name), body.value, origin.file, path, document, False, body.scope, is_here)
    entry.source_map = source_map
    return entry


def fill_variables(environment: Environment, entries: list[Entry]) -> list[Diagnostic]:
    """Fill in placeholders and included files."""
    substitution, errors = environment.substitution, []

    def report(entry: Entry, path: JsonPath, failure: Failure) -> None:
        found = entry.source_map.explained(failure, path)
        errors.append(replace(found, address=str(entry.address), path=path_text(entry.body, path)))

    with suppress(TooLarge):  # it has been reported
        for entry in (entry for entry in entries if not entry.from_studio):
            name, scope = entry.address.name, entry.scope
            # A template's or a file's value serves all its uses, so each needs a copy.
            if scope is not TOP or may_hold_placeholders((name, entry.body)):
                name = substitution.name(name, partial(report, entry), (), entry.source_map, scope)
                entry.address = Address(entry.address.kind, name)
                entry.body = substitution.apply(
                    entry.body, partial(report, entry), (), entry.source_map, scope
                )
    NamedSecrets(substitution).refuse_in_names(entries)
    return errors


def expand_short_forms(environment: Environment, entries: list[Entry]) -> Iterator[Diagnostic]:
    for entry in (entry for entry in entries if not entry.from_studio):
        body: Json = entry.body
        if not isinstance(body, dict):
            entry.body = {}
            if body is not None or entry.address.kind is not NETWORK:
                yield entry.report(
                    (), f"A definition must be a mapping, but this is {describe(body)}.", _SHAPE
                )
        short_forms.expand(entry.address.kind, entry.body)
