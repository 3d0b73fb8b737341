"""Tells people what cannot wait, that the bot is unhealthy, and once a day what waits for them."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from bot.config.notifications import ChannelConfig
from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.display import count
from bot.errors import ConfigError
from bot.health import Health, judge
from bot.notifications import UndeliveredError, as_text, send
from bot.store import notifications
from bot.store.project_keys import in_projects, places_of
from bot.store.rows import all_rows, first_row
from bot.store.tables import NotificationRow, TicketRow, TicketState
from bot.trackers import link_to
from bot.verdict import Verdict
from bot.writes import WriteState
from workers.runtime import Runtime

_ATTEMPTS = 6
_FIRST_WAIT = 60
_PASSING_FAULT_SECONDS = 120
_DIGEST_TICKETS = 10
_WAITING = {
    TicketState.REVIEW: "to review",
    TicketState.HELD: "held as a flood",
    TicketState.PARKED: "parked",
}
_FAILING = {
    "poll": "The bot cannot poll",
    "analysis": "The bot is not analyzing the tickets of",
    "publish": "The bot is not posting to",
}

log = logging.getLogger(__name__)


def note_urgent_flags(
    connection: Connection, config: Config, project: ProjectConfig, ticket: int, verdict: Verdict
) -> None:
    """In the transaction that stores the verdict."""
    channels = [
        name
        for name, channel in config.notifications.items()
        if "urgent" in channel.events and channel.covers(project)
    ]
    for flag in (flag for flag in verdict.flags if flag.is_urgent and channels):
        notifications.add(connection, channels, "urgent", f"{ticket} {flag.title}")


def note_occasions(runtime: Runtime) -> None:
    """A fault is told once a day, and only if it is still there after a little while."""
    config = runtime.config
    if not config.notifications:
        return
    with runtime.database.connect() as connection:
        health = judge(connection, config)
        today = datetime.fromtimestamp(health.now, UTC)
        for name, channel in config.notifications.items():
            for fault in _faults(health, config, channel) if "health" in channel.events else ():
                occasion = f"{today:%F} {fault}"
                notifications.add(connection, [name], "health", occasion, _PASSING_FAULT_SECONDS)
            if "digest" in channel.events and today.hour >= channel.digest_hour:
                notifications.add(connection, [name], "digest", f"{today:%F}")


def send_notifications(runtime: Runtime) -> None:
    for name, channel in runtime.config.notifications.items():
        while _send_next(runtime, name, channel):
            pass


def _send_next(runtime: Runtime, name: str, channel: ChannelConfig) -> bool:
    with runtime.database.connect() as connection:
        if (row := notifications.claim(connection, name, channel.per_hour)) is None:
            return False
        message = _Writer(connection, runtime.config, channel).message(row)
        if message is None and row.event == "health":
            notifications.withdraw(connection, row)
        elif message is None:
            notifications.end(connection, row, WriteState.CANCELLED)
    if message is None:
        return True
    state, reason, again_in = WriteState.SENT, None, None
    try:
        send(channel, *message)
    except (UndeliveredError, ConfigError) as error:
        log.error("notification to %s failed: %s", name, error)
        state, reason = WriteState.PARKED, str(error)
        if row.attempts < _ATTEMPTS and not getattr(error, "may_have_arrived", False):
            state, again_in = WriteState.QUEUED, _FIRST_WAIT * 2 ** (row.attempts - 1)
    with runtime.database.connect() as connection:
        notifications.end(connection, row, state, reason, again_in)
    return reason is None


def _faults(health: Health, config: Config, channel: ChannelConfig) -> Iterator[str]:
    """A cause can hold a ticket's words, so only the stage is told."""
    for name, tracker in health.trackers.items():
        covered = {project.name for project in config.projects_of(name) if channel.covers(project)}
        stages = {p.stage for p in tracker.problems if covered and p.project in (None, *covered)}
        yield from (f"{_FAILING[stage]} {name}" for stage in sorted(stages))


class _Writer:
    """A message tells how things are when it is sent, so it quotes no ticket restricted since."""

    def __init__(self, connection: Connection, config: Config, channel: ChannelConfig) -> None:
        self._connection, self._config, self._channel = connection, config, channel
        self._projects = [project for project in config.projects if channel.covers(project)]

    def message(self, row: NotificationRow) -> tuple[str, str] | None:
        """A title and a body, or None if there is nothing to say any more."""
        first, _, rest = row.occasion.partition(" ")
        if row.event == "digest":
            lines = [line for project in self._projects for line in self._waiting_in(project)]
            return ("Mandelbot: what waits for you", "\n".join(lines)) if lines else None
        if row.event == "health":
            faults = _faults(judge(self._connection, self._config), self._config, self._channel)
            body = f"{rest}. `mandelbot status` and the Health page give the cause and the fix."
            return ("Mandelbot is not working", body) if rest in faults else None
        covered = TicketRow.id == int(first), in_projects(places_of(self._projects))
        entry = first_row(self._connection, select(TicketRow).where(*covered))
        return self._alert(entry, rest) if entry else None

    def _alert(self, entry: TicketRow, flag: str) -> tuple[str, str]:
        return f"Mandelbot: {flag} in {entry.project}", self._line(entry)

    def _waiting_in(self, project: ProjectConfig) -> Iterator[str]:
        own = TicketRow.tracker == project.tracker, TicketRow.project == project.name
        counted = select(TicketRow.state, func.count()).where(*own, TicketRow.state.in_(_WAITING))
        counts = dict(self._connection.execute(counted.group_by(TicketRow.state)).all())
        parts = [
            f"{count(counts[s], 'ticket')} {words}" for s, words in _WAITING.items() if s in counts
        ]
        if parts:
            yield f"{project.name}: {', '.join(parts)}."
        in_review = select(TicketRow).where(*own, TicketRow.state == TicketState.REVIEW)
        flagged_first = in_review.order_by(TicketRow.listed_flags.is_(None), TicketRow.id)
        for entry in all_rows(self._connection, flagged_first.limit(_DIGEST_TICKETS)):
            yield f"- {self._line(entry)}"

    def _line(self, entry: TicketRow) -> str:
        """A ticket without a verdict has not been cleared of being a vulnerability."""
        is_secret = entry.is_restricted or "vulnerability" in (entry.listed_flags or "")
        summary = None if is_secret or entry.verdict_id is None else as_text(entry.summary or "")
        page = self._config.web.public_url
        link = f"{page}/tickets/{entry.id}" if page else None
        link = link or link_to(self._config.trackers[entry.tracker], entry.key)
        return " ".join(filter(None, (as_text(entry.key), summary, link)))
