"""The shipped ranker on projects that it was not trained on, with and without the component."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import click

from benchmarks.harness import Scorecard, benchmark
from bot.locate import Locator
from bot.locate.selection import Selection
from bot.locate.trees import GitTree
from bot.replay.history import filed_at, from_exports
from bot.replay.metrics import RANKING_DEPTH, Outcome, Scores
from bot.replay.timeline import Timeline
from bot.ticket import Ticket

_REPOSITORIES = {"ZOOKEEPER": "apache+zookeeper", "AMQ": "apache+activemq"}
_INCLUDE = ("*.java",)
_NEWEST = 300


@benchmark(needs=("data", "repos"))
def main(data: Path, repos: Path) -> None:
    """What a ticket's component adds, on the newest fixes of ZooKeeper and ActiveMQ."""
    corpus = from_exports([data / "corpus/apache-hadoop-family.jsonl.xz"])
    tickets = [ticket for ticket in corpus if ticket.components and filed_at(ticket)]
    gains: list[float] = []
    for project, folder in _REPOSITORIES.items():
        own = [ticket for ticket in tickets if ticket.project == project]
        pairs = list(_outcomes(own, Locator(repos / folder / "repo", include=_INCLUDE)))
        for name, outcomes in zip(("without", "with"), zip(*pairs, strict=True), strict=True):
            click.echo(f"{project:9} {name:7} {Scores.of(outcomes)}")
        gains += [after.reciprocal_rank - before.reciprocal_rank for before, after in pairs]
    card, error = Scorecard(), stdev(gains) / len(gains) ** 0.5
    card.at_least("MRR gained", fmean(gains), 0)
    card.finish(f"The component adds {fmean(gains):+.3f} of MRR, standard error {error:.3f}")


def _outcomes(tickets: Sequence[Ticket], locator: Locator) -> Iterator[tuple[Outcome, Outcome]]:
    for ticket, fixed_files in _newest_fixes(tickets, locator):
        before, after = (
            locator.locate(ticket.report, top=RANKING_DEPTH, component=component)
            for component in (None, " ".join(ticket.components or ()))
        )
        yield (
            Outcome.of([suspect.path for suspect in before], fixed_files),
            Outcome.of([suspect.path for suspect in after], fixed_files),
        )


def _newest_fixes(
    tickets: Sequence[Ticket], locator: Locator
) -> Iterator[tuple[Ticket, frozenset[str]]]:
    """Each ticket is given the commit before its fix."""
    assert isinstance(locator.tree, GitTree)
    filed = {ticket.key: filed_at(ticket) for ticket in tickets}
    fixes = Timeline(locator.tree, "HEAD", Selection(_INCLUDE), min(filed.values())).fixes(filed)
    fixed = [t for t in tickets if (f := fixes.get(t.key)) and f.files and f.time > filed[t.key]]
    for ticket in sorted(fixed, key=lambda ticket: fixes[ticket.key].time)[-_NEWEST:]:
        fix = fixes[ticket.key]
        yield replace(ticket, report=replace(ticket.report, revision=f"{fix.commit}^")), fix.files
