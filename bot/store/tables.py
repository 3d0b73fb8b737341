"""The tables. Times are seconds since 1970, by the database's clock unless noted."""

from enum import StrEnum
from typing import Any, TypeAlias

import sqlalchemy
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from bot.store.clock import NOW
from bot.store.rows import ID, JSON_VALUE, Key, Large, Now, Row, UserText

Record: TypeAlias = sqlalchemy.Row[*tuple[Any, ...]]


class TicketState(StrEnum):
    OLD = "old"  # Older than the project's first poll; becomes new only by moving in.
    WAITING = "waiting"
    HELD = "held"  # Part of a flood.
    DISCARDED = "discarded"
    DONE = "done"
    SKIPPED = "skipped"
    PARKED = "parked"


class WriteState(StrEnum):
    DRY_RUN = "dry-run"
    REVIEW = "review"
    QUEUED = "queued"
    SENDING = "sending"  # A request may have reached the tracker.
    SENT = "sent"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    PARKED = "parked"


class WriteKind(StrEnum):
    LABELS = "labels"
    COMMENT = "comment"
    COMPONENT = "component"
    UNDO = "undo"


class _UserText(TypeDecorator[str]):
    """Pasted logs hold NULs and half surrogates, which a database refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", " ").encode(errors="replace").decode()


metadata = Row.metadata
_ID = BigInteger().with_variant(Integer, "sqlite")
_JSON = JSON(none_as_null=True)
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    rows = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=rows, postgresql_where=rows)


def _listing_index(name: str, *columns: str, has: str) -> Index:
    who_may_see = ("tracker", "project", "is_restricted")
    return _partial_index(name, *columns, *who_may_see, where=f"{has} IS NOT NULL")


def _work_table(name: str, *more: Column[Any] | Index) -> Table:
    """Rows that jobs take under a lease: see `leases`."""
    return Table(
        name,
        metadata,
        Column("id", _ID, primary_key=True),
        Column("tracker", Text, nullable=False),
        Column("key", _UserText, nullable=False),  # What people call the ticket.
        Column("state", Text, nullable=False),
        Column("reason", _UserText),
        Column("setback", _UserText),  # Why the last try failed, while another is to come.
        Column("due_at", Double),
        Column("lease", Text),
        Column("attempts", Integer, nullable=False, default=0),
        Column("deferrals", Integer, nullable=False, default=0),
        Column("created_at", Double, nullable=False, default=NOW),
        Column("finished_at", Double),
        *more,
        _partial_index(f"{name}_due", "tracker", "due_at", where="due_at IS NOT NULL"),
        Index(f"{name}_by_state", "tracker", "state", "finished_at"),
        sqlite_autoincrement=True,
    )


class TrackerRow(Row):
    __tablename__ = "trackers"

    name: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str | None]
    error: Mapped[UserText | None]  # Why the last login failed. No job starts while it is set.
    refused_secret: Mapped[str | None]  # A slow hash, to notice when the secret is replaced.
    poll_due_at: Mapped[float] = mapped_column(default=0)
    is_hastened: Mapped[bool] = mapped_column(default=False)
    lease: Mapped[str | None]
    leased_until: Mapped[float] = mapped_column(default=0)
    blocked_until: Mapped[float] = mapped_column(default=0)  # From Retry-After.
    capped_until: Mapped[float] = mapped_column(default=0)
    sends: Mapped[Large] = mapped_column(default=0)
    audited_up_to: Mapped[Large] = mapped_column(default=0)  # A row of `tickets`.


class ProjectRow(Row):
    __tablename__ = "projects"

    tracker: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    # These four are by the tracker's clock.
    started_at: Mapped[float | None]
    cursor: Mapped[float | None]
    glanced_at: Mapped[float | None]  # The last poll of any kind, hastened ones included.
    backfill_since: Mapped[float | None]
    polled_at: Mapped[float | None]
    error: Mapped[UserText | None]


# WORK

tickets = _work_table(
    "tickets",
    Column("ticket_id", Text, nullable=False),
    Column("project", Text, nullable=False),
    Column("stamp", Text, nullable=False),  # Differs whenever the ticket has changed.
    # These two are by the tracker's clock.
    Column("filed_at", Double),
    Column("arrived_at", Double),  # Filed or moved in. NULL while the ticket is not new.
    Column("is_vetted", Boolean, nullable=False, default=False),  # Counts toward no flood.
    Column("is_requested", Boolean, nullable=False, default=False),  # Plan it, changed or not.
    Column("is_undone", Boolean, nullable=False, default=False),
    Column("is_restricted", Boolean, nullable=False, default=False),
    Column("outcome", Text),  # The last of "done" and "skipped": parking does not erase it.
    Column("verdict_id", _ID),
    Column("components", _JSON),
    # These four repeat the verdict, so that lists and plots read only an index: see `listing`.
    Column("listed_words", _UserText),
    Column("listed_label", Text),
    Column("listed_day", Integer),
    Column("listed_file", _UserText),
    Column("summary", _UserText),
    Column("description", _UserText),
    Column("additions", _UserText),
    Column("reported_type", _UserText),
    Index("tickets_identity", "tracker", "ticket_id", unique=True),
    Index("tickets_by_key", "key"),
    _partial_index("tickets_arrivals", "tracker", "arrived_at", where="arrived_at IS NOT NULL"),
    _listing_index("tickets_listed", "id", "listed_label", "listed_words", has="listed_words"),
    _listing_index("tickets_by_class", "listed_label", "listed_day", has="listed_day"),
    _listing_index(
        "tickets_by_file", "listed_file", "listed_label", "listed_day", has="listed_file"
    ),
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("ticket", _ID, ForeignKey("tickets.id"), nullable=False),
    Column("created_at", Double, nullable=False, default=NOW),
    Column("bundle", Text, nullable=False),
    Column("corrected_by", _UserText),
    Column("label", Text),
    Column("probabilities", _JSON, nullable=False),
    Column("evidence", _JSON, nullable=False),
    Column("files", _JSON, nullable=False),
    Column("related", _JSON),
    Index("verdicts_by_ticket", "ticket"),
    sqlite_autoincrement=True,
)

outbox = _work_table(
    "outbox",
    Column("ticket", _ID, ForeignKey("tickets.id"), nullable=False),
    Column("verdict_id", _ID),
    Column("kind", Text, nullable=False),
    Column("decided_by", _UserText),  # Who approved or rejected this very content.
    Column("comment_id", Text),
    Column("removed", _JSON),  # The labels that sending this row took off.
    Column("content", _JSON),  # Label names, or the comment: see `contents`.
    Index("outbox_by_ticket", "ticket"),
    Index("outbox_listed", "state", "ticket"),
    _partial_index(
        "outbox_one_comment",
        "ticket",
        where="kind = 'comment' AND state IN ('sending', 'sent')",
        unique=True,
    ),
)

file_marks = Table(
    "file_marks",
    metadata,
    Column("ticket", _ID, ForeignKey("tickets.id"), primary_key=True, autoincrement=False),
    Column("repository", Text, primary_key=True),
    Column("path", _UserText, primary_key=True),
    Column("is_right", Boolean, nullable=False),
    Column("author", _UserText, nullable=False),
    Column("given_at", Double, nullable=False, default=NOW),
)

# ENDWORK


class SendRow(Row):
    __tablename__ = "sends"

    tracker: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[Large] = mapped_column(primary_key=True, autoincrement=False)
    sent_at: Mapped[float]


class PauseRow(Row):
    __tablename__ = "pauses"

    id: Mapped[Key]
    paused_by: Mapped[UserText]
    paused_at: Mapped[Now]


class FeedbackRow(Row):
    __tablename__ = "feedback"
    __table_args__ = (
        Index("feedback_by_time", "given_at"),
        Index("feedback_identity", "ticket", "label", "applies", "author", "given_at", unique=True),
    )

    id: Mapped[Key]
    ticket: Mapped[int] = mapped_column(ID, ForeignKey("tickets.id"))
    label: Mapped[str]
    applies: Mapped[bool]  # False says "not this", and nothing more.
    author: Mapped[UserText]
    given_at: Mapped[Now]
    source: Mapped[str]  # "tracker" or "review".
    by_automation: Mapped[bool] = mapped_column(default=False)
    retracted_by: Mapped[UserText | None]


class FixRow(Row):
    __tablename__ = "fixes"
    __table_args__ = (Index("fixes_by_week", "week", "rank", "tracker", "project"),)

    ticket: Mapped[Key] = mapped_column(ForeignKey("tickets.id"), autoincrement=False)
    commit: Mapped[str]
    fixed_at: Mapped[float]  # By the committer's clock.
    rank: Mapped[int | None]  # Of the first suspect that the fix changed. NULL for a miss.
    # These three are repeats, so that hit rates are counted from an index alone.
    tracker: Mapped[str]
    project: Mapped[str]
    week: Mapped[int]


class BundleRow(Row):
    __tablename__ = "bundles"

    checksum: Mapped[str] = mapped_column(primary_key=True)
    base: Mapped[str]  # A hash of the models that it builds on.
    parent: Mapped[str | None]  # The stored bundle that was active when it was trained.
    created_at: Mapped[Now]
    created_by: Mapped[UserText]
    summary: Mapped[str]
    comparison: Mapped[str | None]  # What `models promote` last found.
    is_refused: Mapped[bool] = mapped_column(default=False)
    archive: Mapped[bytes]  # Its folder, zipped.
    memory: Mapped[bytes]  # What it learned from; only training reads it.


class PromotionRow(Row):
    __tablename__ = "promotions"

    id: Mapped[Key]
    bundle: Mapped[str] = mapped_column(ForeignKey("bundles.checksum"))
    promoted_by: Mapped[UserText]
    promoted_at: Mapped[Now]
    rolled_back_by: Mapped[UserText | None]  # The newest row without one names the active bundle.


class RetrainingRow(Row):
    __tablename__ = "retrainings"

    period: Mapped[Large] = mapped_column(primary_key=True, autoincrement=False)  # When it began.


class PastProjectRow(Row):
    __tablename__ = "past_projects"

    tracker: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[Large] = mapped_column(default=0)
    purged: Mapped[Large] = mapped_column(default=0)
    synced_at: Mapped[float | None]


class PastTicketRow(Row):
    __tablename__ = "past_tickets"
    __table_args__ = (
        _partial_index(
            "past_tickets_named", "tracker", "project", "checked_at", where="checked_at IS NOT NULL"
        ),
        Index("past_tickets_identity", "tracker", "ticket_id", unique=True),
        Index("past_tickets_changes", "tracker", "project", "version"),
        Index("past_tickets_by_digest", "tracker", "digest"),
        _IDS_NEVER_REUSED,
    )

    id: Mapped[Key]
    tracker: Mapped[str]
    project: Mapped[str]
    version: Mapped[Large]
    digest: Mapped[Large]  # Stands for `ticket_id` in the index.
    ticket_id: Mapped[str]
    filed_at: Mapped[float]
    components: Mapped[list[str]] = mapped_column(JSON_VALUE)  # Only those that may teach.
    terms: Mapped[bytes]
    checked_at: Mapped[float | None]  # Set once a verdict names it: when it was last read again.


class UserRow(Row):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(primary_key=True)
    password_hash: Mapped[str]


class GrantRow(Row):
    __tablename__ = "grants"

    holder: Mapped[str] = mapped_column(
        ForeignKey("users.name", ondelete="CASCADE"), primary_key=True
    )
    # Both are empty in a grant for every project, present and future.
    tracker: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]


class CredentialRow(Row):
    __tablename__ = "credentials"

    digest: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str] = mapped_column(ForeignKey("users.name", ondelete="CASCADE"))
    purpose: Mapped[UserText | None]  # An API token's name. NULL for a browser's session.
    expires_at: Mapped[float]


class LoginAttemptRow(Row):
    __tablename__ = "login_attempts"

    id: Mapped[Key]
    name_digest: Mapped[str]  # People type passwords into the wrong box.
    address: Mapped[UserText]
    made_at: Mapped[Now]


class ActionRow(Row):
    __tablename__ = "actions"
    __table_args__ = (Index("actions_by_ticket", "ticket"),)

    id: Mapped[Key]
    done_at: Mapped[Now]
    actor: Mapped[UserText]
    action: Mapped[str]
    ticket: Mapped[int | None] = mapped_column(ID, ForeignKey("tickets.id"))
    detail: Mapped[UserText]


# ALIASES
trackers = TrackerRow.__table__
projects = ProjectRow.__table__
sends = SendRow.__table__
pauses = PauseRow.__table__
feedback = FeedbackRow.__table__
fixes = FixRow.__table__
bundles = BundleRow.__table__
promotions = PromotionRow.__table__
retrainings = RetrainingRow.__table__
past_projects = PastProjectRow.__table__
past_tickets = PastTicketRow.__table__
users = UserRow.__table__
grants = GrantRow.__table__
credentials = CredentialRow.__table__
login_attempts = LoginAttemptRow.__table__
actions = ActionRow.__table__
