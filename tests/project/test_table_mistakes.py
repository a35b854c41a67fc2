"""Mistakes in a table or an included file that would otherwise deploy something else."""

import shutil

import pytest

from tests.checks.helpers import diagnostics, place, write
from tests.support import ROOT, run_cli

ROWS = "".join(f"T{number}: {{db: erp}}\n" for number in range(8))
ROWS += "Orders: {db: erp, group: hourly}\nOffices: {db: erp, group: weekly}\n"


@pytest.fixture
def example(tmp_path):
    """The example with a table of ten entries, and then any more."""
    root = shutil.copytree(ROOT / "examples/many-tables", tmp_path / "example")
    return lambda rows="", files=None: write(root, {"tables.yaml": ROWS + rows, **(files or {})})


def only_one(root):
    (found,) = diagnostics(root)
    return found["severity"], place(found), f"{found['summary']} {found['detail']}"


@pytest.mark.parametrize(
    ("fields", "meant"),
    [
        ("watermrk: X", "watermark"),
        ("Watermark: X", "watermark"),
        ("watermark_column_name: X", "watermark"),
        ("watermark: X, watermrk: Y", "watermark"),
        ("grp: hourly", "group"),
    ],
)
def test_a_mistyped_field_is_one_error(example, fields, meant):
    severity, at, text = only_one(example(f"Y: {{db: erp, {fields}}}\nZ: {{db: erp, {fields}}}\n"))
    assert (severity, at) == ("error", "tables.yaml:11")
    assert f"Did you mean '{meant}'" in text and "1 more" in text


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("Y:\n  db: erp\n  Z: {db: erp, owner: Ops}\n", "indentation"),
        ("Y:\n  db: erp\n  Z:\n    db: crm\n", "indentation"),
        ("Y:\n  db: erp\n  prod: {group: hourly}\n", "indentation"),
        ("Y:\n  db: erp\n  only: [prod]\n", "`only: ${each.only}`"),
        ("Y:\n  db: erp\n  enabled: false\n", "make it a comment"),
        ("Y:\n  db: erp\n  group: [hourly, weekly]\n", "inside the list"),
    ],
)
def test_a_field_that_would_not_do_what_it_says_is_one_error(example, rows, words):
    found = only_one(example(rows))
    assert found[:2] == ("error", "tables.yaml:13") and words in found[2]


def test_a_mistyped_defaults_is_one_error(example):
    template = example() / "resources/ingest.yaml"
    template.write_text(template.read_text().replace("defaults:", "default:"))
    assert only_one(template.parents[1])[:2] == ("error", "resources/ingest.yaml:2")


def test_an_annotation_that_stands_beside_a_selected_one_is_no_typo_of_it(example):
    template = example() / "resources/ingest.yaml"
    template.write_text(template.read_text().replace('["${each.group}"]', '["${each.group}", weakly]'))
    assert diagnostics(template.parents[1]) == []


OTHER = "each: {$file: tables.yaml}\ndefaults: {groups: a}\n"


@pytest.mark.parametrize(
    ("fields", "files"),
    [
        ("enabled: true, contact: {name: Ops, team: BI, group: Data}", {}),
        ("owner: Finance, dba: Ops, x-watermark: was CreatedAt", {}),
        (
            "groups: b",
            {
                "resources/prod.yaml": OTHER + "only: [prod]\npipelines:\n  P ${each.key}:\n"
                "    description: ${var.inProd} ${each.groups}\n",
                "factoryctl.yaml": "variables: {hook: 'https://a.example'}\nenvironments:\n"
                "  dev: {resourceGroup: a, factory: adf-a}\n"
                "  prod: {resourceGroup: a, factory: adf-b, variables: {inProd: x}}\n",
            },
        ),
        ("groups: b", {"tests/more.yaml": OTHER + "tests:\n  ${each.key} ${each.groups}: {pipeline: P}\n"}),
    ],
)
def test_a_note_or_a_field_that_is_read_elsewhere_is_no_mistake(example, fields, files):
    assert diagnostics(example(f"Z: {{db: erp, {fields}}}\n", files)) == []


def test_a_reader_of_another_table_does_not_hide_a_mistyped_field(example):
    other = "each: {A: {groups: a}}\npipelines:\n  ${each.key}: {description: '${each.groups}'}\n"
    assert (
        only_one(example("Z: {db: erp, groups: hourly}\n", {"resources/z.yaml": other}))[1]
        == "tables.yaml:11"
    )


@pytest.mark.parametrize(
    ("group", "severity", "words"),
    [
        ("hourlly", "error", "Did you mean 'hourly'"),
        ("'hourly '", "error", "Did you mean 'hourly'"),
        ("ourly", "error", "Did you mean 'hourly'"),
        ("biweekly", "warning", "For no trigger, write 'none'"),
        ("24", "warning", "For no trigger, write 'none'"),
        ("daily", "warning", "For no trigger, write 'none'"),
    ],
)
def test_a_group_that_no_trigger_selects_is_reported_at_its_entry(example, group, severity, words):
    found = only_one(example(f"Z: {{db: erp, group: {group}}}\n"))
    assert found[:2] == (severity, "tables.yaml:11") and words in found[2]


def test_a_plan_for_the_trigger_alone_stops_at_a_mistyped_group(example):
    root = example("Z: {db: erp, group: hourlly}\n")
    result = run_cli("plan", "--env", "local", "--target", "trigger.Ingest hourly", cwd=root, code=1)
    assert "misspelt-annotation" in result.err


@pytest.mark.parametrize(
    ("group", "trigger"),
    [("none", ""), ("Hourly", ""), ("biweekly", "annotation:biweekly"), ("special", "Ingest Z")],
)
def test_no_trigger_or_one_in_another_environment_is_no_mistake(example, group, trigger):
    root = example(f"Z: {{db: erp, group: {group}}}\n")
    if trigger:
        triggers = root / "resources/triggers.yaml"
        triggers.write_text(triggers.read_text().replace('"folder:erp"', f'"{trigger}"'))
    assert diagnostics(root) == []


def test_x_keys_in_a_table_hold_anchors(example):
    root = example("x-note: text\nx-crm: &crm {db: crm}\nZ: {<<: *crm, group: hourly}\n")
    rendered = run_cli("render", "--env", "dev", "--format", "json", "dataset.*", cwd=root).json
    assert len(rendered) == 13 and rendered["dataset.Z"]["folder"] == {"name": "crm"}
    assert "no entry" in only_one(write(root, {"tables.yaml": "x-crm: &crm {db: crm}\n"}))[2]


@pytest.mark.parametrize("entry", ["x-ray: {db: crm, group: hourly}", "x-ray:"])
def test_an_entry_named_like_a_key_for_anchors_is_not_dropped(example, entry):
    assert "'x-ray' holds none" in only_one(example(f"{entry}\n"))[2]


@pytest.mark.parametrize(
    ("sql", "severity", "words"),
    [
        ("SELECT *\nFROM t WHERE a = 'b", "error", "This ' is never closed"),
        ("SELECT *\nFROM dbo.[${each.key}", "error", "This [ is never closed"),
        ("SELECT *\nFROM t WHERE a IN (1, 2", "error", "This ( is never closed"),
        ("SELECT *\nFROM t /* all", "error", "This /* is never closed"),
        ("SELECT *\nFROM t WHERE a = '@{concat('a', 'b')}", "error", "This ' is never closed"),
        ("SELECT *\nFROM t WHERE a = '@{concat('a", "error", "expression"),
        ("SELECT *\nFROM t WHERE a = 'b\n", "warning", "This ' is never closed"),
        ("SELECT *\nFROM t WHERE -- recent", "warning", "Nothing follows this `WHERE`"),
    ],
)
def test_a_cut_off_sql_file_is_reported_once(example, sql, severity, words):
    found = only_one(example(files={"sql/delta.sql": sql}))
    assert found[:2] == (severity, "sql/delta.sql:2") and words in found[2]


@pytest.mark.parametrize(
    ("sql", "words"),
    [(" \n\t\n", "empty"), ("-- Changed rows\n", "only comments"), ("```sql\nSELECT 1\n```\n", "Markdown")],
)
def test_a_sql_file_that_is_no_statement_is_reported(example, sql, words):
    (found,) = diagnostics(example(files={"sql/delta.sql": sql.encode()}))
    assert found["range"]["filename"] == "sql/delta.sql" and words in found["summary"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT [it's], 'a''(b', 'c:\\' FROM #t -- don't (",
        "SELECT 'it\\'s', `a(` FROM t # don't",
        "SELECT [a]]'b] FROM t /* a /* b */ it's */",
        "SELECT q'[it's]', a$$b FROM dual",
        "DO $body$ it's $body$; /* ( */ SET NOCOUNT ON",
        "SELECT '@{replace('a}', '''', '(')}'",
    ],
)
def test_whole_sql_of_any_dialect_passes(example, sql):
    assert diagnostics(example(files={"sql/delta.sql": sql})) == []


def test_a_default_does_not_hide_a_switch_that_nothing_reads(example):
    template = example("Z: {db: erp, enabled: false}\n") / "resources/ingest.yaml"
    template.write_text(template.read_text().replace("defaults: {", "defaults: {enabled: true, "))
    assert only_one(template.parents[1])[:2] == ("error", "tables.yaml:11")


def test_a_mistyped_field_with_no_default_is_not_offered_as_the_right_one(example):
    assert "It has 'bd'. Spell the two alike." in only_one(example("Z: {bd: erp}\n"))[2]
