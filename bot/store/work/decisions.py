"""People's decisions, in the order in which they were made."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated

from pydantic import Field, TypeAdapter
from sqlalchemy import Connection, bindparam, delete, insert, select

from bot.decisions import Choice, Decision, Mark
from bot.store.project_keys import Places, in_projects
from bot.store.rows import all_rows, by_name
from bot.store.tables import DecisionRow, FeedbackRow, TicketRow

RightFiles = dict[str, dict[str, set[str]]]
"""The paths marked as right, by repository and ticket key."""

_STORED: TypeAdapter[Choice] = TypeAdapter(Annotated[Choice, Field(discriminator="kind")])
_OF_TICKET = (
    select(DecisionRow).where(DecisionRow.ticket == bindparam("ticket")).order_by(DecisionRow.id)
)
# These hold nothing of the ticket's text or code, and forgetting one could bring a write back.
_LASTING = ("correction", "confirmation", "rejection", "undo", "rating")


def add(connection: Connection, entry: TicketRow, choice: Choice, by: str) -> int:
    row = {
        DecisionRow.ticket: entry.id,
        DecisionRow.kind: choice.kind,
        DecisionRow.choice: _STORED.dump_python(choice, mode="json"),
        DecisionRow.author: by,
        DecisionRow.edition: entry.edition,
        DecisionRow.flags: entry.listed_flags or "",
    }
    added = insert(DecisionRow).returning(DecisionRow.id)
    return connection.execute(added, by_name(row)).scalar_one()


def of_ticket(connection: Connection, ticket: int) -> list[Decision]:
    return [_decision(row) for row in all_rows(connection, _OF_TICKET, {"ticket": ticket})]


def tickets_of(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    """By decision."""
    made = select(DecisionRow.id, DecisionRow.ticket).where(DecisionRow.id.in_(ids))
    return {decision: ticket for decision, ticket in connection.execute(made)}  # noqa: C416


def remove(connection: Connection, ticket: int, ids: Collection[int]) -> None:
    """What they taught goes with them."""
    if ids:
        taught = FeedbackRow.ticket == ticket, FeedbackRow.decision.in_(ids)
        connection.execute(delete(FeedbackRow).where(*taught))
        connection.execute(delete(DecisionRow).where(DecisionRow.id.in_(ids)))


def erase_content(connection: Connection, tickets: Sequence[int]) -> None:
    telling = DecisionRow.ticket.in_(tickets), DecisionRow.kind.not_in(_LASTING)
    connection.execute(delete(DecisionRow).where(*telling))


def drop_edits(connection: Connection, ticket: int) -> None:
    """An edited comment can repeat what the ticket no longer shows."""
    edits = DecisionRow.ticket == ticket, DecisionRow.kind == "edit"
    connection.execute(delete(DecisionRow).where(*edits))


def right_files(connection: Connection, projects: Places) -> RightFiles:
    found: RightFiles = {}
    for key, mark in _marks(connection, projects):
        if mark.is_right:
            found.setdefault(mark.repository, {}).setdefault(key, set()).add(mark.path)
    return found


def _marks(connection: Connection, projects: Places) -> Iterator[tuple[str, Mark]]:
    marked = select(TicketRow.key, DecisionRow.choice).join_from(DecisionRow, TicketRow)
    teaching = DecisionRow.kind == "mark", in_projects(projects), ~TicketRow.is_restricted
    for key, choice in connection.execute(marked.where(*teaching)):
        if isinstance(mark := _STORED.validate_python(choice), Mark):
            yield key, mark


def _decision(row: DecisionRow) -> Decision:
    choice, flags = _STORED.validate_python(row.choice), tuple(row.flags.split())
    return Decision(row.id, choice, row.author, row.made_at, row.edition, flags)
