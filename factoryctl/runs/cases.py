"""Read and select a project's test cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath, PureWindowsPath

from factoryctl.model.diagnostics import Diagnostic, Failure, did_you_mean
from factoryctl.model.schema_errors import violations
from factoryctl.model.selectors import wildcard
from factoryctl.model.tree import Body, Json, JsonPath, dig, path_text, strings
from factoryctl.project.budget import TooLarge
from factoryctl.project.case_schema import CASE_SCHEMA, FILE_SCHEMA
from factoryctl.project.documents import Expander
from factoryctl.project.environment import Environment
from factoryctl.project.files import SourceFile
from factoryctl.project.fragments import TESTS_FOLDER, Fragments, case_files
from factoryctl.project.scope import NOT_LOADED, TemplateScope, Written
from factoryctl.project.source_map import SourceMap
from factoryctl.runs.durations import seconds_in
from factoryctl.runs.expectations import expectation_mistakes

_DEFAULT_TIMEOUT = "1h"


@dataclass(frozen=True)
class Case:
    name: str
    body: Body = field(repr=False)
    file: SourceFile
    source_map: SourceMap = field(repr=False)
    scope: TemplateScope = field(repr=False)

    @property
    def tags(self) -> list[str]:
        return [tag.lower() for _, tag in strings(dig(self.body, "tags"))]

    @property
    def timeout(self) -> str:
        return str(self.body.get("timeout", _DEFAULT_TIMEOUT)).lower()

    @property
    def seconds(self) -> float:
        return seconds_in(self.timeout) or 0

    def is_named(self, name: str) -> bool:
        """Whether a name on the command line matches the case's own, or is its file or folder."""
        path = PureWindowsPath(name)  # which takes either slash, in any letter case
        is_in = bool(path.parts) and PureWindowsPath(self.file.name).is_relative_to(path)
        return is_in or bool(wildcard(name)(self.name))

    def report(self, path: JsonPath, message: str, remedy: str = "") -> Diagnostic:
        return self.placed(path, Failure(message, remedy))

    def offline_only(self) -> list[Diagnostic]:
        """An error for each part that a run on Azure could not check."""
        paths: list[JsonPath] = [("trigger",), *(("expect", key) for key in ("variables", "files", "tables"))]
        paths = [path for path in paths if dig(self.body, *path)]
        for name, wanted in (dig(self.body, "expect", "activities") or {}).items():
            if isinstance(wanted, list) or {"input", "runs"} & set(wanted or ()) or {"*", "/"} & set(name):
                paths.append(("expect", "activities", name))
        remedy = "Add --offline, or give the case `given: {}` so that it always runs offline."
        return [self.report(path, "This works only offline.", remedy) for path in paths]

    def placed(self, path: JsonPath, failure: Failure) -> Diagnostic:
        found = self.source_map.explained(failure, path)
        return replace(found, address=f"test {self.name}", path=path_text(self.body, path))


def load_cases(environment: Environment, names: Sequence[str], tags: Sequence[str]) -> list[Case]:
    """Load the test cases that match one of `names` and one of `tags`. An empty filter matches all."""
    errors: list[Diagnostic] = []
    cases: dict[str, Case] = {}
    chosen = []
    for written in read_cases(environment, errors):
        case, unfilled = filled_case(written, environment)
        if (first := cases.setdefault(case.name.lower(), case)) is not case:
            errors.append(case.report((), f"This name is already used at {first.report((), '').place}."))
        is_named = not names or any(map(case.is_named, names))
        is_chosen = is_named and (not tags or any(tag.lower() in case.tags for tag in tags))
        chosen += [case] if is_chosen else []
        # A case for other environments may use variables that this one lacks, unless they decide its tags.
        needed = [error for path, error in unfilled if is_chosen or path[:1] == ("tags",)]
        errors += needed if unfilled else _errors(case)
    if errors := errors or list(_unmatched(list(cases.values()), names, tags)):
        raise Failure.of(errors)
    if not chosen:
        raise Failure("No test case has both such a name and such a tag.")
    return chosen


def read_cases(
    environment: Environment, errors: list[Diagnostic], everywhere: bool = False
) -> Iterator[Case]:
    """Yield every case, with variables substituted only in its name.

    With `everywhere`, the cases of other environments are included.
    """
    documents: dict[SourceFile, list[Json]] = {}
    unreadable: dict[SourceFile, Failure] = {}
    for file in case_files(environment.config.root):
        try:
            documents[file] = file.yaml_documents()
        except Failure as failure:
            unreadable[file] = failure
    fragments = Fragments(environment, documents)
    errors += (one for file, why in unreadable.items() if file not in fragments for one in why.diagnostics)
    for file in case_files(environment.config.root, ".txt"):  # as Notepad saves them
        if file not in fragments:
            remedy = f"Rename it to {PurePath(file.name).stem}, or move it out of {TESTS_FOLDER}/."
            errors += file.failure(
                "This file is not read, because its name ends in .txt.", remedy
            ).diagnostics
    for file in (file for file in documents if file not in fragments):
        for document in Expander(environment, errors, everywhere).documents(file, documents[file]):
            try:
                yield from _cases(environment, document.written, file)
            except TooLarge:
                raise
            except Failure as failure:
                errors += failure.diagnostics if document.is_here else ()


def _cases(environment: Environment, document: Written, file: SourceFile) -> Iterator[Case]:
    value, substitution = document.value, environment.substitution
    if isinstance(value, dict):  # x- keys only hold anchors
        value = {key: item for key, item in value.items() if not key.startswith(NOT_LOADED)}
    if found := list(violations(FILE_SCHEMA, value)):
        raise Failure.unmerged(
            *(document.source_map.placed(Diagnostic(cause, remedy), at) for at, cause, remedy in found)
        )
    if dig(value, "tests"):
        for name, case in substitution.opened(document.child("tests")).mapping("`tests`").children():
            name = str(substitution.filled(case._replace(value=name))[0]) if "${" in name else name
            yield Case(name, case.value, file, case.own_map(), case.scope._replace(keeps_file=_is_given_file))


def _is_given_file(path: JsonPath) -> bool:
    """Tell whether a path is an entry of `given.files`, whose `$file` is copied as bytes and not parsed."""
    return len(path) == 3 and path[:2] == ("given", "files")


def filled_case(case: Case, environment: Environment) -> tuple[Case, list[tuple[JsonPath, Diagnostic]]]:
    """Substitute a case's variables.

    Returns the case, and an error for each value that could not be substituted and so stays as written.
    """
    errors: list[tuple[JsonPath, Diagnostic]] = []
    case = replace(case, source_map=case.source_map.copy())
    body: Json = environment.substitution.apply(
        case.body,
        lambda path, failure: errors.append((path, case.placed(path, failure))),
        (),
        case.source_map,
        case.scope,
    )
    return replace(case, body=body), errors


def _errors(case: Case) -> list[Diagnostic]:
    if found := list(violations(CASE_SCHEMA, case.body)):
        return [case.report(*violation) for violation in found]
    mistakes = expectation_mistakes(case.body.get("expect") or {})
    errors = [case.report(("expect", *path), *why) for path, *why in mistakes]
    if "trigger" in case.body and case.body.get("parameters"):
        errors.append(
            case.report(("parameters",), "The trigger gives the arguments.", "Remove `parameters`.")
        )
    if not case.seconds:
        errors.append(case.report(("timeout",), "This is not a duration.", "Write it as 90s, 10m or 2h."))
    return errors


def _unmatched(cases: list[Case], names: Sequence[str], tags: Sequence[str]) -> Iterator[Diagnostic]:
    """Report a project with no cases, and names or tags that match none, so that CI does not pass."""
    if not cases:
        remedy = f"Write one in {TESTS_FOLDER}/NAME.yaml, as in `tests: {{It loads: {{pipeline: Load}}}}`."
        yield Diagnostic("This project has no test case.", remedy)
        return
    known = sorted({tag for case in cases for tag in case.tags})
    for tag in (tag for tag in tags if tag.lower() not in known):
        hint = did_you_mean(tag, known) or (f"The tags are: {', '.join(known)}." if known else "")
        yield Diagnostic(f"No test case has the tag '{tag}'.", hint)
    titles = [case.name for case in cases]
    for name in (name for name in names if not any(case.is_named(name) for case in cases)):
        yield Diagnostic(f"No test case is called '{name}'.", did_you_mean(name, titles))
