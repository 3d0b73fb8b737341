"""What a failed HTTP exchange means, in the terms of `errors`, and how to fix it."""

import re
import ssl
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

from requests import PreparedRequest, RequestException, Response
from requests.exceptions import InvalidURL, ProxyError, SSLError
from urllib3.exceptions import ConnectTimeoutError

from bot.config.trackers import ServerConfig
from bot.errors import ConfigError, MandelbotError
from bot.redaction import redact
from bot.trackers.errors import TrackerError, UnavailableError, UnknownOutcomeError

_PROXY_FIX = "check the tracker's `proxy` setting (or HTTPS_PROXY), with its user and password"
_SIGN_ON_FIX = (
    "put its credentials in `headers`, have its admin let API tokens through to /rest/, "
    "or set `url` to an address that does"
)
_LONGEST_QUOTE = 300


class NotTheApiError(UnavailableError):
    """A redirect or a web page answered, and would again."""


def may_repeat(request: PreparedRequest, outcome: object) -> bool:
    """Whether to try again at once. A wait that the server names is for all workers to keep."""
    return (
        (is_read(request) or request.method == "DELETE")
        and isinstance(outcome, UnavailableError)
        and not (isinstance(outcome, NotTheApiError) or outcome.retry_after_seconds)
    )


def connection_failure(
    error: RequestException, request: PreparedRequest, server: ServerConfig
) -> MandelbotError:
    host = urlsplit(server.url).netloc
    if isinstance(error, InvalidURL):
        return ConfigError(f"the address of {host} or of its proxy is not valid: {_PROXY_FIX}")
    causes = list(_causes(error))
    reason = quote(str(getattr(causes[-1], "strerror", None) or causes[-1]))
    if untrusted := next((c for c in causes if isinstance(c, ssl.SSLCertVerificationError)), None):
        return UnavailableError(
            f"the certificate of {host} is not trusted ({untrusted.verify_message}): "
            "set `ca_bundle` to the PEM file of the authority that signed it"
        )
    # Only a connection that never opened proves that nothing was written.
    unopened = any(isinstance(cause, ConnectTimeoutError) for cause in causes)
    kind = UnavailableError if unopened else unsure(request)
    if isinstance(error, ProxyError):
        return kind(f"the proxy for {host} failed ({reason}): {_PROXY_FIX}")
    if isinstance(error, SSLError):
        return kind(
            f"TLS with {host} failed ({reason}): check that it serves https, and "
            "`client_certificate` and `client_key` if it asks for a certificate"
        )
    if unopened:
        return kind(f"cannot connect to {host} ({reason}): check `url`, or set `proxy`")
    return kind(f"{host} did not answer ({reason})")


def redirect_failure(response: Response) -> TrackerError:
    asked, target = (
        urlsplit(response.url),
        urlsplit(urljoin(response.url, response.headers["Location"])),
    )
    call = re.sub(r".*(?=/rest(\.cgi)?/)", "", asked.path, count=1)
    if target.path.endswith(call):
        base = f"{target.scheme}://{target.netloc}{target.path.removesuffix(call)}"
        return NotTheApiError(f"{asked.netloc} has moved: set `url` to {base}")
    return NotTheApiError(
        f"{asked.netloc} redirects to a single-sign-on page at {target.netloc}: {_SIGN_ON_FIX}"
    )


def general_failure(response: Response) -> TrackerError | None:
    """The failure, if it is one that means the same from any server."""
    status, host = response.status_code, urlsplit(response.url).netloc
    if status in (408, 409, 429):
        return UnavailableError(f"{host} is busy (HTTP {status})", _retry_after(response))
    if status >= 500:
        message = f"{host} is down or failing (HTTP {status})"
        return unsure(response.request)(message, _retry_after(response))
    if status == 407:
        return UnavailableError(f"the proxy for {host} wants a login: {_PROXY_FIX}")
    return None


def foreign_reply(response: Response, product: str) -> TrackerError:
    """For a reply that did not come from the tracker's API."""
    status, host = response.status_code, urlsplit(response.url).netloc
    if status in (401, 403):
        # No account is locked by asking again, and a firewall may have refused only the reply.
        return unsure(response.request)(
            f"a firewall, proxy or single-sign-on gateway before {host} refused the request "
            f"(HTTP {status}): {_SIGN_ON_FIX}"
        )
    kind = NotTheApiError if is_read(response.request) else UnknownOutcomeError
    if response.ok and "html" in response.headers.get("Content-Type", ""):
        return kind(f"{host} answered with a web page, most likely single-sign-on: {_SIGN_ON_FIX}")
    return kind(
        f"{host} does not answer as the REST API of {product} (HTTP {status}): "
        f"set `url` to the address of the tracker's front page"
    )


def json_object(response: Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def quote(said: str) -> str:
    """Another program's words, fit for one line of a message."""
    return redact(" ".join(said.split()))[:_LONGEST_QUOTE]


def is_read(request: PreparedRequest) -> bool:
    return request.method == "GET" or (request.url or "").endswith("/bulkfetch")


def unsure(request: PreparedRequest) -> type[UnavailableError]:
    return UnavailableError if is_read(request) else UnknownOutcomeError


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(response: Response) -> float | None:
    wait = response.headers.get("Retry-After", "").strip()
    if wait.isdecimal():
        return float(wait)
    try:
        sent = response.headers.get("Date")
        now = parsedate_to_datetime(sent) if sent else datetime.now(UTC)
        return max(0.0, (parsedate_to_datetime(wait) - now).total_seconds())
    except (ValueError, TypeError):
        return None
