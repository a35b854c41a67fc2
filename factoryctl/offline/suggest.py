"""Write the mock that an activity needs, with the output fields that later expressions read."""

from factoryctl.model.diagnostics import Diagnostic
from factoryctl.model.tree import Body, Json, dig, mappings_in
from factoryctl.offline.errors import NeedsMock
from factoryctl.offline.mocks import label
from factoryctl.offline.samples import Samples, column_sample, field_of, merged
from factoryctl.offline.scope import ActivityScope
from factoryctl.offline.steps import Step
from factoryctl.yamlio.writer import flow_entry


def mock_request(scope: ActivityScope, need: NeedsMock) -> Diagnostic:
    step, top = scope.step, scope.world.top
    output = Samples(scope.world.source).output(step.program, step.activity)
    mock = {"rows": [_row(step, output)]} if need.rows else {"output": output}
    lines = [
        "Add this to the test case, or to a file for `run --given`, with values that suit:",
        "given:",
        "  activities:",
        f"    {flow_entry(label(step, top), mock)}",
    ]
    return step.report(f"'{label(step, top)}' needs a mock. {need.reason}", "\n".join(lines))


def _row(step: Step, output: Body) -> Json:
    mappings = mappings_in(dig(step.activity.settings, "translator", "mappings"))
    columns = {
        name: merged(*(column_sample(dig(one, side, "type")) for side in ("source", "sink")))
        for _, one in mappings
        if isinstance(name := dig(one, "source", "name"), str)
    }
    row = merged(field_of(output, "firstRow"), dig(field_of(output, "value"), 0))
    return (isinstance(row, dict) and row) or columns or {"id": 1}
