"""`mandelbot` with a tracker and a model that take no time, which leaves queue and database."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from bot.cli.main import main
from bot.report import Report
from bot.ticket import Ticket
from bot.trackers.protocol import Login
from bot.verdict import Classification, Suspect, Verdict
from workers.runtime import Runtime

TICKETS = "MANDELBOT_BENCHMARK_TICKETS"
_FILES = tuple(
    Suspect(f"src/{n}.py", 1, ("words match",), 0.5, repository="code") for n in range(10)
)
_VERDICT = Verdict(Classification("bug/mandel/arb/mem", {"bug": 0.9}, ("grows",)), _FILES)


class Instant:
    bundle = "instant"

    def __init__(self) -> None:
        self._started = datetime.now(UTC)

    def log_in(self) -> Login:
        return Login("bot", datetime.now(UTC))

    def changed_since(self, project: str, since: datetime) -> Iterator[Ticket]:
        """Every ticket looks changed to each new scheduler, and only then."""
        for number in range(int(os.environ[TICKETS])):
            report = Report("Memory grows", id=str(number), created=self._started)
            yield Ticket(str(number), report, updated=self._started)

    def read(self, ticket_id: str) -> Ticket:
        report = Report("Memory grows", "It grows by the hour. " * 30, ticket_id)
        facts = {"project": "DEMO", "labels": frozenset(), "is_open": True, "is_restricted": False}
        return Ticket(ticket_id, report, **facts)  # type: ignore[arg-type]

    def analyze(self, *_: object) -> Verdict:
        return _VERDICT

    def nothing(self, *_: object) -> str:
        return ""

    prepare = read_additions = history = change_labels = find_comment = post_comment = nothing


if __name__ == "__main__":
    instant = Instant()
    for name, value in (("analyst", instant), ("tracker", lambda *_: instant)):
        setattr(Runtime, name, value)
    main()
