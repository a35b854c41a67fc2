"""What someone at a terminal sees and is asked."""

import os
import re
import sys

import pytest

from tests.builders import dataset, factory, pipeline, secure, sql, wait
from tests.deploy.oracle import contents

pexpect = pytest.importorskip("pexpect", reason="needs a POSIX terminal")


def at_terminal(project, *arguments):
    env = os.environ | {"FACTORYCTL_ENV": "dev", "TERM": "xterm-256color", "COLUMNS": "80"}
    command = ["-m", "factoryctl", *arguments]
    return pexpect.spawn(sys.executable, command, cwd=project.root, env=env, encoding="utf-8", timeout=60)


def ending(child):
    rest = child.read()
    child.close()
    return child.exitstatus, rest


@pytest.mark.parametrize("answer", ["y", "", "YES please"])
def test_only_yes_goes_ahead(project, answer):
    project.declare(**factory())
    child = at_terminal(project, "apply")
    child.expect("Only 'yes'")
    child.sendline(answer)
    assert ending(child)[0] == 1
    assert project.writes() == []


def test_the_error_after_ctrl_c_has_its_own_line(project):
    project.declare(**factory())
    child = at_terminal(project, "apply", "--no-color")
    child.expect("goes ahead: ")
    child.sendintr()
    code, rest = ending(child)
    assert (code, rest.splitlines()[-1]) == (1, "Error: Interrupted.")


def test_yes_at_the_prompt_accepts_the_risks_that_it_names(deployed):
    deployed.portal.put("datasets", "Csv", dataset(file="hotfix.csv"))
    child = at_terminal(deployed, "apply")
    child.expect("accepts the risks above: overwrite")
    assert "\x1b[" in child.before
    child.expect("Only 'yes'")
    child.sendline("yes")
    code, rest = ending(child)
    assert (code, "Apply complete!" in rest) == (0, True)
    assert contents(deployed.portal) == factory()


def test_input_false_never_waits(project):
    project.declare(**factory())
    code, output = ending(at_terminal(project, "apply", "-input=false"))
    assert (code, "--auto-approve" in output) == (1, True)


def test_a_missing_secret_is_asked_for_unseen_before_the_first_write(project):
    project.declare(**factory(linkedServices={"Db": sql(password=secure("${secret.PW}"))}))
    child = at_terminal(project, "apply")
    child.expect("Only 'yes'")
    child.sendline("yes")
    child.expect("Value of the secret PW: ")
    assert project.writes() == []
    child.sendline("typed-at-the-prompt")
    code, rest = ending(child)
    assert (code, "typed-at-the-prompt" in rest) == (0, False)
    assert project.portal.received("linkedservices", "Db") == sql(password=secure("typed-at-the-prompt"))


def screen(project, *arguments):
    """The lines that a terminal of 80 columns is sent, without their colours."""
    return re.sub(r"\x1b\[[\d;]*m", "", ending(at_terminal(project, *arguments))[1]).splitlines()


@pytest.mark.parametrize("command", ["plan", "history", "template list", "apply --no-input --no-color"])
def test_lines_are_broken_between_words(deployed, command):
    deployed.portal.put("datasets", "Csv", dataset(file="hotfix.csv"))
    lines = screen(deployed, *command.split())
    piped = deployed.run(*command.split(), code=None)
    assert max(map(len, lines)) <= 80 < max(map(len, piped.text.splitlines()))
    assert sorted(" ".join(lines).split()) == sorted(piped.text.split())


def test_commands_and_markdown_are_never_broken(project):
    name = "A pipeline whose name alone takes up the greater part of a line"
    project.declare(pipelines={name: pipeline()})
    project.apply()
    project.portal.put("pipelines", name, pipeline(wait(5)))
    undo = project.run("drift", code=2).out.partition("To undo it: ")[2].strip()
    assert undo in map(str.strip, screen(project, "drift"))
    markdown = ("drift", "--format", "markdown")
    assert project.run(*markdown, code=2).out.strip() in "\n".join(screen(project, *markdown))
