"""`rename` through the command line."""

import json
from pathlib import Path

import pytest

from tests.convert.helpers import WAIT, schedule, snapshot
from tests.support import run_cli

# «Name» marks each place that must change when Name is renamed. All else must stay, byte for byte.
FILES = {
    "factoryctl.yaml": """
variables:
  child: «Load»   # Load, by a variable
  guarded: 'pipeline.«Load»'
  steps: {dataset: «Orders»}
silence: {activity-name: pipeline.«Load», unknown-value: "${var.guarded}"}
scope: ["*", pipeline.«Load»]
policies:
  named: {select: [pipeline.«Load», linkedService.«Lake»], name: {matches: .}}
ignoreChanges:
  pipeline.«Load»: ["activities[«Read»].description"]
environments:
  prod:
    allow: ["overwrite:pipeline.«Load»", mass-delete]
    variables: {child: "«Load»"}
    overrides:
      pipeline.«Load»:
        activities[«Read»].description: Read
        activities[Say].typeProperties.value: "@activity('«Read»').status"
      dataset.Other:
        linkedServiceName: «Lake»
      trigger.«Nightly»: {runtimeState: Started}
""",
    "resources/main.yaml": """
x-lake: &lake «Lake»
x-file: &file {type: Binary, linkedServiceName: *lake}
linkedServices:
  «Lake»: {type: AzureBlobFS, description: Lake, typeProperties: {url: "https://Lake.example.com"}}
  Spare: {type: AzureBlobFS}
datasets:
  «Orders»:  # Orders
    <<: *file
    description: Orders
  Other: {type: Binary, linkedServiceName: Spare}
globalParameters:
  «region»: {type: String, value: region}
dataflows:
  «Tidy»: {type: Flowlet}
  Flow:
    type: MappingDataFlow
    typeProperties:
      transformations: [{name: Tidy, flowlet: «Tidy»}]
      script: |  # Tidy
        source1 compose(composition: '«Tidy»') ~> Tidy@(output1)
pipelines:
  «Load»:
    variables: {said: {type: String}}
    activities:
      - name: «Read»
        type: GetMetadata
        typeProperties: ${var.steps}
      - name: Loop
        type: ForEach
        dependsOn: [«Read»]
        typeProperties:
          items: '@activity(''«Read»'').output.Read'
          activities:
            - name: Say
              type: SetVariable
              description: "@activity('Read')"
              typeProperties:
                variableName: said
                value: >-
                  Read activity('Read') @{activity( '«Read»' ).status}
                  @{pipeline().globalParameters.«region»}
                  @{pipeline().globalParameters['«region»']} region
  Parent:
    activities:
      - {name: Read, type: ExecutePipeline, typeProperties: {pipeline: "${var.child}"}}
      - {name: Load, type: Wait, dependsOn: [{activity: Read, dependencyConditions: [Failed]}]}
triggers:
  «Nightly»: {type: ScheduleTrigger, pipelines: [«Load»]}
actionGroups:
  «Team»: {email: Team@example.com}
alerts:
  Short: {pipelines: «Load», actionGroups: [«Team»]}
  Long:
    actions: [{actionGroupId: «Team»}]
    criteria:
      allOf:
        - metricName: ActivityFailedRuns
          dimensions: [{name: PipelineName, values: [«Load»]}, {name: Name, values: [«Read»]}]
        - {metricName: TriggerFailedRuns, dimensions: [{name: Name, values: [«Nightly»]}]}
""",
    "tests/cases.yaml": """
tests:
  Load:
    pipeline: «Load»
    given:
      files: {«Lake»/Lake/a.csv: Lake}
      activities: {«Read»: {output: {Read: 1}}}
    expect:
      tables: {«Lake»/dbo.Orders: {count: 0}}
  Child:
    pipeline: Parent
    expect:
      activities: {Read: {runs: 1}, «Load»/«Read»: {runs: 1}}
  Fired:
    trigger: «Nightly»
    expect: {activities: {«Read»: {runs: 1}}}
""",
    "data/«Lake»/Lake/a.csv": "Lake",
    "data/«Lake».sql": "-- Lake",
}
RENAMES = ["pipeline.Load", "dataset.Orders", "linkedService.Lake", "trigger.Nightly", "dataflow.Tidy"]


def written(files, old="", new=""):
    def filled(text):
        return text.replace(f"«{old}»", new).replace("«", "").replace("»", "")

    return {filled(name): filled(text).encode() for name, text in files.items()}


def make(root, files):
    for name, data in written(files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def refused(root, *arguments):
    before = snapshot(root)
    result = run_cli("rename", *arguments, cwd=root, code=1)
    assert snapshot(root) == before
    return result.err


@pytest.mark.parametrize("address", [*RENAMES, "globalParameter.region", "actionGroup.Team"])
def test_every_reference_changes_and_nothing_else(tmp_path, address):
    run_cli("rename", address.lower(), "Fresh", cwd=make(tmp_path, FILES))
    assert snapshot(tmp_path) == written(FILES, address.partition(".")[2], "Fresh")


def test_an_activity(tmp_path):
    out = run_cli(
        "rename", "pipeline.Load", "Look it up", "--activity", "read", cwd=make(tmp_path, FILES)
    ).out
    assert snapshot(tmp_path) == written(FILES, "Read", "Look it up")
    assert "~ update pipeline.Load" in out
    assert "delete" not in out


@pytest.mark.parametrize("name", ["2030", "true", "It's, [new]", 'A "b" é😀', "load"])
def test_awkward_names_there_and_back(tmp_path, name):
    before = snapshot(make(tmp_path, FILES))
    run_cli("rename", "pipeline.Load", name, cwd=tmp_path)
    run_cli("rename", f"pipeline.{name}", name, "--activity", "Read", cwd=tmp_path)
    body = run_cli("render", "--env", "prod", "--format", "json", cwd=tmp_path).json[f"pipeline.{name}"]
    assert [body["activities"][0][key] for key in ("name", "description")] == [name, "Read"]
    run_cli("rename", f"pipeline.{name}", "Read", "--activity", name, cwd=tmp_path)
    run_cli("rename", f"pipeline.{name}", "Load", cwd=tmp_path)
    unquoted = (
        {n: data.translate(None, b"'\"") for n, data in one.items()} for one in (before, snapshot(tmp_path))
    )
    assert next(unquoted) == next(unquoted)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_studio_files_keep_their_layout_and_take_the_new_name(tmp_path, encoding):
    reference = '{"referenceName" :  "«Lake»", "type":"LinkedServiceReference"}'
    files = {
        "factoryctl.yaml": "sources: [adf]\n",
        "adf/linkedService/«Lake».json": '{\n\t"name": "«Lake»",\n\t"properties": {"x": 1.10}\n}',
        "adf/dataset/A.json": '{"properties":{"d":"\\ud83d\\ude00\\/\u2028😀",\n"linkedServiceName":'
        + reference
        + "}}",
    }

    def saved(*names):
        texts = {
            name: "\ufeff" + data.decode().replace("\n", "\r\n")
            for name, data in written(files, *names).items()
        }
        return {name: text.encode(encoding) for name, text in texts.items()}

    make(tmp_path, files)
    for name, data in saved().items():
        (tmp_path / name).write_bytes(data)
    assert (
        "Lake.json -> adf/linkedService/Pond.json"
        in run_cli("rename", "linkedService.Lake", "Pond", cwd=tmp_path).out
    )
    assert snapshot(tmp_path) == saved("Lake", "Pond")


@pytest.mark.parametrize(
    ("kind", "key", "old"),
    [
        ("managedPrivateEndpoint", "«Old»", "Old"),
        ("managedPrivateEndpoint", "default/«Old»", "Old"),
        ("managedPrivateEndpoint", "Old/«Old»", "Old/Old"),
        ("pipeline", "«not/valid»", "not/valid"),
    ],
)
def test_names_with_a_slash(tmp_path, kind, key, old):
    files = {"resources/a.yaml": f"{kind}s:\n  {key}: {{}}\n"}
    run_cli("rename", f"{kind}.{old}", "New", cwd=make(tmp_path, files))
    assert snapshot(tmp_path) == written(files, key.partition("«")[2][:-1], "New")


def test_each_line_keeps_its_ending(tmp_path):
    files = {"resources/a.yaml": "pipelines:\n  «Load»: {}\r\ntriggers:\r\n  T: {pipelines: [«Load»]}\n"}
    run_cli("rename", "pipeline.Load", "New", cwd=make(tmp_path, files))
    assert snapshot(tmp_path) == written(files, "Load", "New")


def test_a_declared_name_that_comes_from_a_variable(tmp_path):
    files = {
        "factoryctl.yaml": "variables: {name: '${var.base}', base: «Load»}\n",
        "resources/a.yaml": "pipelines:\n  ${var.name}: {}\ntriggers: {T: {pipelines: [«Load»]}}\n",
    }
    run_cli("rename", "pipeline.Load", "New", cwd=make(tmp_path, files))
    assert snapshot(tmp_path) == written(files, "Load", "New")


def test_a_variable_on_the_command_line_hides_no_reference(tmp_path):
    run_cli("rename", "pipeline.Load", "Fresh", "--var", "child=Parent", cwd=make(tmp_path, FILES))
    assert snapshot(tmp_path) == written(FILES, "Load", "Fresh")


def test_the_plan_does_what_it_says(project):
    project.declare("""
        linkedServices: {Lake: {type: AzureBlobFS, typeProperties: {url: "https://example.com"}}}
        datasets:
          A: {type: Binary, linkedServiceName: Lake, typeProperties: {location: {type: AzureBlobFSLocation}}}
    """)
    project.apply()
    before = snapshot(project.root)
    project.run("rename", "linkedService.Lake", "Pond", "--dry-run")
    assert snapshot(project.root) == before
    said = project.run("rename", "linkedService.Lake", "linkedService.Pond").out
    assert "+ create linkedService.Pond\n  ~ update dataset.A\n  - delete linkedService.Lake\n" in said
    project.writes()
    project.apply()
    assert project.writes() == ["PUT linkedservices/Pond", "PUT datasets/A", "DELETE linkedservices/Lake"]


def test_a_running_trigger_goes_on_under_its_new_name(project):
    project.configure(ignoreChanges={"trigger.Old": ["description"]})
    project.declare(pipelines={"Load": {"activities": [WAIT]}}, triggers={"Old": schedule("Load")})
    project.apply()
    project.portal.start("Old")
    said = project.run("rename", "trigger.Old", "New").out
    assert "start it if the old one is running" in said
    assert "The live value of description" in said
    project.apply()
    assert project.portal.get("triggers", "New")["runtimeState"] == "Started"


def test_a_starter_passes_its_tests_after_renames(tmp_path):
    run_cli("init", "--template", "csv-to-sql", cwd=tmp_path)
    run_cli("rename", "pipeline.Load addresses", "Move", "--activity", "Copy addresses", cwd=tmp_path)
    for number, address in enumerate(run_cli("render", "--format", "json", cwd=tmp_path).json):
        if not address.startswith("actionGroup."):  # it belongs to the alert
            run_cli("rename", address, f"Name{number}", cwd=tmp_path)
    run_cli("validate", cwd=tmp_path)
    run_cli("test", "--offline", cwd=tmp_path)


@pytest.mark.parametrize(
    ("kinds", "lost"),
    [
        ({"triggers": {"Old": {"type": "TumblingWindowTrigger"}}}, "Which windows have run"),
        ({"integrationRuntimes": {"Old": {"type": "SelfHosted"}}}, "must register again"),
        ({"linkedServices": {"Old": {"typeProperties": {"encryptedCredential": "keep"}}}}, "The credential"),
        ({"linkedServices": {"Old": {"typeProperties": {"key": "${secret.KEY}"}}}}, "needs their values"),
        ({"managedPrivateEndpoints": {"Old": {}}}, "Its approval"),
        (
            {"pipelines": {"Old": {"activities": [{"name": "F", "type": "ExecuteDataFlow"}]}}},
            "checkpoint of 'F'",
        ),
    ],
)
def test_it_says_what_is_lost(tmp_path, kinds, lost):
    make(tmp_path, {"resources/a.yaml": json.dumps(kinds)})
    assert lost in run_cli("rename", f"{next(iter(kinds))[:-1]}.Old", "New", cwd=tmp_path).out


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        ("WebActivity", {"url": "https://example.com/pipelines/Load/createRun"}),
        ("IfCondition", {"expression": "@equals(pipeline().TriggeredByPipelineName, 'Load')"}),
        ("Switch", {"on": "@pipeline().TriggeredByPipelineName", "cases": [{"value": "Load"}]}),
    ],
)
def test_it_stops_at_text_that_holds_the_name(tmp_path, form, settings):
    user = {"activities": [{"name": "W", "type": form, "typeProperties": settings}]}
    text = json.dumps({"pipelines": {"Load": {}, "B": user}})
    root = make(tmp_path, {"factoryctl.yaml": "", "resources/a.yaml": text})
    assert "holds the name 'Load'" in run_cli("rename", "pipeline.Load", "New", cwd=root, code=1).err
    assert (root / "resources/a.yaml").read_text().strip() == text
    assert "holds the name" in run_cli("rename", "pipeline.Load", "New", "--allow-computed", cwd=root).err


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ("protect: [pipeline.Load]", "protect"),
        ("variables: {it: pipeline.load}\nprotect: ${var.it}", "protect"),
        ("environments: {dev: {}, prod: {protect: [pipeline.Load]}}", "protect"),
        ("ignore: [pipeline.Load]", "ignore"),
    ],
)
def test_it_never_lifts_what_keeps_the_old_artifact(tmp_path, settings, key):
    make(tmp_path, {"factoryctl.yaml": settings, "resources/a.yaml": "pipelines: {Load: {}}"})
    assert f"Add pipeline.New to `{key}`" in refused(tmp_path, "pipeline.Load", "New")


@pytest.mark.parametrize(
    ("settings", "deleted"),
    [
        ("protect: [pipeline.Load, pipeline.New]", False),
        ("protect: [pipeline.New]", True),
        ("scope: [pipeline.Load]", False),
    ],
)
def test_it_says_whether_the_next_plan_deletes_the_old_artifact(tmp_path, settings, deleted):
    make(tmp_path, {"factoryctl.yaml": settings, "resources/a.yaml": "pipelines: {Load: {}}"})
    run_cli("apply", "--auto-approve", cwd=tmp_path)
    result = run_cli("rename", "pipeline.Load", "New", cwd=tmp_path)
    assert ("will keep both" in result.err) == ("except where" in result.out) == (not deleted)
    assert f"1 to add, 0 to change, {int(deleted)} to destroy" in run_cli("plan", cwd=tmp_path).out


CALL = "pipelines: {Load: {}, Other: {}}\ntriggers:\n  T: {pipelines: [%s]}\n"
REFUSALS = {
    "two pieces": ("variables: {end: ad}", CALL % "'Lo${var.end}'", ["a.yaml:3", "computed", "${var.end}"]),
    "a shared variable": (
        "variables: {name: Load}",
        CALL % "'${var.name}'" + "datasets:\n  D: {description: '${var.name}'}",
        ["a.yaml:5", "would also change", "factoryctl.yaml:1"],
    ),
    "a shared anchor": ("", CALL % "&n Load" + "datasets:\n  D: {type: *n}", ["also change", "a.yaml:5"]),
    "another environment": (
        "environments:\n  dev: {}\n  prod: {overrides: {pipeline.Lo*: {concurrency: 1}, pipeline.*: {}}}",
        CALL.replace("Other", "Long") % "Load",
        ["factoryctl.yaml:3", "would not match 'New'"],
    ),
    "a wildcard that is left": ("protect: [pipeline.Lo*]", CALL % "Load", ["would not match 'New'"]),
    "a wildcard that is entered": ("ignore: [pipeline.N*]", CALL % "Load", ["would match 'New'"]),
    "computed in a run": ("", CALL % "'@trigger().name'", ["a.yaml:3", "--allow-computed"]),
    "named already": ("", CALL % "new", ["names 'New' already"]),
    "declared already": ("", CALL.replace("Other", "NEW") % "Load", ["pipeline.NEW is declared already"]),
    "a broken source": ("", CALL % "'${var.absent}'", ["'absent' is not set"]),
}


@pytest.mark.parametrize(("settings", "source", "words"), REFUSALS.values(), ids=REFUSALS)
def test_it_stops_and_says_where_and_why(tmp_path, settings, source, words):
    err = refused(
        make(tmp_path, {"factoryctl.yaml": settings, "resources/a.yaml": source}), "pipeline.Load", "New"
    )
    assert [word for word in words if word not in err] == [], err


def test_the_ways_past_a_wildcard_and_a_computed_name(tmp_path):
    files = {"factoryctl.yaml": "protect: [pipeline.Lo*, pipeline.New]", "resources/a.yaml": CALL % "'@a()'"}
    result = run_cli("rename", "pipeline.Load", "New", "--allow-computed", cwd=make(tmp_path, files))
    assert "will keep both" in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pipeline.Lod", "New"], "Did you mean 'pipeline.Load'?"),
        (["pipeline.Load", "a/b"], "does not take"),
        (["pipeline.Load", "New "], "space at one end"),
        (["globalParameter.region", "a b"], "does not take"),
        (["pipeline.Load", "say", "--activity", "Read"], "has an activity 'Say' already"),
        (["pipeline.Load", "New", "--activity", "Reed"], "Did you mean 'Read'?"),
        (["dataset.Orders", "New", "--activity", "Read"], "is for a pipeline"),
        (["linkedService.Lake", "Taken"], "in the way"),
        (["pipeline.Load", "New", "--activity", "Loop"], "would not match 'New'"),
    ],
)
def test_bad_requests(tmp_path, arguments, words):
    more = {
        "data/taken/a": "",
        "tests/more.yaml": "tests: {M: {pipeline: Load, given: {activities: {Lo*: {}}}}}",
    }
    assert words in refused(make(tmp_path, FILES | more), *arguments)


def test_a_failed_move_undoes_everything(tmp_path, monkeypatch):
    rename = Path.rename

    def locked(path, target):
        if path.name == "Lake.sql":
            raise PermissionError(13, "Permission denied", str(path))
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", locked)
    assert "Lake.sql" in refused(make(tmp_path, FILES), "linkedService.Lake", "Pond")


@pytest.mark.parametrize("command", [("rename", "pipeline.Load", "New"), ("fmt",)])
def test_a_read_only_file_stops_it_before_any_is_written(tmp_path, command):
    files = {
        "resources/a.yaml": "pipelines:  {Load: {}}",
        "resources/b.yaml": "triggers:  {T: {pipelines: [Load]}}",
    }
    before = snapshot(make(tmp_path, {"factoryctl.yaml": "", **files}))
    (tmp_path / "resources/b.yaml").chmod(0o444)
    assert "resources/b.yaml is read-only" in run_cli(*command, cwd=tmp_path, code=1).err
    assert snapshot(tmp_path) == before
