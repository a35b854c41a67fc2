"""Build the SDK's client, whose pipeline signs each request and sends it to Azure or to an emulator."""

import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from azure.core.credentials import AccessToken
from azure.core.exceptions import AzureError
from azure.core.pipeline import PipelineRequest, policies
from azure.core.pipeline.transport import RequestsTransport
from azure.mgmt.datafactory import DataFactoryManagementClient
from urllib3.exceptions import ConnectTimeoutError, ProxyError

from factoryctl import __version__
from factoryctl.adf.errors import ServiceError
from factoryctl.auth.clouds import cloud_for, is_loopback
from factoryctl.auth.credential import credential_for
from factoryctl.model.diagnostics import Failure
from factoryctl.model.target import Target

CONNECT_SECONDS = 5
READ_SECONDS = 90


class _DummyCredential:
    def get_token(self, *scopes: str, **_: object) -> AccessToken:
        return AccessToken("emulated", 2**40)


class _TokenPolicy(policies.BearerTokenCredentialPolicy[Any, Any]):
    def send(self, request: PipelineRequest[Any]) -> Any:
        """Sign and send once. A 401 is reported, since answering its challenge takes a person's sign-in."""
        self.on_request(request)
        return self.next.send(request)


def base_url(target: Target) -> str:
    if target.folder:
        return "http://localhost"
    if target.endpoint is None:
        return cloud_for(target).management
    if not is_loopback(target.endpoint):
        raise Failure(
            "`endpoint` must be an emulator on this machine, such as http://127.0.0.1:8642.",
            "Remove it to reach Azure, and set `cloud` for a sovereign cloud.",
        )
    parts = urlsplit(target.endpoint)
    return f"{parts.scheme}://{parts.netloc}"


def sdk_client(target: Target, connections: int) -> DataFactoryManagementClient:
    """Build the SDK's client.

    The pipeline neither retries nor redirects: `ArmClient` decides what is safe to send again.
    """
    url = base_url(target)
    credential: Any = _DummyCredential() if target.emulated else credential_for(target)
    pipeline = [
        policies.UserAgentPolicy(f"factoryctl/{__version__}"),
        _TokenPolicy(credential, f"{url}/.default"),
        policies.CustomHookPolicy(),
    ]
    if target.folder:
        from factoryctl.adf.local import LocalTransport

    transport = LocalTransport(target.folder) if target.folder else _network(url, connections)
    return DataFactoryManagementClient(
        credential, target.subscription, url, policies=pipeline, transport=transport
    )


def _network(url: str, connections: int) -> RequestsTransport:
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
    if bundle and url.startswith("https:") and not Path(bundle).exists():
        raise Failure(
            f"Cannot read the certificates in {bundle}.",
            "Point REQUESTS_CA_BUNDLE or SSL_CERT_FILE at a PEM file, or unset it.",
        )
    session = requests.Session()
    session.mount(url, requests.adapters.HTTPAdapter(pool_maxsize=connections))
    session.trust_env = False  # or a login in .netrc would replace the token
    session.proxies = {} if is_loopback(url) else requests.utils.get_environ_proxies(url)
    return RequestsTransport(
        session=session,
        connection_verify=bundle or True,
        connection_timeout=CONNECT_SECONDS,
        read_timeout=READ_SECONDS,
    )


def no_response(target: Target, error: AzureError) -> ServiceError:
    """Explain a network error. The request counts as sent unless it failed while connecting.

    The SDK's own error classes do not settle that: it reports a TLS failure after sending as unsent.
    """
    failed: Any = error.inner_exception or error
    if isinstance(failed, ValueError):  # its text may quote the proxy's password
        raise Failure(
            "The proxy in HTTPS_PROXY or ALL_PROXY is not an HTTP proxy's URL.",
            "Write it as http://host:port.",
        )
    failed = getattr(failed.args[0], "reason", failed.args[0]) if failed.args else failed  # urllib3's error
    cause = getattr(failed, "__cause__", None) or getattr(failed, "args", [failed])[-1]
    unsent = isinstance(failed, ConnectTimeoutError | ProxyError) or isinstance(
        cause, ssl.SSLCertVerificationError
    )
    reason = getattr(cause, "strerror", None) or cause
    port = urlsplit(base_url(target)).port
    emulate = "factoryctl emulate" + (f" --port {port}" if port else "")
    emulate += " --tls" if base_url(target).lower().startswith("https:") else ""
    return ServiceError(
        f"{'Cannot reach' if unsent else 'No answer came from'} {base_url(target)}: {reason}.",
        f"Start the emulator with `{emulate}`, or correct `endpoint` in factoryctl.yaml."
        if target.emulated
        else "Check the network. Behind a proxy, set HTTPS_PROXY and, if need be, REQUESTS_CA_BUNDLE.",
        code="Unreachable",
        uncertain=not unsent,
    )
