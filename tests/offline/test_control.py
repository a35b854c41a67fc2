"""Containers, variables and child pipelines."""

import pytest

from tests.offline.project import (
    activity,
    append,
    assign,
    call,
    copy,
    each,
    expression,
    fail,
    pipeline,
    until,
    wait,
    web,
)


def branch(name, condition, yes=(), no=()):
    return activity(
        name, "IfCondition", expression=expression(condition), ifTrueActivities=yes, ifFalseActivities=no
    )


def switch(value):
    cases = [{"value": "a", "activities": [assign("A", "text", "case")]}]
    return activity(
        "S", "Switch", on=expression(value), cases=cases, defaultActivities=[assign("D", "text", "default")]
    )


def test_a_failed_item_does_not_stop_the_rest(local):
    inner = branch("If", "@equals(item(), 0)", [fail("Zero")], [append("Keep", "list", "@item()")])
    run = local.run(each("Loop", "@range(0, 3)", inner, isSequential="true"))
    assert (run["status"], run["variables"]["list"], run["warnings"]) == ("Failed", [1, 2], [])
    assert run["message"].endswith("Operation on target Zero failed: boom")


@pytest.mark.parametrize(
    ("options", "seconds"), [({"isSequential": True}, 300), ({}, 20), ({"batchCount": 4}, 80)]
)
def test_turns_overlap_on_the_clock_up_to_the_batch(local, options, seconds):
    assert local.run(each("Loop", "@range(0, 30)", wait("W", seconds=10), **options))["seconds"] == seconds


def test_a_turn_does_not_see_the_results_of_the_one_before(local):
    inner = branch("If", "@equals(item(), 0)", [wait("First")])
    read = assign("Read", "text", "@activity('First').status", "If")
    assert (
        "'First' has not run"
        in local.run(each("Loop", "@range(0, 2)", inner, read, isSequential=True))["message"]
    )


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (each("A", "@variables('text')", wait("W")), "`items` must be a list, but it is text"),
        (branch("A", "@variables('count')", [wait("W")]), "must be true or false, but it is a number"),
        (switch("@variables('count')"), "`on` must be text"),
        (assign("A", "list", "@variables('text')"), "is of type Array, but the value is text"),
        (assign("A", "text", "@variables('count')"), "is of type String, but the value is a number"),
        (wait("A", seconds=expression("@sub(variables('count'), 1)")), "negative"),
        (append("A", "list", "@div(1, variables('count'))"), "`value` cannot be evaluated"),
        (each("A", "@union(range(0, 100000), createArray(-1))", wait("W")), "at most 100,000 items"),
    ],
)
def test_a_value_of_the_wrong_kind_fails_the_activity(local, step, cause):
    assert cause in local.run(step)["message"]


def test_switch_stops_where_letter_case_would_decide(local):
    assert local.run(switch("@toLower('A')"))["variables"]["text"] == "case"
    local.declare(switch("@toUpper('a')"))
    assert "only in letter case" in local.start(code=1).err
    assert local.run(switch("@toUpper('b')"))["variables"]["text"] == "default"


def test_filter_has_its_own_item_inside_a_loop(local):
    keep = activity(
        "Keep", "Filter", items=expression("@range(0, item())"), condition=expression("@greater(item(), 1)")
    )
    note = append("Note", "list", "@{item()}:@{activity('Keep').output.value}", "Keep")
    run = local.run(each("Loop", "@createArray(3, 4)", keep, note, isSequential=True))
    assert run["variables"]["list"] == ["3:[2]", "4:[2,3]"]
    assert run["activities"][0]["output"] == {"ItemsCount": 3, "FilteredItemsCount": 1, "Value": [2]}


def test_until_runs_its_body_first_and_goes_on_after_a_failure(local):
    loop = until("Poll", "@equals(activity('Ask').output?.state, 'done')", web("Ask"))
    run = local.run(loop, mocks={"Ask": [{"status": "Failed"}, {}, {"output": {"state": "done"}}]})
    assert [row["status"] for row in run["activities"]] == ["Failed", "Succeeded", "Succeeded", "Succeeded"]


def test_until_sees_a_parallel_branch_or_times_out(local):
    loop = until("Poll", "@variables('flag')", wait("Pause", seconds=60), timeout="0.01:00:00")
    assert local.run(loop, wait("Work", seconds=150), assign("Done", "flag", True, "Work"))["seconds"] == 180
    run = local.run(loop)
    assert (run["status"], run["seconds"]) == ("Failed", 3600)
    assert "timed out" in run["message"]


def test_an_endless_until_stops_the_run_and_nothing_catches_it(local):
    local.declare(until("Poll", "@variables('flag')", wait("Pause")), wait("Catch", {"Poll": "Failed"}))
    errors = local.start(code=1).err
    assert "'Poll' has not ended after 10,000 rounds" in errors
    assert "Catch" not in errors
    assert len(errors.splitlines()) < 30


@pytest.mark.parametrize(
    ("activities", "cause"),
    [
        ([call("Again", "Main")], "more than 100 deep"),
        ([call("Again", "Main", waits=False)], "more than 100 deep"),
        ([wait("W", seconds=1), call("A", "Main", "W"), call("B", "Main", "W")], "10,000 at once"),
        ([wait("W", seconds=expression("@mul(100000000, 100000000)"))], "more than 100 years"),
    ],
)
def test_a_runaway_stops_the_run(local, activities, cause):
    local.declare(*activities)
    assert cause in local.start(code=1).err


def test_appending_changes_no_value_that_was_read_before(local):
    main = pipeline(
        append("A", "list", 1),
        assign("Copy", "other", "@createArray(variables('list'))", "A"),
        append("B", "list", "@variables('list')", "Copy"),
        append("C", "list", 3, "B"),
    )
    main["variables"]["other"] = {"type": "Array"}
    variables = local.run(Main=main)["variables"]
    assert (variables["list"], variables["other"]) == ([1, [1], 3], [[1]])


def test_a_child_takes_arguments_and_returns_typed_values(local):
    values = {
        "twice": {"type": "Expression", "content": "@mul(pipeline().parameters.n, 2)"},
        "caller": {"type": "String", "content": "@{pipeline()?.TriggeredByPipelineName}"},
        "none": {"type": "Null"},
        "list": {"type": "Array", "content": [{"type": "Int", "content": 1}]},
        "inner": {
            "type": "Object",
            "content": [{"key": "ok", "value": {"type": "Boolean", "content": True}}],
        },
    }
    entries = [{"key": key, "value": value} for key, value in values.items()]
    returning = activity(
        "Return", "SetVariable", variableName="pipelineReturnValue", setSystemVariable=True, value=entries
    )
    read = append("Read", "list", "@activity('Call').output.pipelineReturnValue", "Call")
    run = local.run(call("Call", "Child", n=21), read, Child=pipeline(returning, n="Int"))
    assert run["variables"]["list"] == [
        {"twice": 42, "caller": "Main", "none": None, "list": [1], "inner": {"ok": True}}
    ]
    assert "Child/Return" in run["statuses"]


def test_a_parameter_that_a_child_is_not_given_is_null(local):
    child = pipeline(assign("A", "flag", "@equals(pipeline().parameters.n, null)"), n="Int")
    assert local.run(call("Call", "Child"), Child=child)["activities"][0]["output"]["value"] is True


def test_only_a_parent_that_waits_sees_the_child_fail(local):
    child = pipeline(wait("W", seconds=9), fail("F", "W"))
    run = local.run(call("Call", "Child"), Child=child)
    assert run["message"] == "Operation on target Call failed: Operation on target F failed: boom"
    run = local.run(call("Call", "Child", waits=False), Child=child)
    assert (run["status"], run["seconds"], run["statuses"]["Child/F"]) == ("Succeeded", 0, "Failed")


def test_fail_replaces_a_blank_message_and_a_code_that_is_not_text(local):
    step = activity("A", "Fail", message="@variables('text')", errorCode="@variables('count')")
    [row] = local.run(step)["activities"]
    assert row["error_code"] == "ErrorCodeNotString"
    assert "blank" in row["message"]


ITEMS = "@createArray('a', 'b')"


@pytest.mark.parametrize(
    ("activities", "warning"),
    [
        ([each("L", ITEMS, assign("A", "text", "@item()"))], "The value of the variable 'text' depends"),
        ([each("L", ITEMS, append("A", "list", "@item()"))], "The order of the items in the variable 'list'"),
        ([assign("A", "text", "a"), append("B", "list", "@variables('text')")], "'A' and 'B', which run in"),
        ([append("B", "list", "@variables('text')"), assign("A", "text", "a")], "'B' and 'A', which run in"),
        ([each("L", ITEMS, wait("A")), assign("B", "text", "@activity('A').status", "L")], "read from 'A'"),
        ([each("L", ITEMS, copy("A", "@{item()}.csv", "all.csv"))], "the dataset 'Csv' depends"),
        ([each("L", ITEMS, copy("A", "@{item()}.csv", "@{item()}.txt"))], None),
        ([each("L", ITEMS, assign("A", "flag", True))], None),
        ([each("L", "@range(0, 1)", assign("A", "count", "@item()"))], None),
        ([each("L", ITEMS, assign("A", "text", "@item()"), batchCount=1)], None),
        (
            [
                assign("A", "text", "a"),
                each("L", ITEMS, wait("W", seconds=expression("@length(variables('text'))")), after="A"),
            ],
            None,
        ),
        ([each("L", ITEMS, call("A", "Child", x="@item()"))], None),
    ],
)
def test_a_run_that_depends_on_the_order_of_parallel_work_says_so(local, activities, warning):
    for name in "ab":
        local.write(f"data/Lake/box/{name}.csv", "id\n1\n")
    run = local.run(
        *activities, Child=pipeline(assign("Own", "text", "@pipeline().parameters.x"), x="String")
    )
    assert run["status"] == "Succeeded"
    assert [warning in one for one in run["warnings"]] == ([True] if warning else [])
