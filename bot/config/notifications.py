"""The `[notifications.NAME]` tables."""

from typing import Literal

from pydantic import Field, PositiveInt

from bot.config.projects import ProjectConfig
from bot.config.section import Secret, Section

Event = Literal["urgent", "health", "digest"]


class ChannelConfig(Section):
    url: Secret
    """In Apprise's form. It holds a password or a token, so it is always a secret."""
    events: frozenset[Event] = frozenset({"urgent", "health", "digest"})
    projects: tuple[str, ...] = ()
    """All of them, if none is named."""
    digest_hour: int = Field(default=8, ge=0, le=23)
    per_hour: PositiveInt = 10

    def covers(self, project: ProjectConfig) -> bool:
        """A dry run tells nobody anything."""
        is_named = project.name.casefold() in map(str.casefold, self.projects)
        return project.mode != "dry-run" and (is_named or not self.projects)
