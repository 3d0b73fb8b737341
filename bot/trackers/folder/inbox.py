"""The reports in a folder's files. A file is read again only when it has changed."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from bot.config.trackers import FolderConfig
from bot.errors import ConfigError, InputError
from bot.exports import BadRow, Row, read_rows
from bot.exports.columns import parse_choices
from bot.exports.rows import ColumnChoices
from bot.report import Report
from bot.ticket import Ticket
from bot.trackers.errors import TicketGoneError, UnavailableError

OUTPUT_FOLDER = "triaged"
# Hidden files, office locks, editors' backups, unfinished downloads and Windows' own files.
_NOT_INPUT = re.compile(
    r"^(\.|~\$)|(~|\.(tmp|part|crdownload|bak))$|^(thumbs\.db|desktop\.ini)$", re.IGNORECASE
)

Stamp = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Entry:
    ticket: Ticket
    path: Path
    error: str | None = None


class Inbox:
    def __init__(self, config: FolderConfig) -> None:
        self._folder = config.path
        try:
            self._columns = parse_choices(config.columns)
        except InputError as error:
            raise ConfigError(f"the tracker's `columns`: {error}") from None
        self._files: dict[Path, tuple[Stamp, list[Entry]]] = {}
        self._entries: dict[str, Entry] = {}

    def scan(self) -> list[Entry]:
        """Where several files hold the same report, the one changed last wins."""
        stamps = {path: stamp for path in self._paths() if (stamp := _stamp(path))}
        oldest_first = sorted(stamps, key=lambda path: (stamps[path][0], path))
        files = {
            path: (stamps[path], self._entries_in(path, stamps[path])) for path in oldest_first
        }
        entries = {entry.ticket.id: entry for _, found in files.values() for entry in found}
        self._files, self._entries = files, entries
        return list(entries.values())

    def find(self, id_or_key: str) -> Entry:
        known = self._entries.get(id_or_key)
        if known and (cached := self._files.get(known.path)) and cached[0] == _stamp(known.path):
            return known
        found = [entry for entry in self.scan() if id_or_key in (entry.ticket.id, entry.ticket.key)]
        if len(found) > 1:
            ids = ", ".join(entry.ticket.id for entry in found)
            raise InputError(f"several reports have the id {id_or_key}: name one of {ids}")
        if not found:
            raise TicketGoneError(f"no file in {self._folder} holds the report {id_or_key}")
        return found[0]

    def _paths(self) -> Iterator[Path]:
        for parent, folders, names in os.walk(self._folder, onerror=_cannot_list):
            folders[:] = [f for f in folders if f != OUTPUT_FOLDER and not f.startswith(".")]
            yield from (Path(parent, name) for name in names if not _NOT_INPUT.search(name))

    def _entries_in(self, path: Path, stamp: Stamp) -> list[Entry]:
        if (cached := self._files.get(path)) and cached[0] == stamp:
            return cached[1]
        name = os.fsencode(path.relative_to(self._folder).as_posix()).decode(errors="replace")
        changed = datetime.fromtimestamp(stamp[0] / 1e9, UTC)
        entries = []
        for row in _rows(path, self._columns):
            if isinstance(row, BadRow):
                place = f"{name}:{row.line}" if row.line else name
                ticket = Ticket(_unique(place, row.error), Report(summary=place, id=place))
                entries.append(Entry(_in_folder(ticket, changed), path, f"{place}: {row.error}"))
            else:
                entries.append(Entry(_in_folder(_identified(row), changed), path))
        return entries


def _rows(path: Path, columns: ColumnChoices) -> Iterator[Row | BadRow]:
    try:
        yield from read_rows(path, columns)
    except InputError as error:
        yield BadRow(0, None, str(error))


def _identified(row: Row) -> Ticket:
    """Two spreadsheets may both have a report 1, and rows without ids may be sorted anew."""
    report = row.ticket.report
    if row.has_own_id:
        return replace(row.ticket, id=_unique(report.id, report.summary))
    made_up = _unique("report", report.summary, report.description)
    return replace(row.ticket, id=made_up, report=replace(report, id=made_up))


def _unique(name: str, *content: str) -> str:
    """An id that is also a safe file name."""
    text = "\0".join(" ".join(part.split()) for part in (name, *content))
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9-]', '_', name)[:48]}-{digest}"


def _in_folder(ticket: Ticket, changed: datetime) -> Ticket:
    return replace(
        ticket,
        project=None,
        labels=ticket.labels or frozenset(),
        updated=changed,
        is_open=ticket.is_open is not False,
        is_restricted=bool(ticket.is_restricted),
    )


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    # A copy can keep its old modification time; it cannot keep its change time.
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if path.is_file() else None


def _cannot_list(error: OSError) -> None:
    raise UnavailableError(
        f"cannot read the folder {error.filename} ({error.strerror}): check the tracker's `path`"
    )
