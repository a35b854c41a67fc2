"""Compare definitions: sent with sent, response with response, or else the source with the factory."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from factoryctl.model.definition import CREDENTIAL_PATH, MARK, UNCONFIRMED, Definition, Secret, rearranged
from factoryctl.model.kinds import Kind
from factoryctl.model.normalize import normal, same, spelling
from factoryctl.model.tree import Body, Json, JsonPath, dig, identical, removed, replaced
from factoryctl.secrets.stored_credential import holds_credential


def changed_secrets(old: Definition, new: Definition) -> tuple[str, ...]:
    """Return the slots of secrets that differ, or have a value for the first time, less ignored ones."""
    known, watched = old.digests, (secret for secret in new.secrets if not secret.kept)
    return tuple(one.slot for one in watched if one.digest and one.digest != known.get(one.slot))


def differs(kind: Kind, old: Definition, new: Definition) -> bool:
    """Whether two responses, or two definitions that we send, differ in body or in secrets."""
    return not same(kind, old.body, new.body) or bool(changed_secrets(old, new))


def with_digests_of(definition: Definition, known: Definition) -> Definition:
    """Fill in the digests that `definition` lacks."""
    digests = known.digests

    def fill(secret: Secret) -> Secret:
        is_known = secret.digest not in (None, UNCONFIRMED)
        return secret if is_known else replace(secret, digest=digests.get(secret.slot) or secret.digest)

    return definition.with_secrets(fill)


def as_if_sent(kind: Kind, live: Definition, declared: Definition) -> Definition:
    """Return the live definition in the form that would have been sent, for comparing with the source.

    Fields that the service fills in are removed, and secrets that it drops are put back. Those get no digest,
    since the service has not confirmed their values.
    """

    def edit(body: Body, sent: Body) -> Body:
        unsaid = {key for key in kind.server_filled if sent.get(key) in (None, [])}
        body = {key: value for key, value in body.items() if key not in unsaid}
        if declared.secrets and holds_credential(live) and not holds_credential(declared):
            body = removed(body, CREDENTIAL_PATH)
        for path in dict.fromkeys(secret.path for secret in declared.secrets):
            body = _with_secret(kind, body, sent, path)
        return body

    return rearranged(edit, live, declared.without_values())


def _with_secret(kind: Kind, body: Body, sent: Body, path: JsonPath) -> Body:
    text, found = dig(sent, *path), dig(body, *path)
    if path[-1] == "connectionString" and isinstance(found, str) and not MARK.search(found):
        stripped = ";".join(part for part in text.split(";") if not MARK.search(part))
        if spelling(kind, "connectionString", stripped) != spelling(kind, "connectionString", found):
            return body
    elif found is not None or path[0] != "typeProperties":
        return body
    elif dig(body, *path[:-1]) is None:  # the whole SecureString was dropped
        path = path[:-1]
    if not isinstance(dig(body, *path[:-1]), dict):
        return body
    result: Body = replaced(body, path, dig(sent, *path))
    return result


def changed_paths(kind: Kind, old: Body, new: Body, paths: Iterable[str]) -> tuple[str, ...]:
    """Which of these dotted paths differ."""
    if not (paths := tuple(paths)):
        return ()
    left, right = normal(kind, old), normal(kind, new)
    steps = {path: path.split(".") if path else [] for path in paths}
    return tuple(
        path for path in paths if not _alike(path, dig(left, *steps[path]), dig(right, *steps[path]))
    )


def _alike(path: str, left: Json, right: Json) -> bool:
    if path.endswith(("location", "frequency")):  # "West Europe" is "westeurope"
        left, right = (str(name).lower().replace(" ", "") for name in (left, right))
    return _same_value(left, right)


def _same_value(left: Json, right: Json) -> bool:
    """Whether two values are equal. The service may give a time back in another zone."""
    try:
        return identical(left, right) or datetime.fromisoformat(left) == datetime.fromisoformat(right)
    except (TypeError, ValueError):
        return False


def could_come_from(kind: Kind, live: Definition, sent: Definition) -> bool:
    """Whether the service may have made `live` out of `sent`, by dropping or reformatting parts."""
    return _within(normal(kind, as_if_sent(kind, live, sent).body), normal(kind, sent.body))


def _within(part: Json, whole: Json) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _within(value, whole[key]) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_within, part, whole))
    return _same_value(part, whole)
