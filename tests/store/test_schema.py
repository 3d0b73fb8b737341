import multiprocessing
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import make_url, text

from bot.config.settings import Config
from bot.errors import ConfigError
from bot.store.database import Database, DatabaseUnavailableError
from bot.store.schema import MIGRATIONS, REVISION
from bot.store.tables import metadata
from tests.servers import free_port


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return make_url(f"sqlite:///{tmp_path}/state/bot.db")
    return make_url(request.getfixturevalue("postgresql").new_database())


def test_the_migrations_build_exactly_the_tables(url):
    assert ScriptDirectory(MIGRATIONS).get_current_head() == REVISION
    with closing(Database(url)) as database, database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_several_processes_may_start_at_once(url):
    context = multiprocessing.get_context("fork")
    together = context.Barrier(4)

    def start():
        together.wait()
        Database(url)

    processes = [context.Process(target=start) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4


def test_a_newer_database_is_refused(url):
    with closing(Database(url)) as database, database.connect() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConfigError, match="newer Mandelbot"):
        Database(url)


def test_a_failed_transaction_leaves_nothing(url):
    with closing(Database(url)) as database:

        def fail_halfway():
            with database.transaction() as connection:
                connection.execute(metadata.tables["pauses"].insert().values(paused_by="bob"))
                raise KeyError

        with pytest.raises(KeyError):
            fail_halfway()
        with database.connect() as connection:
            assert connection.execute(metadata.tables["pauses"].select()).all() == []


def test_only_its_owner_may_read_the_sqlite_file(tmp_path):
    Database.open(Config(state_folder=tmp_path)).close()
    assert (tmp_path / "mandelbot.db").stat().st_mode & 0o077 == 0


def test_an_unreachable_server_is_named_without_its_password(monkeypatch):
    pytest.importorskip("psycopg")
    monkeypatch.setenv("URL", f"postgresql://bot:hunter2@127.0.0.1:{free_port()}/bot")
    with pytest.raises(DatabaseUnavailableError, match="postgresql://bot") as caught:
        Database.open(Config(database={"env": "URL"}))
    assert "hunter2" not in str(caught.value)
