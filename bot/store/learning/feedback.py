"""What people said of a ticket's class, and what of it teaches. The bot's own labels never do."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import cast

from sqlalchemy import ColumnElement, Connection, Select, select, update

from bot.config.projects import LabelsConfig
from bot.store.database import insert_missing
from bot.store.project_keys import Places, in_projects
from bot.store.rows import Changes, all_rows, first_row
from bot.store.tables import FeedbackRow, TicketRow
from bot.taxonomy import lineage
from bot.ticket import Change

# One account's edits to this many tickets within this many seconds: nobody reads that fast.
_BULK_PACES = ((3, 2), (10, 60))
_LONGEST_PACE = max(seconds for _, seconds in _BULK_PACES)
_GIVEN = select(FeedbackRow, TicketRow.key, TicketRow.is_restricted).join(TicketRow)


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


def record_edits(
    connection: Connection,
    ticket: int,
    edits: Iterable[Change],
    labels: LabelsConfig,
    is_automation: Callable[[str], bool],
) -> None:
    """`edits` are other accounts' label changes. Recording one twice does nothing."""
    rows: list[Changes] = [
        {
            FeedbackRow.ticket: ticket,
            FeedbackRow.label: path,
            FeedbackRow.applies: name in edit.added,
            FeedbackRow.author: edit.author,
            FeedbackRow.given_at: edit.time.timestamp(),
            FeedbackRow.source: "tracker",
            FeedbackRow.by_automation: edit.by_automation or is_automation(edit.author),
        }
        for edit in edits
        for name in edit.added ^ edit.removed
        if (path := labels.path_of(name))
    ]
    insert_missing(connection, FeedbackRow, rows)


def record_review(
    connection: Connection, ticket: int, label: str, applies: bool, by: str, decision: int
) -> None:
    row: Changes = {
        FeedbackRow.ticket: ticket,
        FeedbackRow.label: label,
        FeedbackRow.applies: applies,
        FeedbackRow.author: by,
        FeedbackRow.source: "review",
        FeedbackRow.decision: decision,
    }
    insert_missing(connection, FeedbackRow, [row])


def recent(
    connection: Connection,
    projects: Places,
    *conditions: ColumnElement[bool],
    ticket: int | None = None,
    limit: int = 50,
) -> list[Feedback]:
    """Newest first."""
    given = _GIVEN.where(in_projects(projects), *conditions)
    newest = given.order_by(FeedbackRow.given_at.desc(), FeedbackRow.id.desc()).limit(limit)
    wanted = newest if ticket is None else newest.where(FeedbackRow.ticket == ticket)
    rows = _given(connection, wanted)
    bulk: set[int] = set()
    for author, start, end in _stretches(row for row, _, _ in rows):
        nearby = (FeedbackRow.author == author) & FeedbackRow.given_at.between(start, end)
        bulk |= _bulk_edits(all_rows(connection, select(FeedbackRow).where(nearby)))
    return [_judged(*row, bulk) for row in rows]


def retract(connection: Connection, ids: Collection[int], by: str) -> int:
    """Retracts all that each one's edit or correction said. Returns the number of rows.

    The rows stay, so that reading the tracker's history again does not bring them back.
    """
    retraction = update(FeedbackRow).where(FeedbackRow.retracted_by.is_(None))
    retracted = 0
    for id_ in ids:
        if row := first_row(connection, select(FeedbackRow).where(FeedbackRow.id == id_)):
            at_once = (FeedbackRow.author == row.author) & (FeedbackRow.given_at == row.given_at)
            with_it = FeedbackRow.decision == row.decision if row.decision else at_once
            said = retraction.where(FeedbackRow.ticket == row.ticket, with_it)
            retracted += connection.execute(said.values({FeedbackRow.retracted_by: by})).rowcount
    return retracted


def everything(connection: Connection, projects: Places) -> list[Feedback]:
    rows = _given(connection, _GIVEN.where(in_projects(projects)))
    bulk = _bulk_edits(all_rows(connection, select(FeedbackRow)))
    return [_judged(*row, bulk) for row in rows]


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


def _given(
    connection: Connection, query: Select[FeedbackRow, str, bool]
) -> list[tuple[FeedbackRow, str, bool]]:
    return [(cast(FeedbackRow, row), row[-2], row[-1]) for row in connection.execute(query)]


def _judged(row: FeedbackRow, key: str, is_restricted: bool, bulk: Collection[int]) -> Feedback:
    reasons = {
        f"{row.retracted_by} retracted it": row.retracted_by,
        "it was made by automation": row.by_automation,
        "it was part of a bulk edit": row.id in bulk,
        "the ticket is restricted": is_restricted,
    }
    reason = next((reason for reason, holds in reasons.items() if holds), None)
    said = row.label, row.applies, row.author, row.given_at, row.source
    return Feedback(row.id, row.ticket, key, *said, reason)


def _bulk_edits(rows: Iterable[FeedbackRow]) -> set[int]:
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


def _stretches(rows: Iterable[FeedbackRow]) -> list[tuple[str, float, float]]:
    """The times in which other edits could make these part of a bulk edit, by author."""
    stretches: list[tuple[str, float, float]] = []
    for author, time in sorted((r.author, r.given_at) for r in rows if r.source == "tracker"):
        start = time - _LONGEST_PACE
        if stretches and stretches[-1][0] == author and stretches[-1][2] >= start:
            start = stretches.pop()[1]
        stretches.append((author, start, time + _LONGEST_PACE))
    return stretches
