"""Public fixed tickets with the files that their fixes changed, for the localizer to learn from."""

from collections.abc import Collection, Sequence, Set
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from bot.report import FixedReport
from bot.store.rows import in_parts
from bot.store.tables import PastFixRow, PastProjectRow
from bot.ticket import Ticket

_MOST_REPORTS = 20_000
_DESCRIPTION_CHARACTERS = 3_000
_EDITION = select(PastProjectRow.synced_at, PastProjectRow.purged)


class Fix(NamedTuple):
    ticket: Ticket
    repository: str
    commit: str
    time: int
    paths: Set[str]


def put(
    connection: Connection,
    tracker: str,
    seen: Sequence[Ticket],
    searched: Collection[str],
    fixes: Sequence[Fix],
) -> None:
    """Replaces what is stored of these tickets in the repositories that were `searched`."""
    connection.execute(
        delete(PastFixRow).where(
            PastFixRow.tracker == tracker,
            PastFixRow.ticket_id.in_([ticket.id for ticket in seen]),
            PastFixRow.repository.in_(searched),
        )
    )
    rows = {
        (fix.ticket.id, fix.repository): {
            "tracker": tracker,
            "ticket_id": fix.ticket.id,
            "repository": fix.repository,
            "commit_id": fix.commit,
            "fixed_at": fix.time,
            "paths": sorted(fix.paths),
            "summary": fix.ticket.report.summary,
            "description": fix.ticket.report.description[:_DESCRIPTION_CHARACTERS],
        }
        for fix in fixes
    }
    if rows:
        connection.execute(insert(PastFixRow), list(rows.values()))


def forget(connection: Connection, tracker: str, ticket_ids: Collection[str]) -> None:
    for part in in_parts(list(ticket_ids)):
        some = PastFixRow.ticket_id.in_(part)
        connection.execute(delete(PastFixRow).where(PastFixRow.tracker == tracker, some))


def edition(connection: Connection) -> object:
    """Changes with every sync, and with every ticket that is forgotten."""
    return set(connection.execute(_EDITION).all())


def newest(connection: Connection, repository: str) -> list[FixedReport]:
    """Oldest first."""
    columns = PastFixRow.summary, PastFixRow.description, PastFixRow.commit_id, PastFixRow.paths
    own = select(*columns).where(PastFixRow.repository == repository)
    rows = connection.execute(own.order_by(PastFixRow.fixed_at.desc()).limit(_MOST_REPORTS)).all()
    return [FixedReport(*row[:3], frozenset(row.paths)) for row in reversed(rows)]
