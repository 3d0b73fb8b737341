"""Trouble beyond a killed process, and whether `status` owns up to the stalls that it causes."""

import threading
import time
from collections.abc import Sequence
from typing import Any

import click
from click.testing import CliRunner

from benchmarks.harness import Scorecard
from benchmarks.service import chaos
from bot.cli.main import main
from tests.standins.faults import ALL_FAULTS

TRACKER = chaos.TRACKER | {"timeout_seconds": 3}
"""A trickling reply costs the whole timeout."""

_LATE_OVER_SETTLE = 0.8
_CLOCK_STEPS = (("tracker", 86_400), ("bot", -3600), ("tracker", -86_400), ("bot", 3600))

clocks_option = click.option("--steady-clocks", is_flag=True, help="Step no clock.")


class Turmoil:
    """Fails a share of the tracker's requests. Call it with the number of tickets done."""

    def __init__(self, bot: Any, tickets: int, rate: float, steady_clocks: bool) -> None:
        self._steps = () if steady_clocks else _CLOCK_STEPS
        self._bot, self._tickets, self._stepped = bot, tickets, 0
        self.silence = Silence(bot, tickets)
        bot.site.late_seconds = bot.runtime.config.timing.settle_seconds * _LATE_OVER_SETTLE
        bot.site.trickle_seconds = 1
        bot.site.fail_randomly(rate, faults=ALL_FAULTS)

    def __call__(self, done: int) -> None:
        self.silence(done)
        due = min(done * (len(self._steps) + 1) // self._tickets, len(self._steps))
        if self._stepped < due:
            self._step(*self._steps[self._stepped])

    def end(self, card: Scorecard, name: str) -> dict[str, int]:
        """The audit, once the late writes are in and the bot has had its chance to see them."""
        site = self._bot.site
        site.fail_randomly(0)
        site.apply_late_writes()
        time.sleep(2 * TRACKER["poll_seconds"])
        chaos.drive(self._bot, [("Memory leak", "It grows by the hour.")])
        faults = ", ".join(f"{number} {fault}" for fault, number in site.faults_injected.items())
        comments = sum(len(site.comments(ticket)) for ticket in site.records)
        click.echo(f"{name}: {comments:,} comments; {len(site.requests):,} requests; {faults}")
        found = chaos.audit(self._bot)
        card.at_least(f"{name}, clock steps", self._stepped, len(self._steps))
        card.at_most(f"{name}, lost", found["lost"], 0)
        card.at_most(f"{name}, doubled", found["doubled"], 0)
        self.silence.score(card, name)
        return found

    def _step(self, clock: str, seconds: int) -> None:
        if clock == "tracker":
            self._bot.site.advance(seconds)
        else:  # To the bot, it is as if every stored time had moved the other way.
            self._bot.runtime.database.close()  # The database may have been restarted.
            self._bot.pass_time(seconds)
            self._bot.site.advance(-seconds)
        self._stepped += 1


class Silence:
    """The longest time for which tickets waited, nothing was written, and `status` exited 0."""

    def __init__(self, bot: Any, tickets: int) -> None:
        self._bot, self._tickets = bot, tickets
        self._writes = bot.site.writes
        self._since: float | None = None  # From the first write: a start may index for long.
        self._asked = self.seconds = 0.0

    def __call__(self, done: int) -> None:
        now, polls = time.monotonic(), 2 * TRACKER["poll_seconds"]
        if self._bot.site.writes != self._writes:
            self._writes, self._since = self._bot.site.writes, now
        elif (
            self._since and done < self._tickets and now > max(self._since + polls, self._asked + 1)
        ):
            status = CliRunner().invoke(main, ["status", "--config", str(self._bot.path)])
            self._asked = now
            if status.exit_code == 0:
                self.seconds = max(self.seconds, now - self._since)
            else:
                self._since = now - polls

    def score(self, card: Scorecard, name: str) -> None:
        """Health waits for two polls, and `status` is asked only every second or two."""
        limit = 2 * TRACKER["poll_seconds"] + 4
        card.at_most(f"{name}, longest stall that status did not name, s", self.seconds, limit)


class Outage:
    """Stops Redis for a time, as the first ticket is done. Call it with the number done."""

    def __init__(
        self, bot: Any, redis: Any, seconds: float, workers: Sequence[chaos.Process], tickets: int
    ) -> None:
        self._site, self._redis, self._workers = bot.site, redis, workers
        self._silence = Silence(bot, tickets)
        self._timer = threading.Timer(seconds, self._end)
        self._ended: tuple[float, int] | None = None
        self._recovery_seconds = float("inf")
        self._exits = 0

    def __call__(self, done: int) -> None:
        self._silence(done)
        if done and self._timer.ident is None:
            self._redis.stop()
            self._timer.start()
        self._exits += sum(worker.revive() for worker in self._workers)
        if self._ended and self._site.writes > self._ended[1]:
            self._recovery_seconds = min(self._recovery_seconds, time.monotonic() - self._ended[0])

    def score(self, card: Scorecard, name: str, limit: float) -> None:
        self._timer.join()
        click.echo(f"{name}: {self._exits} workers exited to be restarted")
        card.at_most(f"{name}, from its return to the next write, s", self._recovery_seconds, limit)
        self._silence.score(card, name)

    def _end(self) -> None:
        self._redis.start()
        self._ended = time.monotonic(), self._site.writes
