"""One environment gets neither another's factory nor, without consent, its values."""

import json

import pytest

from tests.builders import factory, lake, on_blob, parameter, pipeline, reference, sql, wait, web

YES = "--auto-approve"


def risks(project, env="prod", *options, variables=None):
    found = project.run("plan", "--env", env, "--format", "json", *options, env=variables).json["risks"]
    return [(risk["name"], risk["address"]) for risk in found]


def crossed(address):
    return [("cross-environment", address)]


def by_string(text):
    return {"type": "SqlServer", "typeProperties": {"connectionString": text}}


@pytest.mark.parametrize(
    "command",
    ["validate", "plan", f"apply {YES}", f"destroy {YES}", f"triggers pause {YES}", "run Load", "drift"],
)
def test_two_environments_cannot_name_one_factory(project, command):
    project.configure(environments={"prod": {}})
    project.declare(**factory())
    project.apply()
    project.writes()
    project.configure(environments={"prod": {"factory": "${var.name}", "variables": {"name": "ADF-DEV"}}})
    assert "'dev' and 'prod' both name factory adf-dev" in project.run(*command.split(), code=1).text
    assert project.writes() == []


def test_a_factory_that_each_job_names_for_itself_is_no_clash(project):
    project.configure({"factory": "${env.NAME}"}, {"prod": {"factory": "${env.NAME}"}})
    project.declare(**factory())
    project.apply(env={"NAME": "adf-dev"})
    project.run("validate", env={"NAME": "adf-dev"})


def test_a_global_parameter_that_names_another_stage_needs_consent_and_names_its_readers(project):
    project.configure(environments={"prod": {}})
    reader = {"Report": pipeline(web("@pipeline().globalParameters.environment"))}
    project.declare(**factory(pipelines=reader, globalParameters={"environment": parameter("prod")}))
    project.apply("--env", "prod")
    project.declare(**factory(pipelines=reader, globalParameters={"environment": parameter("dev")}))
    assert risks(project) == crossed("globalParameter.environment")
    (change,) = project.run("plan", "--env", "prod", "--format", "json").json["resource_changes"]
    assert change["reaches"] == ["pipeline.Report"]
    project.apply("--env", "prod", code=1)
    project.apply("--env", "prod", "--allow", "cross-environment:globalParameter.environment")
    project.run("rollback", "--env", "prod", YES)


@pytest.mark.parametrize("server", ["dev-sql", "sql-one"])
def test_an_override_that_no_longer_covers_the_connection_needs_consent(project, server):
    override = {"linkedService.Db": {"typeProperties.connectionString": "Server=sql-two;Database=d"}}
    project.configure(environments={"prod": {"overrides": override}})
    project.declare(linkedServices={"Db": by_string(f"Server={server};Database=d")})
    project.apply("--env", "prod")
    project.declare(linkedServices={"Db": sql(server=server)})
    assert risks(project) == crossed("linkedService.Db")


def test_a_lost_variable_and_a_host_in_the_shared_source_need_consent(project):
    def configure(**variables):
        project.configure(environments={"prod": {"variables": variables}}, variables={"server": "one"})

    configure(server="two")
    project.declare(linkedServices={"Db": sql(server="${var.server}")})
    project.apply()
    project.apply("--env", "prod")
    configure()
    assert risks(project) == crossed("linkedService.Db")
    project.configure(
        environments={"prod": {"overrides": {"linkedService.Db": {"typeProperties.server": "two"}}}}
    )
    project.declare(linkedServices={"Db": sql(server="two")})
    assert risks(project, "dev") == crossed("linkedService.Db")


def test_ordinary_changes_to_a_connection_need_none(project):
    def release(shared, own, body):
        project.configure(environments={"prod": {"variables": {"server": own}}}, variables={"server": shared})
        project.declare(linkedServices={"Db": body, "Lake": lake()})
        project.apply()
        project.apply("--env", "prod")

    release("one", "two", by_string("Server=tcp:${var.server},1433;Database=d"))
    release("one", "two", sql(server="${var.server}"))
    release("one", "two", sql(server="${var.server}", database="other", encrypt="strict"))
    release("three", "two", sql(server="${var.server}", database="other"))
    release("three", "three", sql(server="${var.server}", database="other"))


@pytest.mark.parametrize(
    ("env", "url", "is_risky"),
    [
        ("prod", "https://lake-dev.example/", True),
        ("prod", "https://lakeUat01.example/", True),
        ("prod", "https://lake-non-prod.example/", False),
        ("prod-eu", "https://DEV_lake.example/", True),
        ("dev", "https://lake-prd.example/", True),
        ("dev", "https://lake-pre-production.example/", False),
        ("blue", "https://lake-dev.example/", True),
        ("blue", "https://lake-prod.example/", False),
        ("prod", "https://devices.example/latest", False),
        ("prod", "https://sales.dev.azuresynapse.net/", False),
        ("prod", "https://api.example.dev/", False),
        ("dev", "https://prod-12.westeurope.logic.azure.com/workflows/1", False),
        ("prod", "https://prod-staging.example/", False),
        ("local", "https://lake-prod.example/", False),
    ],
)
def test_a_new_connection_that_names_another_stage(project, env, url, is_risky):
    project.configure(environments={"prod" if env in ("dev", "local") else env: {}})
    project.declare(linkedServices={"Lake": lake(url) | {"description": "Copied from dev and test"}})
    assert risks(project, env) == crossed("linkedService.Lake") * is_risky


def test_an_event_trigger_that_watches_another_stage(project):
    project.configure(environments={"prod": {}})
    trigger = on_blob()
    trigger["typeProperties"]["scope"] = trigger["typeProperties"]["scope"].replace("/rg/", "/rg-dev/")
    project.declare(**factory(triggers={"Files": trigger}))
    assert risks(project) == crossed("trigger.Files")


def test_a_studio_source_counts_as_development(project):
    def save(server):
        project.write(
            "studio/linkedService/Db.json", json.dumps({"name": "Db", "properties": sql(server=server)})
        )

    project.write(
        "factoryctl.yaml",
        json.dumps({"sources": ["studio"], "environments": {"live": project.environment("live")}}),
    )
    save("one")
    project.apply("--env", "live")
    save("two")
    assert risks(project, "live") == crossed("linkedService.Db")
    project.configure(sources=["studio"], environments={"live": {}})
    project.apply()
    save("three")
    assert risks(project, "dev") == []


def test_a_new_connection_to_a_server_that_this_environment_replaces(project):
    def declare(server):
        services = {"Db": sql(server="${var.server}"), "Lake": lake(), "New": sql(server=server)}
        project.declare(linkedServices=services)

    project.configure(environments={"prod": {"variables": {"server": "two"}}}, variables={"server": "one"})
    declare("one")
    assert (risks(project), risks(project, "dev")) == (crossed("linkedService.New"), [])
    declare("two")
    assert (risks(project), risks(project, "dev")) == ([], crossed("linkedService.New"))
    for server in ("${var.server}", "three"):
        declare(server)
        assert risks(project) + risks(project, "dev") == []


@pytest.mark.parametrize("value", ["", "#{server}#", "${{ vars.SERVER }}"])
@pytest.mark.parametrize(
    "service",
    [
        sql(server="${var.s}"),
        lake("https://${var.s}.example/"),
        by_string("Server=tcp:${var.s},1433;Database=d"),
    ],
)
def test_a_variable_that_a_job_left_unset_does_not_take_a_connections_server(project, service, value):
    project.configure(variables={"s": "one"})
    project.declare(linkedServices={"Db": service})
    project.apply()
    assert "would be empty or incomplete" in project.apply(env={"FACTORYCTL_VAR_s": value}, code=1).err
    project.assert_settled()


@pytest.mark.parametrize(
    ("old", "new", "is_crossed"),
    [
        ("api.example/v1/rates", "api.example/v2.1/rates", False),
        ("api.example/r?api-version=2024-01-01", "api.example/r?api-version=2025-01-01", False),
        ("api.example/v1/north", "api.example/v2/south", True),
        ("v1/rates", "v2/rates", True),
    ],
)
def test_another_version_of_an_api_is_the_same_place(project, old, new, is_crossed):
    project.configure(environments={"prod": {}})
    project.declare(linkedServices={"Api": lake(f"https://{old}")})
    project.apply("--env", "prod")
    project.declare(linkedServices={"Api": lake(f"https://{new}")})
    assert risks(project) == crossed("linkedService.Api") * is_crossed


@pytest.mark.parametrize(("vault", "is_crossed"), [("kv-${var.environment}", False), ("kv", True)])
def test_the_name_of_a_secret_is_shared_only_if_its_vault_is(project, vault, is_crossed):
    def declare(name):
        store = {"type": "AzureKeyVault", "typeProperties": {"baseUrl": f"https://{vault}.example/"}}
        secret = {"type": "AzureKeyVaultSecret", "store": reference("LinkedService", "Vault")}
        project.declare(linkedServices={"Vault": store, "Db": by_string(secret | {"secretName": name})})

    project.configure(environments={"prod": {}})
    declare("login")
    project.apply("--env", "prod")
    declare("reader")
    assert risks(project) == crossed("linkedService.Db") * is_crossed


def by_default(service, value):
    return service | {"parameters": {"Place": {"type": "String", "defaultValue": value}}}


@pytest.mark.parametrize(
    ("service", "default"),
    [
        (sql(server="@{linkedService().place}"), "%s"),
        (sql(server="@linkedService()['Place']"), "%s"),
        (lake("https://@{linkedService().Place}.example/"), "%s"),
        (by_string("Server=@{linkedService().Place};Database=d"), "%s"),
        (by_string("@{linkedService().Place}"), "Server=%s;Database=d"),
    ],
)
def test_a_host_in_a_parameters_default_is_where_it_connects(project, service, default):
    prod = {"variables": {"server": "two"}}
    project.configure(environments={"prod": prod}, variables={"server": "one"})
    services = {"Db": by_default(service, default % "${var.server}")}
    project.declare(linkedServices=services | {"New": by_default(service, default % "one")})
    assert risks(project) == crossed("linkedService.New")
    assert "defaultValue" not in project.run("plan", "--env", "prod", "--summary").out
    prod["policies"] = {"own": {"select": "linkedService.*", "perEnvironment": True}}
    project.configure(environments={"prod": prod}, variables={"server": "one"})
    refused = project.run("validate", "--env", "prod", code=1).text
    assert "linkedService.New" in refused and "linkedService.Db" not in refused


def test_a_default_for_the_path_of_a_url_is_no_host(project):
    project.configure(environments={"prod": {}})
    service = lake("https://${var.environment}.example/@{linkedService().Place}")
    for path in ("orders", "sales"):
        project.declare(linkedServices={"Api": by_default(service, path)})
        project.apply("--env", "prod")


@pytest.mark.parametrize(
    ("own", "given", "expected"),
    [
        ({"server": "two", "db": "a", "size": "9"}, {"server": "one"}, ["linkedService.Db"]),
        ({"server": "two", "db": "a", "size": "9"}, {"size": "1"}, ["globalParameter.size"]),
        ({"server": "one", "db": "b", "size": "9"}, {"db": "a"}, ["linkedService.Db"]),
        ({}, {"server": "one", "db": "a", "size": "1"}, ["linkedService.Db"]),
        ({}, {"server": "two", "db": "a", "size": "1"}, []),
        ({}, {"server": "one", "db": "b", "size": "1"}, []),
        ({"server": "two", "db": "a", "size": "9"}, {"server": "three", "db": "a"}, []),
        ({"server": "one", "db": "a", "size": "1"}, {"server": "one", "size": "1"}, []),
    ],
)
def test_another_environments_value_on_the_command_line_needs_consent(project, own, given, expected):
    dev = {"variables": {"server": "one", "db": "a", "size": "1"}}
    project.configure(dev, {"prod": {"variables": own}})
    project.declare(
        linkedServices={"Db": sql(server="${var.server}", database="${var.db}")},
        globalParameters={"size": parameter("${var.size}")},
    )
    project.write("values.yaml", json.dumps(given))
    assigned = [f"--var={name}={value}" for name, value in given.items()]
    for options in (["--var-file", project.root / "values.yaml"], assigned):
        found = project.run("plan", "--env", "prod", "--format", "json", *options).json["risks"]
        assert [risk["address"] for risk in found if risk["name"] == "cross-environment"] == expected
    exported = {f"FACTORYCTL_VAR_{name}": value for name, value in given.items()}
    assert [address for _, address in risks(project, variables=exported)] == expected


@pytest.mark.parametrize(
    ("env", "file", "is_risky"),
    [
        ("prod", "dev.yaml", True),
        ("prod", "vars/Development.vars.json", True),
        ("prod", "envs/uat/west/values.yaml", True),
        ("prod", "../dev/values.yaml", True),
        ("prod", "prod/north.yaml", True),
        ("prod", "prod-us.yaml", True),
        ("prod-us", "prod-eu2.yaml", True),
        ("dev", "prd.yaml", True),
        ("prod", "vars.test.yaml", True),
        ("prod", "test-west.yaml", True),
        ("prod", "dev/test-data.yaml", True),
        ("prod", "test-data.yaml", False),
        ("prod", "qa-rules/values.yaml", False),
        ("prod", "dev/prod.yaml", False),
        ("prod", "tests/devices.yaml", False),
        ("prod", "../dev/a/values.yaml", False),
        ("prod-us", "prod.yaml", False),
        ("north", "south.yaml", False),
    ],
)
def test_a_variable_file_that_is_named_for_another_environment(project, env, file, is_risky):
    others = {"prod": {}, "prod-us": {}, "prod-eu2": {}, "north": {}, "south": {"pairedWith": "north"}}
    project.configure(environments=others)
    project.declare(pipelines={"Load": pipeline(web("https://${var.host}.example/")), "Other": pipeline()})
    project.write("prod-west.yaml", '{"host": "two"}')
    project.write(file, '{"host": "one"}')
    assert risks(project, env, "--var-file", file) == crossed("pipeline.Load") * is_risky


def test_anothers_file_needs_consent_only_for_the_values_that_it_changes(project):
    def declare(*more):
        project.declare(pipelines={"Load": pipeline(*more, web("https://${var.host}.${var.zone}/"))})

    project.configure(environments={"prod": {}})
    project.write("dev.yaml", "{host: one, zone: example}")
    project.write("prod.yaml", "{host: two}")
    layered = ["--var-file", "dev.yaml", "--var-file", "prod.yaml"]
    declare()
    project.apply("--env", "prod", *layered, "--allow", "cross-environment")
    declare(wait(1))
    assert risks(project, "prod", *layered) == []
    assert risks(project, "prod", *layered[:2]) == crossed("pipeline.Load")


def test_passed_in_values_are_compared_with_what_the_other_environments_applied(project):
    def given(server, api="rates"):
        project.write("values.yaml", json.dumps({"server": server, "api": api}))
        return ["--var-file", "values.yaml"]

    project.configure(environments={"prod": {}})
    project.declare(
        linkedServices={"Db": sql(server="${var.server}"), "Api": lake("https://${var.api}.example/")}
    )
    project.apply(*given("one"))
    assert len(risks(project, "prod", *given("one"))) == 2
    project.apply("--env", "prod", *given("two"))
    assert risks(project, "prod", *given("one")) == crossed("linkedService.Db")
    exported = {"FACTORYCTL_VAR_server": "two", "FACTORYCTL_VAR_api": "rates"}
    assert risks(project, "dev", variables=exported) == crossed("linkedService.Db")
    assert risks(project, "prod", *given("three")) == []
    assert risks(project, "prod", *given("ONE")) == crossed("linkedService.Db")

    project.write(".factoryctl/dev/state.json", "unreadable")
    assert len(risks(project, "prod", *given("three", "other"))) == 2
    assert risks(project, "prod", *given("three")) == []
    assert risks(project, "prod", *given("prod-three", "prod-rates")) == []
    project.write("prod.yaml", "{server: three, api: rates}")
    assert risks(project, "prod", "--var-file", "prod.yaml") == []


def test_a_shared_variable_file_may_give_a_host_beside_each_environments_own(project):
    project.configure(environments={"prod": {}})
    project.declare(
        linkedServices={"Db": sql(server="${var.server}"), "Api": lake("https://${var.api}.example/")}
    )
    for file, text in {"common": "api: rates", "dev": "server: one", "prod": "server: two"}.items():
        project.write(f"{file}.yaml", text)
    project.apply("--var-file", "common.yaml", "--var-file", "dev.yaml")
    assert risks(project, "prod", "--var-file", "common.yaml", "--var-file", "prod.yaml") == []


def test_moving_the_only_passed_in_host_is_asked_about_if_nothing_says_whose_it_is(project):
    project.configure(environments={"prod": {}})
    project.declare(
        linkedServices={"Db": sql(server="${var.server}")},
        globalParameters={"tier": parameter("${var.tier}")},
    )
    project.write(".factoryctl/dev/state.json", "unreadable")
    for tier, expected in (("gold", crossed("linkedService.Db")), ("prod", [])):
        project.apply("--env", "prod", "--var", "server=two", "--var", f"tier={tier}")
        assert risks(project, "prod", "--var", "server=three", "--var", f"tier={tier}") == expected
