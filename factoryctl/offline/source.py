"""The declared artifacts, as an offline run reads them."""

from collections.abc import Iterable, Mapping

from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.definition import HIDDEN, MARK
from factoryctl.model.diagnostics import did_you_mean
from factoryctl.model.graph import reachable
from factoryctl.model.kinds import GLOBAL_PARAMETER, PIPELINE, Kind
from factoryctl.model.tree import Body, Json, dig, map_strings
from factoryctl.offline.errors import NeedsInput
from factoryctl.offline.steps import Program


class Source:
    """Each artifact is prepared when it is first used, and then shared by all runs."""

    def __init__(self, declared: Mapping[Address, Artifact], factory: str) -> None:
        self.declared, self.factory = declared, factory
        self._programs: dict[Address, Program] = {}
        self.global_parameters = {
            address.name: body_of(artifact).get("value")
            for address, artifact in declared.items()
            if address.kind is GLOBAL_PARAMETER
        }

    def artifact(self, kind: Kind, name: Json) -> Artifact:
        if artifact := self.declared.get(Address(kind, str(name))):
            return artifact
        names = [address.name for address in self.declared if address.kind is kind]
        raise NeedsInput(f"The project declares no {kind} '{name}'.", did_you_mean(str(name), names))

    def program(self, name: Json) -> Program:
        artifact = self.artifact(PIPELINE, name)
        if artifact.address not in self._programs:
            self._programs[artifact.address] = Program(artifact, body_of(artifact))
        return self._programs[artifact.address]

    def used_by(self, pipelines: Iterable[str]) -> dict[Address, Artifact]:
        """Return these pipelines, and the declared artifacts that they use, directly or not."""
        edges = {at: [target for _, target in one.references] for at, one in self.declared.items()}
        used = reachable((Address(PIPELINE, name) for name in pipelines), edges)
        return {at: one for at, one in self.declared.items() if at in used}

    def family(self, program: Program) -> list[Program]:
        """A pipeline, and the declared ones that it calls at any depth."""
        found = {program.name.lower(): program}
        for caller in (waiting := [program]):
            for step in (step for step in caller.steps if step.type == "ExecutePipeline"):
                name = str(dig(step.activity.settings, "pipeline", "referenceName"))
                if name.lower() not in found and Address(PIPELINE, name) in self.declared:
                    waiting.append(found.setdefault(name.lower(), self.program(name)))
        return waiting


def body_of(artifact: Artifact) -> Body:
    """Return the definition with redaction undone, and each `${secret.NAME}` left as that text.

    Text that only looks like a secret is needed to run it correctly.
    """
    return artifact.definition.revealed(lambda secret: without_secrets(secret.template or HIDDEN))


def without_secrets(value: Json) -> Json:
    """Write each named secret as the text `${secret.NAME}`, so that its value is never read."""
    return map_strings(value, lambda text: MARK.sub(r"${secret.\1}", text), keys=True)
