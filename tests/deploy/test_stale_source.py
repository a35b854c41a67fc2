"""An older checkout, or another project's, is applied only with consent."""

import os
import shutil
import subprocess

import pytest

from factoryctl.workflows.checkout import CI_VARIABLES
from tests.builders import factory, pipeline, wait
from tests.support import Project

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="Git is not installed")
YES = "--auto-approve"


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in CI_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def git(folder, *arguments, day=1):
    when = f"2030-01-{day:02}T00:00:00Z"
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    env = os.environ | {"GIT_COMMITTER_DATE": when, "GIT_AUTHOR_DATE": when}
    subprocess.run(["git", *who, *map(str, arguments)], cwd=folder, env=env, check=True, capture_output=True)


def commit(project, *names, day=1):
    project.declare(**factory(pipelines={name: pipeline(wait(ord(name[0]))) for name in names}))
    git(project.root, "add", "factoryctl.yaml", "resources")
    git(project.root, "commit", "-m", "Release", day=day)


def risks(project, *options):
    return [risk["name"] for risk in project.run("plan", "--format", "json", *options).json["risks"]]


def sharing_state(project, root):
    other = Project(root, project.emulator, project.url)
    shutil.copytree(project.root / ".factoryctl", root / ".factoryctl")
    return other


def clone(project, name, *options):
    git(project.root.parent, "clone", *options, project.root.as_uri(), name)
    return sharing_state(project, project.root.with_name(name))


@pytest.fixture
def released(project):
    """Two releases, a day apart. The branch `first` is at the earlier."""
    git(project.root, "init", "-b", "main")
    commit(project, "A")
    git(project.root, "branch", "first")
    project.apply()
    commit(project, "A", "B", day=2)
    project.apply()
    project.writes()
    return project


@pytest.mark.parametrize("saved", [False, True])
def test_an_earlier_commit_needs_consent(released, saved):
    git(released.root, "checkout", "HEAD~1")
    released.run("plan", "--out", "old.plan")
    assert "--allow stale-source" in released.apply(*["old.plan"] * saved, code=1).err
    assert released.writes() == []
    released.apply(*["old.plan"] * saved, "--allow", "stale-source")
    released.declare(**factory(pipelines={"A": pipeline(wait(5))}))
    assert risks(released) == []


def test_it_needs_consent_though_it_deletes_nothing(released):
    released.declare(**factory(pipelines={"A": pipeline(), "B": pipeline()}))
    git(released.root, "commit", "-am", "Edit", day=2)
    released.apply()
    git(released.root, "checkout", "HEAD~1")
    released.apply(code=1)
    released.apply("--allow", "stale-source:pipeline.A", code=1)
    released.apply("--allow", "stale-source:pipeline.A", "--target", "pipeline.A")
    assert risks(released) == ["stale-source"]


def test_where_git_cannot_tell_the_earlier_date_decides(released):
    assert risks(clone(released, "old", "--depth=1", "--branch=first")) == ["stale-source"]
    assert risks(clone(released, "unpulled", "--single-branch", "--branch=first")) == ["stale-source"]
    commit(released, "A", day=3)
    assert risks(clone(released, "new", "--depth=1")) == []


def test_a_saved_plan_records_the_commit_that_it_was_made_from(released):
    commit(released, "A", "B", "C", day=3)
    released.run("plan", "--out", "new.plan")
    git(released.root, "checkout", "HEAD~1")
    released.apply("new.plan")
    assert risks(released) == ["stale-source"]


def test_a_revert_a_branch_and_a_release_after_a_rollback_need_none(released):
    git(released.root, "revert", "--no-edit", "HEAD")  # dated before its parent
    assert risks(released) == []
    git(released.root, "checkout", "first")
    released.run("rollback", YES)
    released.declare(**factory(pipelines={"A": pipeline(wait(5))}))
    assert risks(released) == []
    git(released.root, "checkout", "-f", "main~1")
    released.apply()
    git(released.root, "checkout", "first")
    commit(released, "A", "B", "Hotfix")
    assert risks(released) == []


def test_a_branch_from_an_old_commit_deletes_what_it_has_not_merged_only_with_consent(released):
    commit(released, "A", "B", "C", day=3)
    released.apply()
    git(released.root, "checkout", "first")
    commit(released, "A", "C", "Hotfix", day=4)
    assert "created pipeline.B" in released.apply(code=1).text
    assert risks(released) == ["stale-source"]
    assert "B" in released.portal.list("pipelines")
    commit(released, "B", "C", day=5)  # it had A, so deleting that is meant
    assert risks(released) == []


@pytest.mark.parametrize("where", ["repository", "folder of the repository", "no Git"])
def test_a_second_project_on_the_same_state_deletes_nothing(released, where):
    root = released.root / "other" if where.startswith("folder") else released.root.with_name("other")
    other = sharing_state(released, root)
    other.declare(**factory(pipelines={"Z": pipeline()}))
    if where == "repository":
        git(root, "init")
        commit(other, "Z", day=3)
    other.apply("--target", "pipeline.Z")
    assert "another project" in other.apply(code=1).text
    assert "another project" in other.run("destroy", YES, code=1).text
    assert {"A", "B"} <= released.portal.list("pipelines").keys()


def test_the_same_project_in_another_place_needs_no_consent(released):
    commit(released, "C", day=3)
    assert risks(clone(released, "colleague")) == []
    copy = sharing_state(released, released.root.with_name("unzipped"))
    copy.declare(**factory(pipelines={"A": pipeline(wait(ord("A")))}))
    assert risks(copy) == []
    assert risks(copy, "--destroy") == []
    (copy.root / "resources/main.yaml").unlink()
    assert risks(copy, "--destroy") == []


def release_from(previous, folder, names, code=0, env=None):
    """Apply these pipelines from another folder, with the state as `previous` left it."""
    project = Project(previous.root.with_name(folder), previous.emulator, previous.url)
    shutil.copytree(previous.root / ".factoryctl", project.root / ".factoryctl", dirs_exist_ok=True)
    project.declare(pipelines={name: pipeline(wait(ord(name))) for name in names})
    project.last = project.apply(code=code, env=env)
    return project


@pytest.fixture
def outside_git(project):
    project.declare(pipelines={name: pipeline(wait(ord(name))) for name in "ABCDEFG"})
    project.apply()
    return project


def test_outside_git_what_the_last_folder_still_declares_is_deleted_only_with_consent(outside_git):
    second = release_from(outside_git, "second", "ABCDEFZ", code=1)
    assert f"{outside_git.root} still declares pipeline.G" in second.last.text
    second.apply("--target", "pipeline.Z")
    assert risks(second) == ["mass-delete"] and risks(second, "--destroy") == ["mass-delete"]
    outside_git.declare(pipelines={name: pipeline(wait(ord(name))) for name in "ABCDEF"})
    assert risks(second) == []


def test_outside_git_a_folder_does_not_delete_what_another_has_created_since_its_last_apply(outside_git):
    second = release_from(outside_git, "second", "ABCDEFGZ")
    shutil.rmtree(outside_git.root / ".factoryctl")
    shutil.move(second.root / ".factoryctl", outside_git.root)
    shutil.rmtree(second.root)  # as if it were on another machine
    assert "created pipeline.Z from" in outside_git.apply(code=1).text
    outside_git.declare(pipelines={name: pipeline(wait(ord(name))) for name in "ABCDEFZ"})
    assert risks(outside_git) == []


def test_outside_git_a_moved_folder_needs_no_consent(outside_git):
    outside_git.root = outside_git.root.rename(outside_git.root.with_name("moved"))
    outside_git.declare(pipelines={name: pipeline(wait(ord(name))) for name in "ABCDEF"})
    outside_git.apply()


def test_outside_git_a_new_workspace_for_each_release_needs_no_consent(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    project.declare(pipelines={name: pipeline(wait(ord(name))) for name in "ABCDEFG"})
    project.apply()
    for folder, names in (("one", "ABCDEFZ"), ("two", "ABCDEY"), ("one", "ABCDE")):
        project = release_from(project, folder, names)
    monkeypatch.delenv("CI")
    for folder, names in (("v1", "ABCDEF"), ("v2", "ABCDEFG"), ("v3", "ABCDEF"), ("v4", "ABCDE")):
        project = release_from(project, folder, names)
