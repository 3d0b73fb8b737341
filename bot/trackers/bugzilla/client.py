"""python-bugzilla over REST, with its failures sorted by Bugzilla's error codes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from bugzilla import Bugzilla
from requests import PreparedRequest, Response, Session

from bot.config.trackers import BugzillaConfig
from bot.trackers.errors import (
    LoginError,
    RefusedError,
    TicketGoneError,
    TrackerError,
    UnknownOutcomeError,
)
from bot.trackers.failures import foreign_reply, general_failure, json_object, quote
from bot.trackers.gateway import Gateway

_VERSION = "/rest/version"
_LOGIN_CODES = {300, 301, 305, 306, 307, 410}
_GONE_CODES = {100, 101, 102}
_INTERNAL_CODES = {-32000, 100500}  # an unexpected server error, such as a locked database
_FIRST_DATED_VERSION = 2000  # Mozilla's fork numbers its releases by date


class BugzillaClient:
    def __init__(self, config: BugzillaConfig) -> None:
        self._config = config
        self._takes_key_header = False

    def call(self, use: Callable[[Any], Any]) -> Any:
        """Use the library's client."""
        try:
            return use(self._api)
        except TrackerError as error:
            # The library rebuilds each exception from its message, and so loses Retry-After.
            failure = error.__context__ if isinstance(error.__context__, TrackerError) else error
        raise failure

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        """For the calls that the library lacks."""
        url = f"{self._config.url}/rest/{path}"
        return self.call(
            lambda api: api.get_requests_session().request(method, url, **arguments).json()
        )

    @cached_property
    def _api(self) -> Any:
        session = Gateway(self._config, self._sign).serve(Session())
        session.hooks["response"].append(_raise_for_error)
        rest = f"{self._config.url}/rest/"
        api = Bugzilla(rest, use_creds=False, force_rest=True, requests_session=session)
        self._takes_key_header = api.bz_ver_major >= _FIRST_DATED_VERSION
        return api

    def _sign(self, request: PreparedRequest, key: str) -> None:
        url = urlsplit(request.url or "")
        if url.path.endswith(_VERSION):
            return  # needs no key, and its answer says where the key goes
        if (url.hostname or "").endswith(".redhat.com"):
            request.headers["Authorization"] = f"Bearer {key}"
        elif self._takes_key_header:
            request.headers["X-BUGZILLA-API-KEY"] = key
        else:
            request.prepare_url(request.url, {"Bugzilla_api_key": key})


def _raise_for_error(response: Response, **_: Any) -> None:
    if failure := _failure_in(response):
        raise failure


def _failure_in(response: Response) -> TrackerError | None:
    if failure := general_failure(response):
        return failure
    body = json_object(response)
    if body is not None and body.get("error") and "code" in body:
        return _coded_failure(body["code"], quote(str(body.get("message"))))
    if not (body and response.ok) or (response.url.endswith(_VERSION) and "version" not in body):
        return foreign_reply(response, "Bugzilla")
    return None


def _coded_failure(code: int, message: str) -> TrackerError:
    """Go by the code: a 401 may mean a restricted bug, and a 404 an unknown keyword."""
    if code in _LOGIN_CODES:
        return LoginError(
            f"Bugzilla refused the API key ({message}): make a new one under "
            "Preferences > API Keys, and put it where `secret` points"
        )
    if code in _GONE_CODES:
        return TicketGoneError(message)
    if code in _INTERNAL_CODES:
        return UnknownOutcomeError(f"Bugzilla failed: {message}")
    return RefusedError(f"Bugzilla refused: {message} (error {code})")
