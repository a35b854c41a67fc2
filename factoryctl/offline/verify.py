"""Compare an offline run with what a test case expects."""

from collections import defaultdict
from collections.abc import Iterator

from factoryctl.model.comparisons import shown
from factoryctl.model.diagnostics import did_you_mean
from factoryctl.model.outcomes import SKIPPED
from factoryctl.model.paths import parse_pattern
from factoryctl.model.tree import Body, Json, JsonPath
from factoryctl.offline.engine import Outcome
from factoryctl.offline.given import CaseErrors, check_stores, named_steps
from factoryctl.offline.mocks import label
from factoryctl.offline.report import activity_record, hidden_parts
from factoryctl.offline.source import Source
from factoryctl.offline.state import ActivityRun
from factoryctl.offline.steps import INACTIVE, Program, Step
from factoryctl.runs.unmet import unmet, wanted_of
from factoryctl.secrets.redactor import Redactor

# The path of an expectation within `expect`, why it is not met, and the activity run that it is about.
Miss = tuple[JsonPath, str, ActivityRun | None]
_LONGEST_INPUT = 1000


def check_names(source: Source, program: Program, case: Body, errors: CaseErrors) -> None:
    """Report expectations that name no activity, variable or linked service, since they could never fail."""
    expect = case.get("expect") or {}
    for pattern in expect.get("activities") or ():
        with errors.at("expect", "activities", pattern):
            named_steps(source, program, pattern)
    names = list(program.variables.values())
    for pattern in expect.get("variables") or ():
        if not any(map((first := parse_pattern(pattern)[0]).matches, names)):
            message = f"The pipeline has no variable '{first.text}'."
            errors.add(("expect", "variables", pattern), message, did_you_mean(first.text, names))
    check_stores(source, case, "expect", errors)


def run_misses(expect: Body, outcome: Outcome, redactor: Redactor) -> Iterator[Miss]:
    run, world = outcome.run, outcome.run.world
    subject = {
        "status": outcome.status,
        "message": outcome.message,
        "returnValue": run.return_value,
        "variables": run.variables,
    }
    for path, sentence in unmet(subject, wanted_of(subject, expect), redactor):
        yield path, f"the run: {sentence}", None
    by_step: dict[Step, list[ActivityRun]] = defaultdict(list)
    for row in world.activities if expect.get("activities") else ():
        by_step[row.step].append(row)
    for pattern, wanted in (expect.get("activities") or {}).items():
        for step in named_steps(world.source, world.top, pattern):
            for path, sentence, about in _activity_misses(wanted or {}, by_step[step], redactor):
                turn = f" (turn {about.turn + 1:,})" if about and about.turn is not None else ""
                yield ("activities", pattern, *path), f"{label(step, world.top)}{turn}: {sentence}", about


def _activity_misses(
    wanted: Body | list[Body], rows: list[ActivityRun], redactor: Redactor
) -> Iterator[Miss]:
    ran = [row for row in rows if row.status not in (SKIPPED, INACTIVE)]
    if isinstance(wanted, list):
        yield from _count_misses(len(ran), len(wanted), redactor)
        for index, (row, one) in enumerate(zip(ran, wanted, strict=False)):
            yield from (((index, *path), why, row) for path, why, _ in _row_misses(one or {}, row, redactor))
        return
    if "runs" in wanted:
        yield from _count_misses(len(ran), wanted["runs"], redactor)
    # Skipped iterations do not count as runs, and of several attempts only the last counts.
    judged = [row for row in ran if not row.retried] or [row for row in rows if row.status == INACTIVE]
    if wanted.keys() == {"runs"} and not ran:
        return
    if judged:
        yield from next(filter(None, (list(_row_misses(wanted, row, redactor)) for row in judged)), ())
    elif wanted.get("status") == SKIPPED:
        absent = {"status": SKIPPED, "message": "", "input": None, "output": None}
        yield from ((path, why, None) for path, why in unmet(absent, wanted_of(absent, wanted), redactor))
    else:
        yield (), "it was skipped" if rows else "it did not run", None


def _count_misses(count: int, wanted: Json, redactor: Redactor) -> Iterator[Miss]:
    return ((path, sentence, None) for path, sentence in unmet({"runs": count}, {"runs": wanted}, redactor))


def _row_misses(expect: Body, row: ActivityRun, redactor: Redactor) -> Iterator[Miss]:
    message = row.failure.message if row.failure else ""
    subject = {"status": row.status, "message": message, "input": row.input, "output": row.output}
    for path, sentence in unmet(subject, wanted_of(subject, expect), redactor, hidden_parts(row.step)):
        yield path, sentence, row


def evidence(row: ActivityRun, redactor: Redactor) -> str:
    """Where an activity is declared, and what it was given."""
    record, place = activity_record(row, redactor), row.step.report("").place
    facts = [f"failed: {record['message'].rstrip('.')}."] if row.failure else []
    if row.input is not None:
        facts.append(f"had the input {shown(record['input'], _LONGEST_INPUT)}")
    return f"{place}: {record['name']} {' It '.join(facts) or 'is ' + row.status}"
