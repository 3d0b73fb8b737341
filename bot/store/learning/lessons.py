"""Which feedback teaches, and what it adds up to for each ticket."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from sqlalchemy import Connection, select, update

from bot.store.project_keys import Places, in_projects
from bot.store.tables import Record, feedback, tickets
from bot.taxonomy import lineage

# One account's edits to this many tickets within this many seconds: nobody reads that fast.
_BULK_PACES = ((3, 2), (10, 60))
_LONGEST_PACE = max(seconds for _, seconds in _BULK_PACES)
_GIVEN = select(feedback, tickets.c.key, tickets.c.is_restricted).join(tickets)


@dataclass(frozen=True, slots=True)
class Feedback:
    id: int
    ticket: int
    key: str
    label: str
    applies: bool
    author: str
    given_at: float
    source: str
    ignored_because: str | None


@dataclass(frozen=True, slots=True)
class Lesson:
    ticket: int
    label: str | None
    """The deepest class that a person gave the ticket, and that nobody has taken away since."""
    removed: frozenset[str]
    """Classes that were taken away with no other put in their place."""
    given_at: float


def recent(
    connection: Connection, projects: Places, *, ticket: int | None = None, limit: int = 50
) -> list[Feedback]:
    """Newest first."""
    newest = _GIVEN.where(in_projects(projects)).order_by(feedback.c.given_at.desc()).limit(limit)
    wanted = newest if ticket is None else newest.where(feedback.c.ticket == ticket)
    rows = connection.execute(wanted).all()
    bulk: set[int] = set()
    for author, start, end in _stretches(rows):
        nearby = (feedback.c.author == author) & feedback.c.given_at.between(start, end)
        bulk |= _bulk_edits(connection.execute(select(feedback).where(nearby)))
    return [_judged(row, bulk) for row in rows]


def retract(connection: Connection, ids: Collection[int], by: str) -> int:
    """The rows stay, so that reading the tracker's history again does not bring them back."""
    retraction = update(feedback).where(feedback.c.retracted_by.is_(None)).values(retracted_by=by)
    return sum(connection.execute(retraction.where(feedback.c.id == id_)).rowcount for id_ in ids)


def everything(connection: Connection, projects: Places) -> list[Feedback]:
    rows = connection.execute(_GIVEN.where(in_projects(projects))).all()
    bulk = _bulk_edits(connection.execute(select(feedback)))
    return [_judged(row, bulk) for row in rows]


def lessons_of(given: Iterable[Feedback]) -> list[Lesson]:
    teaching = (each for each in given if not each.ignored_because)
    ordered = sorted(teaching, key=attrgetter("ticket", "given_at", "applies", "id"))
    return [_lesson(list(own)) for _, own in groupby(ordered, attrgetter("ticket"))]


def _lesson(given: Sequence[Feedback]) -> Lesson:
    """Where people disagree, the last word stands."""
    added: set[str] = set()
    removed: set[str] = set()
    for each in given:
        path = lineage(each.label)
        if each.applies:
            added = {old for old in added if old in path or each.label in lineage(old)}
            added.add(each.label)
            removed -= set(path)
        else:
            added = {old for old in added if each.label not in lineage(old)}
            removed.add(each.label)
    label = max(added, key=len, default=None)
    below = f"{label}/" if label else ""
    bare = frozenset(path for path in removed if path.startswith(below))
    return Lesson(given[0].ticket, label, bare, given[-1].given_at)


def _judged(row: Record, bulk: Collection[int]) -> Feedback:
    reasons = {
        f"{row.retracted_by} retracted it": row.retracted_by,
        "it was made by automation": row.by_automation,
        "it was part of a bulk edit": row.id in bulk,
        "the ticket is restricted": row.is_restricted,
    }
    reason = next((reason for reason, holds in reasons.items() if holds), None)
    said = row.label, row.applies, row.author, row.given_at, row.source
    return Feedback(row.id, row.ticket, row.key, *said, reason)


def _bulk_edits(rows: Iterable[Record]) -> set[int]:
    edits: dict[str, dict[tuple[float, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.source == "tracker":
            edits[row.author][row.given_at, row.ticket].append(row.id)
    return {id_ for own in edits.values() for edit in _too_quick(sorted(own)) for id_ in own[edit]}


def _too_quick(edits: Sequence[tuple[float, int]]) -> Iterator[tuple[float, int]]:
    """Each edit is a time and a ticket."""
    times = [time for time, _ in edits]
    for fewest, seconds in _BULK_PACES:
        done = 0
        for start, time in enumerate(times):
            end = bisect_right(times, time + seconds)
            if end > done and len({ticket for _, ticket in edits[start:end]}) >= fewest:
                yield from edits[max(start, done) : end]
                done = end


def _stretches(rows: Iterable[Record]) -> list[tuple[str, float, float]]:
    """The times in which other edits could make these part of a bulk edit, by author."""
    stretches: list[tuple[str, float, float]] = []
    for author, time in sorted((r.author, r.given_at) for r in rows if r.source == "tracker"):
        start = time - _LONGEST_PACE
        if stretches and stretches[-1][0] == author and stretches[-1][2] >= start:
            start = stretches.pop()[1]
        stretches.append((author, start, time + _LONGEST_PACE))
    return stretches
