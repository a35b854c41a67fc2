"""Fill in placeholders such as `${var.NAME}` and `{$file: PATH}`, and mark where `${secret.NAME}` stands."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, NoReturn

from factoryctl.model import limits
from factoryctl.model.definition import MARK, mark
from factoryctl.model.diagnostics import Failure, did_you_mean
from factoryctl.model.schema_errors import describe
from factoryctl.model.tree import Body, Json, JsonPath, canonical, map_strings
from factoryctl.project.budget import Budget, TooLarge, check_size
from factoryctl.project.includes import FILE, WITH, Included, Includes, measure
from factoryctl.project.placeholders import FILE_KEY, escaped, may_hold_placeholders, placeholders_in
from factoryctl.project.scope import TOP, Fields, Filled, TemplateScope, Written, arguments_for, missing_field
from factoryctl.project.source_map import Cause, Origin, Row, SourceMap, Template, Trace, below
from factoryctl.secrets.detect import is_computed, is_secret

_ENVIRONMENT_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NOUNS = {"var": "variable", "each": "field", "with": "argument"}
GIVEN = Origin(cause=Cause.VARIABLE, is_own=True)  # by the command line or the process's environment

Report = Callable[[JsonPath, Failure], None]


class Variable(NamedTuple):
    value: Json
    origin: Origin


class Substitution:
    def __init__(
        self, variables: Mapping[str, Variable], environ: Mapping[str, str], includes: Includes | None = None
    ) -> None:
        self.variables, self.environ, self.includes = variables, environ, includes or Includes(Path())
        self._variables = Fields(
            {name: (Written(value, SourceMap(origin)), None) for name, (value, origin) in variables.items()}
        )
        self.values_used: list[tuple[str, Json]] = []  # of variables, fields and arguments, by name
        self.rows: list[tuple[Row, Fields]] = []  # of every `each` that has been expanded
        self._resolving: list[tuple[Fields, str]] = []
        self.budget = Budget()

    @property
    def used(self) -> set[str]:
        return set(self._variables.filled)

    def apply(
        self,
        value: Json,
        report: Report,
        path: JsonPath = (),
        source_map: SourceMap | None = None,
        scope: TemplateScope = TOP,
    ) -> Json:
        """Return the value filled in, without changing the original. Each error goes to `report`."""
        return self._fill(value, report, path, source_map or SourceMap(Origin()), scope)

    def _fill(
        self, value: Json, report: Report, path: JsonPath, source_map: SourceMap, scope: TemplateScope
    ) -> Json:
        if type(value) is str:
            try:
                return self._text(value, path, source_map, scope) if "${" in value else value
            except Failure as failure:
                _pass_on(failure, report, path)
        elif type(value) is dict:
            if FILE not in value or (scope.keeps_file and scope.keeps_file(path) and len(value) == 1):
                return self._mapping(value, report, path, source_map, scope)
            if written := self._entered(Written(value, source_map, scope, path), report):
                return self._fill(written.value, report, path, source_map, written.scope)
        elif type(value) is list and (scope is not TOP or may_hold_placeholders(value)):
            filled: list[Json] = []
            self._extend(filled, Written(value, source_map, scope, path), report)
            return filled
        return value

    def name(
        self,
        key: str,
        report: Report,
        path: JsonPath,
        source_map: SourceMap | None = None,
        scope: TemplateScope = TOP,
    ) -> str:
        if "${" not in key:
            return key
        own_map = SourceMap(Origin())
        filled = self.apply(key, lambda _, failure: report(path, failure), (), own_map, scope)
        if type(filled) is int and scope is not TOP:  # as the key of an entry may be
            filled = str(filled)
        if not isinstance(filled, str) or MARK.search(filled):
            report(path, Failure("A name or a key must be text, and cannot hold a secret."))
            return key
        if source_map:
            source_map.keys[(*path[:-1], filled) if path else ()] = own_map
        return filled

    def filled(self, written: Written, cause: Cause | None = None) -> tuple[Json, SourceMap]:
        """Return the filled-in value with its source map. Raises on the first error."""
        source_map = written.own_map(cause)

        def refuse(path: JsonPath, failure: Failure) -> NoReturn:
            # A mistake in a plain variable is shown where the variable is used.
            if written.source_map.trace(())[0].cause is not Cause.VARIABLE or source_map.is_included(path):
                failure.diagnostics = [source_map.explained(failure, path)]
            raise failure

        return self.apply(written.value, refuse, (), source_map, written.scope), source_map

    def opened(self, written: Written) -> Written:
        """Resolve a `$file` or a whole-value placeholder, so that its parts can be filled in one by one."""
        while isinstance(written.value, dict) and FILE in written.value:
            included, inside = self.include(written)
            written = inside._replace(value=included.value)
        if isinstance(written.value, str) and "${" in written.value:
            value, source_map = self.filled(written)
            return Written(escaped(value), source_map, written.scope)
        return written

    def include(self, use: Written) -> tuple[Included, Written]:
        """The file that a mapping with `$file` names, with the source map and the scope for its content."""
        included, scope = self._included_by(use)
        source_map = use.own_map()
        source_map.enter((), included.origin)
        return included, Written(None, source_map, scope)

    def _included_by(self, use: Written) -> tuple[Included, TemplateScope]:
        for key in use.value.keys() - {FILE, WITH}:
            remedy = (
                f"Only `{WITH}` can. Pass what differs as an argument, or write `${FILE}` for a plain key."
            )
            raise use.child(key).failure(f"`{key}` cannot stand beside `{FILE}`.", remedy)
        name = use.value[FILE]
        if type(name) is not str or "${" in name:
            name = self.filled(use.child(FILE))[0]
        try:
            included = self.includes.get(name)
            self.budget.include(included, use)
        except Failure as failure:
            failure.diagnostics = [use.source_map.explained(failure, (*use.path, FILE))]
            raise
        row, _, files, keeps_file = use.scope
        return included, TemplateScope(row, self._arguments(included, use), (*files, included), keeps_file)

    def _arguments(self, included: Included, use: Written) -> Fields:
        given: dict[str, Written] = {}
        if WITH in use.value:
            own = Written(use.value[WITH], use.source_map.part((*use.path, WITH)), use.scope)
            given = dict(self.opened(own).mapping(f"`{WITH}`").children())
        return arguments_for(included, given, use)

    def _entered(self, use: Written, report: Report) -> Written | None:
        """Return the content of an included file, and record it in the source map in place of its `$file`."""
        try:
            included, scope = self._included_by(use)
            content = Written(included.value, use.source_map, scope, use.path)
        except Failure as failure:
            _pass_on(failure, report, use.path)
            return None
        use.source_map.enter(use.path, included.origin)
        return content

    def _mapping(
        self, value: Body, report: Report, path: JsonPath, source_map: SourceMap, scope: TemplateScope
    ) -> Body:
        filled = {}
        for key, item in value.items():
            if "$" in key:
                written, key = key, self._key(key, report, (*path, key), source_map, scope)
                source_map.move((*path, written), (*path, key))
            is_plain = type(item) is str and "${" not in item  # most are, and need no path
            filled[key] = item if is_plain else self._fill(item, report, (*path, key), source_map, scope)
        if len(filled) < len(value):
            report(path, Failure("Two keys here are the same once variables are filled in."))
        return filled

    def _key(
        self, key: str, report: Report, path: JsonPath, source_map: SourceMap, scope: TemplateScope
    ) -> str:
        if key == FILE or not FILE_KEY.fullmatch(key):
            return self.name(key, report, path, source_map, scope)
        if not key.startswith("$$"):
            report(path, Failure(f"Write `{FILE}` in lower case.", f"For a plain key, write `${key}`."))
        return key[1:]

    def _extend(self, filled: list[Json], items: Written, report: Report, trace: Trace | None = None) -> None:
        """Add a list's items. A file that holds a list stands for its items; `trace` leads to that file."""
        _, source_map, scope, path = items
        for index, value in enumerate(items.value):
            at = (*path, len(filled))
            if trace:
                source_map.record(at, below(trace, (index,)))
            if type(value) is not dict or FILE not in value:
                filled.append(self._fill(value, report, at, source_map, scope))
                continue
            trace = trace or source_map.trace(path)  # later items may move
            item: Written | None = Written(value, source_map, scope, at)
            while item and type(item.value) is dict and FILE in item.value:
                item = self._entered(item, report)
            if item and type(item.value) is list:
                self._extend(
                    filled, Written(item.value, source_map, item.scope, path), report, source_map.trace(at)
                )
            else:
                filled.append(item and self._fill(item.value, report, at, source_map, item.scope))

    def _text(self, text: str, path: JsonPath, source_map: SourceMap, scope: TemplateScope) -> Json:
        pieces: list[tuple[str, str]] = []
        sources, end, length = [], 0, len(text)
        for match in placeholders_in(text):
            try:
                value, source = self._value(match, path, scope)
                if source and match[0] == text:
                    source_map.insert(path, source)
                    source_map.templates[path] = Template(text, [(text, "")])
                    return value if type(value) is str else map_strings(value, str)  # a copy
                value = value if type(value) is str else _as_text(match, value, source)
            except Failure:
                source_map.point(path, match.start())
                if row := scope.row:
                    later = (one[3] or "" for one in placeholders_in(text) if one[2] == "each")
                    row.read.update(row.split(name)[0] for name in later)
                raise
            check_size(length := length + len(value))
            pieces += [("", text[end : match.start()]), (match[0] if source else "", value)]
            sources += [source] if source else []
            end = match.end()
        pieces.append(("", text[end:]))
        if sources:
            source_map.join(path, sources)
            source_map.templates[path] = Template(text, pieces)
        return "".join([value for _, value in pieces])

    def _value(
        self, placeholder: re.Match[str], path: JsonPath, scope: TemplateScope
    ) -> tuple[Json, SourceMap | None]:
        """Return a placeholder's value, with its origin unless it is the same in every environment."""
        is_escaped, space, name = placeholder.groups()
        if is_escaped:
            return placeholder[0][1:], None
        if not name or (space not in _NOUNS and not _ENVIRONMENT_NAME.fullmatch(name)):
            raise Failure(f"${{{space}. must be followed by a name and }}.", _or_literal(space))
        if space in _NOUNS:
            fields = self._variables if space == "var" else scope.row if space == "each" else scope.arguments
            if not fields:
                where = "a document with `each`" if space == "each" else f"a file that `{FILE}` includes"
                remedy = "Write `each:` at the top of the document, beside the kinds. " * (space == "each")
                raise Failure(f"{placeholder[0]} has a value only in {where}.", remedy + _or_literal(space))
            found = fields.filled.get(name) or self._look_up(fields, space, name)
            self.budget.insert(path, found.size, found.depth)
            return found.value, found.source_map
        if space == "secret":
            return mark(name), None
        if name not in self.environ:
            raise Failure(f"The environment variable {name} is not set.", "Set it, or use a variable.")
        text = valid_text(self.environ[name], name)
        is_hidden = text and is_secret(name, text) and not is_computed(text)
        return mark(name) if is_hidden else text, SourceMap(GIVEN)

    def _look_up(self, fields: Fields, space: str, dotted: str) -> Filled:
        name, keys = fields.split(dotted)
        if name not in fields.written:
            if fields.row:
                raise missing_field(fields, name, keys)
            remedy = f"Set it under `variables` in factoryctl.yaml, or pass --var {name}=VALUE."
            hint = did_you_mean(dotted, fields.written) or did_you_mean(name, fields.written)
            raise Failure(f"The variable '{dotted}' is not set.", hint or remedy)
        if name not in fields.filled:
            fields.read.add(name)
            fields.filled[name] = _measured(*self._resolve(fields, space, name))
            self.values_used.append((name, fields.filled[name].value))
        if keys:
            value, source_map, *_ = fields.filled[name]
            for at, key in enumerate(keys):
                if not isinstance(value, dict) or key not in value:
                    hint = (
                        did_you_mean(key, value) if isinstance(value, dict) else f"It is {describe(value)}."
                    )
                    raise Failure(
                        f"The {_NOUNS[space]} '{'.'.join([name, *keys[:at]])}' has no key '{key}'.", hint
                    )
                value = value[key]
            fields.filled[dotted] = _measured(value, source_map.subtree(tuple(keys)))
        return fields.filled[dotted]

    def _resolve(self, fields: Fields, space: str, name: str) -> tuple[Json, SourceMap]:
        written, cause = fields.written[name]
        if type(written.value) is str and "${" not in written.value:
            return written.value, written.own_map(cause)
        chain = [one for owner, one in self._resolving if owner is fields]
        if name in chain or len(chain) >= limits.VARIABLE_CHAIN:
            how = "without end" if name in chain else f"more than {limits.VARIABLE_CHAIN} deep"
            raise Failure(
                f"{_NOUNS[space].title()}s refer to each other {how}: {' -> '.join([*chain, name])}."
            )
        if fields.row:
            written = written._replace(scope=written.scope._replace(row=fields))
        self._resolving.append((fields, name))
        try:
            value, source_map = self.filled(written, cause)
        except RecursionError:
            raise TooLarge("Variables, fields, arguments and files lead through too many others.") from None
        finally:
            self._resolving.pop()
        check_size(len(canonical(value)))
        return value, source_map


def _as_text(placeholder: re.Match[str], value: Json, source: SourceMap | None) -> str:
    """Return a value as it was typed: 1.10 is not 1.1 in a version or a password."""
    if value is None or isinstance(value, dict | list):
        raise Failure(
            f"The {_NOUNS[placeholder[2]]} '{placeholder[3]}' is {describe(value)}, so it cannot stand inside"
            " text.",
            "Give it a value that is text, or use it as the whole value.",
        )
    return (source and type(value) is not bool and source.unquoted_text((), value)) or json.dumps(value)


def _measured(value: Json, source_map: SourceMap) -> Filled:
    size, depth = measure(value)
    return Filled(value, source_map, size + 4 * source_map.size, depth)


def _or_literal(space: str) -> str:
    return f"Write $${{{space}. for the text itself."


def _pass_on(failure: Failure, report: Report, path: JsonPath) -> None:
    report(path, failure)
    if isinstance(failure, TooLarge):
        raise failure


def valid_text(text: str, name: str) -> str:
    """Refuse an argument or an environment variable that did not arrive as it was meant to."""
    if re.search("[\ud800-\udfff]", text):
        raise Failure(f"The value of {name} is not valid UTF-8 text.")
    if re.fullmatch(r"\$\([\w.-]+\)", text):
        message = f"The value of {name} is a macro that Azure Pipelines did not fill in."
        raise Failure(message, "Define that variable in the pipeline.")
    return text
