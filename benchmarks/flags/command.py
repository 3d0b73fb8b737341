"""The flags beside their terms alone, on written reports and on projects kept out of training."""

import csv
import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import click

from benchmarks.harness import Scorecard, benchmark
from bot.classify import Classifier
from bot.flags import find_flags
from bot.flags.model import KINDS
from bot.flags.terms import find_terms
from bot.report import Report
from training.flags.examples import TEST_PROJECTS, read_tickets, read_written

_HERE = Path(__file__).parent
_PER_PROJECT = 800
_DOCUMENTED_HELD = 0.79
_DOCUMENTED_ORDINARY = 0.026
_DOCUMENTED_F1 = {"vulnerability": 0.31, "data-loss": 0.55, "regression": 0.36, "incomplete": 0.24}
_NOISE = 0.03

Judge = Callable[[Report], Collection[str]]


def tickets_of(data: Path, projects: Collection[str]) -> list[Report]:
    by_project = read_tickets(data)
    pools = (by_project[project] for project in sorted(projects))
    return [r for pool in pools for r in random.Random(0).sample(pool, len(pool))[:_PER_PROJECT]]


def by_terms(report: Report) -> set[str]:
    """With no terms for it, a report is incomplete when it has next to no description."""
    bare = {"incomplete"} if len(report.description.split()) < 5 else set()
    return {*find_terms(f"{report.summary}\n{report.description}"), *bare}


def by_flags(classifier: Classifier) -> Judge:
    def judge(report: Report) -> set[str]:
        flags = find_flags(report)
        if not all(flag.is_urgent for flag in flags):  # only the others depend on the class
            flags = find_flags(report, label=classifier.classify([report], explain=False)[0].label)
        return {flag.kind for flag in flags}

    return judge


def _right_and_caught(
    rows: Sequence[Mapping[str, str]], kind: str, raised: Mapping[str, Collection[str]]
) -> tuple[float, float]:
    """Flags are rare, so the sample is stratified, and each row stands for `weight` tickets."""
    flagged = {row["id"]: float(row["weight"]) for row in rows if kind in raised[row["id"]]}
    true = {row["id"]: float(row["weight"]) for row in rows if row["label"] == "yes"}
    both = sum(weight for key, weight in flagged.items() if key in true)
    return both / max(sum(flagged.values()), 1), both / max(sum(true.values()), 1)


@benchmark(needs=("data",))
def main(data: Path) -> None:
    """The flags' precision and recall, and the share of vulnerability reports that are held."""
    card = Scorecard()
    tickets = tickets_of(data, TEST_PROJECTS)
    written = read_written(_HERE / "written.jsonl")
    with (_HERE / "sample.csv").open(encoding="utf-8") as table:
        sample = list(csv.DictReader(table))
    known = {r["id"] for r in sample if r["flag"] == "vulnerability" and r["label"] == "yes"}
    ordinary = [report for report in tickets if report.id not in known]

    held, held_wrongly, f1 = {}, {}, {}
    for name, judge in {"terms": by_terms, "flags": by_flags(Classifier())}.items():
        raised = {report.id: judge(report) for report in tickets}
        for kind in KINDS:
            rows = [row for row in sample if row["flag"] == kind]
            right, caught = _right_and_caught(rows, kind, raised)
            f1[name, kind] = 2 * right * caught / (right + caught or 1)
            click.echo(f"{name}, {kind}: {right:.0%} right, {caught:.0%} caught, of {len(rows)}")
        holds, alike = (
            [
                "vulnerability" in judge(e.report)
                for e in written
                if e.labels["vulnerability"] == is_
            ]
            for is_ in (True, False)
        )
        held[name] = sum(holds) / len(holds)
        held_wrongly[name] = sum("vulnerability" in raised[r.id] for r in ordinary) / len(ordinary)
        click.echo(
            f"{name} hold {sum(holds)} of {len(holds)} written vulnerabilities, {sum(alike)} of "
            f"{len(alike)} harmless look-alikes, and {held_wrongly[name]:.1%} of "
            f"{len(ordinary):,} ordinary tickets"
        )

    timed, start = tickets[::10], time.process_time()
    for report in timed:
        find_flags(report)
    click.echo(f"{(time.process_time() - start) / len(timed) * 1000:.2f} ms of CPU a report")

    for kind in KINDS:
        card.at_least(f"F1 of {kind}", f1["flags", kind], _DOCUMENTED_F1[kind] - _NOISE)
    card.at_most("ordinary tickets held", held_wrongly["flags"], _DOCUMENTED_ORDINARY + _NOISE / 6)
    card.at_least(
        "vulnerabilities held", held["flags"], max(held["terms"], _DOCUMENTED_HELD - _NOISE)
    )
    card.finish(f"{held['flags']:.0%} of vulnerabilities held, {held['terms']:.0%} by terms alone")
