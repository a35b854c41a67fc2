"""Real factories give no false error, and few warnings."""

import json
import re
from collections import Counter

import jsonschema_rs
import pytest

from factoryctl.checks.schemas import CONFIG_FILE, RESOURCES_FILE, published
from factoryctl.project.files import SourceFile
from tests.checks.helpers import diagnostics, write
from tests.support import SHARED, run_cli, shared

# Every error in the corpus, each looked up in its file.
DEFECTS = {
    # It waits for `If Condition1`, and the activity is called `If Condition`.
    "git/adftools-big": [("unknown-dependency", "pipeline.Multiple Waits")],
    # These refer to something that their folder or template does not hold.
    "git/adftools-vnet": [("dangling-reference", "linkedService.LS_SqlServer_DEV19_AW2017")],
    "git/ads-go-fast": [("dangling-reference", "integrationRuntime.IRA")],
    "git/cdc-fragment": [("dangling-reference", "changeDataCapture.adfcdc1")] * 2,
    "gallery/Movies Analytics.json": [("dangling-reference", "pipeline.Movie Analytics")],
    "gallery/Transform data using on-demand HDInsight.json": [
        ("dangling-reference", "pipeline.Transform data using on-demand HDInsight")
    ],
}
EXPECTED_WARNINGS = {
    "git": {"idle-trigger", "doubtful-name", "doubtful-value", "hidden-failure", "variable-race"},
    "arm": {"undefined-global-parameter", "doubtful-value", "hidden-failure"},
    "gallery": {"missing-key", "hidden-failure", "variable-race"},
}
STAND_INS = {"string": "StandIn", "int": 1, "bool": True, "array": [], "object": {}}
# Two gallery templates leave a whole section to the user, which an empty one cannot stand in for.
SECTIONS = {
    "CopyProperties_parameter": {"source": {"type": "DelimitedTextSource"}, "sink": {"type": "AzureSqlSink"}},
    "pipeline_parameter": {
        name: {"type": "String"} for name in ("Control_Table_Column_Name", "Control_Table_Table_Name")
    },
}
NEEDED_TO_IMPORT = (
    "--var",
    "emails.backfill.time.span=14",
    "--var",
    "pipeline_start_time=2030-01-01T00:00:00Z",
)
SOURCES = [
    path.relative_to(SHARED / "corpus").as_posix()
    for pattern in ("git/*", "arm/*", "gallery/*.json")
    for path in sorted((SHARED / "corpus").glob(pattern))
]


@pytest.fixture(scope="module")
def validators():
    schemas = published()
    return {
        name: jsonschema_rs.validator_for(json.loads(schemas[name])) for name in (CONFIG_FILE, RESOURCES_FILE)
    }


@pytest.mark.parametrize("source", SOURCES)
def test_only_real_defects_are_errors_and_the_schemas_accept_it(source, tmp_path, validators):
    extra = NEEDED_TO_IMPORT if "mgdc" in source else ()
    report = run_cli("import", shared(f"corpus/{source}"), *extra, cwd=tmp_path).out
    unset = re.findall(r"^  (\S.*?)  (string|int|bool|array|object)\b", report, re.M)
    write(tmp_path, {"values.json": {name: SECTIONS.get(name, STAND_INS[form]) for name, form in unset}})

    found = [
        each
        for each in diagnostics(tmp_path, *(["--var-file", "values.json"] if unset else []))
        if "'StandIn'" not in each["summary"]
    ]

    errors = [(each.get("rule"), each.get("address")) for each in found if each["severity"] == "error"]
    assert errors == DEFECTS.get(source, [])
    warnings = Counter(each["rule"] for each in found if each["severity"] == "warning")
    assert warnings.keys() <= EXPECTED_WARNINGS[source.partition("/")[0]]
    assert warnings.pop("hidden-failure", 0) <= 9
    assert warnings.total() - warnings["undefined-global-parameter"] <= 6
    validators[CONFIG_FILE].validate(SourceFile(tmp_path / "factoryctl.yaml").yaml_mapping())
    for file in (tmp_path / "resources").rglob("*.yaml"):
        validators[RESOURCES_FILE].validate(SourceFile(file).yaml_mapping())
