"""Past tickets teach any field and not only the component, and are linked to their fixes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_JSON = sa.JSON(none_as_null=True)
_BATCH = 2_000


def upgrade() -> None:
    op.alter_column("past_tickets", "components", new_column_name="lessons")
    op.add_column("past_tickets", sa.Column("closed_at", sa.Double))
    op.add_column(
        "past_projects", sa.Column("claimed_at", sa.Double, nullable=False, server_default="0")
    )
    op.create_table(
        "past_evidence",
        sa.Column("tracker", sa.Text, primary_key=True),
        sa.Column("project", sa.Text, primary_key=True),
        sa.Column("content", _JSON, nullable=False),
    )
    op.create_table(
        "past_fixes",
        sa.Column("tracker", sa.Text, primary_key=True),
        sa.Column("ticket_id", sa.Text, primary_key=True),
        sa.Column("repository", sa.Text, primary_key=True),
        sa.Column("commit_id", sa.Text, nullable=False),
        sa.Column("fixed_at", sa.Double, nullable=False),
        sa.Column("paths", _JSON, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
    )
    _convert_components(op.get_bind())


def _convert_components(connection: sa.Connection) -> None:
    past = sa.table(
        "past_tickets", sa.column("id"), sa.column("filed_at"), sa.column("lessons", _JSON)
    )
    change = sa.update(past).where(past.c.id == sa.bindparam("row"))
    following, last = sa.select(past).order_by(past.c.id).limit(_BATCH), 0
    while rows := connection.execute(following.where(past.c.id > last)).all():
        converted = [
            {"row": row, "lessons": {"component": [names, filed_at, None]} if names else {}}
            for row, filed_at, names in rows
        ]
        connection.execute(change, converted)
        last = rows[-1].id
