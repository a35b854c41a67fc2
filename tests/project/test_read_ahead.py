"""Files are parsed once, and large sources on two cores, with no change in the result."""

import sys
import time
from pathlib import Path

import pytest

from factoryctl.model.diagnostics import Failure
from factoryctl.project import read_ahead
from factoryctl.project.files import SourceFile, as_if_saved
from factoryctl.project.read_ahead import MANY_FILES, reading_ahead


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(read_ahead, "_would_gain", lambda: True)
    found = [tmp_path / f"é{number}.yaml" for number in range(MANY_FILES + 1)]
    for number, path in enumerate(found):
        path.write_text(f"a: [{number}, 1.10, true, null, é]\n---\nb: {{}}\n", "utf-16")
    return found


def from_the_other_process(read, file, monkeypatch):
    """Wait until a file can be had without parsing it here."""

    def not_here(*_):
        raise TimeoutError

    with monkeypatch.context() as patch:
        patch.setattr(read_ahead, "read_documents", not_here)
        for _ in range(3000):
            try:
                return read(file)
            except TimeoutError:
                time.sleep(0.01)
    raise AssertionError("nothing came")


def test_the_other_process_reads_as_this_one_does(paths, monkeypatch):
    Path("yaml.py").write_text("raise SystemExit")  # a project's own files are not imported
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    files, here = list(map(SourceFile, paths)), SourceFile(paths[0])
    with reading_ahead(files) as read:
        found = from_the_other_process(read, files[0], monkeypatch)
    assert repr(found) == repr((here.text(), here.yaml_documents()))
    assert files[0].unclear_numbers == here.unclear_numbers == {1.1}


def test_a_broken_file_is_reported_and_an_unsaved_one_is_not_taken_from_disk(paths, monkeypatch):
    paths[-1].write_text("a: 1\na: 2\n")
    with as_if_saved({paths[-2]: b"new: 1"}):
        files = list(map(SourceFile, paths))
    with reading_ahead(files) as read:
        from_the_other_process(read, files[0], monkeypatch)
        assert read(files[-2])[1] == [{"new": 1}]
        with pytest.raises(Failure, match="appears twice"):
            read(files[-1])


def test_every_file_is_read_though_no_process_can_start(paths, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(paths[0].with_name("missing")))
    files = list(map(SourceFile, paths))
    with reading_ahead(files) as read:
        assert [read(file)[1][0]["a"][0] for file in files] == list(range(len(files)))


def test_a_file_is_parsed_again_only_if_it_has_changed(paths, monkeypatch):
    with reading_ahead([]) as read:
        read(SourceFile(paths[0]))[1][0]["a"].clear()
        with monkeypatch.context() as patch:
            patch.delattr(read_ahead, "read_documents")
            again = SourceFile(paths[0])
            assert read(again)[1][0] == {"a": [0, 1.1, True, None, "é"]} and again.unclear_numbers == {1.1}
        paths[0].write_text("a: 1")
        assert read(SourceFile(paths[0]))[1] == [{"a": 1}]
