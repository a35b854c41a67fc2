import json
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import jsonschema_rs
import pytest

from factoryctl.checks.schemas import CONFIG_FILE, FRAGMENT_FILE, RESOURCES_FILE, published
from factoryctl.model import sdk_models as models
from factoryctl.workflows.schemas import modeline, set_up_editor
from factoryctl.yamlio.reader import read_documents
from tests.checks.helpers import write
from tests.support import ROOT, run_cli

SAMPLE = Path(__file__).with_name("sample.yaml")


def run(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_published_files_are_current():
    assert {name: (ROOT / "schemas" / name).read_text() for name in published()} == published()


def test_the_models_are_those_of_the_pinned_sdk():
    pin = f"azure-mgmt-datafactory=={version('azure-mgmt-datafactory')}"
    if (
        pin
        not in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["dev"]
    ):
        pytest.skip("another release of the SDK is installed than the one that the dev extra pins")
    run("scripts/generate_schemas.py", "--check")


def test_every_essential_key_belongs_to_its_model():
    for name, keys in models.ESSENTIAL.items():
        assert set(keys) <= models.table()[name]["properties"].keys(), name


def test_an_independent_validator_accepts_the_examples(tmp_path):
    examples = ROOT / "examples"
    run(
        "-m",
        "check_jsonschema",
        "--schemafile",
        ROOT / "schemas" / CONFIG_FILE,
        *examples.rglob("factoryctl.yaml"),
    )
    resources = []  # it takes one document for each file
    for path in examples.glob("*/resources/**/*.yaml"):
        for text in path.read_text().split("\n---\n"):
            resources.append(tmp_path / f"{len(resources)}-{path.name}")
            resources[-1].write_text(text)
    run("-m", "check_jsonschema", "--schemafile", ROOT / "schemas" / RESOURCES_FILE, SAMPLE, *resources)


@pytest.fixture(scope="module")
def accepts():
    validator = jsonschema_rs.validator_for(json.loads(published()[RESOURCES_FILE]))

    def check(old, new):
        assert old in SAMPLE.read_text()
        return validator.is_valid(read_documents(SAMPLE.read_text().replace(old, new), "sample")[0])

    return check


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("batchCount: 4", "batchCount: ${var.batch}"),
        ("frequency: Week", "frequency: ${var.often}"),
        ("frequency: Week", "frequency: week"),
        ("policy: {retry: 2, timeout: 0.00:10:00}", "policy: ${var.policy}"),
        ("fieldList: [childItems]", "fieldList: ${var.fields}"),
        ("retry: 2", "retry: {type: Expression, value: '@add(1, 1)'}"),
        ("retry: 2", "someFutureSetting: 2"),
        ("type: Filter", "type: SomeFutureActivity"),
        ("datasets:", "each: {$file: t.yaml}\ndefaults: {a: 1}\nonly: [prod]\ndatasets:"),
        ("dependsOn: [List]", "dependsOn: [{List: Failed}, {Other: [Failed, Skipped]}, {$file: a.yaml}]"),
        ("\npipelines:\n", "\npipelines:\n  P: {activities: [{$file: a.yaml, with: {b: 1}}]}\n"),
        ("batchCount: 4", "batchCount: ${each.batch}"),
        ("datasets:", "x-anchors: [1]\ndatasets:"),
    ],
)
def test_an_editor_accepts(accepts, old, new):
    assert accepts(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("datasets:", "dataset:"),
        ("datasets:", "each: [{a: 1}]\ndatasets:"),
        ("dependsOn: [List]", "dependsOn: [{List: Faild}]"),
        ("\npipelines:\n", "\npipelines:\n  P: {activities: [{$file: a.yaml, wth: {b: 1}}]}\n"),
        ("batchCount: 4", "batchCount: four"),
        ("frequency: Week", "frequency: Weekly"),
        ("[Completed]", "[Complete]"),
        ("dependsOn: [List]", "dependsOn: List"),
        ("type: Filter", "tpye: Filter"),
        ("table: orders", "table: [orders]"),
    ],
)
def test_an_editor_marks(accepts, old, new):
    assert not accepts(old, new)


def test_an_editor_checks_a_fragment(tmp_path):
    command = ("-m", "check_jsonschema", "--schemafile", ROOT / "schemas" / FRAGMENT_FILE)
    example = ROOT / "examples/many-tables"
    run(*command, example / "shared/on-failure.yaml", example / "tables.yaml")
    write(tmp_path, {"bad.yaml": "- {name: Nap, type: Wait, typeProperties: {waitTimeInSeconds: soon}}"})
    with pytest.raises(AssertionError, match="soon"):
        run(*command, tmp_path / "bad.yaml")
    write(tmp_path, {"bad.yaml": "- {$file: a.yaml, wiht: {}}"})
    with pytest.raises(AssertionError, match="wiht"):
        run(*command, tmp_path / "bad.yaml")


def test_schema_writes_to_a_folder_or_refreshes_the_project(tmp_path):
    run_cli("schema", "out", cwd=tmp_path)
    assert {path.name for path in tmp_path.rglob("*.json")} == published().keys()
    write(tmp_path, {f".schemas/{CONFIG_FILE}": "old"})
    run_cli("schema", cwd=tmp_path)
    assert (tmp_path / ".schemas" / CONFIG_FILE).read_text() == published()[CONFIG_FILE]


def test_wiring_leads_to_the_schemas_and_keeps_the_users_settings(tmp_path):
    write(tmp_path, {".vscode/settings.json": "// mine", "resources/a/b.yaml": ""})
    set_up_editor(tmp_path)
    assert (tmp_path / ".vscode/settings.json").read_text() == "// mine"
    for file, name in (
        (tmp_path / "resources/a/b.yaml", RESOURCES_FILE),
        (Path("factoryctl.yaml"), CONFIG_FILE),
    ):
        target = (tmp_path / file).parent / modeline(tmp_path, file).partition("$schema=")[2]
        assert target.read_text() == published()[name]
