"""What the planner is asked to do, and what it is told besides its three inputs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from factoryctl.checks.finding import Finding
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Advise, Diagnostic
from factoryctl.model.selectors import Lifecycle, Selector
from factoryctl.model.tree import Body
from factoryctl.plan.cross_environment import OtherEnvironments
from factoryctl.plan.stale_source import Lineage
from factoryctl.state.state import Command, Record


@dataclass(frozen=True)
class PlanOptions:
    """What the command line asks of a plan."""

    command: Command = Command.APPLY
    targets: Sequence[str] = ()
    rewrite: Sequence[str] = ()
    prune: bool = False
    excludes: Sequence[str] = ()
    only: Sequence[Address] | None = None  # unlike a target, these do not pull in their dependencies
    ran: Collection[Address] = ()  # what was running at the release that a rollback goes back to


@dataclass(frozen=True)
class Request:
    environment: str
    now: datetime
    lifecycle: Lifecycle = field(default_factory=Lifecycle)
    options: PlanOptions = field(default_factory=PlanOptions)
    settings: tuple[Address, Body] | None = None  # the factory's own, as declared; None leaves them alone
    factory: Body | None = None  # the resource as read: empty if it is missing, None if we did not look
    findings: Sequence[Finding] = ()
    warnings: Sequence[Diagnostic] = ()
    silenced: Mapping[str, Sequence[Selector]] = field(default_factory=dict)  # by rule
    rivals: Sequence[str] = ()  # paired environments that may be running the same triggers
    lineage: Lineage | None = None  # None where the checkout plays no part, as in a rollback
    others: OtherEnvironments | None = None  # None where no values come from the source, and on `local`
    last_release: Callable[[], Mapping[Address, Record]] = dict  # its records, if a later run is half applied
    advised: Advise = lambda *words: " ".join(("factoryctl", *words))
