"""People's decisions get a table of their own, and a ticket's writes share the ticket's job."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_JSON = sa.JSON(none_as_null=True)
_BATCH = 500
_STATES = ("parked", "review", "sending", "queued", "dry-run", "sent", "rejected")
_Old = sa.RowMapping


def upgrade() -> None:
    _add_columns()
    connection, schema = op.get_bind(), sa.MetaData()
    schema.reflect(connection)
    for table in schema.tables.values():
        for column in (column for column in table.c if isinstance(column.type, sa.JSON)):
            column.type = _JSON
    for ticket in _all_tickets(connection, schema.tables["tickets"]):
        _Conversion(connection, schema, ticket).run()
    _drop_columns()
    _add_indexes()
    _add_notifications()


def _add_columns() -> None:
    op.create_table(
        "decisions",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("ticket", _ID, sa.ForeignKey("tickets.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("choice", _JSON, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("edition", sa.Integer, nullable=False),
        sa.Column("flags", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    added: dict[str, list[sa.Column[Any]]] = {
        "tickets": [
            sa.Column("stage", sa.Text, nullable=False, server_default="analysis"),
            sa.Column("edition", sa.Integer, nullable=False, server_default="0"),
            sa.Column("details", _JSON),
            sa.Column("observation", _JSON),
            sa.Column("allowance", sa.Text),
            sa.Column("was_held", sa.Boolean, nullable=False, server_default=sa.false()),
            sa.Column("listed_flags", sa.Text),
        ],
        "verdicts": [
            sa.Column("repositories", _JSON, nullable=False, server_default="[]"),
            sa.Column("content", _JSON, nullable=False, server_default="{}"),
        ],
        "users": [sa.Column("identity", sa.Text)],
        "feedback": [sa.Column("decision", _ID)],
        "trackers": [sa.Column("published_at", sa.Double)],
        "projects": [sa.Column("settings", sa.Text)],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)


def _drop_columns() -> None:
    op.drop_table("file_marks")
    for index in ("tickets_due", "tickets_listed", "outbox_due", "outbox_listed"):
        op.drop_index(index)
    for table, columns in (
        ("tickets", "is_undone outcome components reported_type"),
        ("verdicts", "corrected_by probabilities evidence files related"),
        ("outbox", "key setback lease deferrals verdict_id"),
    ):
        for column in columns.split():
            op.drop_column(table, column)


def _add_indexes() -> None:
    op.create_index("decisions_by_ticket", "decisions", ["ticket"])
    op.create_index("decisions_by_kind", "decisions", ["kind", "made_at"])
    listed = "id listed_label listed_flags listed_words tracker project is_restricted"
    for name, columns, has in (
        ("tickets_due", "tracker stage due_at", "due_at"),
        ("tickets_listed", listed, "listed_words"),
        ("tickets_queues", f"state {listed}", "listed_words"),
    ):
        rows = sa.text(f"{has} IS NOT NULL")
        op.create_index(name, "tickets", columns.split(), sqlite_where=rows, postgresql_where=rows)


def _add_notifications() -> None:
    name, is_due = "notifications", sa.text("due_at IS NOT NULL")
    op.create_table(
        name,
        sa.Column("id", _ID, primary_key=True),
        *(sa.Column(n, sa.Text, nullable=False) for n in ("channel", "event", "occasion", "state")),
        sa.Column("reason", sa.Text),
        sa.Column("due_at", sa.Double),
        sa.Column("tried_at", sa.Double),
        sa.Column("attempts", sa.Integer, nullable=False),
    )
    op.create_index(f"{name}_once", name, ["channel", "event", "occasion"], unique=True)
    op.create_index(f"{name}_tried", name, ["channel", "tried_at"])
    due = ["channel", "due_at"]
    op.create_index(f"{name}_due", name, due, sqlite_where=is_due, postgresql_where=is_due)


def _all_tickets(connection: sa.Connection, tickets: sa.Table) -> Iterator[_Old]:
    following, last = sa.select(tickets).order_by(tickets.c.id).limit(_BATCH), 0
    while rows := connection.execute(following.where(tickets.c.id > last)).mappings().all():
        yield from rows
        last = rows[-1]["id"]


class _Conversion:
    """Of one ticket, with its verdicts, marks and writes."""

    def __init__(self, connection: sa.Connection, schema: sa.MetaData, ticket: _Old) -> None:
        self.connection, self.tables, self.ticket = connection, schema.tables, ticket
        self.verdicts, self.writes = self._rows("verdicts"), self._rows("outbox")

    def run(self) -> None:
        ticket, verdict_id = self.ticket, self._convert_verdicts()
        for mark in self._rows("file_marks"):
            said = {name: mark[name] for name in ("repository", "path", "is_right")}
            self._decide("mark", said, mark["author"], mark["given_at"])
        writes = [w for w in self.writes if w["state"] != "cancelled" or w["removed"]]
        self._convert_decisions_on(writes)
        self._convert_writes(writes)
        states = {write["state"] for write in writes}
        state, due_at = ticket["state"], ticket["due_at"]
        if state in ("done", "skipped"):
            state = next((each for each in _STATES if each in states), state)
            state = "undone" if state == "sent" and ticket["is_undone"] else state
        waits = [w["due_at"] for w in writes if w["due_at"] is not None]
        changes = {
            "state": state,
            "verdict_id": verdict_id,
            "lease": None,
            "was_held": any("vulnerability" in (write["reason"] or "") for write in self.writes),
            "due_at": min(waits if due_at is None else [due_at, *waits], default=None),
            "details": self._details() if ticket["description"] is not None else None,
            "observation": self._observation(),
            "allowance": ticket["outcome"] and self._allowance(states),
        }
        self._update("tickets", ticket["id"], changes)

    def _convert_verdicts(self) -> int | None:
        """A correction was a copy of the verdict. Returns the model's last."""
        by_model = [row for row in self.verdicts if not row["corrected_by"]]
        for row in by_model:
            related = row["related"] or {}
            guess = related.get("component")
            content = {
                "classification": {n: row[n] for n in ("label", "probabilities", "evidence")},
                "files": [
                    {**file, "is_listed": (file["probability"] or 0) >= 0.5}
                    for file in row["files"]
                ],
                "duplicates": related.get("duplicates", []),
                "people": related.get("people", []),
                "fields": [{"field": "component", "value": guess["name"], **guess}]
                if guess
                else [],
            }
            searched = sorted({file["repository"] for file in row["files"] if file["repository"]})
            self._update("verdicts", row["id"], {"content": content, "repositories": searched})
        verdicts, feedback = self.tables["verdicts"], self.tables["feedback"].c
        for row in (row for row in self.verdicts if row["corrected_by"]):
            author, at = row["corrected_by"], row["created_at"]
            decision = self._decide("correction", {"label": row["label"]}, author, at)
            taught = sa.update(self.tables["feedback"]).where(
                (feedback.ticket == row["ticket"]) & (feedback.source == "review"),
                (feedback.author == author) & feedback.given_at.between(at, at + 1),
            )
            self.connection.execute(taught.values(decision=decision))
            self.connection.execute(sa.delete(verdicts).where(verdicts.c.id == row["id"]))
        return by_model[-1]["id"] if by_model and self.ticket["verdict_id"] else None

    def _convert_decisions_on(self, writes: Sequence[_Old]) -> None:
        corrected = max((row["id"] for row in self.verdicts if row["corrected_by"]), default=0)
        decided = [w for w in writes if w["decided_by"] and w["state"] != "cancelled"]
        rejected = [
            w for w in decided if w["state"] == "rejected" and (w["verdict_id"] or 0) >= corrected
        ]
        for write in (w for w in decided if w["kind"] != "undo" and w["state"] != "rejected"):
            content, made = write["content"], (write["decided_by"], write["created_at"])
            if write["kind"] == "comment" and write["state"] != "sent" and content:
                # The very text that was approved goes out, whatever the template says now.
                self._decide("edit", {"text": content["text"], "links": content["links"]}, *made)
            digest = sha256(json.dumps(content or [], sort_keys=True).encode()).hexdigest()
            self._decide("approval", {"digests": {write["kind"]: digest}}, *made)
        for write in rejected[-1:]:
            self._decide("rejection", {}, write["decided_by"], write["finished_at"])
        if self.ticket["is_undone"]:
            for write in [w for w in self.writes if w["kind"] == "undo"][-1:]:
                self._decide("undo", {}, write["decided_by"], write["created_at"])

    def _convert_writes(self, writes: Sequence[_Old]) -> None:
        """Only the last unsent row of each kind is kept, and `attempts` now counts requests."""
        outbox, last = self.tables["outbox"], {write["kind"]: write for write in writes}
        for write in self.writes:
            has_gone = write["state"] in ("sending", "sent") or write["removed"]
            if not has_gone and last.get(write["kind"]) is not write:
                self.connection.execute(sa.delete(outbox).where(outbox.c.id == write["id"]))
            else:
                self._update("outbox", write["id"], {"attempts": int(bool(has_gone))})

    def _allowance(self, states: set[str]) -> str:
        """The mode is not known here. What was held back stays so, and the rest is unrestricted."""
        is_decided = any(write["decided_by"] for write in self.writes if write["kind"] != "undo")
        if "dry-run" in states and not states & {"review", "queued", "sending"}:
            return "dry-run"
        return (
            "auto"
            if states & {"queued", "sending", "sent"} and not (is_decided or "review" in states)
            else "review"
        )

    def _details(self) -> dict[str, Any]:
        ticket = self.ticket
        filed = ticket["filed_at"] and datetime.fromtimestamp(ticket["filed_at"], UTC).isoformat()
        report = {"summary": "", "id": ticket["key"], "reported_type": ticket["reported_type"]}
        return {
            "id": ticket["ticket_id"],
            "report": {**report, "created": filed},
            "labels": self._labels(),
            **{name: ticket[name] for name in ("project", "components", "is_restricted")},
        }

    def _observation(self) -> dict[str, Any]:
        comments = [w for w in self.writes if (w["kind"], w["state"]) == ("comment", "sent")]
        return {
            "exclusion": self.ticket["reason"] if self.ticket["outcome"] == "skipped" else None,
            "own_labels": self._labels(),
            "comment_ids": [write["comment_id"] or "" for write in comments],
        }

    def _labels(self) -> list[str]:
        sent = (w for w in self.writes if w["state"] == "sent" and w["kind"] in ("labels", "undo"))
        return next((w["content"] * (w["kind"] == "labels") for w in reversed([*sent])), [])

    def _decide(self, kind: str, choice: dict[str, Any], author: str, made_at: float) -> int:
        decisions = self.tables["decisions"]
        row = {"ticket": self.ticket["id"], "kind": kind, "choice": {"kind": kind, **choice}}
        row |= {"author": author, "made_at": made_at, "edition": 0, "flags": ""}
        added = sa.insert(decisions).returning(decisions.c.id)
        return int(self.connection.execute(added, row).scalar_one())

    def _rows(self, name: str) -> Sequence[_Old]:
        table = self.tables[name]
        own = sa.select(table).where(table.c.ticket == self.ticket["id"])
        return self.connection.execute(own.order_by(*table.primary_key)).mappings().all()

    def _update(self, name: str, row_id: int, changes: dict[str, Any]) -> None:
        table = self.tables[name]
        self.connection.execute(sa.update(table).where(table.c.id == row_id), changes)
