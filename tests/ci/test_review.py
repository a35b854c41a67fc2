"""A plan as a reviewer reads it: the opening, renames, and one diff for one edit."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from factoryctl.model.address import Address
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.tree import map_strings
from factoryctl.plan.diff import Difference, Item
from factoryctl.views.plan.edits import shared_edits
from factoryctl.views.plan.values import Number
from tests.builders import dataset, factory, lake, lookup, on_blob, parameter, pipeline, schedule, wait, web
from tests.ci.formats import GITHUB_COMMENT_LIMIT, as_json, by_address, folds
from tests.support import shared


def changed(project, before, after):
    project.declare(**before)
    project.apply()
    project.declare(**after)
    return project.run("plan").out


def test_a_year_of_changes_to_a_real_factory_can_be_reviewed(project):
    project.emulator.settings.endpoint_provisioning_seconds = 0
    project.configure(sources=[str(shared("corpus/git/apac-dna-2024-03"))], dev={"triggerState": "declared"})
    project.apply("--allow", "missing-credential")
    project.configure(sources=[str(shared("corpus/git/apac-dna"))], dev={"triggerState": "declared"})
    summary = project.run("plan", "--summary", "--out", "saved")
    assert len(summary.text.splitlines()) <= 100
    assert re.search(r"the plan shows \d+ more warnings", summary.err)
    assert '~ globalParameter.environment  "prod" -> "dev" (shared)' in summary.out
    assert project.run("show", "saved", "--summary").out == summary.out
    comment = project.run("show", "saved", "--format", "markdown").out
    assert 0.95 * GITHUB_COMMENT_LIMIT < len(comment.encode()) < GITHUB_COMMENT_LIMIT
    assert comment.count("Warning: ") == project.run("show", "saved").err.count("Warning: ")
    assert re.search(r"Left out to fit a comment:\*\* part of \d+ shown above", comment)


def test_a_zero_width_space_shows_in_a_diff(project):
    before, after = ({"pipelines": {"P": pipeline(description=text)}} for text in ("ab", "a\u200bb"))
    assert '"ab" -> "a\\u200bb"' in changed(project, before, after)


def test_the_opening_has_risks_then_connections_then_counts(project):
    project.configure(dev={"variables": {"lake": "https://own.example"}})
    many = {f"P{number}": pipeline(wait(number), folder={"name": "Sales"}) for number in range(9)}
    project.declare(**factory(globalParameters={"stage": parameter("a")}))
    project.apply()
    project.portal.put("pipelines", "Load", pipeline())
    services = {"Lake": lake("${var.lake}"), "Other": lake()}
    project.declare(
        **factory(pipelines=many, linkedServices=services, globalParameters={"stage": parameter("b")})
    )
    summary = project.run("plan", "--summary").out
    opening, _, end = summary.partition("Changed outside factoryctl: 1\n")
    assert opening.startswith("\nRisks:\n") and end == "\nPlan: 10 to add, 3 to change, 0 to destroy.\n"
    assert opening.endswith(
        "Connections and global parameters:\n"
        "  ~ linkedService.Lake  url https://lake.example -> https://own.example (dev's own)\n"
        "  + linkedService.Other  url https://lake.example (shared)\n"
        '  ~ globalParameter.stage  "a" -> "b" (shared)\n\n'
        "Changes by kind and folder:\n"
        "  linkedService    1 to create, 1 to update\n"
        "  globalParameter  1 to update\n"
        "  pipeline         9 to create, 1 to update\n"
        "    (no folder)    1 to update\n"
        "    Sales          9 to create\n\n"
    )
    whole = project.run("plan").out
    assert whole.startswith(opening) and whole.count("Risks:") == 2
    comment = project.run("plan", "--summary", "--format", "markdown").out
    assert "(dev's own)" in comment and "| Sales | 9 to create |" in comment and not folds(comment)
    assert by_address(as_json(project, "plan")["resource_changes"])["linkedService.Lake"]["destinations"] == [
        {"key": "url", "before": "https://lake.example", "after": "https://own.example", "own": True}
    ]


def test_a_small_plan_stays_small(project):
    text = changed(project, {"pipelines": {"P": pipeline()}}, {"pipelines": {"P": pipeline(wait(2))}})
    assert len([line for line in text.splitlines() if line]) == 4


def test_a_rename_is_one_entry_and_reach_is_that_of_the_factory_to_come(project):
    before = factory(pipelines={"Gone": pipeline(lookup("Csv"))})
    after = factory(
        linkedServices={"Lake": lake("https://new.example/")},
        datasets={"Csv": None, "Table": dataset()},
        pipelines={"Load": pipeline(lookup("Table"), wait()), "New": pipeline(lookup("Table"), wait(7))},
    )
    text = changed(project, before, after)
    assert " -> dataset.Table, renamed from dataset.Csv\n" in text and "- dataset.Csv" not in text
    assert "# reaches 2 pipelines and 1 trigger: pipeline.Load, pipeline.New, trigger.Daily\n" in text
    narrow = project.run("plan", "--target", "linkedService.Lake").out
    assert "# reaches 2 pipelines and 1 trigger: pipeline.Gone, pipeline.Load, trigger.Daily\n" in narrow


def test_a_new_trigger_shows_its_schedule_however_many_there_are(project):
    triggers = {f"T{hour}": schedule(schedule={"hours": [hour], "minutes": [5]}) for hour in range(24)}
    project.declare(**factory(triggers=triggers | {"Files": on_blob()}))
    for form in ("text", "markdown"):
        shown = project.run("plan", "--format", form).out
        assert "+ trigger.T7  runs pipeline.Load every day at 07:05 (UTC); next run: " in shown
        assert "runs pipeline.Load on BlobCreated from /inbox/blobs/" in shown


def tables(query, retry=lambda table: 0):
    """Forty pipelines, each with its own table and one of two columns."""
    found = {}
    for number in range(40):
        table, column = f"Table_{'x' * number}", ("Modified", "Updated")[number % 2]
        post = web(name=f"Post {table}", body=query.format(table=table, column=column))
        found[f"Ingest {table}"] = pipeline(post | {"policy": {"retry": retry(number)}}, description=column)
    return {"pipelines": found}


def test_one_edit_is_one_diff_though_each_has_its_own_name_and_row(project):
    text = changed(project, tables("FROM {table}"), tables("FROM {table} ORDER BY {column}"))
    assert (
        "  ~ 40 pipelines with one edit\n"
        '      ~ activities[Post <1>].typeProperties.body: "FROM <1>" -> "FROM <1> ORDER BY <2>"\n'
        "      # in each of these:\n"
        "      ~ pipeline.Ingest Table_  <1> = Table_, <2> = Modified\n"
        "      ~ pipeline.Ingest Table_x  <1> = Table_x, <2> = Updated\n"
    ) in text
    (fold,) = folds(project.run("plan", "--format", "markdown").out).values()
    assert fold.count("ORDER BY") == 1 and fold.count("! pipeline.Ingest") == 40
    assert (
        len(as_json(project, "plan")["resource_changes"])
        == project.run("plan", "--full").out.count("ORDER")
        == 40
    )


def test_an_artifact_whose_edit_differs_stands_alone(project):
    after = tables("FROM {table} LIMIT all", lambda number: 30 if number == 1 else 3)
    after["pipelines"]["Ingest Table_xx"]["activities"][0]["typeProperties"]["body"] = (
        "FROM Table_xx LIMIT none"
    )
    text = changed(project, tables("FROM {table}"), after)
    assert re.findall(r"^  ~ (.*)", text, re.MULTILINE) == [
        *("38 pipelines with one edit", "pipeline.Ingest Table_x", "pipeline.Ingest Table_xx")
    ]
    assert "0 -> 30" in text and "LIMIT none" in text


_TEXTS = st.lists(st.sampled_from(["a", "b", "P0", "P1", "7", " ", ".", "\n", "<1>"]), max_size=6).map(
    "".join
)


@given(
    st.lists(st.tuples(_TEXTS, _TEXTS, _TEXTS | st.sampled_from([1, 1.0, True])), min_size=1, max_size=8),
    st.booleans(),
)
def test_each_artifacts_own_diff_can_be_read_from_the_shared_one(rows, from_template):
    found = {
        Address(PIPELINE, f"P{at}"): [Difference(("x", Item(row[0])), *row[1:])]
        for at, row in enumerate(rows)
    }
    read = {}
    bodies = {at: {"x": one.before} for at, (one,) in found.items()}
    for edit in shared_edits(found, bodies, dict.fromkeys(found if from_template else (), "a.yaml:1")):
        (one,) = edit.differences
        for address, words in edit.words.items():
            filled = map_strings(
                [one.path[1].label, one.before, one.after],
                lambda text, words=words: (json.loads if isinstance(text, Number) else str)(
                    re.sub(r"<\d+>", lambda mark: words.get(mark[0], mark[0]), text)
                ),
            )
            read[address] = repr([Difference(("x", Item(filled[0])), *filled[1:])])
    assert read == {address: repr(own) for address, own in found.items()}


def test_the_space_of_a_comment_goes_to_what_differs_most(project):
    def kinds(word):
        small = {f"A{number}": pipeline(description=word + "!" * number) for number in range(300)}
        posts = [web(name=f"Post {number}", body=f"{word} line\n" * 40) for number in range(20)]
        return {"pipelines": small | {"Zebra": pipeline(*posts)}}

    changed(project, kinds("old"), kinds("new"))
    comment = project.run("plan", "--format", "markdown").out
    title, lines = next(iter(folds(comment).items()))
    assert len(comment.encode()) < GITHUB_COMMENT_LIMIT and title == "~ pipeline.Zebra update"
    assert lines.count("! activities[Post") == 20 and len(lines) > 10_000


def test_a_query_that_becomes_an_expression_shows_only_the_lines_that_differ(project):
    query = "\n".join(f"line {number}" for number in range(30))
    bodies = query, {"type": "Expression", "value": query + " @{utcNow()}"}
    text = changed(project, *({"pipelines": {"P": pipeline(web(body=body))}} for body in bodies))
    assert "# becomes an expression" in text and "line 29 @{utcNow()}" in text and "line 5" not in text
