"""What holds for every command: exit codes, errors in the format asked for, help, completion and colour."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from factoryctl.adf import retries
from factoryctl.auth.credential import credential_for
from factoryctl.cli.app import build_app
from factoryctl.emulator import Fault, Request
from tests import builders
from tests.auth import mock
from tests.builders import factory
from tests.ci.formats import SCHEMA_OF, rendered, text_of, validator


def _tree(command, path=()):
    yield " ".join(path), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from _tree(inner, (*path, name))


COMMANDS = dict(_tree(typer.main.get_command(build_app())))
NEED_THE_FACTORY = [
    "plan --detailed-exitcode",
    "plan --destroy",
    "apply --auto-approve",
    "apply saved.plan",
    "destroy --auto-approve",
    "rollback --auto-approve",
    "drift",
    "drift --all-envs",
    "diff dev prod",
    "import --update",
    "triggers list",
    "triggers pause --auto-approve",
    "cutover dev prod --auto-approve",
    "run Load",
    "test",
    "runs",
    "runs list",
    "runs show 00000000-0000-0000-0000-000000000001",
    "runs summary",
    "runs cancel 00000000-0000-0000-0000-000000000001",
]
NEED_THE_STATE = [
    "history",
    "recover",
    "force-unlock --force",
    "state list",
    "state show pipeline.Load",
    "state rm pipeline.Load",
    "state pull",
    "state migrate",
    "triggers resume --auto-approve",
    *("plan", "apply --auto-approve", "drift", "diff dev prod"),
]


def name_of(line):
    return max((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), key=len)


def formats_of(name):
    command = COMMANDS[name]
    choices = re.search(
        r"--format (\S+)|$", command.get_help(typer.Context(command)).partition("Options:")[2]
    )
    return [form for form in ("text", "json", "markdown") if form in choices[0]]


def assert_fails(project, line, cause, forms=("text", "json", "markdown")):
    """In those of the formats that the command has."""
    name = name_of(line)
    for form in [form for form in formats_of(name) if form in forms] or [None]:
        result = project.run(*shlex.split(line), *(("--format", form) if form else ()), code=1)
        assert re.search(cause, result.err), line
        if form == "markdown":
            assert re.search(cause, text_of(rendered(result.out))), line
        elif form == "json":
            validator(SCHEMA_OF.get(name, "error")).validate(result.json)
            assert result.json["errored"] and re.search(cause, str(result.json["diagnostics"])), line


@pytest.mark.parametrize("name", [name for name in COMMANDS if name])
def test_bad_usage_exits_1(name, project):
    assert_fails(project, f"{name} --no-such-option", "No such option")


@pytest.mark.parametrize(
    "line",
    [
        "",
        "nonsense",
        "state",
        "show",
        "diff dev",
        "diff dev dev",
        "plan --format yaml",
        "plan extra",
        "validate --rules --format sarif",
    ],
)
def test_other_bad_usage_exits_1(line, project):
    assert not project.run(*line.split(), code=1).out


@pytest.mark.parametrize(
    "spelling", ["-json", "--format=JSON", "-format json", "--format text --format json"]
)
def test_bad_usage_is_json_however_that_was_asked_for(spelling, project):
    validator("error").validate(project.run("plan", "--parallelism=0", *spelling.split(), code=1).json)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return mock.write_certificate(tmp_path_factory.mktemp("tls") / "localhost.pem")


@pytest.mark.parametrize(
    ("trouble", "form"),
    [("outage", "json"), ("dropped", "text"), ("forbidden", "markdown"), ("sign-in", "json")],
)
def test_trouble_with_azure_exits_1(trouble, form, project, certificate, monkeypatch):
    """Through a real sign-in, to a cloud whose hosts are loopback servers."""
    mock.forget_sign_in(monkeypatch)
    monkeypatch.setattr(retries, "FAULT", retries.Budget(0, 0))
    for name in ("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"):
        monkeypatch.setenv(name, "made-up")
    emulated = project.environment
    project.environment = lambda name: (
        {key: value for key, value in emulated(name).items() if key != "endpoint"}
        | {"state": "local", "auth": "service-principal"}
    )
    project.configure(environments={"prod": {}})
    project.write("tests/smoke.yaml", "tests: {Loads: {pipeline: Load}}")

    def forward(call):
        url = f"{management.url}{call.path}?api-version={call.query['api-version']}"
        response = project.emulator.handle(Request(call.method, url, call.headers, call.content))
        return response.status, response.body

    with mock.pretend_cloud(monkeypatch, certificate) as (entra, management):
        management.script = forward
        for seconds in (1, 2, 3):
            project.declare(**builders.factory(pipelines={"Load": builders.pipeline(builders.wait(seconds))}))
            project.apply() if seconds < 3 else project.run("plan", "--out", "saved.plan")
        if trouble == "sign-in":
            entra.verdict = 401, {"error": "invalid_client", "error_description": "Injected"}
            credential_for.cache_clear()
        else:
            status = 503 if trouble == "outage" else 403
            refusal = status, {"error": {"code": "Injected", "message": "Injected"}}
            management.replies(mock.DROP if trouble == "dropped" else refusal)
        for line in NEED_THE_FACTORY:
            assert_fails(project, line, "No answer" if trouble == "dropped" else "Injected", [form])


def test_state_that_cannot_be_reached_exits_1(project):
    project.declare(**builders.factory())
    project.apply()
    with mock.serving() as storage:
        storage.replies((403, b"", {"x-ms-error-code": "AuthorizationFailure"}))
        storage.RequestHandlerClass = type("Storage", (mock.Handler,), {"do_HEAD": mock.Handler.answer})
        url = f"{storage.url}/devstoreaccount1/state"
        project.configure({"state": f"{url}/dev"}, {"prod": {"state": f"{url}/prod"}})
        for line in NEED_THE_STATE:
            assert_fails(project, line, "state")


def test_a_recovery_that_fails_exits_1(project):
    project.declare(**builders.factory())
    project.apply()
    project.declare(**builders.factory(triggers={"Daily": builders.schedule(interval=2)}))
    project.emulator.faults.append(Fault("POST", "/start$", 403, times=None))
    project.apply(code=1)
    project.run("recover", code=1)


def test_only_changes_and_differences_exit_2(project):
    project.configure(environments={"prod": {}})
    project.declare(**builders.factory())
    project.run("plan")
    project.run("plan", "-detailed-exitcode", code=2)
    project.apply()
    project.run("plan", "-detailed-exitcode")
    project.run("drift")
    project.run("diff", "dev", "prod", code=2)
    project.portal.stop("Daily")
    project.run("drift", code=2)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_whose_options_exist(name, project):
    shown = " ".join(
        project.run(*name.split(), "--help").out.partition("Example: ")[2].split("\n\n")[0].split()
    )
    assert shown.startswith(f"factoryctl {name}")
    line = re.split(" [&>|]", shown.removeprefix("factoryctl "))[0]
    known = {option for parameter in COMMANDS[name_of(line)].params for option in parameter.opts}
    assert {word.partition("=")[0] for word in shlex.split(line) if word.startswith("-")} <= known


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("dri", "drift"),
        ("drift --all", "--all-envs"),
        ("plan --env ''", "dev prod local"),
        ("diff dev p", "prod"),
        ("-C / plan --env ''", ""),
    ],
)
def test_bash_completes(typed, offered, project):
    if not shutil.which("bash") or sys.platform == "win32":
        pytest.skip("bash is absent")
    project.configure(environments={"prod": {}, "$(odd)": {}})
    script = f"""
        eval "$(_FACTORYCTL_COMPLETE=source_bash factoryctl)"
        COMP_WORDS=(factoryctl {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _factoryctl_completion factoryctl; echo "${{COMPREPLY[@]}}"
    """
    path = f"{sys.prefix}/bin:/usr/bin:/bin"
    run = subprocess.run(["bash", "-c", script], cwd=project.root, env={"PATH": path}, capture_output=True)
    assert (run.stdout.decode().strip(), run.stderr) == (offered, b"")


def test_colour_is_for_terminals_and_can_be_refused(project):
    project.declare(**builders.factory())
    forced = {"FORCE_COLOR": "1", "TERM": "xterm"}
    coloured, plain = project.run("plan", env=forced), project.run("plan")
    assert "\x1b[" in coloured.out and "\x1b" not in plain.text
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured.out) == plain.out
    assert project.run("plan", env=forced | {"NO_COLOR": "1"}) == plain
    assert project.run("plan", "-no-color", env=forced) == plain
    for form in ("json", "markdown"):
        assert (
            project.run("plan", "--format", form, env=forced).out == project.run("plan", "--format", form).out
        )


def test_verbose_logs_each_request_and_nothing_secret(project):
    project.declare(linkedServices={"Sql": builders.sql(password=builders.secure("${secret.SQL}"))})
    result = project.apply("--verbose", "--format", "json", env={"SQL": "correct-horse"})
    logged = re.findall(r"^(GET|PUT) http://127\.0\.0\.1\S+ \d{3} \d+ ms$", result.err, re.MULTILINE)
    assert sorted(logged) == sorted(entry.method for entry in project.emulator.log)
    assert result.json["outcome"] == "completed"
    assert "correct-horse" not in result.text and "Bearer" not in result.text
    assert "GET" not in project.run("plan").err


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirect", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_is_no_error(project, redirect):
    project.declare(**factory())
    line = f'"$0" -m factoryctl apply --env dev --auto-approve {redirect}'
    done = subprocess.run(["sh", "-c", line, sys.executable], cwd=project.root, capture_output=True)
    assert done.returncode == 0, done.stderr
    project.assert_settled()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_reader_that_goes_away_does_not_cut_an_apply_short(project, stream):
    project.declare(**factory())
    with project.start("apply", "--auto-approve") as process:
        close = getattr(process, stream).close
        project.emulator.faults.append(Fault("PUT", action=lambda _: close()))
        process.wait(60)
    project.assert_settled()
