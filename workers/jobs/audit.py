"""Reads again the tickets that stored verdicts name as duplicates, a few at each poll.

A ticket that is hidden from the bot's own account shows up in no search, so a poll cannot tell.
"""

from bot.config.projects import ProjectConfig
from bot.related.recheck import Recheck
from bot.store import past
from workers.runtime import Runtime

_TICKETS_PER_POLL = 3
_PAUSE_SECONDS = 3600


def audit_mentions(runtime: Runtime, project: ProjectConfig) -> None:
    with runtime.database.connect() as connection:
        due = past.take_unchecked(connection, project, _PAUSE_SECONDS, _TICKETS_PER_POLL)
    recheck = Recheck(runtime.database, runtime.tracker(project.tracker), project)
    for ticket_id in due:
        recheck.public_ticket(ticket_id)
