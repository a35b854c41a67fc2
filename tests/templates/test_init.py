import pytest

from tests.support import ROOT, run_cli

QUICKSTART = ROOT / "examples" / "quickstart"


def contents(root):
    """A project's own files, without the line that points an editor to the schema."""
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    texts = {name: path.read_text() for name, path in files.items() if not name.startswith(".")}
    return {
        name: text.partition("\n")[2] if text.startswith("# yaml-language-server") else text
        for name, text in texts.items()
    }


def test_init_writes_the_quickstart(tmp_path):
    run_cli("init", cwd=tmp_path)
    assert contents(tmp_path) == contents(QUICKSTART)
    assert ".factoryctl/" in (tmp_path / ".gitignore").read_text()
    for path in tmp_path.rglob("*.yaml"):
        assert (path.parent / path.read_text().splitlines()[0].partition("$schema=")[2]).is_file()


def test_csv_to_sql_is_the_quickstart_with_an_alert(tmp_path):
    run_cli("init", "--template", "CSV-to-SQL", cwd=tmp_path)
    written, expected = contents(tmp_path), contents(QUICKSTART)
    assert "Load failed:" in written.pop("resources/addresses-alert.yaml")
    expected["factoryctl.yaml"] += "  alertEmail: ops@example.com\n"
    assert written == expected


def test_an_empty_project_takes_a_starter(tmp_path):
    run_cli("init", "--empty", cwd=tmp_path)
    assert set(contents(tmp_path)) == {"factoryctl.yaml", "resources/main.yaml"}
    run_cli("template", "add", "s3-to-lake", cwd=tmp_path)
    run_cli("validate", "--strict", cwd=tmp_path)


@pytest.mark.parametrize("name", ["factoryctl.yml", "resources/deep/Mine.YAML"])
def test_init_leaves_a_project_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("# mine\n")
    assert "a project already" in run_cli("init", cwd=tmp_path).out
    assert "template add bulk-copy" in run_cli("init", "--template", "bulk-copy", cwd=tmp_path, code=1).err
    assert contents(tmp_path) == {name: "# mine\n"}


def test_a_file_in_the_way_stops_init_before_it_writes(tmp_path):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/addresses.sql").write_text("-- mine\n")
    assert "sql/addresses.sql" in run_cli("init", cwd=tmp_path, code=1).err
    assert contents(tmp_path) == {"sql/addresses.sql": "-- mine\n"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--template", "bulkcopy"], "Did you mean 'bulk-copy'?"),
        (["--template", "delta"], "Did you mean 'delta-copy'?"),
        (["--template", "Synapse"], "Did you mean 'sql-server-to-synapse' or 'oracle-to-synapse'?"),
        (["--template", "detla-copy"], "Did you mean 'delta-copy'?"),
        (["--template", "../connections"], "There is no starter"),
        (["--template", "bulk-copy", "--empty"], "exclude each other"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, arguments, message):
    assert message in run_cli("init", *arguments, cwd=tmp_path, code=1).err
    assert not list(tmp_path.iterdir())
