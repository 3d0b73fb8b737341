"""CSV, whatever its separator, and wherever its header is."""

import csv
import io
import logging
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

from bot.errors import InputError
from bot.exports.columns import Cells, Columns
from bot.exports.dates import infer_day_first, parse_date
from bot.exports.fields import encodable
from bot.exports.rows import NOT_UTF8, BadRow, Row, has_undecoded_bytes, row_or_bad

logger = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_HEADER_WITHIN_CHARACTERS = 1_000_000
_LARGEST_FIELD_LIMIT = 2**31 - 1


class Header(NamedTuple):
    lines_above: int
    separator: str
    columns: Columns


class _Record(NamedTuple):
    line: int
    values: list[str]


def find_header(text: str) -> Header | None:
    """The early line that names the most known columns, a summary among them."""
    csv.field_size_limit(_LARGEST_FIELD_LIMIT)
    lines = text[:_HEADER_WITHIN_CHARACTERS].split("\n", _HEADER_WITHIN_LINES)
    candidates = [
        Header(number, separator, Columns(next(csv.reader([line], delimiter=separator))))
        for number, line in enumerate(lines[:_HEADER_WITHIN_LINES])
        for separator in _SEPARATORS
    ]
    headers = [header for header in candidates if header.columns.has("summary")]
    # A data row may hold a cell "Title", so a later line wins only over a lone word.
    first = next((h for h in headers if h.columns.known > 1), headers[0] if headers else None)
    same_line = [header for header in headers if first and header.lines_above == first.lines_above]
    return max(same_line, key=lambda header: header.columns.known, default=None)


def read_table(text: str, header: Header, start: int, name: str) -> Iterator[Row | BadRow]:
    columns = header.columns
    records = list(_records(text, header, start))
    dates = _Dates(name, [columns.cells(r.values) for r in records if isinstance(r, _Record)])
    for number, record in enumerate(records, 1):
        yield record if isinstance(record, BadRow) else _row(record, number, columns, dates)


def _records(text: str, header: Header, start: int) -> Iterator[_Record | BadRow]:
    first_line = start + header.lines_above + 1
    lines = islice(io.StringIO(text), header.lines_above + 1, None)
    # Strict, or a quote left open would silently swallow the rows below it.
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        line = first_line + reader.line_num
        try:
            values = next(reader)
        except StopIteration:
            return
        except csv.Error:
            last = first_line + reader.line_num - 1
            yield BadRow(line, None, f"a quote is misplaced or left open, up to line {last}")
            continue
        if any(map(str.strip, values)) and not header.columns.is_repeated_in(values):
            yield _Record(line, values)


def _row(record: _Record, number: int, columns: Columns, dates: "_Dates") -> Row | BadRow:
    cells = columns.cells(record.values)
    has_own_id = columns.has("key") or columns.has("id")
    key = cells.key() if has_own_id else str(number)
    if has_undecoded_bytes("".join(record.values)):
        return BadRow(record.line, key and encodable(key), NOT_UTF8)
    if any(map(str.strip, record.values[columns.width :])):
        error = "there are more cells than columns; put text that holds the separator in quotes"
        return BadRow(record.line, key, error)
    if not key:
        return BadRow(record.line, None, "the id is empty")
    if not cells.one("summary") and not cells.one("description"):
        return BadRow(record.line, key, "the summary is empty")
    created, updated = (dates.read(cells.one(name), record.line) for name in _Dates.FIELDS)
    read = partial(cells.ticket, key, created, updated)
    return row_or_bad(record.line, key, read, extra=cells.extra(), has_own_id=has_own_id)


class _Dates:
    """A table's dates. Spreadsheets respell them, and a report is of use without one."""

    FIELDS = ("created", "updated")

    def __init__(self, name: str, rows: list[Cells]) -> None:
        self._name = name
        self._day_first = infer_day_first(
            cells.one(field) or "" for cells in rows for field in self.FIELDS
        )
        self._has_warned = False

    def read(self, text: str | None, line: int) -> datetime | None:
        try:
            return parse_date(text or "", self._day_first)
        except InputError as error:
            if not self._has_warned:
                logger.warning("%s, line %d: %s. Such dates are ignored.", self._name, line, error)
            self._has_warned = True
            return None
