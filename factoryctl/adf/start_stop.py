"""Start and stop triggers, SSIS runtimes and change data captures. Repeating either is harmless."""

from factoryctl.adf.errors import ServiceError, under_way
from factoryctl.adf.resources import Resources, is_absent
from factoryctl.model.address import Address
from factoryctl.model.events import listens_for_events
from factoryctl.model.kinds import RUNTIME, TRIGGER
from factoryctl.model.tree import Body, dig

SUBSCRIPTION_SECONDS = 600
SWITCH_SECONDS = 3600  # an SSIS runtime that joins a network takes about half an hour


def set_running(resources: Resources, address: Address, properties: Body, running: bool) -> None:
    try:
        if address.kind is TRIGGER and listens_for_events(properties):
            _set_subscribed(resources, address, running)
            with under_way():
                _switch(resources, address, running)
        elif address.kind is not RUNTIME or _settled(resources, address) != running:
            _switch(resources, address, running)
    except ServiceError as error:
        if running or not is_absent(error):  # what is gone is not running
            raise


def _switch(resources: Resources, address: Address, running: bool) -> None:
    verb = "start" if running else "stop"
    try:
        reply = resources.client.request("POST", f"{resources.path(address)}/{verb}")
    except ServiceError as error:
        # It may be refused for being done already, by someone else or by an attempt whose reply was lost.
        if not _may_be_done(error):
            raise
        with under_way(error.uncertain):
            if _settled(resources, address) != running:
                raise
        return
    resources.client.finish(reply, SWITCH_SECONDS, f"{address} to {verb}")
    with under_way():
        if address.kind is RUNTIME and _settled(resources, address) != running:
            raise ServiceError(f"{address} did not {verb}.", "ADF Studio shows why, under Monitor.")


def _may_be_done(error: ServiceError) -> bool:
    return error.status in (400, 409) or error.status >= 500


def _settled(resources: Resources, address: Address) -> bool:
    """Wait until it is neither starting nor stopping, and return whether it runs."""
    for _ in resources.client.waiter.polls(SWITCH_SECONDS, f"{address} to finish starting or stopping"):
        live = resources.get(address)
        if live is None or resources.run_state(address, live.properties) not in ("starting", "stopping"):
            break
    return live is not None and live.running


def _set_subscribed(resources: Resources, address: Address, subscribed: bool) -> None:
    path = resources.path(address)
    verb, wanted = ("subscribeToEvents", "Enabled") if subscribed else ("unsubscribeFromEvents", "Disabled")

    def post(action: str) -> object:
        return dig(resources.client.request("POST", f"{path}/{action}").body, "status")

    def ask() -> object:
        try:
            return post(verb)
        except ServiceError as error:
            if not _may_be_done(error):
                raise
            with under_way(error.uncertain):
                status = post("getEventSubscriptionStatus")
            if status not in (wanted, "Provisioning", "Deprovisioning"):
                raise
            return status

    if ask() == wanted:
        return
    goal = f"the event subscription of {address} to be {wanted.lower()}"
    with under_way():
        for _ in resources.client.waiter.polls(SUBSCRIPTION_SECONDS, goal):
            status = post("getEventSubscriptionStatus")
            # An earlier change was still in progress when we asked, and ended in the opposite state. Ask
            # again.
            if status != wanted and status in ("Enabled", "Disabled"):
                status = ask()
            if status == wanted:
                return
