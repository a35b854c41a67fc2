"""Build the `Call` of a data activity, with the datasets and linked services that it refers to."""

from functools import partial

from factoryctl.model.kinds import DATASET, LINKED_SERVICE, Kind
from factoryctl.model.pipeline import mapping
from factoryctl.model.tree import Body, Json, dig
from factoryctl.offline.call import Call, Dataset, LinkedService
from factoryctl.offline.compiled_settings import Settings
from factoryctl.offline.errors import ActivityFailed
from factoryctl.offline.scope import ActivityScope
from factoryctl.offline.source import body_of
from factoryctl.offline.state import with_defaults

_EVALUATED = ("typeProperties", "linkedServiceName", "schema", "structure")


def call_for(scope: ActivityScope, settings: Body, linked: Body, rows: list[Body] | None) -> Call:
    """`linked` has the activity's evaluated references, and `rows` its mocked source."""
    step, row, world = scope.step, scope.row, scope.world
    return Call(
        step.name,
        step.type,
        settings,
        world.workspace(),
        linked.get("inputs") or [],
        linked.get("outputs") or [],
        linked.get("linkedServiceName"),
        partial(_dataset, scope),
        partial(_linked_service, scope),
        world.clock.at(row.start),
        row.id,
        world.new_id,
        rows,
    )


def _dataset(scope: ActivityScope, reference: Json) -> Dataset:
    name, body, _ = _evaluated(scope, DATASET, reference)
    service = _linked_service(scope, body.get("linkedServiceName"))
    schema = body.get("schema") or body.get("structure")
    return Dataset(name, str(body.get("type")), service, mapping(body.get("typeProperties")), schema)


def _linked_service(scope: ActivityScope, reference: Json) -> LinkedService:
    name, body, parameters = _evaluated(scope, LINKED_SERVICE, reference)
    return LinkedService(name, str(body.get("type")), mapping(body.get("typeProperties")), parameters)


def _evaluated(scope: ActivityScope, kind: Kind, reference: Json) -> tuple[str, Body, Body]:
    artifact = scope.world.source.artifact(kind, dig(reference, "referenceName"))
    body = body_of(artifact)
    parameters = with_defaults(body, mapping(dig(reference, "parameters")))
    parts = Settings({key: body[key] for key in _EVALUATED if key in body})
    try:
        return artifact.address.name, body | scope.within(kind.name, parameters).evaluate(parts), parameters
    except ActivityFailed as failure:
        raise ActivityFailed(f"In {artifact.address}: {failure.message}", failure.code) from None
