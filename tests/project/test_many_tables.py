"""The example with forty tables, and a real factory's near-copies as one template."""

import json
import re
import shutil

import pytest

from factoryctl.model.tree import dig, replaced, walk
from factoryctl.yamlio.reader import read_documents
from factoryctl.yamlio.writer import to_yaml
from tests.convert.helpers import secret_names
from tests.support import ROOT, run_cli, shared


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "examples/many-tables", tmp_path / "example")


def test_table_41_is_one_line_and_the_whole_is_short(example):
    before = run_cli("render", "--env", "prod", "--format", "json", cwd=example).json
    with open(example / "tables.yaml", "a") as table:
        table.write("Refunds: {db: erp, group: hourly}\n")
    after = run_cli("render", "--env", "prod", "--format", "json", cwd=example).json
    changed = {address for address in after if after[address] != before.get(address)}
    assert changed == {"dataset.Refunds", "pipeline.Ingest Refunds", "trigger.Ingest hourly"}
    files = [
        example / "tables.yaml",
        *(one for name in ("resources", "shared", "sql") for one in (example / name).iterdir()),
    ]
    assert sum(len(file.read_text().splitlines()) for file in files) < 200


def test_its_offline_tests_pass(example):
    assert "3 passed" in run_cli("test", "--offline", "Copies*", "A failed*", "Shifts*", cwd=example).text


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_one_edit_is_one_diff_followed_by_what_it_reaches(example):
    template, table = example / "resources/ingest.yaml", example / "tables.yaml"
    edit(example / "sql/delta.sql", "SELECT *", "SELECT ${each.columns}")
    edit(template, "defaults: {", "defaults: {columns: '*', ")
    edit(table, "Prices: {db: erp}", "Price lists: {db: erp, columns: 'Id, [Net price]'}")
    run_cli("apply", "--env", "local", "--auto-approve", cwd=example)
    for file, old, new, title, line in [
        ("shared/on-failure.yaml", "did not finish", "broke", "40 pipelines", "Pipeline} broke."),
        ("sql/delta.sql", "dbo.[", "sales.[", "40 pipelines", "FROM sales.[<2>]"),
        ("sql/delta.sql", "SELECT ", "SELECT DISTINCT ", "40 pipelines", '<1> = "Id, [Net price]"'),
        (template, "retry: 2", "retry: 3", "40 pipelines", "retry: 2 -> 3"),
        (template, "db}/${each.key}", "db}/new/${each.key}", "40 pipelines", '"<1>/<2>" -> "<1>/new/<2>"'),
        (template, "db}/${each.key}", "db}/${each.group}-load", "40 pipelines", "= weekly-load"),
        (template, "schema: dbo", 'schema: "src_${each.db}"', "40 datasets", '"dbo" -> "<1>"'),
        (
            template,
            "    linkedServiceName: ${",
            "    description: By ${each.watermark}\n    linkedServiceName: ${",
            "40 datasets",
            '"By <1>"',
        ),
        (template, "watermark: ModifiedAt", "watermark: UpdatedAt", "37 pipelines", "WHERE [UpdatedAt]"),
    ]:
        before = (example / file).read_text()
        edit(example / file, old, new)
        text = run_cli("plan", "--env", "local", cwd=example).out
        comment = run_cli("plan", "--env", "local", "--format", "markdown", cwd=example).out
        assert re.findall(r"^  ~ (.*)", text, re.MULTILINE) == [f"{title} with one edit"], new
        assert text.count(line) == comment.count(line) > 0 and comment.count("<details>") == 1, new
        assert len(re.findall(r"^      ~ (?:pipeline|dataset)\.", text, re.MULTILINE)) == int(title[:2])
        (example / file).write_text(before)

    edit(table, "Returns: {db: erp}", "Returns: {db: erp, watermark: ReturnedAt}")
    edit(table, "Products: {db: erp}", "Products: {db: erp, columns: Id}")
    text = run_cli("plan", "--env", "local", cwd=example).out
    assert re.findall(r"^  ~ (.*)", text, re.MULTILINE) == [
        "pipeline.Ingest Products",
        "pipeline.Ingest Returns",
    ]


ALL = "for Orders (tables.yaml:1) and 39 more"


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("resources/ingest.yaml", "[Read watermark]", "[Raed watermark]", ALL),
        ("resources/ingest.yaml", 'inputs: ["${each.key}"]', 'inputs: ["ds_${each.key}"]', ALL),
        ("resources/ingest.yaml", "${each.group}", "${each.gruop}", ALL),
        ("resources/ingest.yaml", "{after: Save watermark}", "{after: Save watermrak}", ALL),
        ("resources/ingest.yaml", "{after: Save watermark}", "{aftre: Save watermark}", ALL),
        ("resources/ingest.yaml", "sql/delta.sql", "sql/detla.sql", ALL),
        ("shared/on-failure.yaml", "{Report failure: Completed}", "{Report failur: Completed}", ALL),
        ("shared/on-failure.yaml", "${var.hook}", "${var.hok}", ALL),
        ("shared/on-failure.yaml", "method: POST", "method: POST: x", ALL),
        ("sql/delta.sql", "AND [${each.watermark}]", "AND [${each.watermrak}]", ALL),
        ("sql/delta.sql", "activity('Read watermark')", "activity('Raed watermark')", ALL),
        ("sql/delta.sql", "formatDateTime(", "formatDateTim(", ALL),
        ("tables.yaml", "Prices: {db: erp}", "Prices: {db: epr}", "for Prices (tables.yaml:7)."),
        ("tables.yaml", "Prices: {db: erp}", "Prices: {}", "for Prices (tables.yaml:7)."),
    ],
)
def test_one_mistake_is_one_error_at_its_line(example, file, old, new, words):
    text = (example / file).read_text()
    (example / file).write_text(text.replace(old, new))
    (found,) = run_cli("validate", "--strict", "--format", "json", cwd=example, code=1).json["diagnostics"]
    line = text[: text.index(old)].count("\n") + 1
    assert (found["range"]["filename"], found["range"]["start"]["line"]) == (file, line)
    assert words in found["summary"]


def test_a_real_factorys_triggers_as_templates_give_an_empty_plan(project):
    project.run("import", str(shared("corpus/git/apac-dna")), "--target", "trigger.*")
    folder = project.root / "resources/triggers"
    by_shape = {}
    for path in sorted(folder.iterdir()):
        ((name, body),) = read_documents(path.read_text(), path.name)[0]["triggers"].items()
        leaves = {at: value for at, value in walk(body) if not isinstance(value, dict | list)}
        by_shape.setdefault(json.dumps([at for at, _ in walk(body)]), {})[name] = body, leaves
    secrets = dict.fromkeys(secret_names(project.root), "not-a-real-one")
    project.apply(env=secrets)

    written_out = len(list(folder.iterdir()))
    shutil.rmtree(folder)
    for number, triggers in enumerate(by_shape.values()):
        template, first = next(iter(triggers.values()))
        varying = [at for at in first if any(dig(body, *at) != first[at] for body, _ in triggers.values())]
        table = {
            name: {f"f{n}": leaves[at] for n, at in enumerate(varying)}
            for name, (_, leaves) in triggers.items()
        }
        for n, at in enumerate(varying):
            template = replaced(template, at, f"${{each.f{n}}}")
        project.write(f"resources/table{number}.yaml", to_yaml(table))
        document = {"each": {"$file": f"resources/table{number}.yaml"}, "triggers": {"${each.key}": template}}
        project.write(f"resources/template{number}.yaml", to_yaml(document))
    assert len(by_shape) * 3 < written_out
    project.assert_settled(env=secrets)


def test_a_plan_reports_a_mistake_once_and_the_example_settles(project):
    for name in ("resources", "shared", "sql"):
        shutil.copytree(ROOT / "examples/many-tables" / name, project.root / name)
    project.configure(variables={"hook": "https://example.com"}, environments={"prod": {}})
    project.write("tables.yaml", "A: {db: erp, group: hourly}\nB: {db: hr, group: weekly}\nC: {db: hr}\n")
    project.apply()
    project.assert_settled()
    template = project.root / "resources/ingest.yaml"
    template.write_text(template.read_text().replace("dataset: Watermarks", "dataset: Watermraks"))
    text = project.run("plan", code=1).text
    assert text.count("Error:") == 1, text
    assert "for A (tables.yaml:1) and 2 more" in text


def test_a_number_that_differs_by_entry_is_one_diff(example):
    template, table = example / "resources/ingest.yaml", example / "tables.yaml"
    run_cli("apply", "--env", "local", "--auto-approve", cwd=example)
    edit(template, "defaults: {", "defaults: {tries: 3, ")
    edit(template, "retry: 2", 'retry: "${each.tries}", retryIntervalInSeconds: 60')
    edit(table, "Prices: {db: erp}", "Prices: {db: erp, tries: 12}")
    edit(table, "Returns: {db: erp}", "Returns: {db: erp, tries: '4'}")
    for form in ("text", "markdown"):
        text = run_cli("plan", "--env", "local", "--format", form, cwd=example).out
        assert "39 pipelines with one edit" in text and "retryIntervalInSeconds: 60\n" in text
        assert "retry: 2 -> <1>\n" in text and "Ingest Prices  <1> = 12\n" in text
        assert 'retry: 2 -> "4"' in text


def test_one_mistake_is_one_error_though_environments_declare_other_entries(example):
    template = example / "resources/ingest.yaml"
    edit(template, "defaults: {", "only: ${each.where}\ndefaults: {where: [dev, prod], ")
    edit(example / "tables.yaml", "Orders: {", "Orders: {where: prod, ")
    (example / "shared/on-failure.yaml").unlink()
    (found,) = run_cli("validate", "--format", "json", cwd=example, code=1).json["diagnostics"]
    assert "no file" in found["summary"]
