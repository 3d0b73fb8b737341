"""`mandelbot run`, with the real models, against failing trackers and under SIGKILL."""

import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.harness import Scorecard, benchmark
from benchmarks.service import chaos, mishaps
from bot.report import Report
from tests.standins import KINDS, start
from tests.workers.kit import Installation
from workers.demo import lay_out

_FAULT_RATE = 0.05


@benchmark()
@click.option("--tickets", default=1000, show_default=True, help="For each tracker.")
@click.option("--kills", default=20, show_default=True, help="For each tracker.")
@click.option("--tracker", "kinds", type=click.Choice(KINDS), multiple=True, default=KINDS)
@mishaps.clocks_option
def main(tickets: int, kills: int, kinds: tuple[str, ...], steady_clocks: bool) -> None:
    """No ticket is lost or doubled while requests fail, clocks step and the bot is killed."""
    card, wrong = Scorecard(), 0
    for kind in kinds:
        with (
            TemporaryDirectory() as folder,
            start(kind) as site,
            closing(Installation(site, Path(folder))) as bot,
        ):
            found = _run(bot, tickets, kills, steady_clocks, card, kind)
        wrong += found["lost"] + found["doubled"]
    card.finish(f"{wrong} of {tickets * len(kinds):,} tickets lost or doubled")


def _run(
    bot: Any, tickets: int, kills: int, steady_clocks: bool, card: Scorecard, kind: str
) -> dict[str, int]:
    lay_out(bot.folder)
    lines = (bot.folder / "reports" / "invented.jsonl").read_text().splitlines()
    reports = chaos.postable(
        Report(row["summary"], row["description"]) for row in map(json.loads, lines)
    )
    bot.configure(
        top=chaos.TIMING,
        tracker=mishaps.TRACKER,
        project=chaos.PROJECT,
        code="code",
    )
    bot.run()
    turmoil = mishaps.Turmoil(bot, tickets, _FAULT_RATE, steady_clocks)
    service, killed = chaos.Process(bot, None, "run"), []

    def kill() -> None:
        service.kill()
        killed.append(True)

    def kill_as_a_comment_lands() -> None:
        bot.site.before("comment", kill)

    killings = [kill if number % 2 else kill_as_a_comment_lands for number in range(kills)]
    chaos.drive(bot, chaos.repeated(reports, tickets), killings, turmoil)
    card.at_least(f"{kind}, kills", len(killed), kills)
    card.at_least(f"{kind}, filed", len(bot.site.records), tickets)
    return turmoil.end(card, kind)
