"""Gather the planner's inputs and ask it for a plan. Refuse one that deletes while a file is empty."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.json import encode

from factoryctl.checks.finding import Finding
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Diagnostic, Failure, Place, has_errors, warning
from factoryctl.model.factory_settings import region
from factoryctl.model.kinds import FACTORY, TRIGGER
from factoryctl.model.live import Live
from factoryctl.model.target import Target
from factoryctl.model.tree import Body
from factoryctl.plan import planner
from factoryctl.plan.cross_environment import OtherEnvironments
from factoryctl.plan.plan import Action, Plan
from factoryctl.plan.request import PlanOptions, Request
from factoryctl.project.config import LOCAL
from factoryctl.project.environment import Environment
from factoryctl.project.factory_settings import factory_settings
from factoryctl.project.files import SourceFile
from factoryctl.project.load import Declared
from factoryctl.project.other_environments import (
    declared_in,
    is_from_studio,
    named_by,
    other_environments,
    passed_in,
)
from factoryctl.project.sources import empty_files
from factoryctl.state import history
from factoryctl.state.reading import identity, parse_snapshot, read_state
from factoryctl.state.state import Command, Record, State
from factoryctl.workflows.checkout import read_lineage
from factoryctl.workflows.session import Session

if TYPE_CHECKING:
    from factoryctl.adf.factory import Listing


def plan_only(
    session: Session, options: PlanOptions, refresh: bool = True, state_file: Path | None = None
) -> Plan:
    """Plan without taking the lock or writing anything."""
    if options.prune and not refresh:
        raise Failure("--prune needs to see the factory.", "Leave out --refresh=false.")
    listed = session.begin_listing(may_create=True, compact=True) if refresh else None
    # Reading a large state holds up the other threads, so give the first requests time to leave.
    import_module("factoryctl.checks.run")
    if state_file:
        file = SourceFile(state_file)
        state, notes = parse_snapshot(file.read(), file.name, session.environment.target), []
    else:
        state, notes = session.read_state().state, in_progress(session)
    declared, findings = _source(session, options, state)
    listing = listed([*declared, *state.records, *state.pending]) if listed else None
    return make_plan(session, options, declared, state, listing, findings, notes, has_history=not state_file)


def plan_from_source(session: Session, options: PlanOptions, state: State) -> tuple[Plan, "Listing"]:
    listed = session.begin_listing(may_create=True, compact=True)
    declared, findings = _source(session, options, state)
    listing = listed([*declared, *state.records])
    return make_plan(session, options, declared, state, listing, findings), listing


def _source(session: Session, options: PlanOptions, state: State) -> tuple[Declared, list[Finding]]:
    """Load and validate the source. Destroying needs none, so a broken or lost one is no obstacle."""
    if options.command is Command.DESTROY:
        return {}, []
    from factoryctl.checks.run import check  # imported late, so that it overlaps with the listing

    _share_bodies(session.declared, state)
    return session.declared, check(session.declared, session.environment)


def _share_bodies(declared: Declared, state: State) -> None:
    """Let each artifact that is exactly as recorded use the record's values, as the listing does.

    That frees the source's copy, and moves the comparison into the wait for the factory.
    """
    for address, artifact in declared.items():
        record, body = state.records.get(address), artifact.body
        # The text also tells 1 from true, and one order of keys from another.
        if record and record.sent.body == body and encode(record.sent.body) == encode(body):
            body.update(record.sent.body)


def in_progress(session: Session) -> list[Diagnostic]:
    holder = session.store.holder() if session.environment.state_location else None
    return [warning(f"An apply is in progress, so this may be out of date: {holder}.")] if holder else []


def make_plan(
    session: Session,
    options: PlanOptions,
    declared: Declared,
    state: State,
    listing: "Listing | None",
    findings: Sequence[Finding] = (),
    warnings: Sequence[Diagnostic] = (),
    has_history: bool = True,
) -> Plan:
    """Return the plan, or raise a Failure with every reason why it cannot be applied."""
    environment = session.environment
    live, factory = (listing.artifacts, listing.factory) if listing else (None, None)
    settings = _settings(environment, state, factory) if options.command is Command.APPLY else None
    redactor = session.build_redactor(state, live)
    request = Request(
        environment.name,
        listing.service_time if listing else datetime.now(UTC),
        environment.lifecycle,
        options,
        settings,
        factory,
        findings,
        warnings,
        silenced=environment.silenced,
        rivals=_running_partners(session, state, live)
        if live is not None and options.command is not Command.DESTROY
        else (),
        lineage=None
        if options.command is Command.ROLLBACK
        else read_lineage(session, state, redactor.source),
        others=_others(environment, declared) if options.command is Command.APPLY else None,
        last_release=lambda: _last_release(session, state) if has_history else {},
        advised=environment.advised,
    )
    plan = planner.plan(declared, state, live, request, redactor)
    if has_errors(plan.diagnostics):
        raise Failure.of(plan.diagnostics)
    if options.command is Command.APPLY:
        _refuse_deletes_while_a_file_is_empty(environment, plan)
    return plan


def _last_release(session: Session, state: State) -> dict[Address, Record]:
    """Return the records as the last whole release left them, if a later run failed or was killed."""
    if not state.history or (state.history[-1].release and state.history[-1].run.serial == state.serial):
        return {}
    serial = next((one.run.serial for one in reversed(state.history) if one.release), 0)
    unfinished = read_state(session.store, session.environment.target).effects
    later = history.runs_after(session.store, state, serial)
    return history.records_before(state, [(Command.APPLY, unfinished), *later])


def _others(environment: Environment, declared: Declared) -> OtherEnvironments | None:
    if environment.name == LOCAL:
        return None
    others = other_environments(environment)
    return OtherEnvironments(
        [name for name in others if name not in environment.partners],
        cache(partial(declared_in, environment.config)),
        cache(lambda name: _applied_in(others[name], environment.target)),
        partial(passed_in, environment),
        {file: owner for file in environment.selection.var_files if (owner := named_by(environment, file))},
        lambda address: is_from_studio(declared[address]),
    )


def _applied_in(other: Environment, own: Target) -> dict[Address, Body] | None:
    """Return what another environment's state records as sent, or None if it cannot be read."""
    if bool(other.settings.get("endpoint")) != own.emulated:
        return {}  # a plan for an emulator never signs in to Azure, and one for Azure need not match it
    with suppress(Failure), Session(other) as session:
        if identity(other.target) != identity(own):  # as when each job exports its factory's name
            return {at: record.sent.body for at, record in session.read_state().state.records.items()}
    return None


def _running_partners(session: Session, state: State, live: Mapping[Address, Live]) -> list[str]:
    """Return the paired environments that may be running triggers.

    They are not asked if this one is paused, or runs managed triggers itself.
    """
    is_live = any(at.kind is TRIGGER and one.running and at in state.records for at, one in live.items())
    if is_live or state.pause or not session.environment.partners:
        return []
    from factoryctl.workflows.trigger_survey import running_partners

    return running_partners(session)


def _refuse_deletes_while_a_file_is_empty(environment: Environment, plan: Plan) -> None:
    deleted = [change.address for change in plan.changes if change.action is Action.DELETE]
    if deleted and (files := empty_files(environment)):
        more = f" and {len(deleted) - 1:,} more" if deleted[1:] else ""
        message = f"This file is empty, and the plan would delete {deleted[0]}{more}."
        remedy = "Restore the file. If it is meant to be empty, delete it or write a comment in it."
        raise Failure.of(Diagnostic(message, remedy, Place(file.name)) for file in files)


def _settings(environment: Environment, state: State, factory: Body | None) -> tuple[Address, Body]:
    """Return the factory's own address and declared settings. Fail if they would change its region."""
    declared, target = factory_settings(environment), environment.target
    location = region(str(factory["location"])) if factory else state.settings.get("location")
    if factory != {} and location and declared.get("location", location) != location:
        emulated = " An emulator takes a factory to exist in eastus unless it has --no-auto-create."
        raise environment.failure(
            ("location",),
            f"Factory {target.factory} is in {location}, and a factory cannot move.",
            f"Write `location: {location}`, or give another `factory` to have a new one created."
            + (emulated if target.emulated else ""),
        )
    return Address(FACTORY, target.factory), declared
