"""Past tickets, as the hashed terms that duplicates and components are suggested from.

Every change raises its project's `version`, so a process asks only for what is newer than its own
index. A removal also sets `purged`, which voids every index that was built before it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Result, delete, insert, select, update

from bot.config.projects import ProjectConfig
from bot.store import mentions
from bot.store.clock import NOW
from bot.store.database import insert_missing
from bot.store.tables import (
    Record,
    WriteKind,
    WriteState,
    outbox,
    past_projects,
    past_tickets,
    tickets,
)
from bot.ticket import Ticket

_IDS_PER_QUERY = 500
_past = past_tickets.c


def identity_of(ticket_id: str) -> int:
    return int.from_bytes(blake2b(ticket_id.encode(errors="replace"), digest_size=7).digest())


def position(connection: Connection, project: ProjectConfig) -> Record | None:
    named = {"tracker": project.tracker, "name": project.name}
    return connection.execute(select(past_projects).filter_by(**named)).first()


def newer_than(connection: Connection, project: ProjectConfig, version: int) -> Result[Any]:
    """Oldest ticket first."""
    rows = select(_past.digest, _past.filed_at, _past.components, _past.terms)
    return connection.execute(
        _of(project, rows).where(_past.version > version).order_by(_past.filed_at)
    )


def count_newer(connection: Connection, project: ProjectConfig, version: int, most: int) -> int:
    rows = _of(project, select(_past.id)).where(_past.version > version).limit(most)
    return len(connection.execute(rows).all())


def ids(connection: Connection, project: ProjectConfig) -> set[str]:
    return set(connection.scalars(_of(project, select(_past.ticket_id))))


def ids_by_identity(connection: Connection, tracker: str, wanted: list[int]) -> dict[int, str]:
    rows = select(_past.digest, _past.ticket_id).where(_past.tracker == tracker)
    return {
        row.digest: row.ticket_id
        for row in connection.execute(rows.where(_past.digest.in_(wanted)))
    }


def put(
    connection: Connection, project: ProjectConfig, found: Sequence[tuple[Ticket, bytes]]
) -> None:
    """Stores tickets with their terms. In a transaction, like every change here."""
    terms = {ticket.id: content for ticket, content in found}
    _store(connection, project, [ticket for ticket, _ in found], terms)


def note_changes(connection: Connection, project: ProjectConfig, seen: Sequence[Ticket]) -> None:
    """Follows a poll, whose tickets have no description: restrictions, moves and components."""
    _store(connection, project, seen, {})


def forget(connection: Connection, tracker: str, ticket_ids: Collection[str]) -> None:
    """Removes the tickets, and every mention of them from other tickets' verdicts and comments."""
    known = list(_stored(connection, tracker, ticket_ids).values())
    for name in sorted({row.project for row in known}):
        _advance(connection, tracker, name, is_purge=True)
    for part in _parts([row.ticket_id for row in known]):
        connection.execute(
            delete(past_tickets).where(_past.tracker == tracker, _past.ticket_id.in_(part))
        )
    if known:
        mentions.erase(connection, tracker, {row.ticket_id for row in known})


def forget_entry(connection: Connection, row_id: int) -> None:
    """As `forget`, for a row of the ledger."""
    named = select(tickets.c.tracker, tickets.c.ticket_id).filter_by(id=row_id)
    for tracker, ticket_id in connection.execute(named).all():
        forget(connection, tracker, [ticket_id])


def note_mentions(connection: Connection, tracker: str, ticket_ids: Set[str]) -> None:
    """For a verdict just stored. A ticket that was forgotten meanwhile is taken out of it."""
    if ticket_ids:
        named = update(past_tickets).where(
            _past.tracker == tracker, _past.ticket_id.in_(ticket_ids)
        )
        kept = connection.scalars(named.values(checked_at=NOW).returning(_past.ticket_id))
        if gone := ticket_ids - set(kept):
            mentions.erase(connection, tracker, gone)


def take_unchecked(
    connection: Connection, project: ProjectConfig, seconds: float, most: int
) -> list[str]:
    """The named tickets that have gone longest, and at least `seconds`, without being read."""
    due = _of(project, select(_past.id)).where(_past.checked_at <= NOW - seconds)
    if not (rows := connection.scalars(due.order_by(_past.checked_at).limit(most)).all()):
        return []
    taken = update(past_tickets).where(_past.id.in_(rows)).values(checked_at=NOW)
    return list(connection.scalars(taken.returning(_past.ticket_id)))


def mark_synced(connection: Connection, project: ProjectConfig) -> None:
    _advance(connection, project.tracker, project.name)
    named = {"tracker": project.tracker, "name": project.name}
    connection.execute(update(past_projects).filter_by(**named).values(synced_at=NOW))


def _store(
    connection: Connection,
    project: ProjectConfig,
    seen: Sequence[Ticket],
    terms: Mapping[str, bytes],
) -> None:
    public = {ticket.id: ticket for ticket in seen if ticket.is_restricted is False}
    known = _stored(connection, project.tracker, {ticket.id for ticket in seen})
    leaving = [i for i, row in known.items() if i not in public or row.project != project.name]
    forget(connection, project.tracker, leaving)
    kept = {i: ticket for i, ticket in public.items() if i in terms or i in known}
    unreviewed = _set_by_bot(connection, project.tracker, kept)
    rows = []
    for ticket_id, ticket in kept.items():
        old = known.get(ticket_id)
        components = _settled_components(ticket, project, unreviewed.get(ticket_id))
        content = terms.get(ticket_id, old and old.terms)
        if not old or (old.project, old.components, old.terms) != (
            project.name,
            components,
            content,
        ):
            filed_at = ticket.report.created.timestamp() if ticket.report.created else None
            row = {"ticket_id": ticket_id, "components": components, "terms": content}
            row["checked_at"] = old and old.checked_at
            rows.append(row | {"filed_at": filed_at or (old and old.filed_at)})
    if rows:
        _replace(connection, project, rows)


def _settled_components(
    ticket: Ticket, project: ProjectConfig, by_bot: list[str] | None
) -> list[str]:
    """Nothing is learned from the bot's own choice, nor from a ticket that awaits sorting."""
    components = list(ticket.components or ())
    is_waiting = ticket.is_open is not False and project.related.is_unsorted(ticket.components)
    return [] if is_waiting or components == by_bot else components


def _set_by_bot(connection: Connection, tracker: str, ids: Collection[str]) -> dict[str, list[str]]:
    posted = (
        select(tickets.c.ticket_id, outbox.c.content)
        .join_from(tickets, outbox)
        .where(tickets.c.tracker == tracker, outbox.c.kind == WriteKind.COMPONENT)
        .where(
            outbox.c.state.in_((WriteState.SENDING, WriteState.SENT)), outbox.c.decided_by.is_(None)
        )
    )
    queries = (posted.where(tickets.c.ticket_id.in_(part)) for part in _parts(ids))
    return {row.ticket_id: row.content for query in queries for row in connection.execute(query)}


def _replace(connection: Connection, project: ProjectConfig, rows: list[dict[str, Any]]) -> None:
    version = _advance(connection, project.tracker, project.name)
    shared = {"tracker": project.tracker, "project": project.name, "version": version}
    for row in rows:
        row |= {
            "digest": identity_of(row["ticket_id"]),
            "filed_at": row["filed_at"] or version / 1000,
        }
    for part in _parts([row["ticket_id"] for row in rows]):
        connection.execute(
            delete(past_tickets).where(_past.tracker == project.tracker, _past.ticket_id.in_(part))
        )
    connection.execute(insert(past_tickets), [row | shared for row in rows])


def _advance(connection: Connection, tracker: str, name: str, *, is_purge: bool = False) -> int:
    """Locks the project's row, so that versions are committed in order.

    Versions follow the clock, in milliseconds: a restored or a new database repeats none.
    """
    named, now = (
        {"tracker": tracker, "name": name},
        int(connection.execute(select(NOW)).scalar_one() * 1000),
    )
    insert_missing(connection, past_projects, [named | {"version": now, "purged": now}])
    locked = select(past_projects.c.version).filter_by(**named).with_for_update()
    version: int = max(connection.execute(locked).scalar_one() + 1, now)
    changes = {"version": version, "purged": version} if is_purge else {"version": version}
    connection.execute(update(past_projects).filter_by(**named).values(changes))
    return version


def _stored(connection: Connection, tracker: str, ids: Collection[str]) -> dict[str, Record]:
    rows = select(past_tickets).where(_past.tracker == tracker)
    queries = (rows.where(_past.ticket_id.in_(part)) for part in _parts(ids))
    return {row.ticket_id: row for query in queries for row in connection.execute(query)}


def _of(project: ProjectConfig, query: Any) -> Any:
    return query.where(_past.tracker == project.tracker, _past.project == project.name)


def _parts(ids: Collection[str]) -> Iterator[list[str]]:
    listed = list(ids)
    return (listed[at : at + _IDS_PER_QUERY] for at in range(0, len(listed), _IDS_PER_QUERY))
