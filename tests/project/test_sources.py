"""A source that lost a part by accident must not pass for one that declares less."""

import pytest

from tests.project.helpers import refused

ONE = "pipelines: {A: {}}"


@pytest.mark.parametrize("left", [b"", b"\r\n", b"\xef\xbb\xbf", b"\xff\xfe", b"---\n"])
def test_nothing_is_deleted_while_a_file_is_empty(project, left):
    project.declare(ONE)
    project.write("resources/more.yaml", "pipelines: {B: {}}")
    project.apply()
    project.write("resources/more.yaml", left)
    project.writes()
    assert "resources/more.yaml" in project.apply(code=1).err
    assert "pipeline.B" in project.run("plan", code=1).err
    assert project.writes() == []
    project.write("resources/more.yaml", "# Nothing, for now.\n")
    project.apply()
    assert project.writes() == ["DELETE pipelines/B"]


def test_an_empty_file_stops_no_other_plan(project):
    project.declare(ONE)
    project.write("resources/next.yaml", b"")
    project.apply()
    project.run("destroy", "--auto-approve")
    assert "DELETE pipelines/A" in project.writes()


@pytest.mark.parametrize("name", ["shared", "shared.v2"])
def test_a_broken_link_is_an_error(load, tmp_path, name):
    load(ONE, files={"common/b.yaml": "pipelines: {B: {}}"})
    (tmp_path / "resources" / name).symlink_to("../common")
    assert "pipeline.B" in load()
    (tmp_path / "common").rename(tmp_path / "moved")
    with refused("leads nowhere", f"resources/{name}"):
        load()


def test_a_link_that_git_checked_out_as_a_file_is_an_error(load):
    with refused("core.symlinks", "resources/shared"):
        load(ONE, files={"common/b.yaml": "pipelines: {B: {}}", "resources/shared": "../common"})


def test_a_submodule_that_is_not_checked_out_is_an_error(load, tmp_path):
    (tmp_path / "resources/shared").mkdir(parents=True)
    assert "pipeline.A" in load(ONE)
    with refused("git submodule update", "resources/shared"):
        load(files={".gitmodules": '[submodule "s"]\n\tpath = resources/shared\n'})


def test_in_a_studio_folder_only_the_links_of_its_kinds_count(load, tmp_path):
    load(files={"resources/pipeline/P.json": {"properties": {}}})
    (tmp_path / "resources/tools").symlink_to("gone")
    assert "pipeline.P" in load()
    (tmp_path / "resources/dataset").symlink_to("gone")
    with refused("leads nowhere", "resources/dataset"):
        load()


def test_a_test_file_among_the_resources_is_pointed_to_its_folder(project):
    project.declare(pipelines={"Load": {"activities": []}})
    cases = "".join(f"tests: {{Case {number}: {{pipeline: Load}}}}\n---\n" for number in range(3))
    (project.root / "resources" / "cases.yaml").write_text(cases)
    assert "Move them to a file under tests/" in project.run("validate", code=1).err
