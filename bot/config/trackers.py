"""The `[trackers.NAME]` tables."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from bot.config.section import ConfigPath, Connection, Secret, Section


class _Pace(Section):
    poll_seconds: PositiveFloat = 60
    writes_per_hour: PositiveInt = 200
    flood_tickets: PositiveInt = 50
    """More new tickets than this within a short time are held for an admin."""


class _Server(_Pace, Connection):
    url: str
    secret: Secret
    timeout_seconds: PositiveFloat = 30


class BugzillaConfig(_Server):
    kind: Literal["bugzilla"]
    login: str
    label_field: Literal["whiteboard", "keywords"] = "whiteboard"


class JiraConfig(_Server):
    kind: Literal["jira"]
    login: str | None = None
    """The account's e-mail address on Cloud. Data Center's personal tokens need none."""


class FolderConfig(_Pace):
    kind: Literal["folder"]
    path: ConfigPath


TrackerConfig = Annotated[BugzillaConfig | JiraConfig | FolderConfig, Field(discriminator="kind")]
