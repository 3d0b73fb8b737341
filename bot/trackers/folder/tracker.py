"""A folder of files as a tracker. What the bot writes goes to a subfolder, one file a report."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from bot.comment import Comment
from bot.config.trackers import FolderConfig
from bot.files import replacing
from bot.ticket import Change, ChangedField, Ticket
from bot.trackers.errors import RefusedError, UnavailableError
from bot.trackers.folder.inbox import OUTPUT_FOLDER, Inbox
from bot.trackers.protocol import Capabilities, Field, Inspection, Login

ACCOUNT = "mandelbot"
_FIELDS: tuple[Field, ...] = ("component", "priority", "severity", "type", "assignee")


class Result(BaseModel):
    """People may correct the labels and the fields."""

    id: str
    summary: str
    labels: list[str] = []
    component: str | None = None
    priority: str | None = None
    severity: str | None = None
    type: str | None = None
    assignee: str | None = None
    duplicates: list[str] = []
    comment: str | None = None
    history: list[Change] = []

    def record(self, author: str, time: datetime) -> None:
        """Adds to the history whatever differs from it."""
        values: dict[ChangedField, list[str]] = {"labels": self.labels, "link": self.duplicates}
        values |= {field: list(filter(None, [getattr(self, field)])) for field in _FIELDS}
        for field, names in values.items():
            old: frozenset[str] = frozenset()
            for change in (change for change in self.history if change.field == field):
                old = (old - change.removed) | change.added
            if old != (new := frozenset(names)):
                self.history.append(Change(field, author, time, new - old, old - new))


class FolderTracker:
    capabilities = Capabilities(
        is_new_on_sight=True, has_projects=False, can_hide_tickets=False, can_delete_comments=True
    )

    def __init__(self, config: FolderConfig) -> None:
        self._inbox = Inbox(config)
        self._output = config.path / OUTPUT_FOLDER

    def log_in(self) -> Login:
        return Login(ACCOUNT, datetime.now(UTC))

    def front_page(self) -> str | None:
        return None

    def settable_fields(self) -> frozenset[Field]:
        return frozenset(_FIELDS)

    def changed_since(self, project: str, since: datetime) -> Iterator[Ticket]:
        """Every report: a file's dates do not say when it was dropped in."""
        for entry in self._inbox.scan():
            try:
                yield self._with_result(entry.ticket, self._load(entry.ticket))
            except RefusedError:
                yield entry.ticket  # `read` says what is wrong with it

    def past_tickets(
        self, project: str, since: datetime, after: str | None = None
    ) -> Iterator[Ticket]:
        return (entry.ticket for entry in self._inbox.scan() if not entry.error)

    def look_up(self, ticket_ids: Collection[str]) -> Iterator[Ticket]:
        return (entry.ticket for entry in self._inbox.scan() if entry.ticket.id in ticket_ids)

    def components(self, project: str) -> list[str]:
        return sorted({name for e in self._inbox.scan() for name in e.ticket.components or ()})

    def read(self, ticket_id: str) -> Ticket:
        return self.inspect(ticket_id).ticket

    def inspect(self, ticket_id: str) -> Inspection:
        entry = self._inbox.find(ticket_id)
        if entry.error:
            raise RefusedError(entry.error)
        result = self._load(entry.ticket)
        return Inspection(
            self._with_result(entry.ticket, result),
            history=tuple(result.history),
            comment_ids=(self._path(entry.ticket).name,) if result.comment else (),
            is_comment_public=bool(result.comment),
        )

    def change_labels(self, ticket_id: str, add: Collection[str], remove: Collection[str]) -> None:
        with self._editing(ticket_id) as result:
            result.labels = sorted((set(result.labels) - set(remove)) | set(add))

    def set_field(self, ticket_id: str, field: Field, value: str) -> None:
        if field not in _FIELDS:
            raise RefusedError(f"a folder's reports have no field {field}")
        with self._editing(ticket_id) as result:
            setattr(result, field, value)

    def link_duplicate(self, ticket_id: str, original_key: str) -> None:
        with self._editing(ticket_id) as result:
            result.duplicates = sorted({*result.duplicates, original_key})

    def delete_comment(self, ticket_id: str, comment_id: str) -> None:
        with self._editing(ticket_id) as result:
            result.comment = None

    def post_comment(self, ticket_id: str, comment: Comment) -> str:
        if comment.audience.kind != "public":
            raise RefusedError('a folder cannot limit its readers: set the audience to "public"')
        with self._editing(ticket_id) as result:
            result.comment = comment.text
        return self._path(self._inbox.find(ticket_id).ticket).name

    def _path(self, ticket: Ticket) -> Path:
        return self._output / f"{ticket.id}.json"

    def _written(self, ticket: Ticket) -> datetime | None:
        try:
            return datetime.fromtimestamp(self._path(ticket).stat().st_mtime, UTC)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _with_result(self, ticket: Ticket, result: Result) -> Ticket:
        if not (written := self._written(ticket)):
            return ticket
        return replace(
            ticket,
            report=replace(ticket.report, reported_type=result.type or ticket.report.reported_type),
            labels=(ticket.labels or frozenset()) | set(result.labels),
            components=(result.component,) if result.component else ticket.components,
            priority=result.priority or ticket.priority,
            severity=result.severity or ticket.severity,
            assignee=result.assignee or ticket.assignee,
            links=frozenset(result.duplicates),
            updated=max(written, ticket.updated or written),
        )

    def _load(self, ticket: Ticket) -> Result:
        """With what a person has changed in the file as the last entries of its history."""
        path = self._path(ticket)
        if not (written := self._written(ticket)):
            return Result(id=ticket.key, summary=ticket.report.summary)
        try:
            result = Result.model_validate_json(path.read_text("utf-8-sig"))
        except (OSError, UnicodeError, ValidationError):
            raise RefusedError(f"{path} is not as the bot wrote it: repair or delete it") from None
        result.record("a person", written)
        return result

    @contextmanager
    def _editing(self, ticket_id: str) -> Iterator[Result]:
        ticket = self._inbox.find(ticket_id).ticket
        try:
            self._output.mkdir(exist_ok=True)
            with FileLock(self._output / ".lock"):
                result = self._load(ticket)
                yield result
                result.record(ACCOUNT, datetime.now(UTC))
                with replacing(self._path(ticket)) as draft:
                    draft.write_text(result.model_dump_json(indent=2) + "\n", "utf-8")
        except OSError as error:
            raise UnavailableError(f"cannot write in {self._output}: {error.strerror}") from None
