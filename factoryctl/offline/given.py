"""Turn a test case, or the options of `run`, into the start of a run, and put its data in place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.kinds import LINKED_SERVICE, TRIGGER
from factoryctl.model.outcomes import FAILED
from factoryctl.model.tree import Body, Json, JsonPath
from factoryctl.offline.engine import MANUAL, Start
from factoryctl.offline.errors import ActivityFailed, NeedsInput, NeedsMock
from factoryctl.offline.mocks import label, matcher
from factoryctl.offline.source import Source
from factoryctl.offline.steps import Program, Step
from factoryctl.offline.values import moment
from factoryctl.offline.workspace import Workspace
from factoryctl.runs.arguments import checked_arguments
from factoryctl.runs.durations import seconds_in
from factoryctl.secrets.redactor import Redactor

# Gives the diagnostic for a path within the case, a message and a remedy.
Locate: TypeAlias = Callable[[JsonPath, str, str], Diagnostic]
_FORMS = {"files": "LINKED_SERVICE/CONTAINER/PATH", "tables": "LINKED_SERVICE/SCHEMA.TABLE"}


class CaseErrors:
    """Collects a test case's errors, each with its location."""

    def __init__(self, locate: Locate) -> None:
        self.locate = locate
        self.found: list[Diagnostic] = []

    def add(self, path: JsonPath, message: str, remedy: str = "") -> None:
        self.found.append(self.locate(path, message, remedy))

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        try:
            yield
        except NeedsInput as need:
            self.add(path, need.message, need.remedy)
        except (NeedsMock, ActivityFailed) as problem:
            self.add(path, str(problem))

    def check(self) -> None:
        if self.found:
            raise Failure.of(self.found)


def start_of(source: Source, case: Body, now: datetime, errors: CaseErrors, redactor: Redactor) -> Start:
    """Build a run's inputs from a test case.

    `now` is the time unless the case gives one. Raises if the case does not match the source.
    """
    given, name = case.get("given") or {}, case.get("pipeline")
    arguments, system = case.get("parameters") or {}, MANUAL
    with errors.at("given", "now"):
        now = moment(given["now"]) if given.get("now") else now
    errors.check()
    if "trigger" in case:
        from factoryctl.offline.triggers import fire

        with errors.at("trigger"):
            fired = fire(source.artifact(TRIGGER, case["trigger"]), name, given, now)
            name, arguments, now, system = fired.pipeline, fired.arguments, fired.now, fired.system
        errors.check()
    for key in ("window", "event") if "trigger" not in case else ():
        if key in given:
            errors.add(("given", key), f"`{key}` is for a test case that names a `trigger`.")
    with errors.at("pipeline"):
        program = source.program(name)
    errors.check()

    def report(parameter: str, message: str, remedy: str) -> None:
        errors.add(("trigger",) if "trigger" in case else ("parameters", parameter), message, remedy)

    arguments = checked_arguments(arguments, program.body, report, redactor)
    mocks = given.get("activities") or {}
    for pattern, written in mocks.items():
        with errors.at(*(path := ("given", "activities", pattern))):
            steps = named_steps(source, program, pattern)
            for index, mock in enumerate(written) if isinstance(written, list) else [(None, written)]:
                with errors.at(*path, *(() if index is None else (index,))):
                    _check_mock(mock or {}, steps)
    check_stores(source, case, "given", errors)
    errors.check()
    return Start(program, arguments, now, mocks, system)


def named_steps(source: Source, top: Program, pattern: str) -> list[Step]:
    steps = [step for program in source.family(top) for step in program.steps]
    if found := list(filter(matcher(pattern, top), steps)):
        return found
    inner = [label(step, top) for step in steps if step.key == pattern.lower()]
    hint = f"In a child pipeline, write '{inner[0]}'." if inner else ""
    hint = hint or did_you_mean(pattern, [label(step, top) for step in steps])
    raise NeedsInput(f"The pipeline has no activity '{pattern}'.", hint)


def _check_mock(mock: Body, steps: list[Step]) -> None:
    if "rows" in mock and (others := mock.keys() - {"rows", "duration"}):
        raise NeedsInput(f"`rows` and `{min(others)}` exclude each other.", "With `rows`, the activity runs.")
    if "rows" in mock and (step := next((one for one in steps if one.type not in ("Copy", "Lookup")), None)):
        remedy = "Give its `output` instead."
        raise NeedsInput(f"`rows` is for a Copy or a Lookup, and '{step.name}' is a {step.type}.", remedy)
    if (keys := mock.keys() & {"message", "errorCode"}) and mock.get("status") != FAILED:
        raise NeedsInput(f"`{min(keys)}` is for a mock that fails.", "Add `status: Failed`.")
    if "duration" in mock and seconds_in(str(mock["duration"])) is None:
        raise NeedsInput("`duration` is not a duration.", "Write it as 90s, 10m or 2h.")


def check_stores(source: Source, case: Body, part: str, errors: CaseErrors) -> None:
    """Check that each file and table under `given` or `expect` is in a declared linked service."""
    for group in _FORMS:
        for name in (case.get(part) or {}).get(group) or ():
            with errors.at(part, group, name):
                stored_at(source, group, name)


def stored_at(source: Source, group: str, name: str) -> tuple[str, str]:
    """The linked service as it is declared, and the file or table within it."""
    service, _, rest = name.replace("\\", "/").partition("/")
    if not (service and rest):
        raise NeedsInput(f"'{name}' does not say where it is.", f"Write {_FORMS[group]}.")
    return source.artifact(LINKED_SERVICE, service).address.name, rest


def put_data(
    source: Source, root: Path, given: Body, now: datetime, open_: Callable[[], Workspace], errors: CaseErrors
) -> dict[JsonPath, str]:
    """Write the given files and tables. Return LINKED_SERVICE/NAME of each, by its path in the case."""
    labels: dict[JsonPath, str] = {}
    for name, content in (given.get("files") or {}).items():
        from factoryctl.offline.data.cases import file_path, put_file

        with errors.at("given", "files", name):
            path = file_path(open_(), "/".join(stored_at(source, "files", name)))
            file = labels["given", "files", name] = path.relative_to(open_().folder).as_posix()
            if content is not None:
                put_file(open_(), file, _fixture(root, content), now)
            elif path.is_file():
                path.unlink()
            else:
                raise NeedsInput(
                    "null removes a file, and the data has no such file.", 'For an empty one, write "".'
                )
    for name, rows in (given.get("tables") or {}).items():
        from factoryctl.offline.sql.cases import put_table

        with errors.at("given", "tables", name):
            service, table = stored_at(source, "tables", name)
            labels["given", "tables", name] = (
                f"{service}/{put_table(open_(), service, table, rows or [], now)}"
            )
    errors.check()
    if labels:
        open_().used.clear()  # writing them is not using them
    return labels


def _fixture(root: Path, content: Json) -> Json:
    """Resolve `{$file: PATH}` to the bytes of that project file. Other content is returned as it is."""
    if not (isinstance(content, dict) and content.keys() == {"$file"}):
        return content
    name = str(content["$file"]).replace("\\", "/")
    if "\0" in name or not (
        (path := (root / name).resolve()).is_relative_to(root.resolve()) and path.is_file()
    ):
        raise NeedsInput(
            f"The project has no file {name}.", "Give a path from its root that stays inside it."
        )
    return path.read_bytes()
