"""`each`, `$file`, `with` and `only`, and the selectors among a trigger's pipelines."""

import os

import pytest

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.risks import Consent
from factoryctl.model.selectors import Selector, any_match, select
from factoryctl.project.selection import Selection
from tests.project.helpers import refused

EACH = "each: {$file: t.yaml}\nglobalParameters:\n  ${each.key}: {value: '${each.a}'}\n"
ENVIRONMENTS = "environments: {dev: {}, prod: {}}\n"


def values(declared):
    return {name.partition(".")[2]: one.body.get("value") for name, one in declared.items()}


@pytest.mark.parametrize(
    ("each", "config"),
    [
        ("{$file: t.yaml}", ""),
        ("{$file: resources/t.yaml}", "variables: {a: {$file: resources/t.yaml}}"),
        ("{x: {a: 1}, y: , z: {a: [true]}}", ""),
        ("${var.all.tables}", "variables: {all: {tables: {$file: t.yaml}}}"),
        ("${var.t}", "variables: {$file: v.yaml}"),
    ],
)
def test_a_table_may_stand_anywhere_and_its_values_keep_their_type(load, each, config):
    table = "x: {a: 1}\ny: {}\nz: {a: [true]}\n"
    files = {"resources/t.yaml" if "resources" in each else "t.yaml": table, "v.yaml": "t: {$file: t.yaml}"}
    source = EACH.replace("{$file: t.yaml}", each) + "defaults: {a: 'of ${each.key}'}"
    assert values(load(source, config, files)) == {"x": 1, "y": "of y", "z": [True]}


def test_entries_share_no_value(load):
    source = "each: [a, b]\nglobalParameters: {'${each.key}': {value: [{k: 1}]}}"
    found = load(source, "overrides: {globalParameter.a: {'value[0].k': 2}}")
    assert values(found) == {"a": [{"k": 2}], "b": [{"k": 1}]}


def test_files_nest_and_lists_are_spliced(value):
    files = {
        "a.yaml": "- ${with.x}\n- {$file: b.json, with: {y: '${with.x}!'}}\n- $file: none.yaml\n",
        "b.json": '["${with.y}", {"$$file": "$${with.y}"}]',
        "none.yaml": "[]",
    }
    found = value("[0, {$file: a.yaml, with: {x: '${var.environment}'}}, 9]", files=files)
    assert found == [0, "local", "local!", {"$file": "${with.y}"}, 9]


def test_a_file_may_stand_for_whole_documents(load):
    module = "globalParameters: {'${with.n}': {value: 1}}\n---\nonly: prod\nglobalParameters: {p: {}}"
    source = "each: [a, b]\n$file: resources/m.yaml\nwith: {n: 'g_${each.key}'}"
    assert values(load(source, ENVIRONMENTS, {"resources/m.yaml": module}, "dev")) == {"g_a": 1, "g_b": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_files_read_the_same_however_they_were_saved(load, encoding, ending):
    files = {"t.yaml": "---\nx:\n  a: {$file: 'sql\\Q.SQL'}\n---\n", "sql/Q.SQL": "é ${each.key}\n-- b\n"}
    saved = {name: text.replace("\n", ending).encode(encoding) for name, text in files.items()}
    assert values(load(EACH, files=saved)) == {"x": "é x\n-- b\n"}


@pytest.mark.parametrize(
    ("table", "words", "at"),
    [
        ("", "is empty", "t.yaml"),
        ("# tables\n", "is empty", "t.yaml"),
        (b"\0\0\0\0", "is empty", "t.yaml"),
        ("x: {a: 1}\ny:", "cut short", "t.yaml:2"),
        ("x: {a: 1}\ny: {a", "YAML", "t.yaml:"),
        ("x: {a: 1}\ny", "YAML", "t.yaml:"),
        ("x: {a: 1}\ny: {a: }\n", "no field 'a'", "t.yaml:2"),
        ("x: {a: 1}\ny: erp\n", "must be a mapping", "t.yaml:2"),
        ("x: {a: 1}\nX: {a: 1}\n", "twice", "t.yaml:2"),
        ("x: {a: 1}\ny: {a: '${var.nope}'}\n", "not set", "t.yaml:2"),
        ("x: {a: '${each.a}'}\n", "without end", "t.yaml:1"),
        ("x: {key: 1}\n", "own key", "t.yaml:1"),
        ("- {a: 1}\n", "plain keys", "t.yaml:1"),
        ("x: {b: 1}\ny: {b: 1}\n", "for x (t.yaml:1) and 1 more", "resources/a.yaml:3"),
    ],
)
def test_a_bad_table_is_one_error(load, table, words, at):
    with refused(words, at):
        load(EACH, files={"t.yaml": table})


@pytest.mark.parametrize(
    ("text", "words", "at"),
    [
        ("{$file: f.yaml}", "'a' is missing, and f.yaml:1", "resources/a.yaml:3"),
        ("{$file: f.yaml, with: {a: 1, b: 2}}", "does not use the argument 'b'", "resources/a.yaml:3"),
        ("{$file: f.yaml, a: 1}", "cannot stand beside", "resources/a.yaml:3"),
        ("{$file: F.yml}", "Did you mean 'f.yaml'", "resources/a.yaml:3"),
        ("{$File: f.yaml}", "lower case", "resources/a.yaml:3"),
        ("{$file: ../outside.txt}", "leads out", "resources/a.yaml:3"),
        ("{$file: link.txt}", "leads out", "resources/a.yaml:3"),
        ("{$file: loop.yaml}", "without end: loop.yaml -> loop.yaml", "loop.yaml:1"),
        ("{$file: q.sql}", "'b' is not set", "q.sql:2:3"),
        ("{$file: bomb0.yaml}", "more than", "bomb"),
        ("${each.value.x}", "Write `each:`", "resources/a.yaml:3"),
    ],
)
def test_a_bad_include_is_one_error(value, tmp_path, text, words, at):
    (outside := tmp_path.parent / "outside.txt").write_text("x")
    os.symlink(outside, tmp_path / "link.txt")
    files = {"f.yaml": "k: ${with.a}", "loop.yaml": "[{$file: loop.yaml}]", "q.sql": "a\nb ${var.b}"}
    files |= {f"bomb{n}.yaml": f"- $file: bomb{n + 1}.yaml\n" * 10 for n in range(9)} | {"bomb9.yaml": "[1]"}
    with refused(words, at):
        value(text, files=files)


def test_an_include_never_hides_a_resource_file(load):
    other = {"resources/b.yaml": "globalParameters: {b: {value: 1}}\n"}
    with refused("is a resource file", "resources/b.yaml"):
        load("x-a: {$file: resources/b.yaml}\nglobalParameters: {a: {}}", files=other)
    source = "each: [c]\nglobalParameters: {a: {value: {$file: 'resources/${each.key}.yaml'}}}"
    assert values(load(source, files={"resources/c.yaml": "k: 2\n"})) == {"a": {"k": 2}, "b": 1}
    with refused("without end", "resources/a.yaml"):
        load("$file: resources/a.yaml", files={"resources/c.yaml": "# gone"})


def test_only_declares_a_document_or_an_entry_in_some_environments(load):
    source = """
        only: [PROD]
        globalParameters: {a: {value: "${var.only_in_prod}"}}
        ---
        each: {b: {in: [dev]}, c: {in: [prod]}}
        only: ${each.in}
        globalParameters: {"${each.key}": {value: 1}}
        """
    config = "environments: {dev: {}, prod: {variables: {only_in_prod: 2}}}\n"
    config += "overrides: {globalParameter.c: {value: 3}}"
    assert values(load(source, config, env="dev")) == {"b": 1}
    assert values(load(source, config, env="prod")) == {"a": 2, "c": 3}
    assert load("only: [prod]\nglobalParameters: {a: {}}", ENVIRONMENTS, env="dev") == {}
    with refused("Did you mean 'prod'", "resources/a.yaml:1"):
        load("only: [prd]\nglobalParameters: {a: {}}", ENVIRONMENTS, env="dev")


def test_a_trigger_starts_what_its_selectors_match_after_overrides(load):
    def started(pipelines):
        source = "each: [a, b, c]\npipelines: {'${each.key}': {annotations: [x]}}\n---\n"
        source += f"triggers: {{T: {{pipelines: {pipelines}}}}}"
        calls = load(source, "overrides: {pipeline.c: {$remove: true}}")["trigger.T"].body["pipelines"]
        return [(call["pipelineReference"]["referenceName"], call.get("parameters")) for call in calls]

    assert started("['annotation:X']") == [("a", None), ("b", None)]
    assert started("['*', '!a', '!c']") == [("b", None)]
    assert started("[{pipelineReference: 'pipeline.*', parameters: {n: 1}}, a]") == [
        ("b", {"n": 1}),
        ("a", None),
    ]
    for pipelines, words in (
        ("['annotation:y']", "matches no"),
        ("['*', '!d']", "matches no"),
        ("['!*']", "no pip"),
    ):
        with refused(words, "resources/a.yaml:4"):
            started(pipelines)


@pytest.mark.parametrize(
    ("texts", "names"),
    [(["type:Json"], "a"), (["!annotation:old"], "a"), (["dataset.*", "!dataset.a"], "b"), ([], "")],
)
def test_a_list_of_selectors(texts, names):
    bodies = {
        Address.parse("dataset.a"): {"type": "Json"},
        Address.parse("dataset.b"): {"annotations": ["Old"]},
    }
    matched = {at for at, body in bodies.items() if any_match(map(Selector, texts), at, body, {})}
    assert {at.name for at in matched} == set(names)
    assert select(texts, bodies) == (matched, [])


def test_a_risk_is_not_accepted_by_exclusion():
    with pytest.raises(Failure, match="cannot be accepted"):
        Consent.parse("mass-delete:!pipeline.A")


def test_a_variable_may_hold_a_list_of_selectors(load, tmp_path):
    config = "variables: {kept: [pipeline.A, pipeline.B]}\n"
    config += "protect: ${var.kept}\nignore: [trigger.T, '${var.kept}']"
    load("pipelines: {A: {}}", config)
    lifecycle = Selection(tmp_path).open().lifecycle
    assert list(map(str, lifecycle.protect)) == ["pipeline.A", "pipeline.B"]
    assert list(map(str, lifecycle.ignore)) == ["trigger.T", "pipeline.A", "pipeline.B"]


def test_a_secret_inside_a_variable_is_hidden_like_any_other(value):
    config = "variables: {db: {password: Zq8vT3kLm9Xw2Rb7Yp4N}}"
    assert "Zq8v" not in value("run ${var.db.password}", config)


def test_a_field_with_no_space_after_its_colon(load):
    with refused("put a space after the colon", "t.yaml:1:"):
        load(EACH, files={"t.yaml": "x: {a: 1, group:hourly}\n"})


@pytest.mark.parametrize(
    ("head", "use"),
    [
        ("each: {a: {password: %s}}", "'as ${each.password}'"),
        ("each: {a: {db: {apiKey: %s}}}", "'as ${each.db.apiKey}'"),
        ("each: [a]\ndefaults: {password: %s}", "'as ${each.password}'"),
        ("x-login: &login {token: %s}", "{$file: call.txt, with: *login}"),
    ],
)
def test_a_secret_in_a_field_or_an_argument_is_hidden_as_one_in_a_variable_is(load, head, use):
    source = f"{head % 'x7Kq2mZ9pL4vB8nR3t'}\npipelines:\n  P: {{description: {use}}}"
    found = load(source, files={"call.txt": "as ${with.token}"})["pipeline.P"]
    assert "x7Kq2mZ9pL4vB8nR3t" not in str(found.body)
    assert "(sensitive value)" in found.body["description"]


@pytest.mark.parametrize("table", ["- {name: x}\n- {name: y}\n", "x: erp\ny: crm\n", "x: [a]\ny: [b]\n"])
def test_a_table_of_another_shape_is_one_error(load, table):
    with pytest.raises(Failure) as caught:
        load(EACH, files={"t.yaml": table})
    assert [(one.place.file, one.place.line) for one in caught.value.diagnostics] == [("t.yaml", 1)]


@pytest.mark.parametrize("env", ["dev", "prod"])
def test_only_between_kinds_is_taken_for_a_missing_separator(load, env):
    with refused("Put --- before it", "resources/a.yaml:2:"):
        load("pipelines: {P: {}}\nonly: [prod]\ntriggers: {T: {pipelines: [P]}}", ENVIRONMENTS, env=env)


def test_an_unquoted_placeholder_as_a_key_in_braces(value):
    with refused("Put the text in quotes", "resources/a.yaml:3:"):
        value("[{${var.environment}: Failed}]")
