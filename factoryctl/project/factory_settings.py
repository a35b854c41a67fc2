"""Read what an environment says about the factory itself."""

import re

from factoryctl.model.factory_settings import DISCONNECTED, SYSTEM, USERS, identity, region
from factoryctl.model.tree import Body, Json, JsonPath
from factoryctl.project.environment import Environment

_USER_IDENTITY = re.compile(
    r"/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.ManagedIdentity/userAssignedIdentities/[^/]+",
    re.IGNORECASE,
)
_TAG_NAME = re.compile(r"[^<>%&\\?/]{1,512}")
_GITHUB, _DEVOPS = "FactoryGitHubConfiguration", "FactoryVSTSConfiguration"


def factory_settings(environment: Environment, offline: bool = False) -> Body:
    """Return the settings that the environment gives. `offline` leaves out those that use `${env.NAME}`."""
    readers = {"location": _location, "tags": _tags, "identity": _identity, "git": _git}
    keys = [key for key in readers if not (offline and "${env." in str(environment.settings.get(key)))]
    given = {key: environment.setting(key) for key in keys}
    return {key: readers[key](environment, value) for key, value in given.items() if value is not None}


def _location(environment: Environment, name: Json) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9]+", region(name))):
        raise environment.failure(
            ("location",), "This is not the name of a region.", "Write it as westeurope."
        )
    return region(name)


def _tags(environment: Environment, given: Body) -> Body:
    tags: Body = {}
    for name, value in given.items():
        path = ("tags", name)
        if not _TAG_NAME.fullmatch(name):
            raise environment.failure(
                path, r"A tag's name has 1 to 512 characters, and none of < > % & \ ? /."
            )
        if name.lower() in map(str.lower, tags):
            raise environment.failure(path, "This tag is given twice.", "Tag names ignore letter case.")
        if not isinstance(value, str | int) or len(str(value)) > 256:
            raise environment.failure(path, "A tag's value is text of 256 characters at most.", "Quote it.")
        tags[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return tags


def _identity(environment: Environment, given: Json) -> Body:
    given = given if isinstance(given, dict) else {"type": given}
    kinds = set(str(given.get("type")).lower().replace(" ", "").split(","))
    users = [str(user) for user in given.get(USERS) or ()]
    if not kinds <= {SYSTEM.lower(), "userassigned"}:
        remedy = "Leave `identity` out to keep the factory's as it is."
        message = "An identity's type is SystemAssigned, UserAssigned, or both with a comma between."
        raise environment.failure(("identity",), message, remedy)
    if ("userassigned" in kinds) != bool(users):
        raise environment.failure(("identity",), f"The type UserAssigned and `{USERS}` go together.")
    if not all(map(_USER_IDENTITY.fullmatch, users)):
        remedy = (
            f"Write /subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.ManagedIdentity/{USERS}/NAME."
        )
        raise environment.failure(
            ("identity", USERS), "Each of these must be an identity's resource id.", remedy
        )
    return identity(SYSTEM.lower() in kinds, users)


def _git(environment: Environment, given: Json) -> Body | str:
    path: JsonPath = ("git",)
    if not isinstance(given, dict):
        if str(given).lower() != DISCONNECTED:
            raise environment.failure(path, "`git` is a repository's settings as a mapping, or `none`.")
        return DISCONNECTED
    required = ["type", "accountName", "repositoryName", "collaborationBranch", "rootFolder"]
    required += ["projectName"] if given.get("type") == _DEVOPS else []
    if lacking := [key for key in required if not given.get(key)]:
        remedy = f"The type is {_GITHUB} or {_DEVOPS}." if "type" in lacking else ""
        raise environment.failure(path, f"`git` lacks {', '.join(lacking)}.", remedy)
    return given
