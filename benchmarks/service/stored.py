"""Whether polling, claiming and `status` slow down as finished tickets pile up."""

import time
from collections.abc import Callable
from itertools import count
from typing import Any

from sqlalchemy import Connection, text

from bot import health
from bot.store.overview import overrides, progress
from bot.store.project_keys import in_projects
from bot.store.tables import Stage, TicketRow, TicketState
from bot.store.work import leases, ledger
from bot.store.work.ledger import Sighting

_ROUNDS = 30
_NUMBERS = """WITH RECURSIVE n(i) AS (
    SELECT CAST(:first AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < :last)"""
_WORK = "tracker, state, attempts, created_at, finished_at"
_FILL = (
    f"""INSERT INTO tickets (id, {_WORK}, key, deferrals, ticket_id, project, stamp, arrived_at,
        verdict_id, summary, listed_words, listed_day, is_vetted, is_requested, is_restricted,
        stage, edition, was_held)
    SELECT -i, 'main', 'sent', 0, i, i, 'K' || i, 0, 'K' || i, 'DEMO', '', i, -i, 'Memory grows',
        'memory grows', 1, false, false, false, 'publish', 0, false FROM n""",
    """INSERT INTO verdicts (id, ticket, created_at, bundle, label, repositories, content)
    SELECT -i, -i, i, '', 'bug/bohr', '[]', '{}' FROM n""",
    *(
        f"""INSERT INTO outbox ({_WORK}, ticket, kind)
        SELECT 'main', 'sent', 1, i, i, -i, '{kind}' FROM n"""
        for kind in ("labels", "comment")
    ),
)


def milliseconds(bot: Any, sizes: tuple[int, ...]) -> list[dict[str, float]]:
    """The best of several rounds for each operation, at each number of stored tickets."""
    figures, stored, serial = [], 0, count()
    for size in sizes:
        with bot.runtime.database.transaction() as connection:
            for statement in _FILL:
                connection.execute(
                    text(f"{_NUMBERS} {statement}"), {"first": stored + 1, "last": size}
                )
        with bot.runtime.database.connect() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(text("VACUUM ANALYZE"))  # As autovacuum would have by now.
        stored = size

        def poll(connection: Connection, stored: int = stored) -> None:
            ids = [f"K{stored * n // 50}" for n in range(1, 51)] + [f"N{next(serial)}"]
            seen = [Sighting(key, key, "", None, False, 0, 0, True, 0) for key in ids]
            ledger.record(connection, "main", "DEMO", seen, 0)

        def claim(connection: Connection) -> None:
            [row_id] = leases.due(connection, Stage.ANALYSIS, "main", 1)
            leases.claim(connection, Stage.ANALYSIS, row_id, 3600)

        def status(connection: Connection) -> None:
            health.judge(connection, bot.runtime.config)
            progress.tickets_in(connection, TicketState.PARKED, 20, TicketRow.tracker == "main")
            overrides.by_label(connection, in_projects([("main", "DEMO")]))

        figures.append({work.__name__: _best(bot, work) for work in (poll, claim, status)})
    return figures


def _best(bot: Any, work: Callable[[Connection], None]) -> float:
    seconds = []
    for _ in range(_ROUNDS):
        began = time.perf_counter()
        with bot.runtime.database.transaction() as connection:
            work(connection)
        seconds.append(time.perf_counter() - began)
    return 1000 * min(seconds)
