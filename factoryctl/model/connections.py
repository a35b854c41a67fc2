"""Find where an artifact connects, and whether its environment supplies those values."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import HIDDEN, UNFILLED
from factoryctl.model.kinds import ENDPOINT, GLOBAL_PARAMETER, TRIGGER, Kind
from factoryctl.model.pipeline import is_dynamic, mapping
from factoryctl.model.tree import Body, JsonPath, canonical, dig, strings

_STAGES = {
    **dict.fromkeys(("dev", "development"), "dev"),
    **dict.fromkeys(("test", "tst", "testing"), "test"),
    **dict.fromkeys(("prod", "prd", "production"), "prod"),
    **dict.fromkeys(("staging", "stage", "stg"), "staging"),
    **{word: word for word in ("qa", "uat", "preprod", "nonprod", "sandbox")},
}
_WORD = re.compile(r"(?i:(?:pre|non)[-_]?prod(?:uction)?)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HOST_KEY = re.compile(
    r"(?i).*(?:server(?:s|name)?|host(?:name)?|ur[il]|endpoint|domain|resourceid|account(?:name|identifier))"
    r"|data ?source|addr(?:ess)?"
)
_PART_KEY = re.compile(r"(?i)database(?:name)?|initial ?catalog|catalog|warehouse|secretname|defaultvalue")
_BLANK = re.compile(r"^(?:\w+:)?$|(?:^|://)\.\w")  # as in "", "https://" and "https://.example"
_PARAMETER = re.compile(r"(?i)linkedService\(\s*\)\s*\??(?:\.([\w-]+)|\[\s*'([^']+)')")
_URL_PATH = re.compile(r"(?<=[^:/])/.*")


class Setting(NamedTuple):
    key: str
    path: JsonPath
    is_host: bool
    part: str = ""  # of a connection string, as in "Server=x"
    value: str = ""


def is_own(artifact: Artifact, setting: Setting) -> bool:
    return bool(artifact.source and artifact.source.is_own(setting.path, setting.part))


def settings(kind: Kind, body: Body) -> dict[str, Setting]:
    """Return the values that say where an artifact connects, or a global parameter's value."""
    if kind is GLOBAL_PARAMETER:
        given = body.get("value")
        value = given if isinstance(given, str) else canonical(given)
        return {value: Setting("value", ("value",), False, value=value)}
    found: dict[str, Setting] = {}
    for path, key, text, part in _keyed_texts(kind, body):
        is_host = bool(_HOST_KEY.fullmatch(key))
        if (is_host or _PART_KEY.fullmatch(key)) and (value := _bare(text)) not in ("", HIDDEN):
            found[value] = Setting(key, path, is_host, part, value)
    return found


def hosts(kind: Kind, body: Body) -> dict[str, Setting]:
    """Return the servers and addresses that it names, less those that an expression fills in."""
    found = settings(kind, body).items()
    return {value: one for value, one in found if one.is_host and not is_dynamic(value)}


def blank_hosts(kind: Kind, body: Body) -> Iterator[Setting]:
    """Yield the server and address settings that are blank or still hold an unfilled placeholder."""
    for path, key, text, _ in _keyed_texts(kind, body):
        if _HOST_KEY.fullmatch(key) and (_BLANK.search(_bare(text)) or UNFILLED.search(text)):
            yield Setting(key, path, True)


def _keyed_texts(kind: Kind, body: Body) -> Iterator[tuple[JsonPath, str, str, str]]:
    """Yield each text of a connection with its key, and the part of a connection string that it is in."""
    if kind is TRIGGER and isinstance(scope := dig(body, "typeProperties", "scope"), str):
        yield ("typeProperties", "scope"), "resourceId", scope, ""
    if not (kind.holds_connection or kind is ENDPOINT):
        return
    texts = [(path, _key(path), text) for path, text in strings(body)]
    used_as = _host_parameters(texts) if mapping(body.get("parameters")) else {}
    for path, key, text in texts:
        if path[0] == "parameters" and key == "defaultValue":
            key = used_as.get(str(path[1]).lower(), key)
        for name, value, part in _parts(key, text):
            yield path, name, value, part


def _key(path: JsonPath) -> str:
    return next((step for step in reversed(path) if isinstance(step, str) and step != "value"), "")


def _parts(key: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Yield a text with its key or, for a connection string, the key, value and text of each part."""
    if key != "connectionString":
        yield key, text, ""
        return
    for part in text.split(";"):
        name, _, value = part.partition("=")
        yield name.strip(), value, part


def _host_parameters(texts: Iterable[tuple[JsonPath, str, str]]) -> dict[str, str]:
    """Return the key that each parameter fills in, if that is a host or a whole connection string."""
    found: dict[str, str] = {}
    for _, key, text in texts:
        for name, value, part in _parts(key, text):
            if part and "=" not in part:
                name, value = key, part
            elif not _HOST_KEY.fullmatch(name):
                continue
            host = value if name.lower().endswith("resourceid") else _URL_PATH.sub("", value)
            for dotted, quoted in _PARAMETER.findall(host):
                found.setdefault((dotted or quoted).lower(), name.rpartition("'")[2])  # as in concat('Server=
    return found


def _bare(value: str) -> str:
    """Normalize a server name: strip quotes, `tcp:`, the default port and trailing slashes."""
    return re.sub(r"(?i)^tcp:|,1433$|/+$", "", value.strip().strip("'\""))


def stages(text: str) -> set[str]:
    """Return the stages, such as dev and prod, that a text names as words."""
    return words(text) & {*_STAGES.values()}


def words(text: str) -> set[str]:
    """Return the words and numbers of a name in lower case, with one spelling for each stage."""
    found = (re.sub("[-_]|(?<=..prod)uction", "", word.lower()) for word in _WORD.findall(text))
    return {_STAGES.get(word, word) for word in found}


def foreign_stages(name: str, others: Iterable[str]) -> set[str]:
    """Return the stages whose values would be out of place in an environment."""
    usual = {"dev", "test", "qa", "uat"} if "prod" in stages(name) else set()
    return usual.union(*map(stages, others)) - stages(name)
