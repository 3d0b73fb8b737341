"""Who did what. Record an action in the transaction that carries it out."""

from sqlalchemy import ColumnElement, Connection, insert, select

from bot.store.tables import Record, actions, tickets

PAGE = 50


def record(
    connection: Connection, actor: str, action: str, detail: str = "", ticket: int | None = None
) -> None:
    row = {"actor": actor, "action": action, "detail": detail, "ticket": ticket}
    connection.execute(insert(actions), row)


def latest(connection: Connection, *conditions: ColumnElement[bool]) -> list[Record]:
    """The conditions may speak of `actions` and `tickets`."""
    shown = select(actions, tickets.c.key).outerjoin_from(actions, tickets).where(*conditions)
    return list(connection.execute(shown.order_by(actions.c.id.desc()).limit(PAGE)))
