"""A whole installation for a test: a stand-in tracker, a config, a database and the service."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from sqlalchemy import delete, make_url, select, update

from bot.cli.main import main
from bot.config.loading import load_config
from bot.review import deciding
from bot.store import tables
from bot.store.database import Database
from bot.store.work import ledger
from tests.standins import start
from tests.workers.scripted import ScriptedAnalyst
from workers.runner import run_once
from workers.runtime import Runtime

ROOT = Path(__file__).parents[2]
LEAK = {"mandelbot:bug", "mandelbot:mandelbug", "mandelbot:aging", "mandelbot:memory-leak"}
RACE = {"mandelbot:bug", "mandelbot:mandelbug", "mandelbot:not-aging", "mandelbot:timing"}
PLAIN = {"mandelbot:bug", "mandelbot:bohrbug"}
_TIMES = {
    tables.TrackerRow: ("poll_due_at", "leased_until", "blocked_until", "capped_until"),
    tables.TicketRow: ("due_at", "finished_at"),
    tables.WriteRow: ("due_at", "finished_at"),
    tables.NotificationRow: ("due_at", "tried_at"),
    tables.DecisionRow: ("made_at",),
    tables.VerdictRow: ("created_at",),
    tables.SendRow: ("sent_at",),
}


class Installation:
    def __init__(self, site, folder, database=None, **settings):
        self.site, self.folder, self.database_url = site, folder, database
        site.usual_type = "Incident"  # No label repeats it, so every tracker gets the same labels.
        self.path = folder / "mandelbot.toml"
        self.analyst = ScriptedAnalyst()
        self.runtime = None
        self._processes = []
        self._settings = {"top": "", "project": "", "mode": "auto", "wait": 0, "paths": "true"}
        self._settings |= {"tracker": {}, "code": "."}
        self.configure(**settings)

    def configure(self, **changes):
        """Rewrites the config and restarts the service."""
        self._settings |= changes
        settings = self._settings
        database = f'database = "{self.database_url}"' if self.database_url else ""
        self.path.write_text(f"""
            {database}
            {"" if "web.port" in settings["top"] else "web.port = 0"}
            {settings["top"]}
            {self.site.toml(self.folder, **settings["tracker"])}
            [repositories.code]
            path = "{settings["code"]}"
            readers_may_see_paths = {settings["paths"]}
            [[projects]]
            tracker = "main"
            name = "DEMO"
            repositories = ["code"]
            mode = "{settings["mode"]}"
            wait_minutes = {settings["wait"]}
            {settings["project"]}
        """)
        if self.runtime:
            self.runtime.database.close()
        self.runtime = self.another_runtime()

    def another_runtime(self):
        runtime = Runtime(load_config(self.path))
        runtime.analyst = self.analyst
        return runtime

    def run(self):
        run_once(self.runtime, threading.Event())
        self.site.advance(2)  # Bugzilla's clock counts whole seconds.

    def triaged(self, summary="Memory leak", *more, **fields):
        ticket = self.site.file(summary, *more, **fields)
        self.run()
        return ticket

    def later(self, seconds):
        """Lets time pass, on the tracker and in the database, and runs once."""
        self.pass_time(seconds)
        self.run()

    def pass_time(self, seconds):
        self.site.advance(seconds)
        with self.runtime.database.transaction() as connection:
            for table, names in _TIMES.items():
                connection.execute(
                    update(table).values({n: getattr(table, n) - seconds for n in names})
                )

    def command(self, *arguments, status=0, typed=None):
        result = CliRunner().invoke(
            main, [*arguments, "--config", str(self.path)], typed, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.output

    def spawn(self, *arguments, module="tests.workers.scripted"):
        """Starts the command as a process, whose output goes to `log`. None is the real one."""
        program = ["-m", module] if module else ["-c", "from bot.cli.main import main; main()"]
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, *program, *arguments, "--config", self.path]
            process = subprocess.Popen(
                command, cwd=ROOT, stdout=log, stderr=log, start_new_session=True
            )
        self._processes.append(process)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def rows(self, table, **equal):
        table = getattr(table, "__table__", table)
        query = select(table).filter_by(**equal).order_by(*table.primary_key)
        with self.runtime.database.connect() as connection:
            return connection.execute(query).all()

    def entry(self, ticket):
        [entry] = self.rows(tables.TicketRow, ticket_id=ticket)
        return entry

    def states(self):
        return [write.state for write in self.rows(tables.WriteRow)]

    def decide(self, ticket, choice, by="rita"):
        with self.runtime.database.transaction() as connection:
            entry = ledger.lock(connection, self.entry(ticket).id)
            return deciding.decide(connection, self.runtime.config, entry, choice, by)

    def take_back(self, ticket, decision):
        with self.runtime.database.transaction() as connection:
            entry = ledger.lock(connection, self.entry(ticket).id)
            deciding.take_back(connection, self.runtime.config, entry, decision)

    def dump(self):
        return {table: self.rows(table) for table in tables.metadata.sorted_tables}

    def restore(self, dump):
        with self.runtime.database.transaction() as connection:
            _empty(connection)
            for table, rows in dump.items():
                for row in rows:
                    connection.execute(table.insert(), row._asdict())

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                os.killpg(process.pid, 9)
                process.wait()
        self.runtime.database.close()


def _empty(connection):
    for table in reversed(tables.metadata.sorted_tables):
        connection.execute(delete(table))


def empty_postgresql(server):
    """One database serves every test: emptying it is quicker than making another."""
    if not hasattr(server, "shared_url"):
        server.shared_url = server.new_database()
    database = Database(make_url(server.shared_url))
    with database.transaction() as connection:
        _empty(connection)
    database.close()
    return server.shared_url


def install(request, kind, backend="sqlite"):
    """For a fixture: an installation that has made its first poll."""
    on_server = backend == "postgresql"
    url = empty_postgresql(request.getfixturevalue("postgresql")) if on_server else None
    with start(kind) as site:
        installation = Installation(site, request.getfixturevalue("tmp_path"), url)
        installation.run()
        yield installation
        installation.close()


@pytest.fixture(params=[("bugzilla", "sqlite"), ("jira-cloud", "postgresql")], ids="-".join)
def bot(request):
    yield from install(request, *request.param)


@pytest.fixture
def local_bot(request):
    """For what neither the tracker's kind nor the database can change."""
    yield from install(request, "bugzilla")
