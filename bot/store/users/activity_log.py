"""Who did what. Record an action in the transaction that carries it out."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, insert, select

from bot.store.rows import Changes, by_name
from bot.store.tables import ActionRow, TicketRow

PAGE = 50


class Action(NamedTuple):
    id: int
    done_at: float
    actor: str
    action: str
    detail: str
    ticket: int | None
    key: str | None


def record(
    connection: Connection, actor: str, action: str, detail: str = "", ticket: int | None = None
) -> None:
    done: Changes = {ActionRow.actor: actor, ActionRow.action: action, ActionRow.detail: detail}
    connection.execute(insert(ActionRow), by_name({**done, ActionRow.ticket: ticket}))


def latest(connection: Connection, *conditions: ColumnElement[bool]) -> list[Action]:
    """The conditions may speak of `ActionRow` and `TicketRow`."""
    done = ActionRow.id, ActionRow.done_at, ActionRow.actor, ActionRow.action, ActionRow.detail
    shown = select(*done, ActionRow.ticket, TicketRow.key).outerjoin_from(ActionRow, TicketRow)
    rows = connection.execute(shown.where(*conditions).order_by(ActionRow.id.desc()).limit(PAGE))
    return [Action(*row) for row in rows]
