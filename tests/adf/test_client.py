"""The client against a scripted server, for answers that the emulator never gives."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from azure.core.credentials import AccessToken

from factoryctl.adf import client, retries
from factoryctl.adf.errors import FactoryMissing, Interrupted, ServiceError
from factoryctl.adf.factory import connect
from factoryctl.adf.pacing import Waiter
from factoryctl.auth.credential import Credential
from factoryctl.model.address import Address
from factoryctl.model.diagnostics import Failure
from factoryctl.model.target import Target
from tests.auth.mock import DROP, forget_sign_in, pretend_cloud, serving, write_certificate

PIPELINE = Address.parse("pipeline.Load")
FACTORY = "/subscriptions/sub/resourceGroups/rg/providers/Microsoft.DataFactory/factories/adf"
STORED = (200, {"name": "Load", "properties": {}, "etag": "1"})


def error(status, code, message="No.", headers=()):
    return status, {"error": {"code": code, "message": message}}, dict(headers)


def at(endpoint):
    return connect(Target("sub", "rg", "adf", endpoint=endpoint))


def failure(call, *arguments, kind=ServiceError, **options):
    with pytest.raises(kind) as caught:
        call(*arguments, **options)
    return caught.value


def said(failed):
    (found,) = failed.diagnostics
    return f"{found.message} {found.remedy}"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_DELAY", 0.0001)


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def factory(server):
    with at(server.url) as factory:
        yield factory


@pytest.fixture
def waits(monkeypatch):
    """Records waits instead of waiting."""
    asked = []
    monkeypatch.setattr(Waiter, "sleep", lambda self, seconds: asked.append(seconds))
    return asked


def test_json_and_names_travel_untouched(server, factory):
    server.script = lambda call: (200, call.content)
    properties = {"z": 2**70, "a": 1.0, "none": None, "text": "é\ud83d"}
    live = factory.put(Address.parse("pipeline.a b/{c}?#%é"), properties, '"1"')
    assert repr(live.properties) == repr(properties)
    (call,) = server.calls
    assert call.path == f"{FACTORY}/pipelines/a%20b%2F%7Bc%7D%3F%23%25%C3%A9"
    assert (call.query, call.headers["if-match"]) == ({"api-version": "2018-06-01"}, '"1"')


@pytest.mark.parametrize("address", ["pipeline...", "pipeline..", "managedPrivateEndpoint.other/"])
def test_no_name_leads_to_a_parent(server, factory, address):
    failure(factory.delete, Address.parse(address), kind=Failure)
    assert not server.calls


@pytest.mark.parametrize("fault", [DROP, error(500, "Oops"), (503, b"<html>"), (200, b'{"cut')])
def test_faults_are_retried_but_never_for_a_run(server, factory, fault):
    server.replies(fault, fault, STORED)
    assert factory.put(PIPELINE, {}, None).etag == "1"
    server.replies(fault)
    assert failure(factory.put, PIPELINE, {}, None).uncertain
    assert not failure(factory.get, PIPELINE).uncertain
    assert len(server.calls) == 3 + 2 * (1 + retries.FAULT.retries)
    server.calls.clear()
    server.replies(error(429, "Throttled"), fault, (200, {"runId": "twice"}))
    assert failure(factory.client.request, "POST", "pipelines/p/createRun", {}, idempotent=False).uncertain
    assert len(server.calls) == 2


@pytest.mark.parametrize(("first", "uncertain"), [(DROP, True), (error(429, "Throttled"), False)])
def test_a_refusal_remembers_an_earlier_doubt(server, factory, first, uncertain):
    server.replies(first, error(400, "BadRequest"))
    failed = failure(factory.put, PIPELINE, {}, None)
    assert (failed.status, failed.code, failed.uncertain) == (400, "BadRequest", uncertain)


def test_retry_after_is_honoured_within_bounds(server, factory, waits):
    later = formatdate(time.time() + 100, usegmt=True)
    server.replies(
        *(error(503, "Busy", headers={"Retry-After": text}) for text in ("7", later, "soon")), STORED
    )
    factory.get(PIPELINE)
    assert waits[0] == 7 and 50 < waits[1] <= 100 and waits[2] < 1
    server.replies(error(429, "Throttled", headers={"Retry-After": "3600"}))
    assert "limit is used up" in said(failure(factory.get, PIPELINE))
    assert len(waits) == 3


@pytest.mark.parametrize(
    ("reply", "patience"),
    [
        (error(429, "Throttled"), retries.THROTTLED),
        (error(400, "BadRequest", "Resource cannot be updated during provisioning"), retries.PROVISIONING),
    ],
)
def test_every_retry_is_bounded(server, factory, waits, reply, patience):
    server.replies(reply)
    assert not failure(factory.delete, PIPELINE).uncertain
    assert len(server.calls) == 1 + patience.retries


def test_the_guard_runs_before_each_attempt_to_write(server, factory):
    checks = []

    def guard():
        checks.append(len(server.calls))
        if len(checks) == 3:
            raise Failure("lock lost")

    factory.guard = guard
    server.replies(STORED, STORED, DROP)
    factory.get(PIPELINE)
    factory.client.request("POST", "queryPipelineRuns", {})
    assert str(failure(factory.put, PIPELINE, {}, None, kind=Failure)) == "lock lost"
    assert (checks, len(server.calls)) == ([2, 3, 4], 4)


def test_an_interruption_ends_waits_but_not_urgent_ones(server, factory):
    server.replies(error(503, "Busy", headers={"Retry-After": "100"}))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(factory.put, PIPELINE, {}, None)
        factory.interrupt()
        assert failure(waiting.result, 50, kind=Interrupted).uncertain
    server.replies(DROP, DROP, STORED)
    with factory.urgent():
        assert factory.put(PIPELINE, {}, None).etag == "1"


def test_pages_are_followed_through_empty_ones(server, factory):
    link = f"{server.url}{FACTORY}/pipelines?api-version=2018-06-01&$skipToken="
    server.replies(
        (200, {"value": [{"name": "a"}], "nextLink": link + "{a%2Bb}"}),
        (200, {"value": [], "nextLink": link + "2"}),
        (200, {"value": [{"name": "b"}], "nextLink": None}),
    )
    assert [item["name"] for item in factory.client.items("pipelines")] == ["a", "b"]
    assert server.calls[1].query == {"api-version": "2018-06-01", "$skipToken": "{a+b}"}


@pytest.mark.parametrize("looping", [True, False])
def test_endless_pages_fail(server, factory, monkeypatch, looping):
    monkeypatch.setattr(client, "MAX_PAGES", 20)
    server.script = lambda _: (
        200,
        {"value": [], "nextLink": f"{server.url}/p?n={looping or len(server.calls)}"},
    )
    assert "never end" in str(failure(list, factory.client.items("pipelines")))
    assert len(server.calls) == (2 if looping else 20)


@pytest.mark.parametrize(
    "page", [(200, b"<html>"), (200, b""), (200, {"value": [7]}), error(404, "NotFound")]
)
def test_a_bad_page_is_never_an_empty_list(server, factory, page):
    server.script = lambda call: page if call.path.endswith("/datasets") else (200, {"value": []})
    failure(factory.read)


DENIED = (
    "The client 'ci' with object id '1' does not have authorization to perform action '{}' over scope '{}'."
)
LINKED = (
    "The client 'ci' with object id '1' has permission to perform action 'Microsoft.DataFactory/x/write' on "
    "scope '/adf'; however, it does not have permission to perform action(s) "
    "'Microsoft.EventGrid/eventSubscriptions/write' on the linked scope(s) '/lake' (respectively)."
)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            error(
                403, "AuthorizationFailed", DENIED.format("Microsoft.DataFactory/factories/x/write", "/adf")
            ),
            [
                "ci may not perform Microsoft.DataFactory/factories/x/write on /adf",
                "Data Factory Contributor",
            ],
        ),
        (
            error(403, "AuthorizationFailed", DENIED.format("Microsoft.DataFactory/x/read", "/adf")),
            ["Reader"],
        ),
        (
            error(403, "LinkedAuthorizationFailed", LINKED),
            ["eventSubscriptions/write on /lake", "EventGrid EventSubscription Contributor"],
        ),
        (error(403, "RequestDisallowedByPolicy", "Policy 'no IRs'."), ["no IRs", "exemption"]),
        (error(409, "MissingSubscriptionRegistration"), ["az provider register --namespace Microsoft.Data"]),
        (error(401, "InvalidAuthenticationTokenTenant"), ["tenant that owns"]),
        ((400, {"title": "Validation errors occurred."}), ["400: Validation errors"]),
    ],
)
def test_refusals_are_explained_and_not_retried(server, factory, reply, words):
    server.replies(reply)
    failed = failure(factory.put, PIPELINE, {}, None)
    assert all(word in said(failed) for word in words), said(failed)
    assert len(server.calls) == 1 and not failed.uncertain


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("ResourceNotFound", "Factory adf does not exist"),
        ("ParentResourceNotFound", "Factory adf does not exist"),
        ("ResourceGroupNotFound", "Resource group rg does not exist"),
        ("SubscriptionNotFound", "Subscription sub does not exist"),
    ],
)
def test_a_missing_factory_is_not_a_missing_artifact(server, factory, code, words):
    server.replies(error(404, code))
    calls = [
        factory.read,
        factory.read_globals,
        lambda: factory.get(PIPELINE),
        lambda: factory.get(Address.parse("managedPrivateEndpoint.lake")),
        lambda: factory.put(PIPELINE, {}, "1"),
        lambda: factory.delete(PIPELINE),
        lambda: factory.stop(Address.parse("trigger.t"), {}),
    ]
    assert all(words in str(failure(call, kind=FactoryMissing)) for call in calls)


def test_a_failed_long_operation_gives_its_cause(server, factory, waits):
    server.replies(
        (202, b"", {"Azure-AsyncOperation": f"{server.url}/operation?id=1"}),
        (200, {"status": "InProgress"}),
        (200, {"status": "Failed", "error": {"code": "Quota", "message": "No cores."}}),
    )
    failed = failure(factory.start, Address.parse("trigger.t"), {})
    assert "No cores." in str(failed) and failed.uncertain


@pytest.mark.parametrize(("scheme", "option"), [("http", ""), ("https", " --tls")])
def test_an_unreachable_endpoint_certainly_changed_nothing(scheme, option):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        with at(f"{scheme}://127.0.0.1:{port}") as factory:
            failed = failure(factory.put, PIPELINE, {}, None)
    assert "Cannot reach" in said(failed) and not failed.uncertain
    assert f"`factoryctl emulate --port {port}{option}`" in said(failed)


@pytest.mark.parametrize(
    "endpoint", ["https://adf.invalid", "http://127.0.0.1@adf.invalid", "127.0.0.1:1", ""]
)
def test_an_endpoint_must_be_loopback(endpoint):
    assert "this machine" in str(failure(at, endpoint, kind=Failure))


def test_an_https_endpoint_is_verified(tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "localhost.pem")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    with serving(certificate) as server:
        server.replies(STORED)
        with at(server.url) as factory:
            failed = failure(factory.put, PIPELINE, {}, None)
        assert "certificate verify failed" in str(failed) and not failed.uncertain
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with at(server.url) as factory:
            assert factory.get(PIPELINE).etag == "1"


def test_calls_to_a_cloud_go_through_the_proxy(server, tmp_path, monkeypatch):
    forget_sign_in(monkeypatch)
    server.replies((407, b""))
    with pretend_cloud(monkeypatch, write_certificate(tmp_path / "localhost.pem")) as (_, management):
        monkeypatch.setattr("factoryctl.adf.sdk.is_loopback", lambda url: False)
        monkeypatch.setattr(Credential, "get_token", lambda *_, **__: AccessToken("token", 2**40))
        monkeypatch.setenv("HTTPS_PROXY", server.url.replace("//", "//me:canary@"))
        with connect(Target("sub", "rg", "adf")) as factory:
            failed = failure(factory.put, PIPELINE, {}, None)
    assert "407" in str(failed) and "canary" not in said(failed) and not failed.uncertain
    assert server.calls[0].method == "CONNECT" and "proxy-authorization" in server.calls[0].headers
    assert not management.calls


def test_an_emulator_needs_no_proxy_and_no_sign_in(server, monkeypatch):
    server.replies(STORED)
    script = f"""
import sys
from factoryctl.adf.factory import connect
from factoryctl.model.target import Target
connect(Target("sub", "rg", "adf", endpoint={server.url!r})).client.request("GET", "")
assert "azure.identity" not in sys.modules
"""
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        subprocess.run([sys.executable, "-c", script], check=True)
    assert server.calls[0].headers["authorization"] == "Bearer emulated" and not proxy.calls


def test_a_login_in_netrc_does_not_replace_the_token(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password canary")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.replies(STORED)
    with at(server.url) as factory:
        factory.get(PIPELINE)
    assert server.calls[0].headers["authorization"] == "Bearer emulated"


def test_a_reply_that_is_cut_short_leaves_a_write_uncertain(server, factory, monkeypatch):
    monkeypatch.setattr(retries, "FAULT", retries.Budget(0, 0))
    server.replies((200, b"{", {"Content-Length": 99, "Connection": "close"}))
    assert failure(factory.put, PIPELINE, {}, None).uncertain


@pytest.mark.parametrize(
    ("headers", "advice"),
    [
        (
            {"WWW-Authenticate": 'Bearer error="insufficient_claims", claims="eyJh=="'},
            "--claims-challenge eyJh==`",
        ),
        ({}, "`az login`"),
    ],
)
def test_a_demand_for_multi_factor_sign_in_says_how(server, factory, headers, advice):
    server.replies(error(401, "RequestDisallowedByAzure", "Users must sign in with MFA.", headers))
    assert advice in said(failure(factory.put, PIPELINE, {}, None))
    assert len(server.calls) == 1
