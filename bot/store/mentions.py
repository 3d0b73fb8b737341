"""Takes a ticket out of other tickets' verdicts and comments, where it stood as a duplicate."""

import re
from collections.abc import Set

from sqlalchemy import Connection, Text, cast, select, update

from bot.store.tables import WriteKind, outbox, tickets, verdicts


def erase(connection: Connection, tracker: str, ticket_ids: Set[str]) -> None:
    naming_some = (
        select(verdicts.c.id, verdicts.c.ticket, verdicts.c.related)
        .join(tickets, tickets.c.id == verdicts.c.ticket)
        .where(tickets.c.tracker == tracker, cast(verdicts.c.related, Text).contains('"key"'))
    )
    for verdict in connection.execute(naming_some).all():
        named = verdict.related["duplicates"]
        if gone := [duplicate for duplicate in named if duplicate["id"] in ticket_ids]:
            related = verdict.related | {"duplicates": [d for d in named if d not in gone]}
            changed = update(verdicts).where(verdicts.c.id == verdict.id)
            connection.execute(changed.values(related=related))
            _erase_from_comments(connection, verdict.ticket, [d["key"] for d in gone])


def _erase_from_comments(connection: Connection, ticket: int, keys: list[str]) -> None:
    """Drops whole lines, whatever the template. Publishing writes the comment anew in any case."""
    mention = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, keys))})(?![\w-])")
    comments = select(outbox.c.id, outbox.c.content).filter_by(
        ticket=ticket, kind=WriteKind.COMMENT
    )
    for write_id, content in connection.execute(comments).all():
        if content and mention.search(content["text"]):
            lines = (line for line in content["text"].split("\n") if not mention.search(line))
            text = "\n".join(lines).replace("\n\n\n", "\n\n")
            cleaned = content | {"text": text, "links": [a for a in content["links"] if a in text]}
            connection.execute(update(outbox).filter_by(id=write_id).values(content=cleaned))
