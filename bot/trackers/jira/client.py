"""The jira package, without its retries, and with its failures sorted."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from jira import JIRA
from jira.resilientsession import parse_error_msg
from requests import PreparedRequest, Response, Session
from requests.auth import HTTPBasicAuth
from urllib3.exceptions import HTTPError

from bot.config.trackers import JiraConfig
from bot.trackers.errors import LoginError, RefusedError, TicketGoneError, TrackerError
from bot.trackers.failures import (
    RedirectedError,
    foreign_reply,
    general_failure,
    json_object,
    quote,
)
from bot.trackers.gateway import Gateway

_TOKEN_FIX = (
    "on Cloud, set `login` to the account's e-mail address and use an API token that has not "
    "expired; on Data Center, leave `login` out and use a personal access token"
)


class _Api(JIRA):
    def __init__(self, config: JiraConfig, gateway: Gateway) -> None:
        # The server is asked what it is only once the gateway is in place.
        super().__init__(config.url, get_server_info=False, max_retries=0)
        gateway.serve(self._session).hooks["response"].append(_raise_for_error)
        info = self.server_info()
        self.deploymentType = info.get("deploymentType")
        self._options["rest_api_version"] = "3" if self.deploymentType == "Cloud" else "2"

    def send(self, method: str, path: str, **arguments: Any) -> Any:
        response = self._session.request(method, self._get_url(path), **arguments)
        return response.json() if response.content else None

    def server_time(self) -> datetime:
        response = self._session.get(self._get_url("serverInfo"))
        if exact := response.json().get("serverTime"):  # Data Center's spec does not promise it
            return datetime.fromisoformat(exact)
        return parsedate_to_datetime(response.headers["Date"])


class JiraClient:
    def __init__(self, config: JiraConfig) -> None:
        self._config = config

    @cached_property
    def api(self) -> _Api:
        return _Api(self._config, self._gateway)

    @cached_property
    def _gateway(self) -> Gateway:
        return Gateway(self._config, self._sign)

    @property
    def is_cloud(self) -> bool:
        return bool(self.api.deploymentType == "Cloud")

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, params=query)

    def send(self, method: str, path: str, **arguments: Any) -> Any:
        """The library's own helpers read one page only, and follow each edit with a read."""
        api = self.api
        try:
            return api.send(method, path, **arguments)
        except (TicketGoneError, RefusedError):
            api.myself()  # a dead token makes the caller anonymous, who is refused the same way
            raise

    def pages(self, path: str, key: str, **query: Any) -> Iterator[Any]:
        start = 0
        while True:
            page = self.get(path, startAt=start, maxResults=100, **query)
            yield from page[key]
            start += len(page[key])
            if not page[key] or start >= page["total"]:
                return

    def download(self, path: str, max_bytes: int, deadline: float) -> bytes:
        """As much of a file as comes within the limits: the library would wait for all of it."""
        content = bytearray()
        session = self._gateway.serve(Session())
        # A file behind a redirect or a login page is left out; the report is still worth reading.
        with (
            suppress(RedirectedError, HTTPError),
            session.get(f"{self._config.url}/{path}", stream=True) as response,
        ):
            if failure := general_failure(response):
                raise failure
            is_file = response.ok and "html" not in response.headers.get("Content-Type", "")
            while is_file and len(content) < max_bytes and time.monotonic() < deadline:
                if not (chunk := response.raw.read1(1 << 16, decode_content=True)):
                    break
                content += chunk
        return bytes(content[:max_bytes])

    def _sign(self, request: PreparedRequest, token: str) -> None:
        if self._config.login:
            HTTPBasicAuth(self._config.login.encode(), token)(request)
        else:
            request.headers["Authorization"] = f"Bearer {token}"


def _raise_for_error(response: Response, **_: Any) -> None:
    """Runs before the library's own check, whose exception would hold the cookies."""
    if failure := general_failure(response) or _own_failure(response):
        raise failure


def _own_failure(response: Response) -> TrackerError | None:
    status, reason = response.status_code, response.headers.get("X-Seraph-LoginReason", "")
    if "AUTHENTICATION_DENIED" in reason:
        return LoginError("Jira has locked the account: log in once in a browser to unlock it")
    if status == 401 or "AUTHENTICATED_FAILED" in reason:
        return LoginError(f"Jira refused the token: {_TOKEN_FIX}")
    if status == 204:
        return None
    body, is_greeting = json_object(response), response.ok and response.url.endswith("/serverInfo")
    if body is None or (is_greeting and "versionNumbers" not in body):
        return foreign_reply(response, "Jira")
    if response.ok:
        return None
    said = quote(parse_error_msg(response))
    if status == 403 and response.url.endswith(("/myself", "/serverInfo")):
        return LoginError(f"Jira refused the token ({said}): {_TOKEN_FIX}")
    if status == 404:
        return TicketGoneError(f"Jira found nothing that the bot may see: {said}")
    return RefusedError(f"Jira refused: {said} (HTTP {status})")
