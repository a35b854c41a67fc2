"""A password in an included file, a variable or a table is hidden where it is used, and names nothing."""

import pytest

from tests.builders import pipeline, web

PLAIN, RANDOM = "sunflower", "Zq7xV0aB1cD2eF3gH4iJ5kL6mN"


def posting(text):
    activity = web("https://api.example/")
    activity["typeProperties"] |= {"method": "POST", "body": text}
    return pipeline(activity)


def assert_sent_and_hidden(project, value, *options):
    shown = "".join(
        project.run(*one.split(), *options).text for one in ("render", "plan", "apply --auto-approve")
    )
    assert value in str(project.portal.list("pipelines"))
    assert value not in shown + (project.root / ".factoryctl/dev/state.json").read_text()
    assert "No changes." in project.run("plan", *options).out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("load.sql", f"-- PW={PLAIN}\nSELECT 1\n"),
        ("notes.txt", f"The login\r\n  password: {PLAIN}\r\n"),
        ("db.properties", f"db.user=u\ndb.password={PLAIN}\n"),
        ("load.sh", f"set -e\nPW={PLAIN}\nload\n"),
    ],
)
def test_a_password_in_an_included_file(project, name, text):
    project.write(name, text)
    project.declare(pipelines={"Load": posting({"$file": name})})
    assert_sent_and_hidden(project, PLAIN)


@pytest.mark.parametrize(
    ("variables", "used"),
    [
        ({"dbPassword": PLAIN}, "dbPassword"),
        ({"db": {"pw": PLAIN}}, "db.pw"),
        ({"passwords": {"erp": PLAIN}}, "passwords.erp"),
        ({"password": PLAIN, "login": "u/${var.password}"}, "login"),
        ({"word": PLAIN, "password": "${var.word}"}, "password"),
    ],
)
def test_a_plain_password_in_a_variable(project, variables, used):
    project.configure(variables=variables)
    project.declare(pipelines={"Load": posting(f"connect ${{var.{used}}} now")})
    assert_sent_and_hidden(project, PLAIN)


def test_a_plain_password_on_the_command_line(project):
    project.declare(pipelines={"Load": posting("connect ${var.password}")})
    assert_sent_and_hidden(project, PLAIN, "--var", f"password={PLAIN}")


@pytest.mark.parametrize("value", [PLAIN, 918273, "q-z"])
def test_a_plain_password_in_a_row_that_is_passed_to_a_file(project, value):
    project.write("login.txt", "connect ${with.word} quiz\n")
    text = {"$file": "login.txt", "with": {"word": "${each.password}"}}
    project.declare(each={"erp": {"password": value}}, pipelines={"Load ${each.key}": posting(text)})
    assert_sent_and_hidden(project, str(value))


def test_the_same_word_from_elsewhere_and_the_name_of_a_vaults_secret_are_shown(project):
    row = {"password": PLAIN, "db": PLAIN, "secret": "erp-login", "apiKey": "erp-key"}
    pipelines = {
        "Login": posting("connect ${each.password}"),
        "Read": posting("use ${each.db} with ${each.secret}"),
        "Fetch": posting(
            {"secretName": "${each.apiKey}", "from": "https://v.example/secrets/${each.apiKey}"}
        ),
    }
    project.declare(each={"erp": row}, pipelines=pipelines)
    assert "sensitive" not in project.run("render", "!pipeline.Login").out
    project.apply()
    project.assert_settled()


@pytest.mark.parametrize("command", ["validate", "plan", "apply --auto-approve", "render", "graph", "unused"])
@pytest.mark.parametrize(
    ("value", "source"),
    [
        (RANDOM, {"pipelines": {"Load ${var.token}": pipeline()}}),
        (PLAIN, {"pipelines": {"Load ${var.password}": {"activities": "${var.unset}"}}}),
        (RANDOM, {"each": ["${var.token}"], "pipelines": {"Load ${each.key}": pipeline()}}),
        (RANDOM, {"pipelines": {f"Load {RANDOM}": pipeline()}}),
        ("ghp_" + "a1" * 18, {"each": ["ghp_" + "a1" * 18], "pipelines": {"${each.key}": pipeline()}}),
        ("bluebell", {"each": ["bluebell"], "pipelines": {"A ${each.key}": posting("PW=${each.key}")}}),
    ],
)
def test_a_secret_in_a_name_is_refused_and_not_shown(project, command, value, source):
    project.configure(variables={"token": RANDOM, "password": PLAIN})
    project.declare(**source)
    refused = project.run(*command.split(), code=1).text
    assert "name holds a secret" in refused and "main.yaml:" in refused
    assert value not in refused and project.writes() == []


def test_a_warning_does_not_quote_a_generated_key_of_a_table(project):
    login = pipeline(web(headers={"x-api-key": "${each.key}"}))
    project.declare(each={RANDOM: {"name": "Login"}}, pipelines={"${each.name}": login})
    shown = project.run("validate").text
    assert "Found for the key on line" in shown and RANDOM not in shown


def test_state_show_hides_what_has_become_a_secret(project):
    project.declare(pipelines={"Load": pipeline(web(headers={"Code": RANDOM}))})
    project.apply()
    project.declare(pipelines={"Load": pipeline(web(headers={"Code": "${secret.CODE}"}))})
    shown = project.run("state", "show", "pipeline.Load").text
    assert "(sensitive value)" in shown and RANDOM not in shown


def test_state_pull_hides_what_has_become_a_secret_and_is_still_a_state(project):
    project.declare(pipelines={"Load": pipeline(web(headers={"Code": RANDOM}))})
    project.apply()
    project.declare(pipelines={"Load": pipeline(web(headers={"Code": "${secret.CODE}"}))})
    pulled = project.run("state", "pull").out
    assert "(sensitive value)" in pulled and RANDOM not in pulled
    project.write("backup.json", pulled)
    assert project.run("plan", "--state", "backup.json").out == project.run("plan").out


def test_a_name_that_only_spells_a_plain_password_is_left_alone(project):
    project.configure(variables={"password": PLAIN})
    project.declare(pipelines={f"Load {PLAIN}": posting("connect ${var.password}")})
    project.apply()
