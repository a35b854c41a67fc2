"""What the recorded cases leave out: the clock, random values, limits, and any input at all."""

import random
import uuid
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from factoryctl.expressions.context import GivenContext
from factoryctl.expressions.dotnet.json import write_json
from factoryctl.expressions.evaluate import evaluate
from factoryctl.expressions.functions import FUNCTIONS
from factoryctl.expressions.syntax import ExpressionError, LimitError
from factoryctl.model.tree import identical
from tests.expressions.generate import CONTEXT, expressions

NOW = datetime(2030, 3, 31, 6, 7, 8, 120_000, UTC)


def value(text, **values):
    return evaluate(text, GivenContext(values or CONTEXT, NOW))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@utcNow()", "2030-03-31T06:07:08.1200000Z"),
        ("@getPastTime(1, 'Month', 'd')", "2/28/2030"),
        ("@getFutureTime(2, 'hour', 'h:mm:ss.FFF tt')", "8:07:08.12 AM"),
        ("@formatDateTime('13:05', 's')", "2030-03-31T13:05:00"),
        ("@formatDateTime('Tue, 1 Jan 2030 3 PM GMT', 'u')", "2030-01-01 15:00:00Z"),
        ("@formatDateTime('2030-01-02-05:30', 's')", "2030-01-02T05:30:00"),
        ("@formatDateTime(utcNow(), 'D', 'pl-PL')", "niedziela, 31 marca 2030"),
        ("@convertFromUtc(utcNow(), 'w. europe standard time', 'HH:mm')", "08:07"),
        ("@array(createArray(1))", [1]),
        ("@string(createArray(1e16, 1e17, 0.00001))", "[10000000000000000.0,1E+17,1E-05]"),
        ("@json('/* c */ {a: [''x'', 0x10, .5,],}')", {"a": ["x", 16, 0.5]}),
        ("@xpath(xml('<a><b>1</b></a>'), 'string(a/b)')", "1"),
        ("@string(xpath(xml('<a><b><c></c><d/></b></a>'), '//b')[0])", "<b>\n  <c></c>\n  <d />\n</b>"),
        ("@rand(3, 4)", 3),
    ],
)
def test_values(text, expected):
    assert identical(value(text), expected)


def test_triggers_come_from_the_context():
    text = "@{triggerBody().fileName} @{triggerOutputs().windowEndTime} @{trigger().outputs.windowEndTime}"
    assert value(text, triggerBody={"fileName": "a"}, trigger={"outputs": {"windowEndTime": "t"}}) == "a t t"


def test_guids_differ_within_a_context_and_repeat_with_its_seed():
    first, second = guids = value("@createArray(guid(), guid('B'))")
    assert uuid.UUID(first).version == 4
    assert uuid.UUID(first) != uuid.UUID(second)
    assert value("@createArray(guid(), guid('B'))") == guids


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("a @{add(1, div(2, 0))}", "div(2, 0))}"),
        ("@concat(1, toLower(2))", "2))"),
        ("@pipeline().parameters.o.B.nope", "nope"),
    ],
)
def test_an_error_points_at_its_cause(text, culprit):
    with pytest.raises(ExpressionError) as caught:
        value(text)
    assert text[caught.value.position :] == culprit


def _doubled(item, times):
    for _ in range(times):
        item = [item, item]
    return item


BOMB = '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><a>&c;</a>'


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("@" + "replace(" * 9 + "'a'" + ", 'a', 'aaaaaaaaaa')" * 9, None),
        ("@join(range(0, 100000), item())", "x" * 1000),
        ("@concat(item(), item())", "x" * 5_000_000),
        ("@" + "base64(" * 100 + "'a'" + ")" * 100, None),
        ("@string(item())", _doubled("x" * 10_000, 60)),
        ("@json(item())", "[" * 100_000),
        ("@xml(item())", "<a>" * 5000 + "</a>" * 5000),
        ("@xml(item())", BOMB),
        ("@xml(item())", '<!DOCTYPE a SYSTEM "a.dtd"><a/>'),
        ("@xpath(xml(binary(item())), '/a')", BOMB),
        ("@xpath(xml(item()), '//*[//*[//*[//c]]]')", "<a>" + "<b/>" * 1000 + "</a>"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_what_would_exhaust_the_machine_is_refused(text, item):
    with pytest.raises(LimitError):
        value(text, item=item)


@pytest.mark.parametrize(
    "text",
    [
        *(f"@formatDateTime('2030-03-01', '{form}', 'de-DE')" for form in ("d", "G", "ddd", "d MMM")),
        "@greater('ё', 'я')",
        "@indexOf('cafe\u0301', 'é')",
    ],
)
def test_what_might_differ_from_the_service_is_refused(text):
    with pytest.raises(LimitError):
        value(text)


def test_other_alphabets_compare_where_their_letters_do_not_decide():
    assert value("@and(less('я1', 'я2'), less('1', 'я'), lessOrEquals('я', 'я'))") is True


def test_the_deepest_expression_that_parses_can_be_evaluated():
    assert value("@" + "add(1," * 200 + "0" + ")" * 200) == 200


def _gives_json_or_an_error(text):
    with suppress(ExpressionError):
        assert write_json(value(text))


def test_generated_and_damaged_expressions_never_crash():
    rng = random.Random(1)
    for text in expressions(1, 3000):
        _gives_json_or_an_error(text)
        at = rng.randrange(len(text))
        _gives_json_or_an_error(text[:at] + rng.choice(["", *"'(),.?[]@{}9-e\0\ud800"]) + text[at + 1 :])


ODD = [
    *(
        "null",
        "true",
        "0",
        "-1",
        "1.5",
        "9223372036854775807",
        "-9223372036854775808",
        "1e999",
        "float('NaN')",
    ),
    *(
        "''",
        "'%'",
        "'\0'",
        "'\ud800'",
        "'😀'",
        "'٣'",
        "'UTC'",
        "'Tokyo Standard Time'",
        "'Year'",
        "'de'",
        "'//*'",
    ),
    *(
        "'0001-01-01'",
        "'9999-12-31T23:59:59.9999999Z'",
        "json('[]')",
        "json('[[null]]')",
        "json('{\"\":{}}')",
    ),
    *("binary('a')", "xml('<a b=\"1\"/>')", f"json('{'9' * 400}')", "json('{\"$content\":1}')", "'data:,%'"),
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_crashes_on_odd_arguments(name):
    rng = random.Random(name)
    least, most = FUNCTIONS[name].counts
    for _ in range(200 if most else 1):
        _gives_json_or_an_error(f"@{name}({','.join(rng.choices(ODD, k=rng.randint(least, min(most, 4))))})")
