import io
import json

from bot.exports import BadRow, Row, read_rows
from bot.exports.columns import parse_choices


def read(content, *columns):
    """The rows of bytes, of text, or of a value written as indented JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2)
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return list(read_rows(stream, parse_choices(columns)))


def tickets(content, *columns):
    rows = read(content, *columns)
    assert all(isinstance(row, Row) for row in rows), rows
    return [row.ticket for row in rows]


def outline(content):
    """Each row's line, with its id, or with "bad"."""
    return [
        (row.line, "bad" if isinstance(row, BadRow) else row.ticket.key) for row in read(content)
    ]
