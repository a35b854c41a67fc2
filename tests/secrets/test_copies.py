"""A secret stays hidden as it is passed on, copied, quoted, ignored or newly declared."""

import re

import pytest

from factoryctl.emulator import Fault
from tests.builders import call, pipeline, schedule, secure, web
from tests.secrets.test_rotation import CANARY, stored_bytes
from tests.support import run_cli, shared

VALUE = f"{CANARY}-value"
ENV = {"S": VALUE}
TAKES_A_PIN = pipeline(parameters={"Pin": {"type": "SecureString"}})


def posting(body, **more):
    return pipeline(web(body=body), **more)


def sent_body(project, name="Load"):
    return project.portal.received("pipelines", name)["activities"][0]["typeProperties"]["body"]


def passing(pin, state="Started"):
    trigger = schedule(state=state)
    trigger["pipelines"][0]["parameters"] = {"Pin": pin}
    return trigger


def assert_in_no_file(project):
    assert [path.name for path, data in stored_bytes(project.root) if CANARY.encode() in data] == []


def test_an_argument_to_a_secure_parameter_is_a_secret(project):
    for pin in (VALUE, f"{VALUE}-rotated"):
        step = call("Load")
        step["typeProperties"]["parameters"] = {"Pin": pin}
        project.declare(
            pipelines={"Load": TAKES_A_PIN, "Outer": pipeline(step)}, triggers={"T": passing(pin)}
        )
        assert CANARY not in project.apply().text
        assert project.portal.received("triggers", "T")["pipelines"][0]["parameters"] == {"Pin": pin}
        project.assert_settled()
    project.portal.put("triggers", "Theirs", passing(f"{CANARY}-theirs", None))
    assert CANARY not in project.run("plan", "--prune", "--format", "json", "--out", "saved").text
    assert_in_no_file(project)


def test_import_does_not_write_an_argument_to_a_secure_parameter(project):
    project.portal.put("pipelines", "Load", TAKES_A_PIN)
    project.portal.put("triggers", "T", passing(VALUE, None))
    project.run("import")
    assert "${secret.T_PIN}" in next(project.root.rglob("T.yaml")).read_text()
    project.assert_settled()


@pytest.mark.parametrize(
    "settings",
    [
        {"connectionString": "Server=@{linkedService().host};User ID=u;Password=@{linkedService().p1}"},
        {"connectionString": secure("Server=@{linkedService().host};Password=@{linkedService().p1}")},
        {"server": "@linkedService().host", "password": secure("@linkedService().p1")},
    ],
)
def test_a_parameter_that_is_used_as_a_password_is_a_secret(project, settings):
    def table(argument, **more):
        service = {"referenceName": "Db", "parameters": {"p1": argument, "host": "shown.example"}}
        return {"type": "SqlServerTable", "linkedServiceName": service, **more}

    source = {"referenceName": "Passing", "parameters": {"p2": f"{VALUE}-passed"}}
    parameters = {"host": "String", "p1": {"type": "String", "defaultValue": f"{VALUE}-default"}}
    project.declare(
        linkedServices={"Db": {"type": "SqlServer", "parameters": parameters, "typeProperties": settings}},
        datasets={"Table": table(VALUE), "Passing": table("@dataset().p2", parameters={"p2": "String"})},
        pipelines={
            "Load": pipeline({"name": "Read", "type": "Lookup", "typeProperties": {"dataset": source}})
        },
    )
    shown = project.apply().text
    assert CANARY not in shown and "shown.example" in shown
    assert project.portal.received("datasets", "Table")["linkedServiceName"]["parameters"]["p1"] == VALUE
    project.assert_settled()
    project.run("plan", "--refresh=false", "--detailed-exitcode")
    assert CANARY not in project.run("drift").text + project.run("state", "pull").text
    assert_in_no_file(project)


@pytest.mark.parametrize(
    "use",
    [
        {"linkedServices": [{"referenceName": "Db", "parameters": {"p1": "@pipeline().parameters.p2"}}]},
        {"authentication": {"type": "Basic", "password": secure("@{pipeline().parameters['p2']}")}},
        {"body": "user=u&password=@{pipeline().parameters.p2}"},
    ],
)
def test_a_password_is_traced_back_through_the_parameters_of_pipelines(project, use):
    def calling(argument, **more):
        settings = {"pipeline": "Child", "parameters": {"P2": argument, "day": "shown"}}
        return pipeline({"name": "Run", "type": "ExecutePipeline", "typeProperties": settings}, **more)

    call = {"url": "https://example.com/", "method": "POST", "body": "@pipeline().parameters.day"} | use
    database = {"connectionString": "Server=s;User ID=u;Password=@{linkedService().p1}"}
    default = {"type": "String", "defaultValue": f"{VALUE}-default"}
    started = {"pipelineReference": "Parent", "parameters": {"p3": VALUE}}
    project.declare(
        linkedServices={
            "Db": {"type": "SqlServer", "parameters": {"p1": "String"}, "typeProperties": database}
        },
        pipelines={
            "Parent": calling(
                {"value": "@pipeline().parameters.p3", "type": "Expression"}, parameters={"p3": "String"}
            ),
            "Other": calling(f"{VALUE}-passed"),
            "Child": pipeline(
                {"name": "Call", "type": "WebActivity", "typeProperties": call},
                parameters={"p2": default, "day": "String"},
            ),
        },
        triggers={"Nightly": schedule() | {"pipelines": [started]}},
    )
    shown = project.apply().text
    assert CANARY not in shown and "shown" in shown
    assert project.portal.received("triggers", "Nightly")["pipelines"][0]["parameters"] == {"p3": VALUE}
    project.assert_settled()
    project.run("plan", "--refresh=false", "--detailed-exitcode")
    assert_in_no_file(project)


def test_an_odbc_credential_is_a_secret_and_no_reference(project):
    settings = {"connectionString": "DSN=d", "credential": "RefreshToken=${secret.S}"}
    project.declare(linkedServices={"Db": {"type": "Odbc", "typeProperties": settings}})
    project.apply(env=ENV)
    received = project.portal.received("linkedservices", "Db")
    assert received["typeProperties"]["credential"] == f"RefreshToken={VALUE}"
    assert_in_no_file(project)


@pytest.mark.parametrize("first_without_value", [False, True])
def test_history_gives_up_a_value_that_has_become_a_secret(project, first_without_value):
    for note in "ab":
        project.declare(pipelines={"Load": posting(f"pin {VALUE}", description=note)})
        project.apply()
    project.declare(pipelines={"Load": posting("pin ${secret.S}", description="b")})
    if first_without_value:
        project.apply()
    project.run("plan", "--out", "saved", env=ENV)
    project.run("apply", "saved", env=ENV)
    assert_in_no_file(project)
    assert CANARY not in project.run("rollback", "1", "--auto-approve", env={"S": "today's"}).text
    assert sent_body(project) == "pin today's"


@pytest.mark.parametrize("name", ["Load", "Renamed"])
def test_a_value_that_has_become_a_secret_is_not_shown_as_drifted_or_deleted(project, name):
    project.declare(pipelines={"Load": posting(VALUE)})
    project.apply()
    project.portal.put("pipelines", "Load", posting(VALUE, description="Edited"))
    project.declare(pipelines={name: posting("${secret.S}")})
    for command in (["plan", "--out", "saved"], ["plan", "--refresh=false"], ["drift"]):
        assert CANARY not in project.run(*command, "--format", "json", env=ENV, code=None).text
    project.apply("--allow", "overwrite", "--allow", "mass-delete", env=ENV)
    assert_in_no_file(project)


def test_a_secret_copied_in_the_portal_is_hidden_by_every_command(project):
    project.declare(pipelines={"Load": pipeline(web(headers={"Authorization": "Token ${secret.S}"}))})
    project.apply(env=ENV)
    project.portal.put("pipelines", "Load", posting(VALUE))
    for command in (["plan"], ["plan", "--destroy"], ["drift"]):
        result = project.run(*command, "--format", "json", env=ENV, code=None)
        assert not result.json["errored"]
        assert CANARY not in result.text


@pytest.mark.parametrize("saved", [False, True])
def test_an_ignored_secret_keeps_the_value_that_the_factory_has(project, saved):
    project.configure(ignoreChanges={"pipeline.Load": ["activities[Post].typeProperties.body"]})
    project.declare(pipelines={"Load": posting("${secret.S}")})
    project.apply(env=ENV)
    project.portal.put("pipelines", "Load", posting(f"{CANARY}-theirs"))
    for note, env in ("a", ENV), ("b", ENV), ("c", {}):
        project.declare(pipelines={"Load": posting("${secret.S}", description=note)})
        project.run("plan", "--out", "saved", env=env)
        project.apply(*(["saved"] if saved else []), env=env)
        assert sent_body(project) == f"{CANARY}-theirs"
        project.assert_settled(env)
    assert_in_no_file(project)


def test_an_error_while_listing_quotes_no_secret(project):
    project.declare(pipelines={"Load": posting("${secret.S}")})
    project.apply(env=ENV)
    message = f"Cannot read {VALUE} or Server=s;Password={CANARY};"
    project.emulator.faults.append(Fault("GET", status=400, message=message, times=None))
    for command in (
        ["plan"],
        ["drift"],
        ["import"],
        ["triggers", "list"],
        ["drift", "--all-envs"],
        ["apply"],
    ):
        text = project.run(*command, env=ENV, code=1).text
        assert "Cannot read" in text, command
        assert CANARY not in text, command


def test_an_error_while_restarting_a_trigger_quotes_no_secret(project):
    for note in "ab":
        trigger = passing("${secret.S}") | {"description": note}
        project.declare(pipelines={"Load": TAKES_A_PIN}, triggers={"T": trigger})
        project.apply(env=ENV, code=None)
        project.emulator.faults.append(Fault("POST", "/start", 400, message=f"Bad {VALUE}", times=None))
    for command in (
        "recover",
        "apply --auto-approve",
        "triggers pause --auto-approve",
        "triggers resume --auto-approve",
    ):
        text = project.run(*command.split(), env=ENV, code=None).text
        assert "Bad" in text, command
        assert CANARY not in text, command


def test_a_secret_copied_to_another_artifact_is_hidden_without_its_value(project):
    project.configure(environments={"test": {}})
    project.declare(pipelines={"Load": posting("pin ${secret.S}"), "Other": pipeline()})
    project.apply(env=ENV)
    project.apply("-e", "test", env=ENV)
    for name in ("Other", "Clone"):
        project.portal.put("pipelines", name, posting(f"copy of {VALUE}"))
    for command in (["plan", "--prune", "--out", "saved"], ["drift"], ["diff", "dev", "test"]):
        result = project.run(*command, "--format", "json", code=None)
        assert "copy of (sensitive value)" in result.out
        assert CANARY not in result.text
    project.run("apply", "saved", "--allow", "overwrite")
    assert_in_no_file(project)


def test_a_secret_that_names_a_list_item_is_in_no_path(project):
    project.declare(
        alerts={"Failed": {"pipelines": ["Load"], "email": "${secret.S}"}}, pipelines={"Load": {}}
    )
    assert CANARY not in project.apply(env={"S": f"{VALUE}@example.com"}).text
    assert_in_no_file(project)
    project.assert_settled(env={"S": f"{VALUE}@example.com"})


@pytest.mark.parametrize(
    ("header", "template", "edited"),
    [
        ("X-Tenant", "%s", {"headers": {"X-Other": VALUE}}),
        ("x-api-key", "%s", {"headers": {"X-Other": VALUE}}),
        ("Authorization", "Token %s", {"headers": {"X-Other": f"Token {VALUE}"}}),
        ("X-Tenant", "%s", {"headers": {"X-Other": f"{CANARY}-rotated"}}),
        ("X-Tenant", "%s", {"url": f"https://api.example/?tenant={VALUE}&v=1"}),
        ("X-Tenant", "%s", {"body": f'{{"tenant": "{VALUE}"}}'}),
    ],
)
def test_a_secret_that_was_moved_in_the_portal_is_hidden_without_its_value(project, header, template, edited):
    project.declare(pipelines={"Load": pipeline(web(headers={header: template % "${secret.S}"}))})
    project.apply(env=ENV)
    project.portal.put("pipelines", "Load", pipeline(web(**edited)))
    for command in (["drift"], ["plan", "--out", "saved"], ["import", "--update"]):
        result = project.run(*command, code=None)
        assert result.code != 1, result.text
        assert CANARY not in result.text, command
    assert_in_no_file(project)
    source = (project.root / "resources/main.yaml").read_text()
    assert CANARY not in source
    assert "${secret." in source


def test_an_echoed_secret_under_a_secret_like_name_is_hidden_in_a_copy_without_its_value(project):
    project.declare(
        pipelines={"Load": pipeline(web(headers={"x-api-key": "${secret.S}"})), "Other": pipeline()}
    )
    project.apply(env=ENV)
    project.portal.put("pipelines", "Other", posting(f"copy of {VALUE}"))
    assert "copy of (sensitive value)" in project.run("drift", code=2).out


@pytest.mark.parametrize("retention", [100, 1])
def test_importing_what_was_forgotten_writes_its_placeholder(project, monkeypatch, retention):
    monkeypatch.setattr("factoryctl.state.history.RETENTION", retention)
    project.declare(pipelines={"Load": posting("pin ${secret.S}")})
    project.apply(env=ENV)
    project.run("state", "rm", "pipeline.Load")
    project.declare(pipelines={"Other": pipeline()})
    project.apply()
    project.run("import")
    assert "pin ${secret.S}" in next(project.root.rglob("Load.yaml")).read_text()


@pytest.mark.parametrize("ignore", [[], ["pipeline.Load"]])
def test_an_argument_to_a_secure_parameter_of_someone_elses_pipeline_is_a_secret(project, ignore):
    project.configure(ignore=ignore, silence={"dangling-reference": ["*"]} if not ignore else {})
    project.portal.put("pipelines", "Load", TAKES_A_PIN)
    for pin in (VALUE, f"{VALUE}-rotated"):
        project.declare(triggers={"T": passing(pin)})
        shown = project.run("plan", "--out", "saved").text + project.run("apply", "saved").text
        shown += project.run("plan", "--refresh=false", "--detailed-exitcode").text
        assert CANARY not in shown
        assert project.portal.received("triggers", "T")["pipelines"][0]["parameters"] == {"Pin": pin}
        project.assert_settled()
    assert_in_no_file(project)


@pytest.mark.parametrize("placeholder", ["${env.DB_PASSWORD}", "${var.dbPassword}"])
def test_a_variable_with_a_secret_like_name_is_a_secret_wherever_it_stands(project, placeholder):
    value = f"{CANARY}Zq8xLmN4pR7t"
    env = {"DB_PASSWORD": value, "FACTORYCTL_VAR_dbPassword": value}
    project.declare(pipelines={"Load": posting(f"use {placeholder}")})
    assert CANARY not in project.apply(env=env).text
    assert sent_body(project) == f"use {value}"
    assert_in_no_file(project)
    project.assert_settled(env)


def test_pulling_a_new_first_item_leaves_each_masked_secret_with_its_host(project):
    def logins(**passwords):
        return posting([{"host": host, "password": secure(value)} for host, value in passwords.items()])

    project.declare(pipelines={"Load": logins(a="${secret.A}", b="${secret.B}")})
    project.apply(env={"A": "for-a", "B": "for-b"})
    project.portal.put("pipelines", "Load", logins(c="for-c", a="for-a", b="for-b"))
    added = re.search(r"LOAD_\w+", project.run("import", "--update").out)[0]
    project.apply("--allow", "overwrite", env={"A": "for-a", "B": "for-b", added: "for-c"})
    assert project.portal.received("pipelines", "Load") == logins(c="for-c", a="for-a", b="for-b")


def test_import_names_a_value_that_looks_generated(tmp_path):
    result = run_cli("import", shared("inputs/key-in-plain-argument/adf"), cwd=tmp_path)
    assert "pipeline.Load at activities[Peek].typeProperties.dataset.parameters.ID" in result.out
    assert "No secret" not in result.out


def test_import_keeps_a_key_vault_address(tmp_path):
    run_cli("import", shared("inputs/vault-url-hidden/adf"), cwd=tmp_path)
    assert "${secret." not in next(tmp_path.rglob("Load.yaml")).read_text()


@pytest.mark.parametrize("is_set", [False, True])
def test_a_secret_that_was_swapped_with_its_name_is_hidden_and_never_sent(project, is_set):
    value = "Zq8xLmN4pR7tVw2y"
    env = {"S": value} if is_set else {}
    project.declare(pipelines={"Load": pipeline(web(headers={"Code": "${secret.S}"}))})
    project.apply(env={"S": value})
    project.portal.put("pipelines", "Load", pipeline(web(headers={value: "Code"})))
    shown = project.run("drift", code=2, env=env).text + project.run("plan", "--out", "saved", env=env).text
    shown += project.apply("--allow", "overwrite", env={"S": value}).text
    restoring = project.run("rollback", "--overwritten", "--auto-approve", code=1, env=env)
    assert "This key holds a secret" in restoring.err
    assert value not in shown + restoring.text
    assert not any(value.encode() in data for _, data in stored_bytes(project.root))


def test_a_token_in_a_key_is_hidden_and_never_sent(project):
    token = "ghp_" + "a1" * 18
    project.declare(pipelines={"Load": pipeline(web(headers={f"Authorization: token {token}": ""}))})
    result = project.apply(code=1)
    assert "This key holds a secret" in result.err
    assert token not in result.text
    assert project.writes() == []


def test_a_key_that_only_spells_a_secret_is_left_alone(project):
    headers = {"warehouse": "${secret.A}", "id.acct7f3k2m9x1": "${secret.B}"}
    project.declare(pipelines={"Load": pipeline(web(headers=headers))})
    env = {"A": "warehouse", "B": "acct7f3k2m9x1"}
    project.apply(env=env)
    project.portal.put("pipelines", "Load", project.portal.get("pipelines", "Load") | {"description": "New"})
    assert "headers" not in project.run("drift", code=2, env=env).out
