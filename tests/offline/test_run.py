"""`run --offline`, and `runs` on `local`."""

import base64
import shutil
import subprocess
import sys

import pytest

from tests.offline.project import append, assign, copy, each, fail, pipeline, wait, web

KEPT = ".factoryctl/offline.runs/data/Lake/box"


def test_each_activity_is_shown_with_its_values_and_a_long_loop_is_cut_short(local):
    loop = each("Loop", "@range(0, 50)", append("Keep", "list", "@item()"), isSequential=True)
    local.declare(assign("Name", "text", "a\x1b[2J"), web("Ask", "Name"), loop)
    result = local.start(mocks={"Ask": {}}, code=0)
    assert 'Name: Succeeded  text = "a\\u001b[2J"' in result.err
    assert 'Ask: Succeeded (mock)  {"method": "GET", "url": "https://example.com"}' in result.err
    assert "Keep [20]: Succeeded  list += 19" in result.err
    assert "And 30 more activity runs" in result.err
    assert result.out.startswith("Main: Succeeded")
    assert len(local.start("--format", "json", mocks={"Ask": {}}).json["activities"]) == 53


def test_the_copy_of_the_data_lasts_until_fresh(local):
    local.write("data/Lake/box/a.csv", "id\n1\n")
    local.declare(copy("Copy", "a.csv", "@{pipeline().RunId}.csv"))
    for _ in range(2):
        assert "Warning" not in local.cli("run", "Main").err
    assert len(list((local.root / KEPT).iterdir())) == 3
    local.write("data/Lake/box/b.csv", "id\n")
    local.cli("run", "Main", "--fresh")
    assert len(list((local.root / KEPT).iterdir())) == 3
    assert len(list((local.root / "data/Lake/box").iterdir())) == 2


def test_changes_to_the_sample_data_reach_the_kept_copy(local):
    for name in ("a.csv", "old/gone.csv", "overwritten.csv"):
        local.write(f"data/Lake/box/{name}", "id\n0\n1\n")
    local.write("data/Lake/box/a.csv", "id\n1\n")
    local.run(copy("Copy", "a.csv", "overwritten.csv"))
    local.write("data/Lake/box/a.csv", "id\n1\n2\n3\n")
    local.write("data/Lake/box/new/b.csv", "id\n")
    shutil.rmtree(local.root / "data/Lake/box/old")
    run = local.run(copy("A", "a.csv", "x.csv"), copy("B", "overwritten.csv", "y.csv", "A"))
    assert [row["output"]["rowsCopied"] for row in run["activities"]] == [3, 1]
    names = [path.name for path in sorted((local.root / KEPT).rglob("*"))]
    assert names == ["a.csv", "new", "b.csv", "overwritten.csv", "x.csv", "y.csv"]
    assert (local.root / ".factoryctl/.gitignore").read_text() == "*\n"


def test_a_given_file_that_the_run_does_not_use_is_named(local):
    local.write("data/Lake/box/orders.csv", "id\n1\n")
    local.declare(copy("Copy", "orders.csv", "b.csv"))
    for name, is_warned in (("orders", False), ("ordres", True)):
        local.write("given.yaml", f"files: {{Lake/box/{name}.csv: id}}")
        err = local.cli("run", "Main", "--given", "given.yaml").err
        assert ("Warning: given.yaml:1:9: The run used Lake/box/orders.csv, and never" in err) == is_warned


def test_the_folder_of_a_linked_service_in_another_letter_case_is_named(local):
    local.write("data/lake/box/a.csv", "id\n1\n")
    local.declare(copy("Copy", "a.csv", "b.csv"))
    err = local.cli("run", "Main", code=1).err
    assert "Rename the folder to Lake" in err or "another letter case" in err  # it depends on the disk


def test_data_works_in_place(local):
    local.write("mine/Lake/box/a.csv", "id\n1\n")
    local.declare(copy("Copy", "a.csv", "b.csv"))
    local.cli("run", "Main", "--data", "mine")
    assert (local.root / "mine/Lake/box/b.csv").exists()
    assert "exclude each other" in local.cli("run", "Main", "--data", "mine", "--fresh", code=1).err


def test_a_link_in_the_data_is_refused(local):
    local.write("outside.csv", "id\n1\n")
    local.write("data/Lake/box/b.csv", "")
    (local.root / "data/Lake/box/a.csv").symlink_to(local.root / "outside.csv")
    local.declare(copy("Copy", "a.csv", "b.csv"))
    assert "data/Lake/box/a.csv is a link" in local.cli("run", "Main", code=1).err


def test_offline_uses_the_variables_of_an_environment_and_contacts_nothing(project):
    project.configure(variables={"who": "anyone"}, dev={"variables": {"who": "dev"}})
    text = "${var.who} @{pipeline().DataFactory} @{pipeline().globalParameters.g}"
    project.declare(
        pipelines={"Main": pipeline(assign("A", "text", text))},
        globalParameters={"g": {"type": "Int", "value": 4}},
    )
    for env, wanted in (("dev", "dev adf-dev 4"), ("", "anyone local 4")):
        run = project.run("run", "Main", "--offline", "--format", "json", env={"FACTORYCTL_ENV": env}).json
        assert run["variables"]["text"] == wanted
    assert "Add --offline" in project.run("run", "Main", "--fresh", code=1).err
    assert not project.emulator.log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Mian"], "Did you mean 'Main'?"),
        (["Main"], "'n' has no default"),
        (["Main", "--param", "n=x"], "must be a whole number"),
        (["Main", "--param", "n=1", "--now", "soon"], "is not a time"),
        (["Main", "--given", "absent.yaml"], "cannot be read"),
        (["--rerun", "x"], "cannot be rerun"),
    ],
)
def test_bad_input_is_named(local, arguments, cause):
    local.declare(Main=pipeline(assign("A", "count", "@pipeline().parameters.n"), n="Int"))
    assert cause in local.cli("run", *arguments, code=1).err


def test_runs_lists_offline_runs(local):
    local.declare(wait("W", seconds=90), Bad=pipeline(fail("F")), Asking=pipeline(web("A")), Idle=pipeline())
    for name, code in (("Main", 0), ("Bad", 1), ("Asking", 1)):
        local.cli("run", name, code=code)
    runs = local.cli("runs", "--format", "json").json
    assert [run["status"] for run in runs] == ["Stopped", "Failed", "Succeeded"]
    for options, count in (
        ("--status failed", 1),
        ("--pipeline main", 1),
        ("--pipeline Idle", 0),
        ("--limit 2", 2),
    ):
        assert len(local.cli("runs", *options.split(), "--format", "json").json) == count
    assert "Did you mean 'Main'?" in local.cli("runs", "--pipeline", "Mian", code=1).err
    assert "boom" in local.cli("runs", "show", runs[1]["run_id"]).out
    local.cli("runs", "show", runs[1]["run_id"], "--wait", code=1)
    assert "already ended" in local.cli("runs", "cancel", runs[1]["run_id"]).err
    assert "no offline run" in local.cli("runs", "show", "x", code=1).err
    assert "1m30s" in local.cli("runs", "summary").out


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_no_secret_is_needed_shown_or_kept(local, output_format):
    main = pipeline(
        web("Named", url="https://example.com/${secret.UNSET}/${secret.SET}"),
        web("Literal", url="https://example.com/?sig=HUSHsignature0123456789&sv=1"),
        assign("Derived", "text", "@base64(pipeline().parameters.pin)"),
        append("Passed on", "list", "@variables('text')", "Derived"),
        web("Secure", url="https://example.com/HUSH-input", secureInput=True, secureOutput=True),
        pin="SecureString",
    )
    local.declare(Main=main)
    local.write("given.yaml", "activities: {Named: {}, Literal: {}, Secure: {output: {a: HUSH-output}}}")
    options = ["--given", "given.yaml", "--param", "pin=HUSH-pin", "--format", output_format]
    text = local.cli("run", "Main", *options, env={"SET": "HUSH-set"}).text
    text += "".join(path.read_text() for path in local.root.glob(".factoryctl/*/*.json"))
    assert "${secret.UNSET}" in text
    assert "HUSH" not in text
    assert base64.b64encode(b"HUSH-pin").decode() not in text


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("run Main", "azure duckdb sqlglot rich requests"),
        ("eval @add(1,2)", "factoryctl.offline yaml jsonschema_rs lxml babel"),
        ("validate", "factoryctl.offline"),
        ("--help", "factoryctl.offline"),
    ],
)
def test_a_command_loads_only_what_it_needs(local, command, unwanted):
    local.declare(wait("W"))
    line = [sys.executable, "-X", "importtime", "-m", "factoryctl", *command.split()]
    report = subprocess.run(line, cwd=local.root, capture_output=True, text=True, check=True).stderr
    loaded = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "factoryctl.cli.main" in loaded
    assert not loaded & set(unwanted.split())
