"""Brings a database's tables up to date, safely when several processes start at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, inspect, text

from bot.errors import ConfigError

REVISION = "0003"
"""The newest migration. Knowing it spares every start the import of Alembic."""
MIGRATIONS = Path(__file__).with_name("migrations")
_ADVISORY_LOCK = int.from_bytes(b"mandel")


def migrate(connection: Connection) -> None:
    if _revision(connection) == REVISION:
        return
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    settings = Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        with _alone(connection):
            command.upgrade(settings, REVISION)
            connection.commit()
    except CommandError:
        raise ConfigError(
            "the database was written by a newer Mandelbot, or by another program: "
            "upgrade Mandelbot, or give it a database of its own"
        ) from None


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


@contextmanager
def _alone(connection: Connection) -> Iterator[None]:
    """Begins a transaction that no other migration runs beside."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("BEGIN")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        yield
        return
    # Switching to WAL does not wait for SQLite's own lock, and cannot be done in a transaction.
    with FileLock(f"{connection.engine.url.database}.lock"):
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield
