"""Ask Git which checkout a project is, and how it relates to the commits that a factory is at."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.kinds import FACTORY
from factoryctl.plan.stale_source import Lineage, commit_of, deployed_runs
from factoryctl.project.config import load_config
from factoryctl.project.other_environments import declared_in
from factoryctl.state.history import read_effects
from factoryctl.state.state import Checkout, Command, Effect, Run, State, Summary
from factoryctl.workflows.session import Session

_COMMIT = re.compile("[0-9a-f]+")
CI_VARIABLES = ("CI", "TF_BUILD", "GITHUB_ACTIONS", "JENKINS_URL", "TEAMCITY_VERSION")


def read_checkout(root: Path) -> Checkout:
    location = _digest(str(root.resolve()))
    path = "" if any(map(os.environ.get, CI_VARIABLES)) else str(root.resolve())
    commit = _git(root, "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*")
    if not commit:
        return Checkout(location, path=path)
    url = _git(root, "config", "remote.origin.url") or ""
    name = re.split(r"[/:\\]", url.rstrip("/").removesuffix(".git"))[-1].lower()  # alike over SSH and HTTPS
    first = "" if _is_shallow(root) else _git(root, "rev-list", "--max-parents=0", "HEAD") or ""
    return Checkout(
        location,
        commit,
        int(_git(root, "log", "-1", "--no-show-signature", "--format=%ct") or 0),
        _git(root, "rev-parse", "--show-prefix") or "",
        name and _digest(name),
        tuple(first.split()),
        path,
    )


def read_lineage(session: Session, state: State, declared: Iterable[Address]) -> Lineage:
    root = session.environment.config.root
    checkout, answers = read_checkout(root), {}
    unmerged: dict[Address, Run] = {}
    head = commit_of(checkout)
    for commit in set(map(commit_of, deployed_runs(state))) if head else ():
        if commit == head:
            answers[commit] = False
        elif _COMMIT.fullmatch(commit):
            base = _git(root, "merge-base", head, commit)
            if base in (head, commit) or (base and not _is_shallow(root)):
                answers[commit] = base == head
            if base and base not in (head, commit):
                unmerged |= _created_since(session, state, head, base)
    addresses = {address for address in declared if address.kind is not FACTORY}
    return Lineage(checkout, answers, addresses, unmerged, partial(_claimed, session, state, checkout))


def _created_since(session: Session, state: State, head: str, base: str) -> dict[Address, Run]:
    """Return what the latest applies created from commits that diverged from `head` at `base`."""
    root = session.environment.config.root
    created: dict[Address, Run] = {}
    for summary in reversed(state.history):
        run, commit = summary.run, commit_of(summary.run)
        if run.command is not Command.APPLY:
            continue
        if commit == base or not _COMMIT.fullmatch(commit) or _git(root, "merge-base", head, commit) != base:
            break
        created |= dict.fromkeys(_created_by(session, summary), run)
    return created


def _created_by(session: Session, summary: Summary) -> list[Address]:
    did = read_effects(session.store, summary.run.serial).did if summary.counts.get(Effect.CREATED) else {}
    return [address for address, effect in did.items() if effect is Effect.CREATED]


def _claimed(session: Session, state: State, current: Checkout) -> dict[Address, str]:
    """Return, with the reason, what seems to belong to a project in another folder, where Git cannot tell.

    That is what such a folder still declares, and what it has created since this one last applied.
    """
    applies = [one for one in reversed(state.history) if one.run.command is Command.APPLY]
    since = list(takewhile(lambda one: _location(one.run) != current.location, applies))
    found: dict[Address, str] = {}
    for summary in since if current.path and since != applies else ():
        if folder := _other_folder(summary.run, current):
            serial = summary.run.serial
            found |= {
                at: f"serial {serial} created {at} from {folder}" for at in _created_by(session, summary)
            }
    # Copies left behind by one release after another are earlier versions of one project.
    latest = {_other_folder(one.run, current) for one in since[:2]}
    if since == applies and len(latest) == 2 and all(map(os.path.isdir, latest)):
        return found
    for folder in filter(None, {_other_folder(run, current) for run in deployed_runs(state)}):
        found |= {
            at: f"{folder} still declares {at}" for at in _declared_at(folder, session.environment.name)
        }
    return found


def _location(run: Run) -> str | None:
    return run.checkout.location if run.checkout else None


def _other_folder(run: Run, current: Checkout) -> str:
    """Return the folder that a run was applied from, if it is another one and Git cannot relate the two."""
    applied = run.checkout
    is_other = applied and applied.location != current.location and not (applied.commit and current.commit)
    return applied.path if applied and is_other else ""


def _declared_at(folder: str, environment: str) -> set[Address]:
    """Return what the project in a folder declares, in this environment if it has one of that name."""
    with suppress(Failure, OSError):
        config = load_config(Path(folder))
        names = [environment] if environment in config.environments else config.environments
        return {address for name in names for address in declared_in(config, name)}
    return set()


def _is_shallow(root: Path) -> bool:
    return _git(root, "rev-parse", "--is-shallow-repository") == "true"


def _git(root: Path, *arguments: str) -> str | None:
    """Return what a command prints, or None if it fails, as outside a repository or without Git."""
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, timeout=30, check=True)
        return done.stdout.decode(errors="replace").strip()
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
