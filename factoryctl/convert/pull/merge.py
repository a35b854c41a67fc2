"""Carry a change in a definition back to its source, which has variables and short forms."""

import json
from collections.abc import Mapping
from copy import deepcopy

from factoryctl.convert.placeholders import has_marks, spelled
from factoryctl.convert.pull.keep_variables import Copies, edited
from factoryctl.convert.pull.override_paths import changes_between
from factoryctl.convert.pull.places import (
    Places,
    default_in_row,
    is_include,
    is_reusing,
    scope_free,
    solutions,
)
from factoryctl.model.address import Address
from factoryctl.model.definition import CREDENTIAL_PATH, KEEP
from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.tree import Body, Json, JsonPath, dig, identical, match_items, replaced, strings, walk
from factoryctl.project.alert_forms import SHORT_KEYS
from factoryctl.project.entry import Entry
from factoryctl.project.environment import Environment
from factoryctl.project.files import TextFile
from factoryctl.project.placeholders import may_hold_placeholders
from factoryctl.project.short_forms import shorten
from factoryctl.project.source_map import Cause, Origin, Template
from factoryctl.secrets.extract import redact

_SCRIPT_LINES = ("typeProperties", "scriptLines")


class Pull(Copies):
    """Merges one artifact. `source` is as the file has it, `old` as it loads, and `new` as it should load."""

    def __init__(self, environment: Environment, entry: Entry, source: Body, places: Places) -> None:
        self.environment, self.entry, self.source, self._places = environment, entry, source, places
        self.edits: dict[Origin, tuple[Json, Json]] = {}  # in tables and included files: before and after
        self.errors: list[Diagnostic] = []
        self._map, self._old = entry.source_map, self._styled(entry.body)
        # An activity that was moved, or a setting that was copied, keeps its variables.
        shared = {at: text for at, text in self._map.templates.items() if not self._is_overridden(at)}
        super().__init__(entry, self._old, scope_free(shared))
        self._activities = {
            identity: (path, dig(source, *trace[0].inner), activity)
            for path, activity in walk(self._old, dict)
            if path and (identity := _identity(activity)) and len(trace := self._map.trace(path)) == 1
        }

    def toward(self, bodies: Mapping[Address, Body]) -> dict[Address, Body]:
        """Return the new source of the entry, and of any artifact that is split off from it.

        What cannot be changed there is left as it was, and is in `errors`.
        """
        address = self.entry.address
        sources = {at: self.written((), body) for at, body in bodies.items() if at != address}
        sources[address] = self._merge((), self.source, self._old, self._styled(bodies[address]))
        if not self._is_own(self._map.home(()), (), self.source, sources[address]):
            sources[address] = self.source
        for key in SHORT_KEYS if self._is_alert else ():
            if key in self.source and key not in sources[address] and self._loses_variable((key,), sources):
                self._report_variable((key,), None)
        return sources

    def _styled(self, body: Body) -> Body:
        if not self.entry.from_studio:
            lines = dig(body, *_SCRIPT_LINES)
            shorten(self.entry.address.kind, body := deepcopy(body))
            if lines and isinstance(dig(self.source, *_SCRIPT_LINES), list):
                body = replaced(body, _SCRIPT_LINES, lines)
        return body

    def _merge(self, path: JsonPath, source: Json, old: Json, new: Json) -> Json:
        if identical(old, new):
            return source
        if any(origin.cause is Cause.SELECTOR for origin in self._map.trace(path)):
            message = "This changed in the factory, but a selector chooses these pipelines."
            self._report(path, message, f"Change the selector, or what it matches.\nOr: {self._or_override}")
            return source
        if is_include(source) and not self._is_overridden(path):
            self._merge_in_file(path, old, new)
            return source
        if (
            type(source) is type(old) is type(new)
            and isinstance(old, dict | list)
            and not self._is_overridden(path)
            and not (path[-2:-1] == ("dependsOn",) and len(source) != len(old))  # only one is the short form
        ):
            return (self._mapping if isinstance(old, dict) else self._list)(path, source, old, new)
        template = self._map.templates.get(path)
        if overridden := self._map.override_within(path):
            self._report_override(overridden)
        elif not self._map.templates_within(path):
            return self.written(path, new)
        elif template and self._sets_a_field(path, template, new):
            pass
        elif template and isinstance(new, str) and (text := edited(template, new)) is not None:
            return text
        elif self._is_alert and not self._loses_variable(path, fresh := self.written(path, new)):
            return fresh
        else:
            self._report_variable(path, new)
        return source

    def _merge_in_file(self, path: JsonPath, old: Json, new: Json) -> None:
        origin = self._map.home(path)
        before = self._places.read(origin)
        self._edit(origin, path, before, self._merge(path, before, old, new))

    def _sets_a_field(self, path: JsonPath, template: Template, new: Json) -> bool:
        """Make the change in the one field or argument that explains it, if there is one."""
        trace = self._map.trace(path)
        named = [one for one in trace if one.cause in (Cause.FIELD, Cause.DEFAULT, Cause.ARGUMENT)]
        if not template.pieces[1:]:
            is_plain = named and not any(one.cause in (Cause.KEY, Cause.VARIABLE) for one in trace)
            found = [(trace[0], new)] if is_plain else []
        elif isinstance(new, str) and self._places.others_using(self._map.home(path), self.entry):
            solved = solutions(template, new)
            found = [(one, value) for name, value in solved for one in named if one.path[-1] == name]
        else:
            return False
        if len(found) != 1 or may_hold_placeholders(before := self._places.read(found[0][0])):
            return False
        origin, value = found[0]
        if origin.cause is Cause.DEFAULT and isinstance(default_in_row(origin, self.entry).path[-2], int):
            return False  # a list of plain keys has no fields
        self._edit(origin, path, before, spelled(value))
        return True

    def _edit(self, origin: Origin, path: JsonPath, before: Json, after: Json) -> None:
        if identical(before, after) or not self._is_own(origin, path, before, after):
            return
        if isinstance(origin.file, TextFile) and not (
            isinstance(after, str) and after.strip() and "\r" not in after
        ):
            message = f"This changed in the factory to a value that {origin.file.name} cannot hold as it is."
            self._report(path, message, f"Change that file yourself.\nOr: {self._or_override}")
        else:
            self.edits[default_in_row(origin, self.entry) if origin.cause is Cause.DEFAULT else origin] = (
                before,
                after,
            )

    def _is_own(self, origin: Origin, path: JsonPath, before: Json, after: Json) -> bool:
        """Tell whether a place can be edited without changing other artifacts, and report an error if not."""
        if identical(before, after) or not (others := self._places.others_using(origin, self.entry)):
            return True
        more = f" and {len(others) - 1:,} more" if others[1:] else ""
        where = f"edit {origin.file and origin.file.name}"
        if origin.cause is Cause.DEFAULT and (row := self.entry.source_map.row):
            where = f"set `{origin.path[-1]}` in the entry {row.key}"
        self._report(
            path + changes_between((), before, after)[0][0],
            f"This changed in the factory, but its source is shared with {others[0]}{more}.",
            f"To change them all, {where}.\nOr: {self._or_override}",
        )
        return False

    def _mapping(self, path: JsonPath, source: Json, old: Json, new: Json) -> Json:
        merged = dict(source)
        for key in old | new:
            where = (*path, key)
            written = self._written_key(where)
            if key in old and key in new and written in source:
                merged[written] = self._merge(where, source[written], old[key], new[key])
            elif key in old and key in new and identical(old[key], new[key]):
                continue
            elif overridden := self._map.override_within(where):
                self._report_override(overridden)
            elif key in new:
                merged[key if self.entry.from_studio else spelled(key)] = self.written(where, new[key])
            else:
                merged.pop(written, None)
        return merged

    def _list(self, path: JsonPath, source: Json, old: Json, new: Json) -> Json:
        written = [self._written_key((*path, index)) for index in range(len(old))]
        merged, kept, places = [], set(), set()
        for position, (index, item) in enumerate(zip(match_items(old, new, guess=True), new, strict=True)):
            is_known = _identity(item) in self._activities
            if index is None or (is_known and _identity(item) != _identity(old[index])):
                merged.append(self.written((*path, position), item))
                continue
            result = self._merge((*path, index), source[written[index]], old[index], item)
            if written[index] not in places:  # a file may stand for several items
                merged.append(result)
            kept.add(index)
            places.add(written[index])
        for index in (at for at in range(len(old)) if at not in kept and written[at] in places):
            message = "This was removed in the factory, but the rest of its file is still there."
            self._report((*path, index), message, f"Change that file yourself.\nOr: {self._or_override}")
        for index in sorted(set(range(len(source))).difference(written)):  # an override removes these
            merged.insert(index, source[index])
        return merged

    def written(self, path: JsonPath, new: Json) -> Json:
        if (identity := _identity(new)) and identity in self._activities:
            return self._merge(*self._activities.pop(identity), new)
        if not self.entry.from_studio:
            return super().written(path, new)
        for at, text in strings(new, path):
            if has_marks(text) or (at, text) == (CREDENTIAL_PATH, KEEP):
                self._report(
                    at, "The factory has a secret here, which a Studio file cannot hold.", self._or_override
                )
        return new

    def _written_key(self, path: JsonPath) -> str | int:
        parent = self._map.home(path[:-1])
        paths = (one.whole_path for one in self._map.trace(path) if one.file is parent.file)
        return next((at[-1] for at in paths if at and at[:-1] == parent.whole_path), path[-1])

    def _is_overridden(self, path: JsonPath) -> bool:
        return any(origin.cause is Cause.OVERRIDE for origin in self._map.trace(path))

    def _loses_variable(self, path: JsonPath, written: Json) -> bool:
        texts = {text for _, text in strings(written)}
        return any(template.text not in texts for template in self._map.templates_within(path))

    @property
    def _or_override(self) -> str:
        target = ("--all", "--target", str(self.entry.address)) if is_reusing(self.entry) else ()
        return f"`{self.environment.advised('import', '--overrides', *target)}` records it there alone."

    def _report_override(self, path: JsonPath) -> None:
        message = "This changed in the factory, but an override decides it."
        self._report(path, message, f"Change the override. {self._or_override}")

    def _report_variable(self, path: JsonPath, new: Json) -> None:
        found = [name for one in self._map.templates_within(path) for name, _ in one.pieces if name]
        remedy = f"Change the value for {self.environment.name}, where the variable is set."
        if not any(name.startswith(("${var.", "${env.")) for name in found):
            remedy = "Change that value where it is set."
        is_whole = (template := self._map.templates.get(path)) and template.text == found[0]
        if is_whole and found[0].startswith("${var.") and new is not None and self._is_public(path, new):
            value = json.dumps(new, ensure_ascii=False)
            remedy = f"Set `{found[0][6:-1]}: {value}` under environments.{self.environment.name}.variables."
        message = f"This changed in the factory, but it comes from {', '.join(dict.fromkeys(found))}."
        self._report(path, message, f"{remedy}\nOr: {self._or_override}")

    def _is_public(self, path: JsonPath, value: Json) -> bool:
        secrets = redact(self.entry.address, self.entry.body, {}).secrets
        is_secret = path[:1] == ("webhook",) or any(secret.path[: len(path)] == path for secret in secrets)
        return not is_secret and not any(has_marks(text) for _, text in strings(value))

    def _report(self, path: JsonPath, message: str, remedy: str) -> None:
        self.errors.append(self.entry.report(path, message, remedy))


def _identity(value: Json) -> tuple[str, str] | None:
    """Return an activity's name and type, or None for any other value. A name is unique in its pipeline."""
    if isinstance(dig(value, "name"), str) and isinstance(dig(value, "typeProperties"), dict):
        return value["name"], str(value.get("type"))
    return None
