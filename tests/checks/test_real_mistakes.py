"""Mistakes that people have made, and uses that only look like mistakes. Each names its evidence.

A bare name is a page under learn.microsoft.com/azure/data-factory. DOCS is MicrosoftDocs/azure-docs.
"""

import pytest

from tests.checks.helpers import found_in, wait


@pytest.fixture
def found(tmp_path):
    def validating(**resources):
        return sorted(f"{each['severity']} {each.get('rule')}" for each in found_in(tmp_path, resources))

    return validating


def activity(form, name="A", after=(), **settings):
    return {"name": name, "type": form, "dependsOn": list(after), "typeProperties": settings}


def holding(*activities, **more):
    return {"P": {"activities": list(activities), **more}}


def container(form, name, *inner, **more):
    settings = {
        "ForEach": {"items": "@range(0, 2)", "activities": list(inner)},
        "Until": {"expression": "@true", "activities": list(inner)},
        "IfCondition": {"expression": "@true", "ifTrueActivities": list(inner)},
        "Switch": {"on": "@'a'", "defaultActivities": list(inner)},
    }
    return activity(form, name, **settings[form], **more)


@pytest.mark.parametrize(
    ("outer", "inner", "severity"),
    [
        ("ForEach", "ForEach", "error"),  # control-flow-for-each-activity, under its limitations
        ("Until", "ForEach", "error"),
        ("IfCondition", "Switch", "warning"),  # concepts-nested-activities, but a production factory has it
        ("Switch", "ForEach", "warning"),
        ("ForEach", "Until", "warning"),
    ],
)
def test_nesting(found, outer, inner, severity):
    pipelines = holding(container(outer, "Outer", container(inner, "Inner", wait("A"))))
    assert found(pipelines=pipelines) == [f"{severity} forbidden-nesting"]


def test_item_in_a_user_property_is_only_a_warning(found):
    """Public factories run with it."""
    labelled = wait("A", userProperties=[{"name": "Table", "value": "@item().name"}])
    assert found(pipelines=holding(labelled)) == ["warning out-of-scope"]


FAIL = activity("Fail", "Stop", ["Log"], message="m", errorCode="1")
LOG = wait("Log", {"A": "Failed"})


@pytest.mark.parametrize(
    ("followers", "rule"),
    [
        # tutorial-pipeline-failure-error-handling gives the run's status for the first three.
        ([LOG], "hidden-failure"),
        ([LOG, wait("B", "A")], None),
        ([LOG, wait("B", "A"), wait("C", {"B": "Skipped"})], "hidden-failure"),
        ([LOG, FAIL], None),
        ([LOG, container("IfCondition", "If", FAIL | {"dependsOn": []}, after=["Log"])], None),
        ([wait("B", {"A": ["Succeeded", "Failed"]})], None),  # DOCS#89094: either will do
        # The same page: dependencies on several activities must all hold.
        ([wait("B", "A"), wait("Log", {"A": "Failed"}, {"B": "Failed"})], "unreachable-activity"),
        ([wait("B", "A", {"A": "Failed"})], "unreachable-activity"),
        ([wait("B", "A"), wait("Log", {"B": ["Failed", "Skipped"]}), FAIL], None),
        # Microsoft's gallery joins two branches with an activity that is always skipped.
        ([LOG, wait("B", "A"), wait("Join", "B", "Log"), FAIL | {"dependsOn": [{"Join": "Skipped"}]}], None),
    ],
)
def test_branches(found, followers, rule):
    assert found(pipelines=holding(wait("A"), *followers)) == ([f"warning {rule}"] if rule else [])


@pytest.mark.parametrize(
    ("value", "read", "after", "is_hidden"),
    [
        (True, "broke", ["Each"], False),
        (False, "broke", ["Each"], True),
        (True, "other", ["Each"], True),
        (True, "broke", [], True),
    ],
)
def test_a_failure_may_be_kept_in_a_variable_and_raised_after_the_loop(found, value, read, after, is_hidden):
    """Production factories do this, so that the loop's other turns can see it."""
    keep = activity("SetVariable", "Keep", [{"A": "Failed"}], variableName="broke", value=value)
    stop = [FAIL | {"dependsOn": []}]
    check = activity("IfCondition", "If", after, expression=f"@variables('{read}')", ifTrueActivities=stop)
    variables = {"broke": "Boolean", "other": "Boolean"}
    pipelines = holding(container("ForEach", "Each", wait("A"), keep), check, variables=variables)
    assert found(pipelines=pipelines) == ["warning hidden-failure"] * is_hidden


@pytest.mark.parametrize(
    ("sql", "is_hidden"),
    [("THROW 50000, 'm', 1", False), ("RAISERROR('m', 16, 1)", False), ("exec Log", True)],
)
def test_a_handler_may_fail_by_raising_an_error_in_sql(found, sql, is_hidden):
    """Factories older than the Fail activity do this."""
    script = activity("Script", "Log", [{"A": "Failed"}], scripts=[{"type": "Query", "text": sql}])
    services = {"Db": {"type": "AzureSqlDatabase", "typeProperties": {"connectionString": "Server=db"}}}
    pipelines = holding(wait("A"), script | {"linkedServiceName": "Db"})
    assert found(pipelines=pipelines, linkedServices=services) == ["warning hidden-failure"] * is_hidden


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["warning variable-race"]),  # DOCS#66432
        ({"isSequential": True}, []),
        ({"batchCount": 1}, []),
        (
            {"batchCount": "@add(1, 1)", "isSequential": True},
            ["warning needs-literal"],
        ),  # the API takes an integer
    ],
)
def test_loops(found, settings, expected):
    keep = activity("SetVariable", "Keep", variableName="v", value="@item()")
    loop = container("ForEach", "Each", keep, wait("Use", "Keep", seconds="@variables('V')"), **settings)
    assert found(pipelines=holding(loop, variables={"v": {"type": "Integer"}})) == expected


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        # .NET's custom date formats, which control-flow-expression-language-functions refers to.
        ("@formatDateTime(pipeline().TriggerTime, 'YYYY/mm/DD')", "doubtful-value"),
        ("@utcNow('yyyy-mm-dd')", "doubtful-value"),
        ("@addDays(pipeline().TriggerTime, 1, 'HH:MM')", "doubtful-value"),
        ("@formatDateTime(pipeline().TriggerTime, 'Q')", "doubtful-value"),
        ("@formatDateTime(pipeline().TriggerTime, 'yyyyMMddHHmmss \"DD\"')", None),
        ("@utcNow('HHmmddMMyyyy')", None),
        # That page names Windows' time zones, and has @{...} only outside an expression.
        ("@convertTimeZone(pipeline().TriggerTime, 'UTC', 'Europe/Amsterdam')", "doubtful-value"),
        ("@convertFromUtc(pipeline().TriggerTime, 'W. Europe Standard Time')", None),
        ("@convertFromUtc(pipeline().TriggerTime, pipeline().RunId)", None),
        ("@convertToUtc(pipeline().RunId, 'W. Europe Standard Time')", None),
        ("@formatDateTime(pipeline().RunId, 'D', 'de-DE')", None),
        ("@concat('raw/@{x}')", "doubtful-value"),
        ("@replace(pipeline().RunId, '@{x}', 'y')", None),
        ("@pipeline().parameters.a-b", "doubtful-name"),  # Azure/Azure-DataFactory#199
        ("@pipeline().parameters['a-b']", None),
    ],
)
def test_expressions(found, text, rule):
    pipelines = holding(wait("A", seconds=text), parameters={"a-b": {"type": "Int"}})
    assert found(pipelines=pipelines) == ([f"warning {rule}"] if rule else [])


STORES = {
    "integrationRuntimes": {"one": {"type": "SelfHosted"}, "two": {"type": "SelfHosted"}},
    "linkedServices": {
        name: {"type": "AzureBlobStorage", "typeProperties": {"serviceEndpoint": "https://a.example"}, **more}
        for name, more in {"Cloud": {}, "One": {"connectVia": "one"}, "Two": {"connectVia": "two"}}.items()
    },
    "datasets": {
        **{
            form: {"type": form, "linkedServiceName": "Cloud"}
            for form in ("Binary", "Json", "Excel", "AzureBlob")
        },
        **{name: {"type": "Json", "linkedServiceName": name} for name in ("One", "Two")},
        "Mail": {
            "type": "Office365Table",
            "linkedServiceName": "Cloud",
            "typeProperties": {"tableName": "t"},
        },
    },
}
STAGED = {"enableStaging": True, "stagingSettings": {"linkedServiceName": "Cloud", "enableCompression": True}}


def copy(source, sink, **more):
    settings = {"source": {"type": "BlobSource"}, "sink": {"type": "BlobSink"}, **more}
    return activity("Copy", **settings) | {"inputs": [source], "outputs": [sink]}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (copy("Json", "Binary"), "error binary-copy"),  # format-binary
        (copy("Binary", "AzureBlob"), "warning binary-copy"),
        (copy("Binary", "Binary"), None),
        (copy("Mail", "Binary"), None),  # as in Microsoft's gallery
        (activity("Lookup", dataset="Binary", source={"type": "BlobSource"}), "warning unsupported-use"),
        (copy("Json", "Excel"), "warning unsupported-use"),  # format-excel
        (copy("One", "Two"), "warning unsupported-use"),  # DOCS#20329, DOCS#30399
        (copy("One", "One"), None),
        (copy("One", "Json"), None),
        (copy("Json", "Json", **STAGED), "warning unsupported-use"),  # copy-activity-performance-features
    ],
)
def test_activities_with_datasets(found, step, expected):
    assert found(pipelines=holding(step), **STORES) == ([expected] if expected else [])


def test_a_data_flow_on_a_self_hosted_runtime(found):
    """DOCS#63400."""
    step = activity("ExecuteDataFlow", dataflow="Flow", integrationRuntime="one")
    flows = {"Flow": {"type": "MappingDataFlow"}}
    assert found(pipelines=holding(step), dataflows=flows, **STORES) == ["warning unsupported-use"]


def test_a_hyphen_in_the_name_of_a_dataset(found):
    """DOCS#5207 and DOCS#119502: it deploys, and then fails."""
    datasets = {"a-b": STORES["datasets"]["Json"]}
    assert found(**STORES | {"datasets": datasets}) == ["warning doubtful-name"]


@pytest.mark.parametrize(("tier", "expected"), [("GP_Gen5_2", []), ("Standard", ["warning unknown-value"])])
def test_the_tier_of_an_ssis_catalog(found, tier, expected):
    """hashicorp/terraform-provider-azurerm#14092."""
    settings = {"ssisProperties": {"catalogInfo": {"catalogPricingTier": tier}}}
    assert found(integrationRuntimes={"ssis": {"type": "Managed", "typeProperties": settings}}) == expected


def schedule(state, **more):
    recurrence = {
        "frequency": "Day",
        "interval": 1,
        "startTime": "2020-01-01T00:00:00Z",
        "timeZone": "UTC",
    } | more
    trigger = {"type": "ScheduleTrigger", "pipelines": ["P"], "typeProperties": {"recurrence": recurrence}}
    return {"T": trigger | ({"runtimeState": state} if state else {})}


@pytest.mark.parametrize(
    ("triggers", "expected"),
    [
        # Terraform's acceptance test starts such a trigger: hashicorp/terraform-provider-azurerm#16918.
        (schedule("Started", timeZone="GMT Standard Time"), "warning trigger-time"),
        # microsoft/finops-toolkit#2157: this is written, and then fails to start.
        (schedule("Started", startTime="2020-01-01T00:00:00"), "error trigger-time"),
        (schedule("Stopped", startTime="2020-01-01T00:00:00"), "warning trigger-time"),
        (
            schedule(None, timeZone="Europe/Oslo", startTime="2020-01-01T00:00:00"),
            "warning trigger-time-zone",
        ),
        # how-to-create-schedule-trigger: it does not run after its end.
        (schedule("Started", endTime="2021-01-01T00:00:00Z"), "warning idle-trigger"),
        (schedule("Stopped", endTime="2021-01-01T00:00:00Z"), None),
        (schedule("Started", endTime="9999-12-31T23:59:59Z"), None),
        (schedule("Started", timeZone="@pipeline().globalParameters.zone"), "warning needs-literal"),
    ],
)
def test_schedules(found, triggers, expected):
    assert found(pipelines=holding(wait("A")), triggers=triggers) == ([expected] if expected else [])


def test_a_storage_event_trigger_needs_a_path(found):
    """how-to-create-event-trigger."""
    scope = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/a"
    settings = {"scope": scope, "events": ["Microsoft.Storage.BlobCreated"]}
    triggers = {"T": {"type": "BlobEventsTrigger", "pipelines": ["P"], "typeProperties": settings}}
    assert found(pipelines=holding(wait("A")), triggers=triggers) == ["warning trigger-events"]


def test_a_plan_is_refused_if_a_running_trigger_could_not_be_restarted(project):
    project.declare(pipelines=holding(wait("A")), triggers=schedule("Started", timeZone="GMT Standard Time"))
    project.apply()
    project.declare(pipelines=holding(wait("A")), triggers=schedule(None, timeZone="Europe/Oslo"))
    assert "[trigger-time-zone]" in project.apply(code=1).err
    assert project.portal.get("triggers", "T")["runtimeState"] == "Started"
    project.declare(pipelines=holding(wait("A")), triggers=schedule("Stopped", timeZone="Europe/Oslo"))
    project.apply()
