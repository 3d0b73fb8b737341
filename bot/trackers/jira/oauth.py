"""OAuth 2.0 for Jira: a service account's credentials, or a grant with a rotating refresh token.

Each refresh ends the token before it, so all workers share one file, and refresh under its lock.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from filelock import FileLock
from pydantic import BaseModel, ValidationError
from requests import Session

from bot.config.trackers import JiraConfig, OAuthConfig
from bot.errors import ConfigError
from bot.files import replacing
from bot.redaction import remember
from bot.trackers.errors import LoginError, UnavailableError
from bot.trackers.failures import general_failure, json_object, quote
from bot.trackers.gateway import Gateway

CLOUD_SCOPES = ("read:jira-work", "write:jira-work", "read:jira-user")
_REFUSALS = ("invalid_grant", "invalid_client", "unauthorized_client", "access_denied")
_SHARE_USED = 0.9  # of a token's life, so that none runs out on its way


class _Tokens(BaseModel):
    access_token: str = ""
    refresh_token: str = ""
    renew_at: float = 0


class OAuth:
    def __init__(self, tracker: JiraConfig, config: OAuthConfig) -> None:
        self._tracker, self._config = tracker, config
        self._held = _Tokens()
        self._lock = threading.Lock()

    def access_token(self, refused: str | None = None) -> str:
        if (tokens := self._read()).access_token != refused and time.time() < tokens.renew_at:
            return tokens.access_token
        with self._alone():
            tokens = self._read()  # another worker may have been first
            if tokens.access_token == refused or time.time() >= tokens.renew_at:
                tokens = self._renew(tokens.refresh_token)
        return tokens.access_token

    def consent_page(self, state: str) -> str:
        query = {"client_id": self._config.client_id, "redirect_uri": self._config.redirect_uri}
        query |= {"response_type": "code", "state": state}
        if not self._tracker.is_api_only:
            return f"{self._endpoint('authorize')}?{urlencode(query | {'scope': 'WRITE'})}"
        scope = " ".join((*CLOUD_SCOPES, "offline_access"))
        query |= {"scope": scope, "audience": "api.atlassian.com", "prompt": "consent"}
        return f"{self._config.cloud_server}/authorize?{urlencode(query)}"

    def redeem(self, code: str) -> None:
        with self._alone():
            self._obtain("authorization_code", code=code, redirect_uri=self._config.redirect_uri)

    def _renew(self, refresh_token: str) -> _Tokens:
        is_cloud = self._tracker.is_api_only
        if not self._config.token_file:
            return self._obtain("client_credentials", **({} if is_cloud else {"scope": "WRITE"}))
        if not refresh_token:
            raise ConfigError(
                f"{self._config.token_file} holds no grant: run `mandelbot authorize TRACKER`"
            )
        more = {} if is_cloud else {"redirect_uri": self._config.redirect_uri}
        return self._obtain("refresh_token", refresh_token=refresh_token, **more)

    def _obtain(self, grant_type: str, **values: str) -> _Tokens:
        if not (file := self._config.token_file):
            self._held = self._ask(grant_type, values)
            return self._held
        # The draft comes first: a token that was given out and cannot be kept ends the grant.
        with replacing(file) as draft, open(draft, "w", opener=_private) as stream:
            stream.write(self._read().model_dump_json())
            stream.flush()
            tokens = self._ask(grant_type, values)
            stream.seek(0)
            stream.write(tokens.model_dump_json())
            stream.truncate()
            os.fsync(stream.fileno())
        return tokens

    def _ask(self, grant_type: str, values: dict[str, str]) -> _Tokens:
        server, url = self._tracker, self._endpoint("token")
        if server.is_api_only:  # another host, which must not get the access proxy's headers
            server = server.model_copy(update={"url": self._config.cloud_server, "headers": {}})
            url = f"{server.url}/oauth/token"
        client = {"client_id": self._config.client_id, "client_secret": server.secret.reveal()}
        try:
            with Gateway(server, judge=general_failure).serve(Session()) as session:
                response = session.post(url, {"grant_type": grant_type, **client, **values})
        except UnavailableError as error:  # whatever came of it, no ticket was written to
            raise UnavailableError(f"no access token: {error}", error.retry_after_seconds) from None
        body = json_object(response) or {}
        if body.get("error") in _REFUSALS:
            fix = "check `oauth.client_id` and `secret`"
            if self._config.token_file:
                fix += ", or run `mandelbot authorize TRACKER` and then `mandelbot retry`"
            said = quote(str(body.get("error_description") or body["error"]))
            raise LoginError(f"Jira gives no access token ({said}): {fix}")
        if not (response.ok and "access_token" in body):
            said = quote(str(body.get("error_description") or f"HTTP {response.status_code}"))
            raise UnavailableError(f"{url} gives no access token ({said}): check `oauth`")
        tokens = _Tokens(
            access_token=body["access_token"],
            refresh_token=body.get("refresh_token") or values.get("refresh_token", ""),
            renew_at=time.time() + _SHARE_USED * float(body.get("expires_in", 3600)),
        )
        return _remembered(tokens)

    def _endpoint(self, name: str) -> str:
        return f"{self._tracker.url}/rest/oauth2/latest/{name}"

    def _read(self) -> _Tokens:
        if not (file := self._config.token_file):
            return self._held
        try:
            return _remembered(_Tokens.model_validate_json(file.read_bytes()))
        except (FileNotFoundError, ValidationError):
            return _Tokens()
        except OSError as error:
            raise ConfigError(f"cannot read the tokens in {file}: {error.strerror}") from None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not (file := self._config.token_file):
            with self._lock:
                yield
            return
        try:
            with FileLock(f"{file}.lock", timeout=2 * self._tracker.timeout_seconds):
                yield
        except TimeoutError:
            raise UnavailableError("another worker is still renewing Jira's token") from None
        except OSError as error:
            raise ConfigError(f"cannot keep the tokens in {file}: {error.strerror}") from None


def _private(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _remembered(tokens: _Tokens) -> _Tokens:
    remember(tokens.access_token)
    remember(tokens.refresh_token)
    return tokens
