"""Messages say what to do next, and a command that they advise works as printed."""

import re
import shlex

import pytest

from factoryctl.model.diagnostics import did_you_mean
from tests.builders import dataset, factory, pipeline, secure, sql, wait, web
from tests.runs.helpers import FAILURE
from tests.support import ROOT, run_cli

YES = "--auto-approve"


@pytest.fixture
def deployed(project):
    project.declare(**factory())
    project.apply()
    project.writes()
    return project


def typed(project, line, code=0, cwd=None):
    """As in a shell where FACTORYCTL_ENV is not set."""
    return run_cli(*shlex.split(line)[1:], cwd=cwd or project.root, code=code)


def advice(result, after=""):
    return re.search(rf"{after}[^\n]*?(?:`|: )(factoryctl [^`\n]+)", result.text)[1]


def test_advice_repeats_the_folder_the_environment_and_the_variable_files(deployed, tmp_path):
    deployed.configure(dev={"factory": "${var.name}"})
    deployed.write("my vars.yaml", "name: adf-dev")
    line = f"factoryctl -C project triggers pause -e dev --var-file 'my vars.yaml' {YES}"
    resume = advice(typed(deployed, line, cwd=tmp_path))
    assert resume == "factoryctl -C project triggers resume --env dev --var-file 'my vars.yaml'"
    assert "are resumed" in typed(deployed, f"{resume} {YES}", cwd=tmp_path).out


def test_advice_is_bare_where_there_is_no_environment_and_never_repeats_a_value(tmp_path):
    assert advice(run_cli("init", cwd=tmp_path)) == "factoryctl apply"
    refused = run_cli("state", "pull", "--var", "warehouseUser=hush", cwd=tmp_path, code=1)
    assert advice(refused) == "factoryctl apply"


def test_the_next_step_after_a_starter_or_a_saved_plan_works(deployed):
    typed(deployed, advice(typed(deployed, "factoryctl init")))
    deployed.declare(**factory(pipelines={"New": pipeline()}))
    assert "1 added" in typed(deployed, advice(deployed.run("plan", "--out", "my plan"))).out


def test_a_failed_run_is_rerun_as_advised_and_may_be_named_by_address(deployed):
    deployed.emulator.script_run("Load", FAILURE)
    failed = deployed.run("run", "pipeline.Load", "--wait", code=1)
    assert "Started Load" in typed(deployed, advice(failed, "go on")).err
    assert len(deployed.run("runs", "--pipeline", "Pipeline.Load", "--format", "json").json) == 2
    assert "Rest" in deployed.run("graph", "--pipeline", "pipeline.Load").out


def test_no_message_spells_out_a_command_that_needs_an_environment():
    """Those come from `advised`. A bracket there begins the pattern that keeps commands on one line."""
    spelt = re.compile(r"`factoryctl (?!\(|init|template|emulate|import`|validate --rules|[^`]*--help)[^`]*`")
    assert [
        found for file in ROOT.glob("factoryctl/**/*.py") for found in spelt.findall(file.read_text("utf-8"))
    ] == []


def test_rollback_advises_the_history_and_gives_its_notice_as_no_warning(deployed):
    assert "4 created" in typed(deployed, advice(deployed.run("rollback", code=1))).out
    deployed.declare(**factory(pipelines={"New": pipeline()}))
    deployed.apply()
    assert "\nGoing back to serial 1" in deployed.run("rollback", YES).err


def test_a_users_text_that_looks_like_advice_is_left_alone(deployed):
    name = "`factoryctl apply` first"
    deployed.declare(**factory(pipelines={name: pipeline()}))
    assert (
        f"Did you mean 'pipeline.{name}'?"
        in deployed.run("plan", "--target", f"pipeline.{name}x", code=1).err
    )


@pytest.mark.parametrize("edit", ["put", "delete"])
@pytest.mark.parametrize("steps", [["To undo"], ["To keep", "Then record"]])
def test_drift_is_settled_as_advised_without_releasing_other_edits(project, edit, steps):
    project.declare(pipelines={"A b": pipeline(), "Other": pipeline()})
    project.apply()
    project.declare(pipelines={"A b": pipeline(), "Other": pipeline(wait(9))})
    getattr(project.portal, edit)("pipelines", "A b", *[pipeline(wait(5))] * (edit == "put"))
    project.writes()
    for step in steps:
        command = advice(project.run("drift", code=2), step)
        result = typed(project, command + f" {YES}" * ("import" not in command))
        assert ("until an apply records" in result.out) == (step == "To keep")
    project.run("drift")
    assert len(project.writes()) == (steps == ["To undo"])
    assert "0 to add, 1 to change, 0 to destroy" in project.run("plan").out


def test_keeping_a_hotfix_as_advised_releases_no_edit_to_the_same_artifact(project):
    project.declare(pipelines={"A": pipeline(), "B": pipeline()})
    project.apply()
    project.declare(pipelines={"A": pipeline(description="not yet"), "B": pipeline()})
    for name in "AB":
        project.portal.put("pipelines", name, pipeline(wait(5)))
    project.writes()
    typed(project, advice(project.run("drift", code=2), "To keep"))
    typed(project, f"{advice(project.run('drift', code=2), 'Then record')} {YES}")
    assert project.writes() == []
    left = project.run("drift", code=2)
    assert "pipeline.B" not in left.out and "Then record" not in left.out
    assert "not yet" in typed(project, advice(left, "What has unreleased")).out


def test_pruning_as_advised_takes_only_what_is_new(deployed):
    deployed.portal.put("pipelines", "Known", pipeline())
    deployed.apply()
    deployed.portal.put("pipelines", "New", pipeline())
    deployed.writes()
    typed(deployed, f"{advice(deployed.run('drift', code=2), 'To delete')} {YES}")
    assert deployed.writes() == ["DELETE pipelines/New"]


@pytest.fixture
def hotfixed(project):
    project.declare(pipelines={f"P{number}": pipeline() for number in range(5)})
    project.apply()
    for number in range(5):
        project.portal.put("pipelines", f"P{number}", pipeline(wait(5)))
    return project


def test_undoing_much_drift_as_advised_releases_no_edit(hotfixed):
    hotfixed.declare(pipelines={f"P{number}": pipeline(description="new") for number in range(6)})
    command = advice(hotfixed.run("drift", code=2), "To undo it")
    assert "0 added, 5 changed" in typed(hotfixed, f"{command} {YES}").out
    hotfixed.run("drift")
    assert "1 to add, 5 to change" in hotfixed.run("plan").out


def test_a_risk_is_listed_once_and_only_lacking_consent_is_advised(hotfixed):
    assert "To accept without a prompt: --allow overwrite\n" in hotfixed.run("plan").out
    refused = hotfixed.apply("--allow", "overwrite:pipeline.P0", "--allow", "overwrite:pipeline.P1", code=1)
    assert refused.text.count("would be undone") == 5
    (flags,) = re.findall("To accept.*?: (.*)", refused.text)
    assert flags == " ".join(f"--allow overwrite:pipeline.P{number}" for number in (2, 3, 4))
    assert "To accept" not in hotfixed.apply("--allow", "overwrite").text


def test_a_missing_credential_can_be_supplied_as_advised(project):
    project.declare(linkedServices={"Db": sql(encryptedCredential="keep")})
    for result in (project.run("plan"), project.run("plan", "--format", "markdown"), project.apply(code=1)):
        assert result.text.count("${secret.NAME}") == 1
    project.declare(linkedServices={"Db": sql(password=secure("${secret.PW}"))})
    project.apply(env={"PW": "a-password"})


def test_missing_secrets_make_one_error(project):
    calls = [web(f"${{secret.HOOK_{number}}}", f"Post {number}") for number in range(3)]
    shared = {name: sql(password=secure("${secret.PW}")) for name in ("A", "B")}
    project.declare(pipelines={"Notify": pipeline(*calls)}, linkedServices=shared)
    assert project.apply(code=1, env={"HOOK_1": "https://hook.example/1"}).err.splitlines()[1:] == [
        "Error: 3 secrets are not set. Nothing has been written.",
        "  Set the environment variables:",
        "    HOOK_0, HOOK_2 (for pipeline.Notify)",
        "    PW (for linkedService.A and 1 more)",
    ]


def test_a_rotation_is_called_one_and_a_rewrite_is_not(project):
    project.declare(linkedServices={"Db": sql(password=secure("${secret.PW}"))})
    project.apply(env={"PW": "first"})
    assert "(sensitive value)  # from PW\n" in project.run("plan", "--rewrite", "*", env={"PW": "first"}).out
    project.run("plan", "--out", "saved")
    for arguments in (["plan"], ["apply", "saved"]):
        assert "(sensitive value)  # rotated, from PW\n" in project.run(*arguments, env={"PW": "second"}).out


def test_history_counts_a_trigger_by_what_was_done_to_its_definition(deployed):
    deployed.run("triggers", "pause", YES)
    deployed.run("triggers", "resume", YES)
    counts = [run["counts"] for run in deployed.run("history", "--format", "json").json]
    assert counts == [{"started": 1}, {"stopped": 1}, {"created": 4}]


def test_an_apply_counts_what_it_adopts(deployed):
    deployed.run("state", "rm", "pipeline.Load", "dataset.Csv")
    assert "Adopted 2 artifacts, already as declared.\nApply complete!" in deployed.apply().out
    deployed.declare(**factory(datasets={"Csv": dataset(file="b.csv")}))
    assert "Adopted" not in deployed.apply().out


@pytest.mark.parametrize(
    "line", ["--env dev plan", "-e dev state list", "-env=dev drift", "-e DEV plan -e dev"]
)
def test_the_environment_may_come_before_the_command(deployed, line):
    assert "Target: dev" in typed(deployed, f"factoryctl {line}").err


@pytest.mark.parametrize("added", ["-C ..", "-C..", "--chdir ..", "-chdir=.."])
def test_the_folder_may_come_after_the_command(deployed, added):
    assert (
        "Target: dev"
        in typed(deployed, f"factoryctl plan -e dev {added}", cwd=deployed.root / "resources").err
    )


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("plan dev", "`--env dev`"),
        ("apply dev", "`--env dev`"),
        ("rollback dev", "`--env dev`"),
        ("triggers pause dev", "`--env dev`"),
        ("plan --target pipeline.Load addresses", "needs quotes"),
        ("apply --target pipeline.Load addresses", "needs quotes"),
        ("plan --refresh=false --target Reload", "pipeline.Reload"),
        ("run Load addresses", "needs quotes"),
        ("init delta-copy", "`--template NAME`"),
        ("plan -refresh-only", "`drift`"),
        ("refresh", "`drift`"),
        ("taint pipeline.Load", "--rewrite"),
        ("apply -replace=pipeline.Load", "--rewrite"),
        ("workspace select dev", "FACTORYCTL_ENV"),
        ("--env dev apply --env local", "--env is given twice"),
        ("apply -edev --env=local", "--env is given twice"),
        ("-e local state rm pipeline.Load -env=dev", "--env is given twice"),
        ("-C . -C resources plan", "--chdir is given twice"),
        ("-C . plan -C resources", "--chdir is given twice"),
        ("plan -C", "-C"),
        ("plan -C --env dev", "--chdir needs a value"),
        ("--var a=b plan", "go after the command"),
        ("triggers", "Add one of: list"),
        ("graph --format htm", "'--format': 'htm' is not one of"),
        ("--env dev drift --all-envs", "exclude each other"),
        ("--env dev diff dev local", "Leave out --env"),
        ("--env dev cutover dev local", "Leave out --env"),
        ("plan -out -auto-approve", "--out needs a value"),
        ("test --junit -json", "--junit needs a value"),
        ("runs list --pipeline --triggers", "--pipeline needs a value"),
        ("plan --format markdown --out plan.md", "--format markdown > plan.md"),
    ],
)
def test_a_mistyped_command_is_refused_with_what_was_meant(project, line, hint):
    project.declare(**factory())
    before = set(project.root.iterdir())
    assert hint in project.run(*line.split(), code=1).err
    assert (set(project.root.iterdir()), list(project.emulator.log)) == (before, [])


@pytest.mark.parametrize(
    ("word", "option"), [("help", "--help"), ("help state rm", "state rm --help"), ("version", "--version")]
)
def test_help_and_version_work_as_commands(tmp_path, word, option):
    assert run_cli(*word.split(), cwd=tmp_path).out == run_cli(*option.split(), cwd=tmp_path).out


def test_a_suggestion_does_not_depend_on_the_order_of_its_candidates():
    assert did_you_mean("Load", ["Load2", "Load1"]) == did_you_mean("Load", ["Load1", "Load2"]) != ""


@pytest.mark.parametrize(("line", "meant"), [("deploy", "`apply`"), ("apply --dry-run", "`plan`")])
def test_a_synonym_is_not_taken_for_a_typo_of_something_that_deletes(project, line, meant):
    err = run_cli(*line.split(), cwd=project.root, code=1).err
    assert meant in err
    assert not re.search("destroy|prune", err)
