"""Templates in the forms that Bicep compiles to."""

import json
import re

import pytest

from factoryctl.model.definition import mark
from tests.convert.helpers import all_text, bodies, secret_names, secure, write_json
from tests.convert.test_arm import describing, resource, template
from tests.support import run_cli

TABLES = {
    "tables": {"type": "array", "defaultValue": [{"name": "a", "on": True}, {"name": "b", "on": False}]}
}
A, B = "lambdaVariables('a')", "lambdaVariables('b')"
KEY = "listKeys(resourceId('Microsoft.Storage/storageAccounts', 'st'), '2023-01-01').keys[0].value"


@pytest.fixture
def run(tmp_path):
    def importing(document, *arguments, code=0):
        return run_cli(
            "import", write_json(tmp_path / ".arm/t.json", document), *arguments, cwd=tmp_path, code=code
        )

    return importing


def module(name, inner, parameters=None, **more):
    settings = {
        "expressionEvaluationOptions": {"scope": "inner"},
        "parameters": parameters or {},
        "template": inner,
    }
    return {"type": "Microsoft.Resources/deployments", "name": name, "properties": settings, **more}


def unset(result):
    return re.findall(r"^  (\S+)  string\b", result.out, re.M)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("[map(parameters('tables'), lambda('t', toUpper(lambdaVariables('t').name)))]", ["A", "B"]),
        ("[length(filter(parameters('tables'), lambda('t', lambdaVariables('t').on)))]", 1),
        ("[toObject(range(1, 2), lambda('n', string(lambdaVariables('n'))))]", {"1": 1, "2": 2}),
        ("[coalesce(tryGet(parameters('tables'), 0, 'size'), 7)]", 7),
        ('[union(json(\'{"a": {"x": 1}}\'), json(\'{"a": {"y": 2}}\'))]', {"a": {"x": 1, "y": 2}}),
        ("[items(createObject('b', 1, 'a', 2))[0].key]", "a"),
        (f"[reduce(range(1, 3), 10, lambda('a', 'b', 'i', add({A}, mul({B}, lambdaVariables('i')))))]", 18),
        (f"[reduce(createArray(), 'x', lambda('a', 'b', {B}))]", "x"),
        (f"[sort(createArray(2, 3, 1), lambda('a', 'b', greater({A}, {B})))]", [3, 2, 1]),
        (
            f"[sort(split('bb c aa', ' '), lambda('a', 'b', less(length({A}), length({B}))))]",
            ["c", "bb", "aa"],
        ),
        (f"[groupBy(split('ab b ac', ' '), lambda('a', first({A})))]", {"a": ["ab", "ac"], "b": ["b"]}),
        (f"[mapValues(createObject('x', 1), lambda('a', add({A}, 1)))]", {"x": 2}),
        ("[objectKeys(createObject('b', 1, 'a', 2))]", ["a", "b"]),
        ("[intersection(createArray(3, 1, 3, 2), createArray(2, 3))]", [3, 2]),
        ("[intersection(createObject('a', 1, 'b', 2), createObject('a', 1, 'b', 3))]", {"a": 1}),
        ("[createArray(lastIndexOf('aXbx', 'X'), lastIndexOf(createArray(1, 1, 2), 1))]", [3, 1]),
        ("[createArray(indexFromEnd(range(1, 3), 1), tryIndexFromEnd(range(1, 3), 4))]", [3, None]),
        ("[coalesce(first(createArray()), last(createArray()), 'none')]", "none"),
        ("[split('a,b;c', createArray(',', ';'))]", ["a", "b", "c"]),
        ("[base64ToJson(base64('[1]'))]", [1]),
        ("[uriComponentToString(base64ToString(base64('a%20b')))]", "a b"),
        ("[extensionResourceId('/s', 'A.B/c', 'd')]", "/s/providers/A.B/c/d"),
        ("[tenantResourceId('A.B/c', 'd')]", "/providers/A.B/c/d"),
        ("[createArray(true(), False( ), null(), 'null()')]", [True, False, None, "null()"]),
        ("[format('{0:D3}/{1:d2}/{{0:D3}}', 7, -1)]", "007/-01/{0:D3}"),
        ("[padLeft(7, 3, '0')]", "007"),
        ("[own.twice('a.b(')]", "a.b(a.b("),
        ("[variables('squares')]", [1, 4, 9]),
        (
            {"copy": [{"name": "n", "count": 2, "input": "[copyIndex('n', 5)]"}], "m": 1},
            {"m": 1, "n": [5, 6]},
        ),
    ],
)
def test_what_the_template_determines_is_worked_out(run, tmp_path, expression, value):
    body = {"value": "[concat(parameters('text'), parameters('text'))]"}
    functions = [
        {"namespace": "own", "members": {"twice": {"parameters": [{"name": "text"}], "output": body}}}
    ]
    square = "[mul(copyIndex('squares', 1), copyIndex('squares', 1))]"
    variables = {"copy": [{"name": "squares", "count": 3, "input": square}]}
    run(describing(expression, parameters=TABLES, functions=functions, variables=variables))
    assert bodies(tmp_path)["pipeline.P"]["description"] == value


def test_a_loop_of_modules_gives_each_turn_its_own_arguments(run, tmp_path):
    pipeline = resource("pipelines", "", {}) | {"name": "[format('f/Load_{0}', parameters('name'))]"}
    inner = {"parameters": {"name": {"type": "string"}}, "resources": [pipeline]}
    arguments = {
        "name": {"value": "[format('{0}{1}', parameters('tables')[copyIndex()].name, copyIndex(1))]"}
    }
    loop = {"name": "each", "count": "[length(parameters('tables'))]"}
    run(template(module("m", inner, arguments, copy=loop), parameters=TABLES))
    assert set(bodies(tmp_path)) == {"pipeline.Load_a1", "pipeline.Load_b2"}


def test_the_longest_loop_may_read_its_whole_list_on_every_turn(run, tmp_path):
    rows = {"rows": {"type": "array", "defaultValue": [{"name": f"table_{n:060}"} for n in range(800)]}}
    value = "[format('{0}/{1}', parameters('rows')[copyIndex('n')].name, length(parameters('rows')))]"
    run(describing({"copy": [{"name": "n", "count": 800, "input": value}]}, parameters=rows))
    assert bodies(tmp_path)["pipeline.P"]["description"]["n"][-1].endswith("799/800")


def test_nested_loops_are_refused_past_the_limit(run):
    value = 1
    for name in "abc":
        value = {"copy": [{"name": name, "count": 800, "input": value}]}
    assert "more than 100,000 times" in run(describing(value), code=1).err


def test_a_function_that_calls_itself_is_refused(run):
    functions = [{"namespace": "own", "members": {"f": {"output": {"value": "[own.f()]"}}}}]
    assert "nested too deeply" in run(describing("[own.f()]", functions=functions), code=1).err


def test_each_value_that_only_a_deployment_knows_is_one_variable(run, tmp_path):
    values = [
        "[format('st{0}', uniqueString('a'))]",
        "[uniqueString('a')]",
        "[take(uniqueString('b'), 5)]",
        "[reference('lake').primaryEndpoints.dfs]",
    ]
    document = describing(values, variables={"unused": "[guid('c')]"})
    names = unset(run(document))
    assert [name.partition("_")[0] for name in names] == ["uniqueString", "take", "dfs"]
    run(document, "--force", *(f"--var={name}={value}" for name, value in zip(names, "xyz", strict=True)))
    assert bodies(tmp_path)["pipeline.P"]["description"] == ["stx", "x", "y", "z"]


def test_a_listed_key_is_a_secret_even_after_a_function(run, tmp_path):
    settings = {
        "connectionString": f"[format('AccountName=st;AccountKey={{0}}', {KEY})]",
        "accountKey": secure(f"[{KEY}]"),
        "note": f"[base64({KEY})]",
    }
    result = run(
        template(resource("linkedServices", "L", {"type": "AzureBlobStorage", "typeProperties": settings}))
    )
    assert (len(secret_names(tmp_path)), unset(result)) == (2, [])


def test_a_module_without_artifacts_needs_no_value_and_gives_its_outputs(run, tmp_path):
    inner = {
        "parameters": {"name": {"type": "string"}},
        "resources": [{"type": "Microsoft.Storage/storageAccounts", "name": "[uniqueString('a')]"}],
        "outputs": {"url": {"value": "[format('https://{0}/', parameters('name'))]"}},
    }
    storage = module(
        "st", inner, {"name": {"value": "[parameters('text')]"}}, condition="[empty(parameters('unset'))]"
    )
    url = "[reference(resourceId('Microsoft.Resources/deployments', 'st'), '2022-09-01').outputs.url.value]"
    assert unset(run(template(storage, resource("pipelines", "P", {"description": url})))) == []
    assert "https://${var.text}/" in all_text(tmp_path)


def test_a_value_passed_to_a_secure_parameter_of_a_module_is_not_written(run, tmp_path):
    pipeline = resource("pipelines", "", {"description": "[parameters('word')]"}) | {"name": "f/P"}
    inner = {"parameters": {"word": {"type": "securestring"}}, "resources": [pipeline]}
    run(template(module("m", inner, {"word": {"value": "hunter2"}})))
    assert "hunter2" not in all_text(tmp_path)
    assert secret_names(tmp_path) == {"WORD"}


def test_a_template_that_stops_itself_gives_its_reason(run):
    assert "No region" in run(describing("[coalesce(null(), fail('No region'))]"), code=1).err


def test_coalesce_stops_at_its_first_value(run, tmp_path):
    run(describing("[coalesce('a', fail('unreachable'))]"))
    assert bodies(tmp_path)["pipeline.P"]["description"] == "a"


def test_a_reduce_that_doubles_is_refused_past_the_limit(run):
    doubling = f"[reduce(range(0, 99), 'x', lambda('a', 'b', concat({A}, {A})))]"
    assert "expands to more than" in run(describing(doubling), code=1).err


LOGIN = {"user": "hunter1", "more": {"word": "hunter2", "pin": 987654}}
USES = [
    "[parameters('login').user]",
    "[concat('x', parameters('login').more.word)]",
    "[parameters('login').USER]",
]


@pytest.mark.parametrize("given", ["nowhere", "empty default", "default", "file", "vault", "--var", "$ref"])
def test_each_member_of_a_secure_object_is_a_secret(run, tmp_path, given):
    default = {"empty default": {"defaultValue": {}}, "default": {"defaultValue": LOGIN}}.get(given, {})
    declared = {"$ref": "#/definitions/t"} if given == "$ref" else {"type": "secureObject", **default}
    entry = {"reference": {"secretName": "s"}} if given == "vault" else {"value": LOGIN}
    if given in ("file", "vault", "$ref"):
        write_json(tmp_path / ".arm/t.parameters.json", {"login": entry})
    document = describing(USES, parameters={"login": declared}, definitions={"t": {"type": "secureObject"}})
    result = run(document, *([f"--var=login={json.dumps(LOGIN)}"] if given == "--var" else []))
    assert "hunter" not in all_text(tmp_path) + result.text
    assert secret_names(tmp_path) == {"LOGIN_USER", "LOGIN_MORE_WORD"}


def test_a_whole_secure_object_needs_its_keys(run, tmp_path):
    uses = [
        "[parameters('login')]",
        "[if(and(contains(parameters('login'), 'a'), not(empty(parameters('login')))), 1, 2)]",
        "[coalesce(tryGet(parameters('login'), 'a'), '')]",
        "[items(parameters('login'))[1].value]",
    ]
    declared = {"login": {"type": "secureObject"}}
    for use in uses:
        assert '{"KEY": ""}' in run(describing(use, parameters=declared), code=1).err
    run(describing(uses, parameters=declared), '--var=login={"a": "", "b": ""}')
    a, b = mark("LOGIN_A"), mark("LOGIN_B")
    assert bodies(tmp_path)["pipeline.P"]["description"] == [{"a": a, "b": b}, 1, a, b]


@pytest.mark.parametrize("argument", [LOGIN, "[parameters('plain')]", None])
def test_a_secure_object_of_a_module_is_not_written(run, tmp_path, argument):
    pipeline = resource("pipelines", "", {"description": "[parameters('login')]"}) | {"name": "f/P"}
    inner = {
        "parameters": {"login": {"type": "secureObject", "defaultValue": LOGIN}},
        "resources": [pipeline],
    }
    plain = {"plain": {"type": "object", "defaultValue": LOGIN}}
    result = run(template(module("m", inner, argument and {"login": {"value": argument}}), parameters=plain))
    assert not re.search("hunter|987654", all_text(tmp_path) + result.text)
    assert secret_names(tmp_path) == {"LOGIN_USER", "LOGIN_MORE_WORD", "LOGIN_MORE_PIN"}


def test_a_secure_property_of_a_declared_type_is_not_written(run, tmp_path):
    row = {"type": "object", "properties": {"host": {"type": "string"}, "word": {"type": "securestring"}}}
    rows = {"type": "array", "items": {"$ref": "#/definitions/row"}}
    write_json(tmp_path / ".arm/t.parameters.json", {"rows": {"value": [{"host": "h", "word": "hunter2"}]}})
    run(describing("[parameters('rows')[0]]", parameters={"rows": rows}, definitions={"row": row}))
    assert bodies(tmp_path)["pipeline.P"]["description"] == {"host": "h", "word": mark("ROWS_0_WORD")}
    assert "hunter2" not in all_text(tmp_path)


def test_a_module_for_another_resource_group_gives_that_group_s_ids(run, tmp_path):
    ids = ["[resourceId('A.B/c', 'd')]", "[resourceGroup().name]", "[resourceGroup().location]"]
    inner = {"resources": [resource("pipelines", "", {"description": ids}) | {"name": "f/P"}]}
    middle = {"resources": [module("m", inner, resourceGroup="other")]}
    (location,) = unset(run(template(module("outer", middle, subscriptionId="s"))))
    run(template(module("outer", middle, subscriptionId="s")), "--force", f"--var={location}=uksouth")
    assert location.startswith("location_")
    expected = ["/subscriptions/s/resourceGroups/other/providers/A.B/c/d", "other", "uksouth"]
    assert bodies(tmp_path)["pipeline.P"]["description"] == expected
