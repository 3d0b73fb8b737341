"""Takes a ticket out of other tickets' verdicts and writes, where it stood as a duplicate."""

import re
from collections.abc import Set
from dataclasses import replace

from sqlalchemy import Connection, Text, cast, select, update

from bot.decisions import Acceptance, Choice, Edit
from bot.store.rows import all_rows
from bot.store.tables import TicketRow, VerdictRow, WriteRow
from bot.store.work import decisions, ledger, outbox, verdicts
from bot.writes import Write, WriteKind


def erase(connection: Connection, tracker: str, ticket_ids: Set[str]) -> None:
    naming_some = (
        select(VerdictRow)
        .join(TicketRow, TicketRow.id == VerdictRow.ticket)
        .where(TicketRow.tracker == tracker, cast(VerdictRow.content, Text).contains('"key"'))
    )
    for row in all_rows(connection, naming_some.order_by(TicketRow.id)):
        verdict = verdicts.verdict_of(row)
        if keys := [each.key for each in verdict.duplicates if each.id in ticket_ids]:
            ledger.lock(connection, row.ticket)
            kept = tuple(each for each in verdict.duplicates if each.id not in ticket_ids)
            verdicts.revise(connection, row.id, replace(verdict, duplicates=kept))
            mention = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, keys))})(?![\w-])")
            made = decisions.of_ticket(connection, row.ticket)
            naming = [each.id for each in made if mention.search(_words_of(each.choice))]
            decisions.remove(connection, row.ticket, naming)
            _erase_from_writes(connection, row.ticket, mention)


def _words_of(choice: Choice) -> str:
    if isinstance(choice, Acceptance) and choice.write == WriteKind.DUPLICATE:
        return choice.value
    return choice.text if isinstance(choice, Edit) else ""


def _erase_from_writes(connection: Connection, ticket: int, mention: re.Pattern[str]) -> None:
    """Drops whole lines, whatever the template. A comment that waits is then planned anew."""
    for row in outbox.of_ticket(connection, ticket):
        write = cleaned = outbox.write_of(row)
        if write.kind == WriteKind.DUPLICATE:
            cleaned = Write(write.kind, tuple(n for n in write.names if not mention.fullmatch(n)))
        elif (comment := write.comment) and mention.search(comment.text):
            lines = (line for line in comment.text.split("\n") if not mention.search(line))
            text = "\n".join(lines).replace("\n\n\n", "\n\n")
            links = tuple(link for link in comment.links if link in text)
            cleaned = replace(write, comment=replace(comment, text=text, links=links))
        if cleaned != write:
            this = update(WriteRow).where(WriteRow.id == row.id)
            connection.execute(this.values({WriteRow.content: cleaned.to_json()}))
            if row.state in outbox.UNDECIDED:
                ledger.request_look(connection, [ticket])
