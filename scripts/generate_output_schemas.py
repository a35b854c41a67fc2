"""Write the schemas of what `--format json` prints. Each file stands alone, so they share parts only here."""

import json
from pathlib import Path

from factoryctl.apply.report import Status
from factoryctl.model.risks import RiskName
from factoryctl.plan.plan import Drifted, Phase
from factoryctl.state.state import Operation
from factoryctl.views.formats.diagnostics import FORMAT_VERSION

FOLDER = Path(__file__).resolve().parent.parent / "schemas"


def value(form, description=""):
    """`form` is a schema, or the names of JSON types with spaces between them."""
    schema = {"type": form.split() if " " in form else form} if isinstance(form, str) else form
    return schema | ({"description": description} if description else {})


def listing(item, description=""):
    return value({"type": "array", "items": value(item)}, description)


def choice(values, description=""):
    return value({"enum": list(values)}, description)


def record(optional=(), **properties):
    required = [name for name in properties if name not in optional]
    return {
        "type": "object",
        "required": required,
        "properties": {k: value(v) for k, v in properties.items()},
    }


_RANGE = record(filename="string", start=record(line="integer", column="integer"))
DIAGNOSTICS = listing(
    record(
        ("address", "path", "rule", "range", "related"),
        severity=choice(["error", "warning"]),
        summary=value("string", "The cause."),
        detail=value("string", "The remedy."),
        address="string",
        path="string",
        rule="string",
        range=_RANGE,
        related=listing(record(summary=value("string", "Why this place matters too."), range=_RANGE)),
    )
)
ENVELOPE = {"format_version": {"const": FORMAT_VERSION}, "errored": "boolean", "diagnostics": DIAGNOSTICS}
IDENTITY = {"address": "string", "mode": {"const": "managed"}, "type": "string", "name": "string"}
ACTIONS = choice([["create"], ["update"], ["delete", "create"], ["delete"], ["forget"], ["no-op"]])
SUMMARY = value(
    record(add="integer", change="integer", destroy="integer"), "A replacement counts as add and as destroy."
)
DIFFERENCES = listing(
    record(("before", "after"), path=value("string", "As overrides write it."), before={}, after={}),
    "Property by property. A side is left out where the property is absent.",
)
DEFINITION = value("object null", "The service's `properties`, with `(sensitive value)` for each secret.")
SENSITIVE = value(
    "object boolean", "The shape of the definition, with true at each text that holds a secret."
)
ENTRY = IDENTITY | {
    "change": record(
        ("replace_paths", "importing"),
        actions=ACTIONS,
        before=DEFINITION,
        after=DEFINITION,
        before_sensitive=SENSITIVE,
        after_sensitive=SENSITIVE,
        replace_paths=listing(listing("string"), "What forces a replacement."),
        importing=value(record(id="string"), "Present when an artifact is adopted as it is."),
    ),
    "differences": DIFFERENCES,
    "changed_secrets": listing("string", "Their paths."),
}
DRIFT = ENTRY | {"drift": listing(choice(Drifted))}
CONTRASTS = record(**IDENTITY, only_in=value("string null", "An environment."), differences=DIFFERENCES)

REPORTS = {
    "error": ("Any factoryctl command that fails under --format json", {}),
    "plan": (
        "factoryctl plan and show, with --format json",
        {
            "environment": "string",
            "factory": value("string", "Its resource id, in lower case."),
            "command": "string",
            "refreshed": value("boolean", "False under --refresh=false."),
            "targeted": value("boolean", "Whether it is narrowed, as by --target or --exclude."),
            "has_changes": "boolean",
            "summary": SUMMARY,
            "risks": listing(record(name=choice(RiskName), address="string null", reason="string")),
            "resource_changes": listing(
                record(
                    **ENTRY,
                    reaches=listing(
                        "string", "The pipelines and triggers that will use it, directly or not."
                    ),
                    needed_by=listing("string", "Under --target, the artifacts that bring it in."),
                    destinations=listing(
                        record(
                            key="string",
                            before="string null",
                            after="string null",
                            own=value("boolean null", "Whether this environment supplies the new value."),
                        ),
                        "The values that say where it connects, or a global parameter's value as text.",
                    ),
                    next_runs=listing("string", "When a new or changed schedule fires next, in UTC."),
                    notes=listing("string"),
                    unchecked_secrets=listing("string", "Paths of secrets whose values were not available."),
                    secrets=listing(
                        record(path="string", variables=listing("string")),
                        "Each secret, with the variables that it is made from. An inline one has none.",
                    ),
                ),
                "Artifacts with nothing to do or to say are left out.",
            ),
            "resource_drift": listing(record(**DRIFT)),
            "renames": listing(
                record(**{"from": "string", "to": "string"}), "Each is a delete and a create."
            ),
            "restarts": listing("string", "Left stopped by an earlier apply, and restarted first."),
            "steps": listing(
                record(
                    operation=choice(Operation),
                    addresses=listing("string"),
                    needs=listing("integer", "Positions in `steps`, from 0."),
                    phase=choice([phase.name.lower() for phase in Phase]),
                )
            ),
            "unmanaged": listing("string"),
            "protected": listing("string", "No longer declared, but kept."),
            "excluded": listing(
                record(address="string", needs=listing("string", "Empty if --exclude selects it.")),
                "The changes that --exclude leaves out.",
            ),
            "held_back": listing("string", "Changes to what the targets use, which they can do without."),
        },
    ),
    "apply": (
        "factoryctl apply, destroy and rollback, with --format json",
        {
            "command": "string",
            "outcome": choice(["completed", "failed", "interrupted"]),
            "serial": value("integer null", "Its number in `history`; null if nothing was recorded."),
            "summary": value(SUMMARY, "What was done."),
            "resource_changes": listing(
                record(
                    **IDENTITY,
                    change=record(actions=ACTIONS),
                    status=choice(Status),
                    blocked_by="string null",
                )
            ),
            "downtimes": listing(
                record(
                    address="string",
                    since="string",
                    until=value("string null", "Null if it is still stopped."),
                    may_miss_events="boolean",
                    first_missed_run=value("string null", "The first scheduled run that fell due in it."),
                )
            ),
        },
    ),
    "drift": (
        "factoryctl drift --format json",
        {
            "drifted": "boolean",
            "environments": listing(
                record(
                    name="string",
                    status=choice(["clean", "drifted", "failed"]),
                    compared_with=choice(["state", "source", None]),
                    unmanaged=listing("string", "Already there at the last apply, and so not drift."),
                    gaps=listing(
                        record(
                            address="string",
                            since="string",
                            until=value("string null", "Null if it is still stopped."),
                        ),
                        "When event triggers were stopped, until replayed or dismissed. Not drift.",
                    ),
                    diagnostics=DIAGNOSTICS,
                )
            ),
            "resource_drift": listing(record(environment="string", **DRIFT)),
        },
    ),
    "diff": (
        "factoryctl diff --format json",
        {
            "environments": listing("string", "`before` is of the first, and `after` of the second."),
            "compared": value("integer", "How many artifacts."),
            "unexplained": listing(CONTRASTS),
            "explained": listing(CONTRASTS),
        },
    ),
}


def schema(title, properties):
    """A command that could not run prints the envelope alone."""
    cases = [
        {"properties": {"errored": {"const": True}}},
        *[{"required": list(properties)}] * bool(properties),
    ]
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": title}
    return head | record(properties, **ENVELOPE, **properties) | {"anyOf": cases}


def files():
    return {
        FOLDER / f"{name}.schema.json": json.dumps(schema(*report), indent=1) + "\n"
        for name, report in REPORTS.items()
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
