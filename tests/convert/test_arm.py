"""From ARM templates to YAML, and back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factoryctl.convert.arm import functions
from factoryctl.convert.arm.reader import read_template
from factoryctl.convert.placeholders import SecretNames
from factoryctl.model.definition import mark
from factoryctl.model.diagnostics import Failure
from tests.convert.helpers import WAIT, all_text, bodies, schedule, secure, snapshot, web, write_json
from tests.support import run_cli

PARAMETERS = {
    "factoryName": {"type": "string"},
    "text": {"type": "string", "defaultValue": "Ab"},
    "number": {"type": "int", "defaultValue": 5},
    "list": {"type": "array", "defaultValue": [1, {"a": "[[x]"}]},
    "unset": {"type": "string", "metadata": {"description": "Yours\nto fill"}},
    "Db_password": {"type": "secureString", "defaultValue": "hunter2"},
}


def resource(collection, name, properties, **more):
    return {
        "name": f"[concat(parameters('factoryName'), '/{name}')]",
        "type": f"Microsoft.DataFactory/factories/{collection}",
        "properties": properties,
        **more,
    }


def template(*resources, parameters=None, **more):
    return {"parameters": PARAMETERS | (parameters or {}), "resources": list(resources), **more}


def describing(value, **more):
    return template(resource("pipelines", "P", {"description": value}), **more)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def run(root, tmp_path):
    def importing(document, *arguments, code=0):
        return run_cli(
            "import", write_json(tmp_path / "arm/t.json", document), *arguments, cwd=root, code=code
        )

    return importing


@pytest.mark.parametrize(
    ("expression", "spelling", "value"),
    [
        ("[[dbo].[t]", '"[dbo].[t]"', "[dbo].[t]"),
        ("[dbo] x", '"[dbo] x"', "[dbo] x"),
        ("[parameters('NUMBER')]", "${var.number}", 5),
        ("[parameters('list')]", "${var.list}", [1, {"a": "[x]"}]),
        ("[ Concat('it''s ${var.', parameters('text'), 1) ]", "it's $${var.${var.text}1", "it's ${var.Ab1"),
        ("[concat('$', parameters('number'))]", "${var.dollarSign}${var.number}", "$5"),
        ("[format('{{{1}}}{0}', parameters('text'), 'z')]", '"{z}${var.text}"', "{z}Ab"),
        ("[string(parameters('number'))]", '"5"', "5"),
        ("[if(greater(parameters('number'), 1), toUpper(parameters('text')), newGuid())]", "AB", "AB"),
        ("[parameters('list')[1].A]", '"[x]"', "[x]"),
        (
            "[dateTimeAdd('2030-01-02T00:00:00Z', '-P1DT1H')]",
            '"2029-12-31T23:00:00Z"',
            "2029-12-31T23:00:00Z",
        ),
        (
            "[resourceId('s', 'g', 'A.B/c/d', 'x', 'y')]",
            "/subs",
            "/subscriptions/s/resourceGroups/g/providers/A.B/c/x/d/y",
        ),
    ],
)
def test_expressions(run, root, expression, spelling, value):
    run(describing(expression))
    assert f"description: {spelling}" in all_text(root)
    assert bodies(root)["pipeline.P"]["description"] == value


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (describing("[concat('a', pickZones('x'))]"), "The ARM function pickZones() cannot be evaluated"),
        (describing("[toLower(parameters('unset'))]"), "--var unset=VALUE"),
        (describing("[toLower(parameters('Db_password'))]"), "secure parameter"),
        (describing("[parameters('txet')]"), "Did you mean 'text'"),
        (describing("[dbo].[t]"), "start it with [["),
        (describing("[div(1, 0)]"), "div() cannot be evaluated with these arguments"),
        (describing("[" + "string(" * 500 + "1" + ")" * 500 + "]"), "nested more than"),
        (describing("[variables('a')]", variables={"a": "[variables('a')]"}), "a -> a"),
        (template(resource("pipelines", "P", {}, copy={"count": 801})), "`count` from 0 to 800"),
        (template(resource("pipelines", "P", {}), resource("pipelines", "p", {})), "twice"),
    ],
)
def test_what_cannot_be_evaluated_is_named_with_its_place(run, root, document, message):
    error = run(document, code=1).err
    assert message in error
    assert "t.json:" in error
    assert "hunter2" not in error
    assert not snapshot(root)


@pytest.mark.parametrize("double", ["[concat({0}, {0})]", "[createArray({0}, {0})]"])
@pytest.mark.parametrize("section", ["variables", "parameters"])
def test_expansion_is_bounded(run, section, double):
    chain = {f"v{n}": double.format(f"{section}('v{n - 1}')") for n in range(1, 26)} | {"v0": "x" * 50_000}
    if section == "parameters":
        chain = {name: {"type": "string", "defaultValue": value} for name, value in chain.items()}
    result = run(describing(f"[toLower({section}('v25'))]", **{section: chain}), code=1)
    assert "t.json:" in result.err


def test_comments_commas_and_text_over_lines_keep_their_line_numbers(root, tmp_path):
    text = """// "a comment"
    {"resources": [ /* it's
      here */ {"name": "f/P", "type": "Microsoft.DataFactory/factories/pipelines",
      "properties": {"description": "http://a/*b*/,]
    c", "annotations": ["VALUE",],},},],}"""
    file = tmp_path / "t.json"
    file.write_text(text.replace("VALUE", "[pickZones('x')]"))
    assert "t.json:5:" in run_cli("import", file, cwd=root, code=1).err
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    run_cli("import", file, cwd=root)
    assert bodies(root)["pipeline.P"] == {"description": "http://a/*b*/,]\n    c", "annotations": ["VALUE"]}


def test_a_parameter_without_a_value_is_left_for_the_user(run, root):
    assert "unset  string: Yours to fill" in run(describing("[parameters('unset')]")).out
    assert "The variable 'unset' is not set" in run_cli("validate", cwd=root, code=1).err
    config = root / "factoryctl.yaml"
    config.write_text(config.read_text().replace("# unset:", "unset: mine"))
    assert bodies(root)["pipeline.P"]["description"] == "mine"


def test_each_environment_takes_its_own_parameters_file(run, root, tmp_path):
    (root / "factoryctl.yaml").write_text("environments:\n  prod:  # the real one\n    factory: adf\n")
    write_json(tmp_path / "arm/t.parameters.json", {"parameters": {"TEXT": {"value": "[dev]"}}})
    prod = write_json(tmp_path / "prod.json", {"parameters": {"text": {"value": "${var.prod}"}}})
    run(describing("[parameters('text')]"))
    run(describing("[parameters('text')]"), "--env", "prod", "--parameters", prod)
    assert bodies(root)["pipeline.P"]["description"] == "[dev]"
    assert bodies(root, "prod")["pipeline.P"]["description"] == "${var.prod}"
    assert "# the real one" in all_text(root)


def test_a_new_artifact_does_not_take_the_value_of_another_templates_parameter(run, root):
    run(describing("[parameters('text')]"))
    other = template(
        resource("pipelines", "Q", {"description": "[parameters('text')]"}),
        parameters={"text": {"type": "string", "defaultValue": "Other"}},
    )
    before = snapshot(root)
    assert "The variable 'text' has another value" in run(other, code=1).err
    assert snapshot(root) == before
    run(other, "--var", "text=Ab")
    assert bodies(root)["pipeline.Q"]["description"] == "Ab"


def test_no_secret_is_written_however_the_template_passes_it(run, root, tmp_path):
    plain = {"pin": "hunter2-a", "link": "Server=s;Password=hunter2-b", "bearer": "hunter2-c", "host": "db"}
    parameters = {name: {"type": "string", "defaultValue": value} for name, value in plain.items()}
    parameters |= {"vaulted": {"type": "string"}, "blank": {"type": "secureString"}}
    parameters["whole"] = {"type": "object", "defaultValue": {"url": "u", "key": "hunter2-d"}}
    given = {"vaulted": {"reference": {"secretName": "x"}}, "blank": {"value": ""}}
    write_json(tmp_path / "arm/t.parameters.json", {"parameters": given})
    connection = "[concat('Server=', parameters('host'), ';Pwd=hunter2-e;Token=', parameters('Db_password'))]"
    settings = {
        "password": secure("[parameters('pin')]"),
        "connectionString": "[parameters('link')]",
        "other": secure(connection),
        "user": "[parameters('vaulted')]",
        "sas": "[parameters('blank')]",
        "accountKey": "hunter2-f",
    }
    call = web("W", "u", headers={"Authorization": "[concat('Bearer ', parameters('bearer'))]"})
    result = run(
        template(
            resource("linkedServices", "A", {"type": "Odbc", "typeProperties": settings}),
            resource(
                "linkedServices", "B", {"type": "AzureSearch", "typeProperties": "[parameters('whole')]"}
            ),
            resource("pipelines", "P", {"activities": [call], "description": "[parameters('pin')]"}),
            parameters=parameters,
        )
    )
    assert "hunter2" not in all_text(root) + result.text
    found = bodies(root)
    assert found["linkedService.A"]["typeProperties"] == {
        "password": secure(mark("PIN")),
        "connectionString": f"Server=s;Password={mark('LINK')}",
        "other": secure(f"Server=db;Pwd={mark('A_OTHER')};Token={mark('DB_PASSWORD')}"),
        "user": mark("VAULTED"),
        "sas": mark("BLANK"),
        "accountKey": mark("A_ACCOUNT_KEY"),
    }
    assert found["linkedService.B"]["typeProperties"] == {"url": "u", "key": mark("WHOLE")}
    assert "Authorization: Bearer ${secret.BEARER}" in all_text(root)
    assert "LINK\n      the variable link" in result.out


def test_nested_resources_conditions_and_other_services(run, root):
    inner = {
        "parameters": {"n": {"type": "string"}},
        "resources": [
            {"name": "[concat('f/', parameters('n'))]", "type": "Microsoft.DataFactory/factories/pipelines"}
        ],
    }
    nested = {
        "expressionEvaluationOptions": {"scope": "inner"},
        "template": inner,
        "parameters": {"n": {"value": "Inner"}},
    }
    factory = {
        "name": "f",
        "type": "Microsoft.DataFactory/factories",
        "properties": {"globalParameters": {"stage": {"type": "string", "value": "dev"}}},
        "resources": [
            {"name": "Child", "type": "pipelines"},
            {"name": "Off", "type": "pipelines", "condition": False},
        ],
    }
    others = [
        {"name": "d", "type": "Microsoft.Resources/deployments", "properties": nested},
        {"name": "[guid()]", "type": "Microsoft.Storage/storageAccounts"},
    ]
    result = run(template(factory, *others))
    assert set(bodies(root)) == {"globalParameter.stage", "pipeline.Child", "pipeline.Inner"}
    assert "Microsoft.Storage/storageAccounts" in result.err
    assert "its condition is false" in result.err


def test_an_exported_template_imports_as_the_same_definitions(root, tmp_path):
    tricky = ["[dbo].[t]", "[[x]", "[[x] y", "[x", "it's ${secret.TOKEN}]", "${secret.TOKEN}", "$${var.a}"]
    declared = {
        "pipelines": {
            "It's": {"activities": [WAIT], "annotations": tricky, "variables": {"[k]": {"type": "String"}}}
        },
        "triggers": {"T": schedule("It's")},
        "globalParameters": {"g": {"type": "Int", "value": 1}},
        "managedVirtualNetworks": {"default": {}},
        "managedPrivateEndpoints": {"e": {"groupId": "blob"}},
    }
    write_json(root / "resources/main.yaml", declared)
    result = run_cli("export", "../adf_publish/adf", "--format", "arm", cwd=root, env={"TOKEN": "hunter2"})
    assert "hunter2" not in all_text(tmp_path / "adf_publish") + result.text
    exported = json.loads((tmp_path / "adf_publish/adf/ARMTemplateForFactory.json").read_text())
    assert exported["parameters"]["TOKEN"] == {"type": "secureString"}
    needs = {item["type"].rpartition("/")[2]: item["dependsOn"] for item in exported["resources"]}
    assert needs["triggers"] == [
        "[resourceId('Microsoft.DataFactory/factories/pipelines', parameters('factoryName'), 'It''s')]"
    ]
    (again := tmp_path / "again").mkdir()
    run_cli("import", "../adf_publish", cwd=again)
    assert bodies(again) == bodies(root)


NAMES = [
    *functions.JOINING,
    *functions.BUILDING,
    *functions.COMPUTING,
    "if",
    "json",
    "resourceId",
    "resourceGroup",
    "variables",
    "x.y",
]
ATOMS = [
    "0",
    "1",
    "-3",
    "9223372036854775807",
    "''",
    "'a/b'",
    "'{0}'",
    "'[1]'",
    "'P1D'",
    "'2030-01-01'",
    "'v'",
    "true()",
    "null()",
]
ATOMS += [f"parameters('{name}')" for name in PARAMETERS]
expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(
        lambda name, arguments, tail: f"{name}({', '.join(arguments)}){tail}",
        st.sampled_from(NAMES),
        st.lists(inner, max_size=3),
        st.sampled_from(["", "", "", ".a", "[0]"]),
    ),
    max_leaves=6,
)
noise = st.lists(st.sampled_from([*"[]()',. \n-\\\"²é", "concat", "1"]), max_size=12).map("".join)
KEYS = [
    "name",
    "type",
    "properties",
    "resources",
    "condition",
    "template",
    "templateLink",
    "parameters",
    "value",
    "defaultValue",
    "copy",
]
WORDS = [
    "f/P",
    "Microsoft.DataFactory/factories",
    "Microsoft.Resources/deployments",
    "globalParameters",
    "t.json",
]
shapes = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS) | expressions.map("[{}]".format),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)
kinds = st.sampled_from([*WORDS[1:3], *(f"{WORDS[1]}/{name}" for name in ("pipelines", "globalparameters"))])
fuzzed_templates = st.one_of(
    (expressions | noise).map(lambda text: describing(f"[{text}]", variables={"v": {"a": 1}})),
    st.builds(
        lambda form, more, parameter: template(
            {"name": "f/P", "type": form} | more, parameters={"text": parameter}
        ),
        kinds,
        st.dictionaries(st.sampled_from(KEYS), shapes, max_size=3),
        shapes,
    ),
    st.dictionaries(st.sampled_from(["resources", "parameters", "variables"]), shapes),
).map(json.dumps)


@settings(max_examples=300)
@given(fuzzed_templates, st.just("") | noise, st.integers(0, 2000))
def test_fuzzed_templates_import_or_are_refused_with_a_place(tmp_path, text, damage, position):
    file = tmp_path / "t.json"
    file.write_text(text[:position] + damage + text[position:])
    try:
        assert read_template(file, None, {}, SecretNames()).bodies
    except Failure as failure:
        assert all(found.place for found in failure.diagnostics)


def test_importing_again_beside_other_artifacts_keeps_the_names_of_secrets(run, root):
    write_json(root / "resources/mine.yaml", {"pipelines": {"Mine": {}}})
    link = {"link": {"type": "string", "defaultValue": "Server=a;Password=hunter2"}}
    document = describing("[parameters('link')]", parameters=link)
    run(document)
    before = snapshot(root)
    assert run(document, "--force").err == ""
    assert snapshot(root) == before


def test_a_secret_in_a_parameters_description_is_not_copied(run, root):
    link = {"link": {"type": "string", "metadata": {"description": "Now Server=a;Password=hunter2;"}}}
    result = run(describing("[parameters('link')]", parameters=link))
    assert "Server=a" in result.out
    assert "hunter2" not in all_text(root) + result.text
