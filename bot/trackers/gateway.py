"""The one way out to a tracker, mounted under the client libraries.

Credentials are added here, to a copy of the request, so no library ever holds them or can put
them in a message. Redirects are never followed, so they reach the configured server only.
"""

import logging
from collections.abc import Callable
from typing import Any

from requests import PreparedRequest, RequestException, Response, Session
from requests.adapters import HTTPAdapter

from bot.config.section import Secret
from bot.config.trackers import ServerConfig
from bot.errors import ConfigError
from bot.redaction import redact
from bot.trackers.failures import connection_failure, redirect_failure

Signer = Callable[[PreparedRequest, str], None]
"""Puts a secret into a request."""


def _hide_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), None
    return True


# These two log whole URLs, and stock Bugzilla takes its key in the URL.
logging.getLogger("urllib3.connectionpool").addFilter(_hide_secrets)
logging.getLogger("urllib3.connection").addFilter(_hide_secrets)


class Gateway(HTTPAdapter):
    def __init__(self, server: ServerConfig, sign: Signer | None) -> None:
        super().__init__(max_retries=0)
        self._server = server
        self._sign = sign
        self._route = _route(server)

    def serve(self, session: Session) -> Session:
        session.trust_env = False  # read once, in _route; and .netrc has no say
        session.mount("http://", self)
        session.mount("https://", self)
        return session

    def send(self, request: PreparedRequest, stream: bool = False, *_: Any, **__: Any) -> Response:
        try:
            response = self._exchange(self._signed(request), stream)
        except RequestException as error:
            failure = connection_failure(error, request, self._server)
        else:
            response.request, response.url = request, request.url or ""
            if not response.is_redirect:
                return response
            response.close()
            failure = redirect_failure(response)
        raise failure  # out here it has no chained exception, whose text would hold the key

    def _signed(self, request: PreparedRequest) -> PreparedRequest:
        signed = request.copy()
        if self._sign:
            self._sign(signed, _token(self._server.secret))
        return signed

    def _exchange(self, request: PreparedRequest, stream: bool) -> Response:
        response = super().send(request, timeout=self._server.timeout_seconds, **self._route)
        if not stream:
            _ = response.content  # a reply that breaks off fails here, like any other
        return response


def _token(secret: Secret) -> str:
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
