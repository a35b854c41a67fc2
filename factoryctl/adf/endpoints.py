"""The adapter for managed private endpoints, which take time to provision and to delete."""

from factoryctl.adf.client import segment
from factoryctl.adf.errors import ServiceError, under_way
from factoryctl.adf.resources import Resources
from factoryctl.model.address import Address
from factoryctl.model.kinds import ENDPOINT
from factoryctl.model.live import Live
from factoryctl.model.tree import Body, dig

PROVISIONING_SECONDS = 1800


class PrivateEndpoints(Resources):
    """Reads and writes managed private endpoints.

    They are read only by listing, since a GET of a missing one gives 400, like any bad request. One that
    is being deleted counts as gone.
    """

    def path(self, address: Address) -> str:
        return f"{self._collection(address.network)}/{segment(address.name.rpartition('/')[2])}"

    def list_in(self, network: Address) -> list[Live]:
        return [live for live in self._all_in(network) if _state(live) != "Deleting"]

    def get(self, address: Address) -> Live | None:
        live = self._find(address)
        return None if _state(live) == "Deleting" else live

    def put(self, address: Address, body: Body, etag: str | None) -> Live:
        if _state(self._find(address)) == "Deleting":
            self._await_removal(address)
        self.client.request("PUT", self.path(address), body)
        with under_way():
            polls = self.client.waiter.polls(PROVISIONING_SECONDS, f"{address} to be provisioned")
            found = filter(None, (self._find(address) for _ in polls))
            live = next(live for live in found if _state(live) in ("Succeeded", "Failed", "Canceled"))
            if _state(live) != "Succeeded":
                cause = dig(live.properties, "error", "message") or live.properties.get("error")
                raise ServiceError(
                    f"{address} could not be provisioned: {cause or 'the service gave no reason.'}",
                    "Check its privateLinkResourceId and groupId.",
                    code="ProvisioningFailed",
                )
        return live

    def delete(self, address: Address, seen: Live | None = None) -> None:
        try:
            super().delete(address, seen)
        except ServiceError as error:
            with under_way(error.uncertain):
                if error.status not in (400, 409) or self.get(address):
                    raise
        with under_way():
            self._await_removal(address)

    def _await_removal(self, address: Address) -> None:
        for _ in self.client.waiter.polls(PROVISIONING_SECONDS, f"{address} to be deleted"):
            if self._find(address) is None:
                return

    def _collection(self, network: Address) -> str:
        return f"{super().path(network)}/{ENDPOINT.collection}"

    def _all_in(self, network: Address) -> list[Live]:
        items = self.client.items(self._collection(network))
        return [self._live(Address(ENDPOINT, f"{network.name}/{item['name']}"), item) for item in items]

    def _find(self, address: Address) -> Live | None:
        try:
            return next((live for live in self._all_in(address.network) if live.address == address), None)
        except ServiceError as error:
            if error.status in (400, 404) and Resources(self.client).get(address.network) is None:
                return None
            raise


def _state(live: Live | None) -> object:
    return live and live.properties.get("provisioningState")
