"""How the service is doing, judged by finished work. No query here grows with past tickets."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, select

from bot.config.settings import Config
from bot.store.clock import NOW
from bot.store.rows import all_rows
from bot.store.tables import (
    PauseRow,
    ProjectRow,
    Stage,
    TicketRow,
    TicketState,
    TrackerRow,
    WriteRow,
)
from bot.store.work import gates
from bot.writes import WriteState

_DELAYS_TOLD = 5
_OPEN_TICKETS = (TicketState.WAITING, TicketState.HELD, TicketState.PARKED)
_OPEN_WRITES = (WriteState.REVIEW, WriteState.QUEUED, WriteState.SENDING, WriteState.PARKED)


class Delay(NamedTuple):
    """Without a setback, these are new tickets within `wait_minutes`."""

    setback: str | None
    tickets: int
    key: str
    due_at: float


class Waiting(NamedTuple):
    ticket: int
    key: str
    summary: str | None
    reason: str | None
    write: str | None


@dataclass(frozen=True, slots=True)
class QueueHealth:
    counts: dict[str, int]
    """Rows in each state that is not final."""
    delays: list[Delay]
    oldest_due_at: float | None
    last_finished_at: float | None


@dataclass(frozen=True, slots=True)
class TrackerHealth:
    tracker: TrackerRow
    projects: list[ProjectRow]
    tickets: QueueHealth
    writes: QueueHealth

    @property
    def errors(self) -> list[str]:
        failed = [f"{project.name}: {project.error}" for project in self.projects if project.error]
        return [self.tracker.error] if self.tracker.error else failed


@dataclass(frozen=True, slots=True)
class Health:
    now: float
    pause: PauseRow | None
    trackers: dict[str, TrackerHealth]


def check(connection: Connection, config: Config) -> Health:
    """Covers the config's trackers and projects that have been registered."""
    rows = all_rows(connection, select(TrackerRow).where(TrackerRow.name.in_(config.trackers)))
    watched = {(project.tracker, project.name) for project in config.projects}
    positions = [
        p for p in all_rows(connection, select(ProjectRow)) if (p.tracker, p.name) in watched
    ]
    by_name = {
        row.name: TrackerHealth(
            row,
            [position for position in positions if position.tracker == row.name],
            _queue(connection, row.name, Stage.ANALYSIS),
            _queue(connection, row.name, Stage.PUBLISH),
        )
        for row in rows
    }
    now = connection.execute(select(NOW)).scalar_one()
    return Health(now, gates.current_pause(connection), by_name)


def tickets_in(
    connection: Connection, state: TicketState, limit: int, *conditions: ColumnElement[bool]
) -> list[Waiting]:
    """With a row for each of their writes that is in the same state, and then with its reason."""
    same = (WriteRow.ticket == TicketRow.id) & (WriteRow.state == state)
    reason = case((WriteRow.id.is_(None), TicketRow.reason), else_=WriteRow.reason)
    shown = select(TicketRow.id, TicketRow.key, TicketRow.summary, reason, WriteRow.kind)
    matching = shown.outerjoin(WriteRow, same).where(TicketRow.state == state, *conditions)
    return [Waiting(*row) for row in connection.execute(matching.limit(limit))]


def _delays(connection: Connection, staged: ColumnElement[bool]) -> list[Delay]:
    """Work that is put off, commonest cause first."""
    row, number = TicketRow, func.count()
    query = (
        select(row.setback, number, func.min(row.key), func.min(row.due_at))
        .where(staged, row.due_at > NOW, row.lease.is_(None))
        .where(row.setback.is_not(None) | (row.state == TicketState.WAITING))
        .group_by(row.setback)
    )
    rows = connection.execute(query.order_by(number.desc()).limit(_DELAYS_TOLD))
    return [Delay(setback, count, key, due_at or 0) for setback, count, key, due_at in rows]


def _queue(connection: Connection, tracker: str, stage: Stage) -> QueueHealth:
    is_analysis = stage == Stage.ANALYSIS
    row = TicketRow if is_analysis else WriteRow
    states = _OPEN_TICKETS if is_analysis else _OPEN_WRITES
    ours = row.tracker == tracker
    staged = (TicketRow.tracker == tracker) & (TicketRow.stage == stage)
    ends = set(TicketState) - set(_OPEN_TICKETS) if is_analysis else {WriteState.SENT}
    parts = [
        select(func.min(TicketRow.due_at)).where(staged, TicketRow.due_at <= NOW),
        *(select(func.count()).where(ours, row.state == state) for state in states),
        *(select(func.max(row.finished_at)).where(ours, row.state == end) for end in ends),
    ]
    oldest, *found = connection.execute(select(*(p.scalar_subquery() for p in parts))).one()
    by_state = dict(zip(map(str, states), found, strict=False))
    last = max(filter(None, found[len(states) :]), default=None)
    return QueueHealth(by_state, _delays(connection, staged), oldest, last)
