"""Values that only a deployment knows. Each becomes a variable or a secret for the user to set."""

import zlib

from factoryctl.convert.arm.functions import text_of
from factoryctl.convert.arm.variables import Variables
from factoryctl.convert.placeholders import VARIABLE_MARK, SecretNames, variable_mark
from factoryctl.model.definition import MARK
from factoryctl.model.tree import Body, Json, canonical

ABOUT_THE_TARGET: tuple[str, ...] = (
    "subscription",
    "resourcegroup",
    "resourceid",
    "subscriptionresourceid",
    "tenant",
)
ABOUT_THE_TARGET += ("extensionresourceid", "tenantresourceid")
_DEFERRED = ("uniquestring", "guid", "reference", "references", "environment", "deployment", "deployer")
# When one of these is given a deferred value, its result is deferred too.
_ON_TEXT = {"tolower", "toupper", "take", "skip", "substring", "replace", "trim", "padleft", "split"}
_ON_TEXT |= {"first", "last", "uri", "uricomponent", "base64", "base64tostring", "uricomponenttostring"}
_TARGET = {
    "subscriptionId": "string: the id of the subscription that the template would be deployed to",
    "tenantId": "string: the id of that subscription's tenant",
    "resourceGroupName": "string: the resource group that the template would be deployed to",
    "resourceGroupLocation": "string: the region of the resource group, such as westeurope",
}
_LONGEST_DESCRIPTION = 240


def is_deferred(function: str) -> bool:
    """Tell whether a function, named in lower case, can be evaluated only during a deployment."""
    return function in _DEFERRED or function.startswith("list")


def group_id(redirection: Body) -> str:
    """Return the id of the resource group that a template is deployed to."""
    subscription = redirection.get("subscriptionId") or variable_mark("subscriptionId")
    group = redirection.get("resourceGroup") or variable_mark("resourceGroupName")
    return f"/subscriptions/{subscription}/resourceGroups/{group}"


def _resource_id(scope: str, resource_type: str, *names: str) -> str:
    provider, *types = resource_type.strip("/").split("/")
    tail = "/".join(map("/".join, zip(types, names, strict=True)))
    return scope + f"/providers/{provider}/{tail}"


class Deployment:
    """Supplies placeholders for the functions that only a deployment can evaluate.

    `given` holds the values from the command line, by name in lower case.
    """

    def __init__(self, variables: Variables, names: SecretNames, given: dict[str, str]) -> None:
        self._variables, self._names, self._given = variables, names, given
        self._marks: dict[str, str] = {}  # by call
        self._calls: dict[str, str] = {}  # a description of each call, by the name of its variable
        self._secrets: set[str] = set()

    def about_the_target(self, function: str, arguments: list[Json], redirection: Body) -> Json:
        if function == "extensionresourceid":
            return _resource_id(*arguments)
        if function == "tenantresourceid":
            return _resource_id("", *arguments)
        subscription, tenant, group, location = (
            self._variables.declare_extra(key, about, self._given.get(key.lower()))
            for key, about in _TARGET.items()
        )
        subscription = redirection.get("subscriptionId") or subscription
        group = redirection.get("resourceGroup") or group
        if function == "tenant":
            return {"tenantId": tenant}
        if function == "subscription":
            return {
                "id": f"/subscriptions/{subscription}",
                "subscriptionId": subscription,
                "tenantId": tenant,
            }
        if function == "resourcegroup":
            if (identity := group_id(redirection)) != group_id({}):
                location = self.result("resourceGroup", [identity], ["location"])
            return {"id": identity, "name": group, "location": location}
        position = ["/" in str.__str__(argument) for argument in arguments[:3]].index(True)
        defaults = [subscription, group] if function == "resourceid" else [subscription]
        holders = defaults[: len(defaults) - position] + arguments[:position]
        return _resource_id("/subscriptions/" + "/resourceGroups/".join(holders), *arguments[position:])

    def is_awaited_by(self, value: Json) -> bool:
        """Tell whether a value depends on a deployment-time call whose result the user has not given."""
        if not self._marks:
            return False
        text = text_of(self._variables.filled(value))
        return any(name in self._calls for name in VARIABLE_MARK.findall(text)) or any(
            name in self._secrets for name in MARK.findall(text)
        )

    def defers(self, function: str, arguments: list[Json]) -> bool:
        is_on_text = function in _ON_TEXT and bool(arguments) and isinstance(arguments[0], str)
        return is_deferred(function) or (is_on_text and self.is_awaited_by(arguments))

    def result(self, function: str, arguments: list[Json], keys: list[Json]) -> str:
        """Return the mark for a call's result, or for the part of it that the keys select.

        The name ends in a checksum of the call, so that it is the same in every import of this template,
        and another template's call does not take its value.
        """
        call = canonical([function.lower(), arguments, keys])
        if call not in self._marks:
            words = [key for key in keys if isinstance(key, str) and key.isidentifier() and key != "value"]
            label = f"{words[-1] if words else function}_{zlib.crc32(call.encode()):08x}"
            holds_secret = not is_deferred(function.lower()) and MARK.search(text_of(arguments))
            if function.lower().startswith("list") or holds_secret:
                self._marks[call] = self._names.new(label)
                self._secrets.update(MARK.findall(self._marks[call]))
            else:
                self._calls[label] = self._described(function, arguments, keys)
                about = f"string: what {self._calls[label]} gives in a deployment"
                self._marks[call] = self._variables.declare_extra(
                    label, about, self._given.get(label.lower())
                )
        return self._marks[call]

    def _described(self, function: str, arguments: list[Json], keys: list[Json]) -> str:
        parts = "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in keys)
        text = MARK.sub(r"<\1>", f"{function}({', '.join(map(text_of, arguments))}){parts}")
        text = VARIABLE_MARK.sub(lambda found: f"<{self._calls.get(found[1], found[1])}>", text)
        half = _LONGEST_DESCRIPTION // 2
        return text if len(text) <= _LONGEST_DESCRIPTION else f"{text[:half]}...{text[-half:]}"
