"""Valid YAML that does not say what was meant is read as meant, or refused."""

import pytest

from factoryctl.model.tree import identical
from factoryctl.yamlio.editor import edited
from factoryctl.yamlio.printer import laid_out
from factoryctl.yamlio.reader import read_documents
from factoryctl.yamlio.writer import flow, to_yaml
from tests.builders import factory, schedule
from tests.checks.helpers import found_in
from tests.project.helpers import refused

NEXT = "\n      "


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        (f">{NEXT}delete from dbo.Orders -- old rows{NEXT}where age > 7", "after |", 4),
        (f">-{NEXT}-- old rows{NEXT}delete from dbo.Orders", "after |", 4),
        (f"delete from t --old{NEXT}where age > 7", "after |", 3),
        (f'"delete from t -- old{NEXT}where age > 7"', "after |", 3),
        (f"'delete from t where a = ''x'' -- it''s old{NEXT}and age > 7'", "after |", 3),
        (f"{NEXT}query: >{NEXT}  Events // recent{NEXT}  | take 5", "after |", 5),
        ("{type: AzureSqlSource, sqlReaderQuery: select id, name from dbo.T}", "holds a comma", 3),
        ("{a: b, c:d}", "holds a comma", 3),
        ('"select 1\n<<<<<<< HEAD\n      a\n=======\n      b\n>>>>>>> main\n      "', "merge conflict", 4),
        ("'select 1\n=======\n      from b'", "merge conflict", 4),
        ("!include x.sql", "$file", 3),
        (r'"C:\new\table.csv"', "single quotes", 3),
        (r'{server: "sql01\reports"}', "single quotes", 3),
        (r'{userName: "ACME\etl"}', "single quotes", 3),
        (f"{NEXT}server:\xa0dev", "no-break space", 4),
        (f"{NEXT}- Orders{NEXT}- Prices{NEXT}  - Stock", "Line up the dashes", 6),
        (f"{NEXT}- folder:Sales\n{NEXT} - trigger.*", "Line up the dashes", 6),
        ("!env HOST", "${env.NAME}", 3),
        (f"{NEXT}password: #4711x", "cuts the password short", 4),
        (f"{NEXT}type: SecureString{NEXT}value: Server=a;Pwd=x #1", "cuts the password short", 5),
    ],
)
def test_what_yaml_would_misread_is_refused(value, text, words, line):
    with refused(words, f"resources/a.yaml:{line}:"):
        value(text)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (f"|{NEXT}delete from t -- old{NEXT}where a", "delete from t -- old\nwhere a\n"),
        (f">-{NEXT}delete from t{NEXT}where a -- old", "delete from t where a -- old"),
        (f">-{NEXT}delete from t -- old\n{NEXT}where a", "delete from t -- old\nwhere a"),
        (f">-{NEXT}select '--' as a{NEXT}from t", "select '--' as a from t"),
        (f'"delete from t -- old\\n{NEXT}where a"', "delete from t -- old\n where a"),
        (f">-{NEXT}python a.py --day 1{NEXT}--all", "python a.py --day 1 --all"),
        (
            f"{NEXT}description: >-{NEXT}  Delete it -- all{NEXT}  of it",
            {"description": "Delete it -- all of it"},
        ),
        (r'{host: "C:\\new", userName: ACME\etl}', {"host": r"C:\new", "userName": r"ACME\etl"}),
        (r'{text: "one\ntwo", server: "a\n"}', {"text": "one\ntwo", "server": "a\n"}),
        (f"{NEXT}- a - b{NEXT}- - c{NEXT}  - d{NEXT}- e{NEXT}  -f", ["a - b", ["c", "d"], "e -f"]),
        ("{a: , b: null, c: }", {"a": None, "b": None, "c": None}),
        (f"{NEXT}password: # set later", {"password": None}),
    ],
)
def test_what_yaml_reads_rightly_is_left_alone(value, text, meant):
    assert value(text) == meant


@pytest.mark.parametrize(
    "text", ["${file(sql/q.sql)}", "select * from ${each.value.table}", "${local.table}"]
)
def test_terraforms_placeholders_are_errors(tmp_path, text):
    (found,) = found_in(tmp_path, {"globalParameters": {"g": {"type": "String", "value": text}}})
    assert (found["severity"], found["detail"][:5]) == ("error", "Write")


@pytest.mark.parametrize("typed", ["12345.60", "0x1F2A", "123e4", "+4711", "0o17"])
@pytest.mark.parametrize(
    "settings",
    [
        "password: {type: SecureString, value: TYPED}",
        "pwd: TYPED",
        "pwd: *typed",
        'pwd: "${var.typed}"',
        'connectionString: "Server=a;Password=${var.typed}"',
    ],
)
def test_a_password_that_looks_like_a_number_is_sent_as_typed(load, typed, settings):
    resources = f"x-a: &typed TYPED\nlinkedServices:\n  L: {{type: Odbc, typeProperties: {{{settings}}}}}"
    found = load(resources.replace("TYPED", typed), f"variables: {{typed: {typed}}}")
    assert [secret.value for secret in found["linkedService.L"].definition.secrets] == [typed]


def test_a_number_is_read_by_what_its_place_needs(load):
    resources = """
        triggers:
          T:
            type: ScheduleTrigger
            typeProperties:
              recurrence: {schedule: {hours: [02, "03"], minutes: [05, "${var.minute}"], monthDays: [1]}}
        pipelines:
          P:
            parameters:
              n: {type: Int, defaultValue: 08}
              code: {type: String, defaultValue: 08}
              version: {type: String, defaultValue: 1.10}
              rate: {type: Float, defaultValue: 1.10}
    """
    config = "variables: {minute: 00}\noverrides:\n  trigger.T:\n    typeProperties.recurrence.interval: 01"
    found = load(resources, config)
    assert identical(
        found["trigger.T"].body["typeProperties"]["recurrence"],
        {"schedule": {"hours": [2, "03"], "minutes": [5, 0], "monthDays": [1]}, "interval": 1},
    )
    defaults = [one["defaultValue"] for one in found["pipeline.P"].body["parameters"].values()]
    assert identical(defaults, [8, "08", "1.10", 1.1])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("${vars.table}", 1),
        ("${ var.table }", 1),
        ("${{ vars.table }}", 1),
        ("${var:table}", 0),
        ("${vars.b}", 0),
    ],
)
def test_a_misspelt_placeholder_for_one_of_our_variables_is_not_deployed(project, text, code):
    project.configure(variables={"table": "Orders"})
    project.declare(globalParameters={"g": {"type": "String", "value": f"select * from {text}"}})
    assert "Did you mean ${var." in project.apply(code=code).err


@pytest.mark.parametrize("key", ["activated", "paused", "state", "status", "condition"])
def test_another_tools_switch_does_not_let_a_trigger_start(project, key):
    project.declare(**factory(triggers={"Daily": schedule() | {key: False}}))
    assert "runtimeState: Stopped" in project.apply(code=1).err


@pytest.mark.parametrize("text", ["A:\x1f", "C:\ttab", "C:\xa0\t"])
def test_a_control_character_after_a_letter_and_colon_reads_back(text):
    assert read_documents(to_yaml({"a": text}), "") == [{"a": text}]


@pytest.mark.parametrize("key", ["server", "host", "userName", "folderPath"])
def test_a_control_character_in_a_windows_name_is_written_so_that_it_reads_back(key):
    for code in (*range(32), 0x7F, 0x85, 0x2028):
        value = {key: f"sql01{chr(code)}a\tb"}
        for text in (to_yaml(value), flow(value) + "\n"):
            assert read_documents(text, "") == [value] and laid_out(text) == text
        for old in (f"{key}: a\n", f"{{{key}: a}}\n", f'{{"{key}": "a"}}\n', "other: a\n"):
            assert read_documents(edited(old, [value], ""), "") == [value]
