"""The `[trackers.NAME]` tables."""

import re
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from bot.config.section import ConfigPath, Connection, Secret, Section


def _front_page(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError('write the whole address, such as "https://bugs.example.com"')
    if parts.username or parts.query:
        raise ValueError("leave the login and all from the ? on out; the key goes in `secret`")
    path = re.sub(r"/(rest(/api/\w+)?|\w+\.cgi)$", "", parts.path.rstrip("/"))
    return f"{parts.scheme}://{parts.netloc}{path}"


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError("a header's name holds only letters, digits, - and _")
    return name


Address = Annotated[str, AfterValidator(_front_page)]


class _Common(Section):
    audiences: ClassVar[tuple[str, ...]] = ("none", "public")
    poll_seconds: PositiveFloat = 60
    writes_per_hour: PositiveInt = 200
    flood_tickets: PositiveInt = 50
    """More new tickets than this within a short time are held for an admin."""

    def link_to(self, key: str) -> str | None:
        return None

    def credentials(self) -> str:
        """Changes whenever a refused login is worth another attempt."""
        return ""


class ServerConfig(_Common, Connection):
    url: Address
    login: str | None = None
    secret: Secret
    headers: dict[Annotated[str, AfterValidator(_header_name)], Secret] = Field(
        default_factory=dict
    )
    """For an access proxy in front of the tracker."""
    timeout_seconds: PositiveFloat = 30
    """For a whole request, to the last byte of its reply."""

    def credentials(self) -> str:
        secrets = (secret.reveal() for secret in (self.secret, *self.headers.values()))
        return " ".join((self.url, str(self.login), *secrets))


class BugzillaConfig(ServerConfig):
    audiences = ("none", "public", "insiders")
    kind: Literal["bugzilla"]
    login: str
    label_field: Literal["whiteboard", "keywords"] = "whiteboard"

    def link_to(self, key: str) -> str | None:
        return f"{self.url}/show_bug.cgi?id={key}"


class OAuthConfig(Section):
    """The tracker's `secret` is then the client secret."""

    client_id: str
    token_file: ConfigPath | None = None
    """Holds the refresh token. A service account has none."""
    redirect_uri: str = "http://localhost/"
    cloud_server: Address = "https://auth.atlassian.com"


class JiraConfig(ServerConfig):
    """`login` is the account's e-mail address on Cloud. Data Center's tokens need none."""

    audiences = ("none", "public", "role", "group")
    kind: Literal["jira"]
    oauth: OAuthConfig | None = None
    severity_field: Annotated[str, Field(pattern=r"^customfield_\d+$")] | None = None
    duplicate_link: str = "Duplicate"

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if self.oauth and self.login:
            raise ValueError("leave `login` out: with `oauth`, the token names the account")
        if any(name.lower() == "authorization" for name in self.headers):
            raise ValueError(
                "Jira's own token takes the Authorization header: "
                "give the proxy its credentials in another, such as Proxy-Authorization"
            )
        return self

    @property
    def is_api_only(self) -> bool:
        """Scoped tokens and OAuth reach Cloud at an address that has no pages."""
        return is_jira_api(self.url)

    def link_to(self, key: str) -> str | None:
        return None if self.is_api_only else f"{self.url}/browse/{key}"


class FolderConfig(_Common):
    kind: Literal["folder"]
    path: ConfigPath
    columns: tuple[str, ...] = ()
    """Each as FIELD=TITLE."""


def is_jira_api(url: str) -> bool:
    return urlsplit(url).path.startswith("/ex/jira/")


TrackerConfig = Annotated[BugzillaConfig | JiraConfig | FolderConfig, Field(discriminator="kind")]
