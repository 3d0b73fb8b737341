"""`mandelbot run`, with the real models, against failing trackers and under SIGKILL."""

import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.harness import Scorecard, benchmark
from benchmarks.service import chaos
from tests.standins import KINDS, start
from tests.workers.kit import Installation
from workers.demo import lay_out

_FAULT_RATE = 0.05


@benchmark()
@click.option("--tickets", default=1000, show_default=True, help="For each tracker.")
@click.option("--kills", default=20, show_default=True, help="For each tracker.")
@click.option("--tracker", "kinds", type=click.Choice(KINDS), multiple=True, default=KINDS)
def main(tickets: int, kills: int, kinds: tuple[str, ...]) -> None:
    """No ticket is lost or doubled while requests fail and the bot is killed."""
    card, wrong = Scorecard(), 0
    for kind in kinds:
        with TemporaryDirectory() as folder, start(kind) as site:
            with closing(Installation(site, Path(folder))) as bot:
                killed = _run(bot, tickets, kills)
                found = chaos.audit(bot)
            comments = sum(len(site.comments(ticket)) for ticket in site.records)
            faults = ", ".join(f"{n} {fault}" for fault, n in site.faults_injected.items())
        click.echo(f"{kind}: {comments} comments; {len(site.requests)} requests, failing: {faults}")
        card.at_least(f"{kind}, kills", killed, kills)
        card.at_least(f"{kind}, triaged", found["triaged"], tickets)
        card.at_most(f"{kind}, doubled", found["doubled"], 0)
        wrong += found["lost"] + found["doubled"]
    card.finish(f"{wrong} of {tickets * len(kinds):,} tickets lost or doubled")


def _run(bot: Any, tickets: int, kills: int) -> int:
    lay_out(bot.folder)
    lines = (bot.folder / "reports" / "invented.jsonl").read_text().splitlines()
    reports = [(row["summary"], row["description"]) for row in map(json.loads, lines)]
    bot.configure(
        top=chaos.TIMING,
        tracker=chaos.TRACKER,
        project=chaos.PROJECT,
        code="code",
    )
    bot.run()
    bot.site.fail_randomly(_FAULT_RATE, retry_after=0)
    service, killed = chaos.Process(bot, None, "run"), []

    def kill() -> None:
        service.kill()
        killed.append(True)

    def kill_as_a_comment_lands() -> None:
        bot.site.before("comment", kill)

    mishaps = [kill if number % 2 else kill_as_a_comment_lands for number in range(kills)]
    chaos.drive(bot, chaos.repeated(reports, tickets), mishaps)
    return len(killed)
