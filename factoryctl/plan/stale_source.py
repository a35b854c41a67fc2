"""Risks of applying the wrong checkout: one that is older than the factory's, or another project's."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import counted
from factoryctl.model.kinds import PIPELINE
from factoryctl.model.risks import Risk, RiskName
from factoryctl.plan.plan import Action, Change
from factoryctl.state.state import Checkout, Command, Outcome, Run, State


@dataclass(frozen=True)
class Lineage:
    """The checkout that is being planned, and how Git relates it to the deployed commits."""

    checkout: Checkout
    is_ancestor_of: Mapping[str, bool] = field(default_factory=dict)  # by commit, wherever Git can tell
    declared: Set[Address] = frozenset()  # empty for a destroy without a source
    # What the latest releases created, if they came from a branch that the checkout has not merged.
    unmerged: Mapping[Address, Run] = field(default_factory=dict)
    # Where Git cannot tell: the artifacts that seem to be another folder's, each with the reason.
    claimed: Callable[[], Mapping[Address, str]] = dict


def deployed_runs(state: State) -> list[Run]:
    """Return the applies that the factory is at: the last whole one, and targeted ones since."""
    runs, latest = [], state.serial
    for summary in reversed(state.history):
        run = summary.run
        if run.serial > latest or summary.outcome is not Outcome.COMPLETED:
            continue
        if run.command is Command.APPLY:
            runs.append(run)
        if run.back_to and not run.targeted:
            latest = run.back_to
        elif run.command in (Command.APPLY, Command.DESTROY) and not run.targeted:
            break
    return runs


def commit_of(source: Run | Checkout) -> str:
    return (source.commit or "").removesuffix("-dirty")


def wrong_checkout(
    changes: Sequence[Change], state: State, lineage: Lineage, command: Command
) -> Iterator[Risk]:
    if command is Command.APPLY:
        yield from _stale_source(changes, state, lineage)
    yield from _other_project(changes, state, lineage)


def _stale_source(changes: Sequence[Change], state: State, lineage: Lineage) -> Iterator[Risk]:
    newer = next((run for run in deployed_runs(state) if _is_older(lineage, run)), None)
    if newer and any(change.action.counts for change in changes):
        reason = f"this checkout is older than {commit_of(newer)[:12]}, which serial {newer.serial} applied"
        yield Risk(RiskName.STALE_SOURCE, None, f"{reason}, so later changes would be undone")
        return
    lost = [one.address for one in changes if one.action is Action.DELETE and one.address in lineage.unmerged]
    if lost:
        reason = f"this checkout lacks {commit_of(lineage.unmerged[lost[0]])[:12]}, which created {lost[0]}"
        yield Risk(RiskName.STALE_SOURCE, None, f"{reason}, and would delete it; merge that commit first")


def _is_older(lineage: Lineage, run: Run) -> bool:
    if (known := lineage.is_ancestor_of.get(commit_of(run))) is not None:
        return known
    planned, deployed = lineage.checkout.committed, run.checkout and run.checkout.committed
    return bool(planned and deployed and planned < deployed)


def _other_project(changes: Sequence[Change], state: State, lineage: Lineage) -> Iterator[Risk]:
    """Yield a mass-delete risk if this project deletes what another applied with the same state."""
    deleted = {change.address for change in changes if change.action is Action.DELETE} & state.records.keys()
    pipelines = {address for address in state.records if address.kind is PIPELINE} or set(state.records)
    share = (
        len((pipelines & deleted) - lineage.declared) / len(pipelines) if deleted and lineage.declared else 0
    )
    for run in deployed_runs(state) if deleted else ():
        if _is_other_project(lineage, run, share):
            reason = f"serial {run.serial} was applied from another project or folder, and this one deletes"
            yield Risk(RiskName.MASS_DELETE, None, f"{reason} {counted(len(deleted), 'artifact')}")
            return
    undeclared = deleted - lineage.declared if lineage.declared else set()
    if undeclared and (lost := undeclared & (claimed := lineage.claimed()).keys()):
        reason = f"{claimed[min(lost)]}, and this would delete it; that may be another project"
        yield Risk(RiskName.MASS_DELETE, None, reason)


def _is_other_project(lineage: Lineage, run: Run, share: float) -> bool:
    """Whether a run was applied from another project, judging by Git.

    Without Git, a folder may just have moved, so the `share` of pipelines to be deleted decides.
    """
    current, applied = lineage.checkout, run.checkout
    if applied and applied.commit and current.commit and applied.folder != current.folder:
        return True
    if commit_of(run) in lineage.is_ancestor_of:
        return False
    if applied is None:
        return share == 1
    if current.remote and applied.remote and current.remote != applied.remote:
        return True
    if current.first_commits and applied.first_commits:
        return set(current.first_commits).isdisjoint(applied.first_commits)
    return not (current.remote and applied.remote) and applied.location != current.location and share >= 0.5
