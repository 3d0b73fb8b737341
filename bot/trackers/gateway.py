"""The one way out to a tracker, mounted under the client libraries.

Credentials are added here, to a copy of the request, so no library ever holds them or can put
them in a message. Redirects are never followed, so they reach the configured server only.
"""

import logging
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from typing import Any

from requests import PreparedRequest, RequestException, Response, Session
from requests.adapters import BaseAdapter, HTTPAdapter
from urllib3 import Timeout

from bot.config.section import Secret
from bot.config.trackers import ServerConfig
from bot.errors import ConfigError, MandelbotError
from bot.redaction import redact
from bot.trackers.deadline import with_deadline
from bot.trackers.errors import TrackerError
from bot.trackers.failures import connection_failure, is_read, may_repeat, redirect_failure

PAUSES = (0.05, 0.2)
"""Seconds before each further attempt at a read."""

Signer = Callable[[PreparedRequest], None]
"""Puts the credentials into a request."""
Judge = Callable[[Response], TrackerError | None]
"""The failure that a reply stands for, if any."""


def _hide_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), None
    return True


# These two log whole URLs, and stock Bugzilla takes its key in the URL.
logging.getLogger("urllib3.connectionpool").addFilter(_hide_secrets)
logging.getLogger("urllib3.connection").addFilter(_hide_secrets)


class _Connections(HTTPAdapter):
    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = with_deadline(pool.ConnectionCls)
        return pool


class Gateway(BaseAdapter):
    def __init__(
        self, server: ServerConfig, sign: Signer | None = None, judge: Judge | None = None
    ) -> None:
        super().__init__()
        self._kept = _Connections()
        self._server, self._sign, self._judge = server, sign, judge
        self._route = _route(server)

    def serve(self, session: Session) -> Session:
        session.trust_env = False  # read once, in _route; and .netrc has no say
        session.mount("http://", self)
        session.mount("https://", self)
        return session

    def close(self) -> None:
        self._kept.close()

    def send(self, request: PreparedRequest, *_: Any, **__: Any) -> Response:
        last_start = time.monotonic() + self._server.timeout_seconds / 2
        outcome = self._attempt(request)
        for pause in PAUSES:
            if may_repeat(request, outcome) and time.monotonic() + pause < last_start:
                time.sleep(pause)
                outcome = self._attempt(request)
        if isinstance(outcome, Response):
            return outcome
        raise outcome  # out here it has no chained exception, whose text would hold the key

    def _attempt(self, request: PreparedRequest) -> Response | MandelbotError:
        timeout: Any = Timeout(total=self._server.timeout_seconds)
        signed = self._signed(request)
        # A write gets a connection of its own. A server may end a kept one at any moment, as
        # Bugzilla under mod_perl does all the time, and the outcome would then be unknown.
        connections = nullcontext(self._kept) if is_read(request) else closing(_Connections())
        try:
            with connections as adapter:
                response = adapter.send(signed, timeout=timeout, **self._route)
                _ = response.content  # a reply that breaks off fails here, like any other
        except RequestException as error:
            return connection_failure(error, request, self._server)
        response.request, response.url = request, request.url or ""
        if response.is_redirect:
            return redirect_failure(response)
        return (self._judge(response) if self._judge else None) or response

    def _signed(self, request: PreparedRequest) -> PreparedRequest:
        signed = request.copy()
        signed.headers.update(
            {name: header_value(kept) for name, kept in self._server.headers.items()}
        )
        if self._sign:
            self._sign(signed)
        return signed


def header_value(secret: Secret) -> str:
    """The secret, fit for a header: a library would quote one that is not."""
    token = secret.reveal()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError(f"{secret.env or secret.file} must hold the key alone, on one line")
    return token


def _route(server: ServerConfig) -> dict[str, Any]:
    """The proxy and certificates: the config's, or else the environment's."""
    for setting in ("ca_bundle", "client_certificate", "client_key"):
        if (path := getattr(server, setting)) and not path.exists():
            raise ConfigError(f"the tracker's {setting}, {path}, does not exist")
    proxy = server.proxy.reveal() if isinstance(server.proxy, Secret) else server.proxy
    certificate, key = server.client_certificate, server.client_key
    settings = Session().merge_environment_settings(
        server.url,
        proxies={"http": proxy, "https": proxy} if proxy else {},
        stream=None,
        verify=str(server.ca_bundle) if server.ca_bundle else None,
        cert=(str(certificate), str(key or certificate)) if certificate else None,
    )
    return dict(settings)
