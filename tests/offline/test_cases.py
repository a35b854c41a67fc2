"""Test cases that run offline."""

import json
import re
from xml.etree import ElementTree

import jsonschema_rs
import pytest
import yaml

from factoryctl.checks.schemas import TESTS_FILE, published
from tests.offline.project import (
    activity,
    assign,
    call,
    copy,
    csv,
    each,
    expression,
    fail,
    pipeline,
    wait,
    web,
)
from tests.support import run_cli

GIVEN = """
given:
  files: {lake/box/a.csv: "id,city\\n1,Oslo\\n2,Rome\\n"}
  activities: {Ask: {output: {n: 1}}, Child/Inner: [{status: Failed}, {}]}
"""


@pytest.fixture
def local(local):
    local.declare(
        assign("Name", "text", "@utcNow('yyyy')"),
        copy("Copy", "a.csv", "b.csv"),
        each("Loop", "@range(1, 2)", web("Ask", url="https://example.com/@{item()}")),
        wait("Handler", {"Copy": "Failed"}),
        call("Call", "Child"),
        web("Off") | {"state": "Inactive", "onInactiveMarkAs": "Succeeded"},
        Child=pipeline(web("Inner", retry=1)),
    )
    return local


def test_every_kind_of_expectation_can_hold(local):
    expect = """
    expect:
      variables: {TEXT: "2030", list: []}
      activities:
        Ask: [{input: {url: {contains: /1}}}, {output: {n: 1}}]
        Child/Inner: {runs: 2}
        Handler: {status: Skipped, runs: 0}
        Off: {status: Inactive}
        C*: {runs: {atLeast: 1}}
      files:
        Lake/box/b.csv: {rows: [{city: Oslo}, {city: Rome}], count: 2, text: {contains: "id,city\\n"}}
        Lake/box/c.csv: {exists: false}
        Lake/box/*.csv: {count: 4}
    """
    assert "1 passed" in local.test(GIVEN + expect.replace("\n    ", "\n")).out


@pytest.mark.parametrize(
    ("expect", "reason"),
    [
        ("variables: {text: x}", 'the run: variables.text is "2030", but expected "x"'),
        ("activities: {Ask: {runs: 1}}", "Ask: runs is 2, but expected 1"),
        ("activities: {Ask: [{}]}", "Ask: runs is 2, but expected 1"),
        ("activities: {Ask: {status: Skipped}}", 'status is "Succeeded", but expected "Skipped"'),
        ("activities: {Handler: {}}", "Handler: it was skipped"),
        ("activities: {Handler: {runs: 1}}", "Handler: runs is 0"),
        ("activities: {Handler: {status: Skipped, output: {a: 1}}}", "output.a is absent"),
        ("activities: {Off: {}}", 'status is "Inactive"'),
        ("activities: {Child/Inner: [{}, {}]}", 'Child/Inner: status is "Failed"'),
        ("files: {Lake/box/c.csv: {count: 0}}", "exists is false, but expected true"),
        ("files: {Lake/box/c.csv: {exists: false, count: 0}}", "count is absent"),
        ("files: {Lake/box/b.csv: {exists: false}}", "exists is true"),
        ("files: {Lake/box/b.csv: {rows: []}}", 'it should not have {"id": "1", "city": "Oslo"}'),
        ("files: {Lake/box/b.csv: {rows: [{id: 1}, {id: '2'}]}}", 'it lacks {"id": 1}'),
        ("files: {Lake/box/b.csv: {rows: [{id: '2'}, {id: '1'}]}}", "in another order"),
        ("files: {Lake/box/b.csv: {rows: [{town: null}, {town: null}]}}", "no column 'town'"),
        ("files: {Lake/box/b.csv: {text: {contains: Paris}}}", 'expected it to contain "Paris"'),
    ],
)
def test_every_kind_of_expectation_can_fail(local, expect, reason):
    [result] = local.test(f"{GIVEN}expect: {{{expect}}}", "--format", "json", code=1).json
    assert result["verdict"] == "failed"
    assert reason in "\n".join(result["reasons"])
    assert result["reasons"][0].startswith("tests/main.yaml:6:")


def test_a_failure_shows_the_activity_its_input_and_both_places(local):
    case = GIVEN + "expect: {activities: {Ask: {input: {url: {contains: /1}}}}}"
    out = local.test(case, "--junit", "out.xml", code=1).out
    assert 'Ask (turn 2): input.url is "https://example.com/2", but expected it to contain "/1"' in out
    line = int(re.search(r'resources/main.yaml:(\d+):\d+: Ask had the input {"method": "GET"', out)[1])
    assert "name: Ask" in (local.root / "resources/main.yaml").read_text().splitlines()[line - 1]
    assert "had the input" in ElementTree.parse(local.root / "out.xml").find(".//failure").text


def test_junit_has_the_mock_to_paste(local):
    local.test("given: {}", "--junit", "out.xml", code=1)
    assert "\n    Ask: {output: {}}" in ElementTree.parse(local.root / "out.xml").find(".//error").text


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("expect: {activities: {Asc: {status: Skipped}}}", "no activity 'Asc'"),
        ("expect: {variables: {txet: a}}", "Did you mean 'text'?"),
        ("expect: {files: {Lkae/box/a.csv: {exists: false}}}", "Did you mean 'Lake'?"),
        ("expect: {tables: {Nowhere/dbo.T: {count: 0}}}", "no linkedService 'Nowhere'"),
        ("expect: {activities: {Ask: {runs: {about: 1}}}}", "This is no comparison"),
        ("given: {files: {a.csv: x}}", "Write LINKED_SERVICE/CONTAINER/PATH"),
        ("given: {now: soon}", "is not a time"),
        ("given: {event: {fileName: a}}", "names a `trigger`"),
        ("trigger: Nightly", "no trigger 'Nightly'"),
    ],
)
def test_a_case_that_names_nothing_is_an_error_before_any_runs(local, case, cause):
    result = local.test(case, code=1)
    assert cause in result.err
    assert "tests/main.yaml:3:" in result.err
    assert result.out == ""


def test_a_given_file_stays_inside_the_data_folder(local):
    assert "ERROR" in local.test("given: {files: {Lake/../../out.csv: x}}", code=1).out


def test_a_given_file_can_come_from_the_project(local):
    local.declare(copy("Copy", "a.csv", "b.csv"))
    local.write("fixtures/day.csv", "id\n1\n2\n")
    case = "given: {files: {Lake/box/a.csv: {$file: PATH}}}\nexpect: {files: {Lake/box/b.csv: {count: 2}}}"
    local.test(case.replace("PATH", "fixtures/day.csv"))
    for path in ("absent.csv", "../day.csv"):
        assert "tests/main.yaml:3:" in local.test(case.replace("PATH", path), code=1).text


def test_a_given_file_of_null_is_taken_out_of_the_data(local):
    local.declare(copy("Copy", "a.csv", "b.csv"))
    local.write("data/Lake/box/a.csv", "id\n1\n")
    local.test("given: {files: {Lake/box/a.csv: null}}\nexpect: {status: Failed}")
    assert "no such file" in local.test("given: {files: {Lake/box/x.csv: null}}", code=1).out


def test_tables_are_given_and_expected_in_any_order(local):
    local.write(
        "resources/sql.yaml", "linkedServices: {Db: {type: AzureSqlDatabase, typeProperties: {server: s}}}"
    )
    script = [{"type": "NonQuery", "text": "INSERT INTO dbo.T VALUES (0, 'new')"}]
    local.declare(activity("Add", "Script", more={"linkedServiceName": "Db"}, scripts=script))
    given = "given: {tables: {db/dbo.T: [{id: 1, city: old}]}}\n"
    local.test(given + "expect: {tables: {Db/dbo.T: {rows: [{ID: 0}, {ID: 1.0}]}}}")
    out = local.test(given + "expect: {tables: {Db/dbo.T: {rows: [{id: 0}, {id: 0}]}}}", code=1).out
    assert 'it lacks {"id": 0}' in out
    assert 'it should not have {"id": 1}' in out


def test_each_case_has_its_own_copy_of_the_data(local):
    local.declare(copy("Copy", "a.csv", "b.csv"), Idle=pipeline())
    local.write("data/Lake/box/a.csv", "id\n1\n")
    local.write(
        "tests/both.yaml",
        """
        tests:
          Writes: {pipeline: Main, expect: {files: {Lake/box/b.csv: {count: 1}}}}
          Starts anew:
            pipeline: Idle
            expect: {files: {Lake/box/b.csv: {exists: false}, Lake/box/a.csv: {}}}
        """,
    )
    assert "2 passed" in local.cli("test").out
    assert not (local.root / ".factoryctl").exists()


def test_a_failure_shows_no_secret(local):
    local.declare(
        Main=pipeline(
            web("A", url="https://example.com/HUSH", secureInput=True), fail("F"), pin="SecureString"
        )
    )
    case = """
    parameters: {pin: '${secret.UNSET}'}
    given: {activities: {A: {}}}
    expect: {activities: {A: {input: {url: x}}}}
    """
    out = local.test(case, code=1).out
    assert 'input.url is "(sensitive value)"' in out
    assert "HUSH" not in out


def test_coverage_names_what_no_case_reached(local):
    choice = activity(
        "If", "IfCondition", expression=expression("@variables('flag')"), ifTrueActivities=[wait("Yes")]
    )
    local.declare(choice, wait("Handler", {"If": "Failed"}), Other=pipeline(wait("Alone", "Missing")))
    out = local.test("given: {}", "--coverage").out
    assert "Coverage: 1 of 4 activities, 1 of 2 branches." in out
    for gap in ("Main/If never took its branch 'true'", "Main/Yes never ran", "Main/Handler never ran"):
        assert re.search(rf"resources/main.yaml:\d+: {gap}", out)
    assert "no case runs Other (Alone)" in out
    report = local.cli("test", "--coverage", "--format", "json").json
    assert [len(one["missed"]) for one in report["coverage"]] == [3, 1]
    assert "- resources/main.yaml" in local.cli("test", "--coverage", "--format", "markdown").out


def test_coverage_names_a_gap_of_a_template_once(local):
    body = pipeline(wait("Work"), wait("Handler", {"Work": "Failed"}))
    rows = [f"T{number:02}" for number in range(40)]
    local.write("resources/main.yaml", json.dumps({"each": rows, "pipelines": {"${each.key}": body}}))
    cases = {"${each.key}": {"pipeline": "${each.key}"}}
    local.write("tests/main.yaml", json.dumps({"each": rows[:5], "tests": cases}))
    out = local.cli("test", "--coverage").out
    assert [line.partition(": ")[2] for line in out.splitlines() if "main.yaml" in line] == [
        "T00/Handler never ran; likewise T01, T02, and 2 more",
        "no case runs T05 (Work, Handler); likewise T06, T07, and 32 more",
    ]


def test_a_handler_without_a_mock_does_not_hide_the_failure(local):
    local.declare(fail("Work"), web("Handler", {"Work": "Failed"}))
    out = local.test("given: {}", code=1).out
    assert out.index("Work failed: boom") < out.index("'Handler' needs a mock")


def test_cases_are_chosen_by_file_and_none_is_lost_to_notepad(local):
    local.declare(wait("Work"))
    local.write("tests/a.yaml", "tests: {A: {pipeline: Main}}")
    local.write("tests/b.yaml", "tests: {B: {pipeline: Main, expect: {status: Failed}}}")
    assert "1 passed, 0 failed" in local.cli("test", "./tests/a.yaml").out
    assert "1 passed, 0 failed" in local.cli("test", r".\tests\a.yaml").out
    assert "1 passed, 1 failed" in local.cli("test", "tests/", code=1).out
    assert "No test case" in local.cli("test", "", code=1).err
    (local.root / "tests/b.yaml").rename(local.root / "tests/b.yaml.txt")
    assert "Rename it to b.yaml" in local.cli("test", code=1).err


def test_without_an_environment_run_and_test_offer_offline(project):
    for command in (["test"], ["run", "Main"]):
        assert "add --offline" in run_cli(*command, cwd=project.root, code=1).err
    assert "--offline" not in run_cli("runs", cwd=project.root, code=1).err


def test_on_azure_only_a_case_with_given_runs_offline(project):
    project.declare(pipelines={"Main": pipeline(wait("W"))})
    project.apply()
    cases = {
        "Here": {"pipeline": "Main", "given": {}},
        "There": {"pipeline": "Main", "expect": {"status": "Failed"}},
    }
    project.write("tests/a.yaml", json.dumps({"tests": cases}))
    results = project.run("test", "--format", "json", code=1).json
    assert [(one["verdict"], one["offline"]) for one in results] == [("passed", True), ("error", False)]
    assert "did not run" in results[1]["reasons"][0]
    assert "Add --offline" in project.run("test", "--coverage", code=1).err
    project.write("tests/a.yaml", "tests: {A: {pipeline: Main, expect: {variables: {text: ''}}}}")
    assert "works only offline" in project.run("test", code=1).err
    project.run("test", "--offline")


def test_the_editors_schema_takes_placeholders_and_catches_slips():
    fits = jsonschema_rs.validator_for(json.loads(published()[TESTS_FILE])).is_valid
    good = "pipeline: A\nexpect: {status: '${var.s}', tables: {W/T: {rows: {$file: rows.yaml}}}}" + GIVEN
    assert fits({"x-base": 1, "tests": {"A": yaml.safe_load(good), "B": {"trigger": "T"}}})
    for case in ({}, {"pipeline": "A", "givn": {}}, {"pipeline": "A", "expect": {"status": "Fine"}}):
        assert not fits({"tests": {"A": case}})


@pytest.mark.parametrize(
    ("given", "expect", "used"),
    [
        ("files: {Lake/inbox/adress.csv: x}", "", "Lake/inbox/address.csv"),
        ("files: {Lake/Inbox/address.csv: x}", "", "Lake/inbox/address.csv"),
        ("tables: {Warehouse/Adress: [{Id: 1}]}", "", "Warehouse/dbo.Address"),
        ("files: {Lake/inbox/adress.csv: x}", "files: {Lake/inbox/adress.csv: {text: x}}", ""),
        ("now: 2030-01-01", "files: {Lake/inbx/address.csv: {exists: false}}", "Lake/inbox/address.csv"),
        ("now: 2030-01-01", "tables: {Warehouse/dbo.Adress: {exists: false}}", "Warehouse/dbo.Address"),
        ("now: 2030-01-01", "files: {Lake/inbox/address.txt: {exists: false}}", ""),
    ],
)
def test_a_misspelt_file_or_table_does_not_let_a_case_pass(tmp_path, given, expect, used):
    run_cli("init", cwd=tmp_path)
    if "Inbox" in given and (tmp_path / "DATA").exists():
        pytest.skip("This disk ignores letter case.")
    case = f"{{pipeline: Load addresses, given: {{{given}}}, expect: {{{expect}}}}}"
    (tmp_path / "tests/addresses.yaml").write_text(f"tests: {{Case: {case}}}")
    out = run_cli("test", cwd=tmp_path, code=int(bool(used))).out
    assert (f"The run used {used}, and never" if used else "1 passed") in out


@pytest.mark.parametrize(
    ("expect", "refused"),
    [
        ("files: {Lake/box/never/written.csv", ""),
        ("files: {Lake/b*/never.csv", ""),
        ("files: {Lake/sample/never.csv", ""),
        ("files: {Lake/elsewhere/b.csv", "container 'elsewhere' in Lake"),
        ("files: {Other/box/b.csv", "container 'box' in Other"),
        ("tables: {db/[dbo].[staged]", ""),
        ("tables: {Db/dbo.Stage", "table 'Stage' in Db"),
        ("tables: {Other/dbo.Staged", "table 'Staged' in Other"),
    ],
)
def test_what_must_not_exist_is_somewhere_that_the_pipeline_could_write(local, expect, refused):
    service = "{type: AzureSqlDatabase, typeProperties: {server: s}}"
    local.write("resources/sql.yaml", f"linkedServices: {{Db: {service}, Other: {service}}}")
    local.write("data/Lake/sample/a.csv", "")
    script = [{"type": "NonQuery", "text": "SELECT 1 AS n INTO dbo.Staged"}]
    skipped = {"dependsOn": [{"First": "Failed"}]}
    local.declare(
        wait("First"),
        copy("Copy", "a.csv", "b.csv") | skipped,
        activity("Write", "Script", more={"linkedServiceName": "Db"}, scripts=script) | skipped,
    )
    group, name = expect.split(" {")
    out = local.test(f"expect: {{{group} {{'{name}': {{exists: false}}}}}}", code=int(bool(refused))).out
    assert (f"names no {refused}" if refused else "1 passed") in out


def _on_folder(form, **settings):
    """An activity on the folder Lake/box/in."""
    return activity("A", form, dataset=csv("in"), **settings)


def _lookup(**choice):
    source = {"type": "DelimitedTextSource", "storeSettings": {"recursive": False, **choice}}
    return activity("A", "Lookup", dataset=csv("in/a.csv"), source=source)


@pytest.mark.parametrize(
    ("step", "expect", "unused"),
    [
        (_lookup(), "", True),
        (wait("A"), "", True),
        (_lookup(wildcardFolderPath="in/none*", wildcardFileName="*.csv"), "", False),
        (_lookup(wildcardFolderPath="in", wildcardFileName="*.csv"), "", False),
        (_lookup(prefix="in/a"), "", False),
        (_lookup(), "Lake/box/in/deep/notes.txt: {text: x}", False),
        (_lookup(), "Lake/box/in/*/*.txt: {exists: true}", False),
        (_on_folder("GetMetadata", fieldList=["exists"]), "", False),
        (_on_folder("Validation"), "", False),
    ],
)
def test_a_given_file_must_be_read_passed_over_or_expected(local, step, expect, unused):
    local.write("data/Lake/box/in/a.csv", "id\n1\n")
    local.declare(step)
    case = f"given: {{files: {{Lake/box/in/deep/notes.txt: x}}}}\nexpect: {{files: {{{expect}}}}}"
    out = local.test(case, code=int(unused)).out
    assert ("tests/main.yaml:3" in out and "never used Lake/box/in/deep/notes.txt" in out) == unused


@pytest.mark.parametrize(
    ("sql", "expect", "unused"),
    [
        ("SELECT 1 AS n", "", True),
        ("SELECT 1 AS n", "db/parent: {count: 1}", False),
        ("SELECT * FROM Parents", "", False),
        ("INSERT INTO Child VALUES (1)", "", False),
        ("SELECT * FROM Child", "", False),
        ("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES", "", False),
    ],
)
def test_a_given_table_must_be_used_or_expected(local, sql, expect, unused):
    service = {"type": "AzureSqlDatabase", "typeProperties": {"server": "db.example.com", "database": "db"}}
    local.write("resources/db.yaml", json.dumps({"linkedServices": {"Db": service}}))
    tables = "CREATE TABLE Parent (Id int PRIMARY KEY) CREATE TABLE Child (Id int REFERENCES Parent)"
    local.write("data/Db.sql", f"{tables}\nGO\nCREATE VIEW Parents AS SELECT Id FROM Parent")
    scripts = [{"type": "Query", "text": sql}]
    local.declare(activity("A", "Script", more={"linkedServiceName": "Db"}, scripts=scripts))
    case = f"given: {{tables: {{Db/Parent: [{{Id: 1}}]}}}}\nexpect: {{tables: {{{expect}}}}}"
    assert ("never used Db/dbo.Parent" in local.test(case, code=int(unused)).out) == unused


def test_an_unused_file_does_not_hide_why_the_run_failed(local):
    local.declare(fail("Work"), copy("Copy", "a.csv", "b.csv", "Work"))
    out = local.test("given: {files: {Lake/box/a.csv: x}}", code=1).out
    assert out.index("FAILED") < out.index("Work failed: boom") < out.index("never used")
