"""The validation rules, by the names that `silence` takes.

An error is certain to fail, and a warning may fail.
"""

from dataclasses import replace

from factoryctl.checks.finding import Rule
from factoryctl.model.diagnostics import Severity

RULES: dict[str, Rule] = {}


def _error(name: str, summary: str, always: bool = False) -> Rule:
    return RULES.setdefault(name, Rule(name, Severity.ERROR, summary, always))


def _warning(name: str, summary: str, always: bool = False) -> Rule:
    return RULES.setdefault(name, Rule(name, Severity.WARNING, summary, always))


def in_doubt(rule: Rule) -> Rule:
    """Return the rule as a warning, for a case in which its failure is not certain."""
    return replace(rule, severity=Severity.WARNING)


DANGLING_REFERENCE = _error("dangling-reference", "A reference names an artifact that is not declared.")
REFERENCE_CYCLE = _error("reference-cycle", "Artifacts refer to each other, so none can be created first.")
WRONG_TARGET = _error("wrong-target", "A reference leads to an artifact of a type that cannot serve there.")
FORMAT_MISMATCH = _warning("format-mismatch", "A source or a sink is for another format than its dataset.")
BINARY_COPY = _error("binary-copy", "A Copy has a Binary dataset at only one end.")
UNSUPPORTED = _warning("unsupported-use", "A dataset, a runtime or a setting is not supported in this use.")
UNKNOWN_ARGUMENT = _warning("unknown-argument", "An argument is passed that the target does not declare.")
MISSING_ARGUMENT = _warning("missing-argument", "A parameter that is used and has no default is left out.")

NOT_IN_SCOPE = _error("not-in-scope", "An artifact is declared outside `scope`, so it is never sent.", True)
IDLE_POLICY = _warning(
    "idle-policy", "A policy's selector or path looks mistyped, so it checks nothing.", True
)

INVALID_NAME = _error("invalid-name", "The service refuses an artifact of this name.")
DOUBTFUL_NAME = _warning("doubtful-name", "A name holds a hyphen where a run may not accept one.")
SERVICE_LIMIT = _warning("service-limit", "A documented limit of the service is passed.")
OUT_OF_RANGE = _error("out-of-range", "A number is outside the range that the service takes.")
BAD_DURATION = _warning("bad-duration", "A timeout or a delay is not written as d.hh:mm:ss.")

MALFORMED = _error("malformed", "A list, a mapping or a reference has the wrong form.")
REQUIRED_KEY = _error("required-key", "A key is absent without which nothing can run.")
MISSING_KEY = _warning("missing-key", "A key is absent that the API describes as required.")
MISSPELT_KEY = _warning("misspelt-key", "An unknown key is close to a known one.")
MISSPELT_SECRET = _error("misspelt-secret", "A secret's key is misspelt, so its value would be shown.")
KEY_CASE = _error("key-case", "A key that factoryctl itself reads is in another letter case.")
MISPLACED_KEY = _warning("misplaced-key", "A known key stands one level too high or too low.")
UNKNOWN_TYPE = _warning("unknown-type", "A type is not known to this release.")
UNKNOWN_VALUE = _warning("unknown-value", "A value is not among the known choices.")
WRONG_TYPE = _warning("wrong-type", "A value is not of the type that its key takes.")
FOREIGN_SYNTAX = _error("foreign-syntax", "Another tool's keyword or placeholder would be sent as it stands.")
UNKNOWN_PLACEHOLDER = _warning("unknown-placeholder", "Text looks like a variable, but is not filled in.")
UNFINISHED_SQL = _error("unfinished-sql", "An included SQL file stops in the middle of a statement.")
INLINE_SECRET = _warning("inline-secret", "A secret is written in the project in plain text.")
UNFILLED_SECRET = _error("unfilled-secret", "A secret for signing in is only an unfilled placeholder.")

DUPLICATE_ACTIVITY = _error("duplicate-activity", "Two activities of a pipeline have the same name.")
ACTIVITY_NAME = _warning("activity-name", "An activity's name may be refused.")
UNKNOWN_DEPENDENCY = _error("unknown-dependency", "`dependsOn` names no activity in the same list.")
DEPENDENCY_CONDITION = _error("dependency-condition", "A dependency waits for an outcome that never comes.")
ACTIVITY_CYCLE = _error("activity-cycle", "Activities wait for each other.")
FORBIDDEN_NESTING = _error("forbidden-nesting", "An activity is inside a container that cannot hold it.")
UNREACHABLE_ACTIVITY = _warning("unreachable-activity", "An activity's dependencies cannot all hold.")
HIDDEN_FAILURE = _warning("hidden-failure", "A failure branch makes a failed run report success.")
VARIABLE_RACE = _warning("variable-race", "A variable is set and read in a parallel ForEach.")
EMPTY_LOOP = _warning("empty-loop", "A ForEach or an Until holds no activity.")
DUPLICATE_CASE = _warning("duplicate-case", "Two cases of a Switch have the same value.")
VARIABLE_MISUSE = _error("variable-misuse", "A variable is set from itself, or appended to but no array.")
DATAFLOW_STEP = _warning("dataflow-step", "A data flow lists a step twice, or one that its script lacks.")

EXPRESSION_SYNTAX = _error("expression-syntax", "An expression cannot be parsed.")
DOUBTFUL_EXPRESSION = _warning(
    "doubtful-expression", "Text looks like an expression but is none, or the reverse."
)
NEEDS_LITERAL = _warning("needs-literal", "An expression stands where the service takes only a literal.")
UNKNOWN_FUNCTION = _warning("unknown-function", "An expression calls a function that is not documented.")
ARGUMENT_COUNT = _warning("argument-count", "A function is given too few or too many arguments.")
FAILING_EXPRESSION = _error("failing-expression", "An expression fails whatever the run, as div(1, 0) does.")
DOUBTFUL_VALUE = _warning("doubtful-value", "A constant, such as a date format, is likely to be wrong.")
UNDECLARED_PARAMETER = _error("undeclared-parameter", "An expression uses a parameter that is not declared.")
UNDECLARED_VARIABLE = _error("undeclared-variable", "A variable is read or set that is not declared.")
UNDEFINED_GLOBAL = _warning("undefined-global-parameter", "A global parameter is used but not declared.")
UNKNOWN_ACTIVITY = _error("unknown-activity", "activity() names no activity of the pipeline.")
NOT_UPSTREAM = _error("not-upstream", "activity() names an activity that need not have run yet.")
OUT_OF_SCOPE = _error("out-of-scope", "item(), dataset() or the like is used where it has no value.")
DOUBTFUL_SCOPE = _warning("doubtful-scope", "An expression relies on a value that may not be there.")
UNKNOWN_PROPERTY = _warning("unknown-property", "An expression selects a property that will not be there.")

TRIGGER_TIME = _error("trigger-time", "A trigger's time cannot be read, or does not suit its time zone.")
TRIGGER_TIME_ZONE = _error("trigger-time-zone", "A time zone is not one of Windows' names.")
TRIGGER_SCHEDULE = _error("trigger-schedule", "A schedule or a window does not suit its frequency.")
TRIGGER_CANNOT_START = _error("trigger-cannot-start", "A trigger that is to be started has no pipeline.")
IDLE_TRIGGER = _warning("idle-trigger", "A trigger has no pipeline, or has no time left to run in.")
MISSPELT_ANNOTATION = _error(
    "misspelt-annotation", "An annotation is close to one that a trigger selects.", always=True
)
UNSELECTED_PIPELINE = _warning(
    "unselected-pipeline", "Triggers select a template's other pipelines, not this."
)
TRIGGER_EVENTS = _warning("trigger-events", "An event trigger's scope, path or events look wrong.")
