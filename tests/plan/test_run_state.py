"""Whether a trigger should run, as tables. True is running, False is stopped, None is unset or absent."""

from dataclasses import replace

import pytest

from factoryctl.model.address import Address
from factoryctl.model.definition import Definition
from factoryctl.plan.plan import Drifted
from factoryctl.plan.run_state import RunState, declared_by_rollback, explains_difference, without_pause
from factoryctl.state.journal import Effects
from factoryctl.state.state import Command, Effect, Pause, Record, State

DAILY = Address.parse("trigger.Daily")


def left(running, enforced):
    return Record(Definition({}), running=running, enforced=enforced)


@pytest.mark.parametrize(
    ("facts", "enforced", "desired"),
    [
        (RunState(True, None), True, True),
        (RunState(False, None), False, False),
        (RunState(None, None), None, False),
        (RunState(True, False), True, True),
        (RunState(False, True), False, False),
        (RunState(None, True), None, True),
        (RunState(None, False), None, False),
        (RunState(None, None, restart_pending=True), None, True),
        (RunState(False, None, restart_pending=True), False, False),
        (RunState(True, None, paused=True), True, False),
        (RunState(None, True, paused=True), None, False),
        (RunState(None, None, inherited=True), None, True),
        (RunState(False, None, inherited=True), False, False),
        (RunState(True, None, ignored=True, inherited=False), None, False),
        (RunState(None, False, unreleased=Effect.STOPPED), None, True),
        (RunState(None, False, unreleased=Effect.CREATED), None, False),
        # An ignored runtimeState counts until the first start.
        (RunState(True, None, ignored=True), True, True),
        (RunState(True, False, left(False, True), ignored=True), True, True),
        (RunState(True, False, left(True, True), ignored=True), None, False),
        (RunState(True, False, ignored=True), None, False),
        (RunState(False, True, left(False, False), ignored=True), None, True),
    ],
)
def test_what_an_apply_makes_of_it(facts, enforced, desired):
    assert (facts.enforced, facts.desired) == (enforced, desired)


@pytest.mark.parametrize(
    ("facts", "drifted", "importable"),
    [
        (RunState(None, True, left(True, True)), None, True),
        (RunState(None, False, left(True, True)), Drifted.STOPPED, True),
        (RunState(None, True, left(False, False)), Drifted.STARTED, True),
        (RunState(None, False, left(True, None)), None, True),
        (RunState(None, False, left(True, True), ignored=True), None, False),
        (RunState(None, False, left(False, True), paused=True), None, False),
        (RunState(None, True, left(False, None), paused=True), Drifted.STARTED, False),
        (RunState(None, True, left(False, None), restart_pending=True), Drifted.INTERRUPTED, False),
    ],
)
def test_what_drift_and_import_make_of_it(facts, drifted, importable):
    assert (facts.drifted, facts.is_importable) == (drifted, importable)


@pytest.mark.parametrize(
    ("first", "second", "explained"),
    [
        (RunState(True, True), RunState(False, False), True),
        (RunState(True, True), RunState(None, False), True),
        (RunState(True, True), RunState(True, False), False),
        (RunState(None, True), RunState(None, False), False),
        (RunState(True, True), RunState(True, False, ignored=True), True),
    ],
)
def test_what_diff_makes_of_it(first, second, explained):
    assert explains_difference(first, second) is explained


@pytest.mark.parametrize(
    ("then", "today", "exists", "declared"),
    [
        (left(True, None), None, False, True),
        (left(False, None), None, False, None),
        (left(False, True), left(False, False), True, True),
        (left(True, None), left(False, None), True, None),
        (left(True, None), left(False, False), True, True),
        (left(False, None), left(True, True), True, False),
    ],
)
def test_what_a_rollback_makes_of_it(then, today, exists, declared):
    assert declared_by_rollback(then, today, exists, recreated=False) is declared


@pytest.mark.parametrize(("body", "declared"), [({}, None), ({"type": "ScheduleTrigger"}, True)])
def test_a_rollback_restores_the_state_of_a_name_that_another_trigger_took(body, declared):
    today = Record(Definition(body), running=False)
    assert declared_by_rollback(left(True, None), today, exists=True, recreated=True) is declared


@pytest.mark.parametrize(
    ("held_now", "later", "running"),
    [
        (True, [], True),
        (False, [], False),
        (True, [(Command.PAUSE, Effect.STOPPED)], False),
        (False, [(Command.RESUME, Effect.STARTED)], True),
        (False, [(Command.APPLY, Effect.STARTED)], False),
    ],
)
def test_a_trigger_that_a_pause_held_counts_as_running(held_now, later, running):
    record = left(False, None)
    state = replace(State.new("f"), pause=Pause("", "", (DAILY,)) if held_now else None)
    runs = [(command, Effects({DAILY: effect}, {DAILY: record})) for command, effect in later]
    assert without_pause({DAILY: record}, state, runs)[DAILY].running is running
