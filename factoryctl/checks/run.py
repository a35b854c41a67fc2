"""Run every check on a declared factory."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from factoryctl.checks.activities import check_activities
from factoryctl.checks.annotations import check_annotations
from factoryctl.checks.arguments import check_arguments
from factoryctl.checks.branches import check_branches
from factoryctl.checks.context import Context
from factoryctl.checks.dataflows import check_dataflow
from factoryctl.checks.expressions import check_expressions
from factoryctl.checks.finding import Finding
from factoryctl.checks.limits import check_count, check_limits
from factoryctl.checks.literals import check_literals
from factoryctl.checks.names import check_names
from factoryctl.checks.other_tools import foreign_placeholders
from factoryctl.checks.placeholders import check_placeholders
from factoryctl.checks.policies import check_policies
from factoryctl.checks.policy_settings import policy_names, read_policies
from factoryctl.checks.references import check_cycles, check_references
from factoryctl.checks.rules import NOT_IN_SCOPE, RULES
from factoryctl.checks.shapes import Shapes
from factoryctl.checks.sql_files import check_sql_files
from factoryctl.checks.triggers import check_trigger
from factoryctl.checks.unsupported import check_unsupported
from factoryctl.model.address import Address
from factoryctl.model.artifact import Artifact
from factoryctl.model.diagnostics import did_you_mean
from factoryctl.model.kinds import DATAFLOW, PIPELINE, TRIGGER
from factoryctl.model.pipeline import Pipeline
from factoryctl.model.selectors import Lifecycle, any_match
from factoryctl.project.environment import Environment

__all__ = ["Finding", "check"]

# Each "did you mean" searches every name, so one for every finding would take quadratic time.
_MOST_HINTED = 1000


def check(
    declared: Mapping[Address, Artifact], environment: Environment, to_release: bool = True
) -> list[Finding]:
    """Every finding, apart from those on ignored artifacts and those that are silenced.

    `scope` and `policies` say what may be released, so they apply only `to_release`.
    """
    _check_silenced_names(environment)
    silenced = environment.silenced
    context = Context(declared, lifecycle := environment.lifecycle)
    managed = [each for each in declared.values() if not lifecycle.ignores(each.address, each.body)]
    kinds = dict.fromkeys(artifact.address.kind for artifact in managed)
    shapes = Shapes(kinds, (context.text(artifact.address) for artifact in managed))
    findings = [*check_cycles(managed), *check_count(managed)]
    findings += check_sql_files(managed, environment.substitution.includes)
    if to_release:
        findings += check_annotations(managed, environment)
        findings += _not_in_scope(declared.values(), lifecycle)
        findings += check_policies(read_policies(environment), managed, environment)
    for artifact in managed:
        findings += _check_one(artifact, context, shapes, environment.declared_variables)
    kept = [
        each
        for each in findings
        if not any_match(silenced.get(each.rule.lower(), ()), each.address, each.artifact.body)
    ]
    return kept[:_MOST_HINTED] + [replace(finding, near=None) for finding in kept[_MOST_HINTED:]]


def _check_one(
    artifact: Artifact, context: Context, shapes: Shapes, variables: Collection[str]
) -> list[Finding]:
    kind, text = artifact.address.kind, context.text(artifact.address)
    pipeline = Pipeline(artifact.body if kind is PIPELINE else {})
    findings = [
        *check_references(artifact, context),
        *check_arguments(artifact, context, pipeline),
        *check_unsupported(artifact, context, pipeline),
        *check_names(artifact),
        *check_literals(artifact, pipeline, text),
        *check_limits(artifact, pipeline, text),
        *foreign_placeholders(artifact, text),
        *check_placeholders(artifact, text, variables),
        *check_activities(artifact, pipeline),
        *check_branches(artifact, pipeline),
        *check_expressions(artifact, context, pipeline),
        *(check_trigger(artifact, context.now) if kind is TRIGGER else ()),
        *(check_dataflow(artifact) if kind is DATAFLOW else ()),
    ]
    # Skip schema findings at paths that a more specific rule has already reported.
    explained = {finding.path for finding in findings if finding.path}
    findings += (found for found in shapes.check(artifact, pipeline) if found.path not in explained)
    return list({(found.path, found.message): found for found in findings}.values())


def _not_in_scope(declared: Iterable[Artifact], lifecycle: Lifecycle) -> Iterator[Finding]:
    for each in declared if lifecycle.scope else ():
        subject = each.address, each.body
        if lifecycle.is_outside(*subject) and not any_match(lifecycle.ignore, *subject):
            remedy = "Change its name or folder, or widen `scope`. If it is someone else's, `ignore` it."
            yield Finding(
                each, (), NOT_IN_SCOPE, "This is outside `scope`, so it would never be sent.", remedy
            )


def _check_silenced_names(environment: Environment) -> None:
    known = {*RULES, *policy_names(environment.config)}
    for path, name in environment.silence_entries:
        if name.lower() not in known:
            hint = did_you_mean(name, known) or "`factoryctl validate --rules` lists them."
            raise environment.config.file.failure(f"There is no rule called '{name}'.", hint, path)
