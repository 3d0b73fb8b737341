"""Whether every page of the review site answers within 100 ms with 100,000 tickets stored."""

import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil
import requests

from benchmarks.harness import Scorecard, benchmark
from benchmarks.review.invented_tickets import PASSWORD, USERS, fill, write_config
from tests.servers import PostgreSQL, free_port, wait_until

_ROUNDS = 7
_TARGET_MS = 100


@benchmark()
@click.option("--tickets", type=click.IntRange(1000), default=100_000, show_default=True)
def main(tickets: int) -> None:
    """Times a real `mandelbot serve` over HTTP, on SQLite and on PostgreSQL."""
    card, slowest = Scorecard(), {}
    for name, database in _databases():
        with TemporaryDirectory() as folder:
            config = write_config(Path(folder), database)
            fill(config, tickets)
            with _served(config) as address:
                timings = list(_timings(address, tickets))
        for page, median, cpu in timings:
            click.echo(f"{name}, {page}: {median:.1f} ms ({cpu:.0f} ms of CPU)")
        page, slowest[name], _ = max(timings, key=itemgetter(1))
        card.at_most(f"{name}, slowest median ({page}), ms", slowest[name], _TARGET_MS)
    times = " and ".join(f"{ms:.0f} ms on {name}" for name, ms in slowest.items())
    card.finish(f"With {tickets:,} tickets stored, the slowest page takes {times}")


def _databases() -> Iterator[tuple[str, str | None]]:
    yield "SQLite", None
    if PostgreSQL.missing():
        raise click.ClickException("needs Debian's postgresql package, and mandelbot[cluster]")
    with PostgreSQL() as server:
        yield "PostgreSQL", server.new_database()


def _pages(tickets: int, ticket: int, is_admin: bool) -> list[str]:
    """Searches and filters that match nothing are the slow ones: they read to the end."""
    queries = (
        *(f"state={state}" for state in ("all", "review", "sent", "dry-run", "rejected")),
        *("q=handler", "q=nowhere+found", f"q=SHOP-{tickets // 2}", "before=100"),
        *("label=bug/mandel", "label=bug/mandel/arb/tot", "project=main/QUIET"),
        *("state=sent&q=nowhere", "state=dry-run&project=main/SHOP&label=bug"),
    )
    return [
        *(f"/tickets?{query}" for query in queries),
        *(f"/tickets/{ticket}", f"/tickets/{ticket}/next?q=nowhere"),
        *("/", "/login", "/insights", "/insights?days=364", "/reference"),
        *(("/health", "/models", "/actions", "/healthz", "/metrics") if is_admin else ()),
    ]


def _timings(address: str, tickets: int) -> Iterator[tuple[str, float, float]]:
    """Each page's median time, and the mean CPU time of the server and the database."""
    for user, ((_, project), role) in USERS.items():
        with requests.Session() as session:
            session.trust_env = False
            session.post(f"{address}/login", {"name": user, "password": PASSWORD})
            ticket = 10 if project == "QUIET" else tickets // 10 * 10
            for page in _pages(tickets, ticket, role == "admin"):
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
