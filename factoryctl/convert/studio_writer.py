"""Write definitions in the Git layout of Data Factory Studio."""

import re
from collections.abc import Mapping

from factoryctl.convert.names import STUDIO_STEM_BYTES, file_stem, folded, unused
from factoryctl.convert.outcome import Exported
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import HIDDEN, Definition
from factoryctl.model.diagnostics import warning
from factoryctl.model.kinds import DATASET, ENDPOINT, GLOBAL_PARAMETER, LINKED_SERVICE, NETWORK, PIPELINE
from factoryctl.model.tree import Body, dig, path_text, removed, replaced
from factoryctl.project.draft import studio_json

_TYPED = (LINKED_SERVICE, DATASET, PIPELINE, NETWORK)  # the kinds whose files Studio gives a `type`
_SETTING = re.compile(rf"""(?:^|(?<=;))[^;=]*= *["'{{]?{re.escape(HIDDEN)}["'}}]? *(?:;|$)""")


def to_studio(artifacts: Mapping[Address, Artifact], factory: str | None) -> Exported:
    exported = Exported({})
    shared: Body = {}
    taken: set[str] = set()
    for address, artifact in sorted(artifacts.items()):
        kind, name = address.kind, address.name
        if not kind.studio_folder and kind is not GLOBAL_PARAMETER:
            exported.warnings.append(warning(f"Left out {address}, since Studio keeps no such thing in Git."))
            continue
        exported.artifacts += 1
        body = exported.prepared(artifact, _without_secrets(address, artifact.definition, exported))
        if kind is GLOBAL_PARAMETER:
            shared[name] = body
            continue
        folder = str(kind.studio_folder)
        if kind is ENDPOINT:
            folder = f"{NETWORK.studio_folder}/{file_stem(address.network.name)}/{folder}"
            name = name.rpartition("/")[2]
        document: Body = {"name": name}
        if body or kind is not NETWORK:
            document["properties"] = body
        if kind in _TYPED:
            document["type"] = f"Microsoft.DataFactory/factories/{kind.collection.lower()}"
        path = unused(f"{folder}/{file_stem(name, STUDIO_STEM_BYTES)}", lambda path: folded(path) in taken)
        taken.add(folded(path))
        exported.files[f"{path}.json"] = studio_json(document)
    if shared:
        name = factory or "factory"
        document = {"name": name, "properties": {"globalParameters": shared}}
        exported.files[f"factory/{file_stem(name)}.json"] = studio_json(document)
    return exported


def _without_secrets(address: Address, definition: Definition, exported: Exported) -> Body:
    """Remove each secret, as Studio does for a connection, and list it for the user to supply."""
    body = definition.body
    paths = list(dict.fromkeys(secret.path for secret in definition.secrets))
    exported.left_out += (f"{address} at {path_text(body, path)}" for path in paths)
    for path in reversed(paths):
        text, holder = dig(body, *path), dig(body, *path[:-1])
        if text != HIDDEN:
            rest = _SETTING.sub("", text) if path[-1] == "connectionString" else text
            body = replaced(body, path, rest.replace(HIDDEN, ""))
        elif isinstance(holder, list) or (path[-1] == "value" and len(path) == 1):
            body = replaced(body, path, "")
        else:
            is_wrapper = holder.keys() == {"type", "value"} and str(holder["type"]).lower() == "securestring"
            body = removed(body, path[:-1] if is_wrapper and isinstance(path[-2], str) else path)
    return body
