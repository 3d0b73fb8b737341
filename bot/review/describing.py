"""A write, in whole, for a terminal."""

from textwrap import indent

from bot.display import one_line
from bot.store.tables import WriteRow
from bot.store.work import outbox


def describe(row: WriteRow) -> str:
    write, note = outbox.write_of(row), f" ({row.reason})" if row.reason else ""
    if write.comment is None:
        return one_line(f"{write.kind} {' '.join(write.names) or '(none)'}{note}")
    audience = write.comment.audience
    readers = " ".join(filter(None, (audience.kind, audience.name)))
    text = "\n".join(map(one_line, write.comment.text.split("\n")))
    return f"comment, {readers}{one_line(note)}\n{indent(text, '  | ', lambda _: True)}"
