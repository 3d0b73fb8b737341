"""Signing in through an OpenID Connect provider: the code flow, with PKCE and a nonce."""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from requests import RequestException

from bot.config.settings import Config
from bot.config.web import OidcConfig, provider_url
from bot.display import one_line
from bot.errors import InputError, MandelbotError
from bot.redaction import redact
from bot.store.project_keys import Place, places_of
from bot.store.users import accounts

_TIMEOUT_SECONDS = 10
_CLOCK_SKEW_SECONDS = 120
# Never "none", nor one whose key is the client's own secret.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_NAME_CLAIMS = ("preferred_username", "email", "sub")
_METHODS = ("client_secret_basic", "client_secret_post")


@dataclass(frozen=True, slots=True)
class Person:
    identity: str
    """The issuer and the subject. Unlike a name, it is never given to someone else."""
    name: str
    groups: frozenset[str]


@dataclass(frozen=True)
class SignIn:
    settings: OidcConfig
    callback: str
    secret: str
    """Only the browser holds it. The state, the nonce and the verifier derive from it."""

    def address(self) -> str:
        """Of the provider's login page."""
        with self._client() as client:
            url: str = client.create_authorization_url(
                self._endpoint("authorization_endpoint"),
                **{name: self._derived(name) for name in ("state", "nonce", "code_verifier")},
            )[0]
            return url

    def person(self, answer: Mapping[str, str]) -> Person:
        """`answer` is the query that the provider sent the browser back with."""
        state = answer.get("state", "").encode()
        if not (self.secret and hmac.compare_digest(state, self._derived("state").encode())):
            raise InputError("That sign-in has expired, or began in another browser. Try again.")
        if "code" not in answer:
            why = one_line(answer.get("error", "no code"))[:100]
            raise InputError(f"The identity provider did not sign you in: {why}.")
        with self._client() as client:
            claims = self._claims(client, answer["code"])
        groups = claims.get(self.settings.groups_claim) or ()
        names = (accounts.canonical(str(claims.get(claim) or "")) for claim in _NAME_CLAIMS)
        if (name := next(filter(None, names), None)) is None:
            raise MandelbotError("the provider sent no usable name: add the scope profile or email")
        listed = groups if isinstance(groups, list | tuple) else [groups]
        return Person(f"{claims['iss']} {claims['sub']}", name, frozenset(map(str, listed)))

    def _claims(self, client: Any, code: str) -> dict[str, Any]:
        token = client.fetch_token(
            self._endpoint("token_endpoint"),
            grant_type="authorization_code",
            code=code,
            code_verifier=self._derived("code_verifier"),
        )
        keys = KeySet.import_key_set(_read(client, self._endpoint("jwks_uri")))
        signed, client_id = (
            jwt.decode(token["id_token"], keys, _ALGORITHMS),
            self.settings.client_id,
        )
        expected = {"iss": {"value": self._metadata["issuer"]}, "aud": {"value": client_id}}
        sent = {"nonce": self._derived("nonce"), "client_id": client_id}
        claims = CodeIDToken(signed.claims, signed.header, expected, sent)
        claims.validate(leeway=_CLOCK_SKEW_SECONDS)
        if self.settings.groups_claim in claims or "userinfo_endpoint" not in self._metadata:
            return dict(claims)
        more = _read(client, self._endpoint("userinfo_endpoint"), is_public=False)
        if more["sub"] != claims["sub"]:
            raise ValueError("its user info is of another subject than its ID token")
        return {**more, **claims}

    @cached_property
    def _metadata(self) -> dict[str, Any]:
        issuer = self.settings.issuer.rstrip("/")
        with self._session() as client:
            metadata: dict[str, Any] = _read(client, f"{issuer}/.well-known/openid-configuration")
        if str(metadata["issuer"]).rstrip("/") != issuer:
            raise ValueError(f"it calls itself {metadata['issuer']}: set web.oidc.issuer to that")
        return metadata

    def _endpoint(self, name: str) -> str:
        return provider_url(self._metadata[name])

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            offered = self._metadata.get("token_endpoint_auth_methods_supported") or _METHODS
            method = next((each for each in _METHODS if each in offered), _METHODS[0])
            with self._session(token_endpoint_auth_method=method) as client:
                yield client
        except (AuthlibBaseError, JoseError, RequestException, ValueError, TypeError) as error:
            raise MandelbotError(redact(f"{self.settings.issuer}: {error}")) from None
        except KeyError as error:
            raise MandelbotError(f"{self.settings.issuer} left {error} out of a reply") from None

    def _session(self, **options: str) -> Any:
        settings = self.settings
        session = OAuth2Session(
            settings.client_id,
            settings.client_secret.reveal(),
            scope=" ".join(dict.fromkeys(("openid", *settings.scopes))),
            redirect_uri=self.callback,
            code_challenge_method="S256",
            default_timeout=_TIMEOUT_SECONDS,
            **options,
        )
        session.verify = str(settings.ca_bundle) if settings.ca_bundle else True
        return session

    def _derived(self, purpose: str) -> str:
        return hmac.digest(self.secret.encode(), purpose.encode(), "sha256").hex()


def roles_of(person: Person, settings: OidcConfig, config: Config) -> dict[Place, accounts.Role]:
    held = (rule for rule in settings.roles if rule.group in person.groups)
    projects = places_of(config.projects)
    return {
        place: rule.role
        for rule in sorted(held, key=lambda rule: rule.role == "admin")
        for place in (
            accounts.named(projects, rule.project) if rule.project else [accounts.EVERYWHERE]
        )
    }


def _read(client: Any, url: str, *, is_public: bool = True) -> Any:
    reply = client.get(url, withhold_token=is_public)
    reply.raise_for_status()
    return reply.json()
