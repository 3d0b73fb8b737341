"""How long every page of the review site takes with 100,000 tickets stored."""

import socket
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import click
import psutil
import requests
from sqlalchemy import func, or_, select

from benchmarks.harness import Scorecard, benchmark
from benchmarks.review.invented_tickets import PASSWORD, USERS, fill, write_config
from bot.config.loading import load_config
from bot.store.database import Database
from bot.store.tables import TicketRow
from tests.servers import PostgreSQL, free_port, wait_until

_ROUNDS = 7
_TICKETS = 100_000
_DOCUMENTED_MS, _NOISE = 95, 1.5


@benchmark()
@click.option("--tickets", type=click.IntRange(1000), default=_TICKETS, show_default=True)
def main(tickets: int) -> None:
    """Times a real `mandelbot serve` over HTTP, on SQLite and on PostgreSQL."""
    card, slowest = Scorecard(), {}
    for name, database in _databases():
        with TemporaryDirectory() as folder:
            config = write_config(Path(folder), database)
            fill(config, tickets)
            baseline = _scan_milliseconds(config)
            with _served(config) as address:
                timings = list(_timings(address, tickets))
        for page, median, cpu in timings:
            click.echo(f"{name}, {page}: {median:.1f} ms ({cpu:.0f} ms of CPU)")
        page, slowest[name], _ = max(timings, key=itemgetter(1))
        usual = statistics.median(median for _, median, _ in timings)
        click.echo(f"{name}: {usual:.0f} ms for the median of {len(timings)} pages")
        figure = f"{name}, slowest page ({page}), ms"
        card.at_most(f"{figure}, against the docs", slowest[name], _DOCUMENTED_MS * _NOISE)
        if tickets >= _TICKETS:  # With fewer, drawing a page costs more than any query.
            card.at_most(f"{figure}, against one read of every ticket", slowest[name], baseline)
    times = " and ".join(f"{ms:.0f} ms on {name}" for name, ms in slowest.items())
    card.finish(f"With {tickets:,} tickets stored, the slowest page takes {times}")


def _databases() -> Iterator[tuple[str, str | None]]:
    yield "SQLite", None
    if PostgreSQL.missing():
        raise click.ClickException("needs Debian's postgresql package, and mandelbot[cluster]")
    with PostgreSQL() as server:
        yield "PostgreSQL", server.new_database()


def _scan_milliseconds(config: Path) -> float:
    """The baseline: a search that reads the tickets themselves, as one without an index would."""
    holds = (column.icontains("nowhere") for column in (TicketRow.summary, TicketRow.description))
    scan = select(func.count()).where(or_(*holds))
    with closing(Database.open(load_config(config))) as database, database.connect() as connection:
        times = timeit.repeat(lambda: connection.scalar(scan), number=1, repeat=3)
    return round(1000 * statistics.median(times))


def _pages(tickets: int, ticket: int, project: str, is_admin: bool) -> list[str]:
    """Searches and filters that match nothing are the slow ones: they read to the end."""
    queries = (
        *(f"state={state}" for state in ("all", "review", "sent", "dry-run", "rejected")),
        *("q=handler", "q=nowhere+found", f"q=SHOP-{tickets // 2}", "before=100"),
        *("label=bug/mandel", "label=bug/mandel/arb/tot", f"project={project or 'QUIET'}"),
        *("state=sent&q=nowhere", f"state=dry-run&project={project or 'SHOP'}&label=bug"),
        *("state=review&order=flags", "order=flags&q=nowhere", "flag=data-loss"),
    )
    batch = urlencode({"ticket": range(ticket, 20, -5)[:50] or [ticket]}, doseq=True)
    of_admins = (
        *("/health", "/health?q=nowhere", "/models", "/models?q=nowhere", "/models?page=100"),
        *("/actions", "/actions?q=nowhere", "/healthz", "/metrics"),
    )
    return [
        *(f"/tickets?{query}" for query in queries),
        *(f"/tickets/{ticket}", f"/tickets/{ticket}/next?q=nowhere"),
        *(f"/tickets/{ticket}/correction?to=bug/mandel", f"/batch?{batch}"),
        *("/", "/login", "/insights", "/insights?days=364", "/reference"),
        *(of_admins if is_admin else ()),
    ]


def _timings(address: str, tickets: int) -> Iterator[tuple[str, float, float]]:
    """Each page's median time, and the mean CPU time of the server and the database."""
    for user, ((_, project), role) in USERS.items():
        with requests.Session() as session:
            session.trust_env = False
            session.post(f"{address}/login", {"name": user, "password": PASSWORD})
            ticket = 10 if project == "QUIET" else tickets // 10 * 10
            for page in _pages(tickets, ticket, project, role == "admin"):
                cpu = _cpu_seconds()
                times = [_milliseconds(session, address + page) for _ in range(_ROUNDS)]
                cpu = (_cpu_seconds() - cpu) / _ROUNDS
                yield f"{user}, {page}", statistics.median(times), 1000 * cpu


def _cpu_seconds() -> float:
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _milliseconds(session: requests.Session, url: str) -> float:
    began = time.perf_counter()
    reply = session.get(url)
    spent = time.perf_counter() - began
    if not reply.ok or "/login?" in reply.url:
        raise click.ClickException(f"{url} gave {reply.status_code} at {reply.url}")
    return 1000 * spent


@contextmanager
def _served(config: Path) -> Iterator[str]:
    port, program = free_port(), Path(sys.executable).with_name("mandelbot")
    command = [str(program), "serve", "--config", str(config), "--port", str(port)]
    with subprocess.Popen(command) as server:
        try:
            wait_until(lambda: _is_listening(port), "the server")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
