"""Duplicates, components and their cost, on projects that nothing was fitted or tuned on."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.harness import Scorecard, benchmark
from benchmarks.relating import speed
from benchmarks.relating.quality import count_outcomes
from training.related.corpus import HELD_OUT, read_projects

_COLUMNS = {
    "recall@5": ("found", "duplicates"),
    "BM25": ("found by BM25", "duplicates"),
    "linked": ("linked", "suggested"),
    "confirmed": ("confirmed", "suggested"),
    "top-1": ("right", "compared"),
    "frozen": ("right when frozen", "compared"),
    "TF-IDF+LR": ("right by regression", "compared"),
    "precision": ("guessed right", "guessed"),
    "coverage": ("guessed", "sorted"),
}
_TOTALS = ("tickets", "duplicates", "suggested")


@benchmark(needs=("data", "repos"))
def main(data: Path, repos: Path) -> None:
    """Likely duplicates, the component, and the time they take."""
    card = Scorecard()
    shares = report_quality(data, card)
    milliseconds = report_speed(data, repos, card)
    card.finish(
        f"Duplicates: recall@5 {shares['recall@5']:.3f}, against BM25's {shares['BM25']:.3f}. "
        f"Component: top-1 {shares['top-1']:.3f}, against {shares['TF-IDF+LR']:.3f}. "
        f"{milliseconds:.1f} ms a ticket"
    )


def report_quality(data: Path, card: Scorecard) -> dict[str, float]:
    click.echo(_line("", *_TOTALS, *_COLUMNS))
    total: Counter[str] = Counter()
    for project in read_projects(data, HELD_OUT):
        counts = count_outcomes(project)
        total.update(counts)
        click.echo(_row(project.name, counts))
    click.echo(_row("all", total))
    click.echo(
        f"Similar tickets were shown for {total['shown'] / total['tickets']:.1%} of all tickets, "
        f"and held the original of {total['shown right'] / total['duplicates']:.1%} of duplicates."
    )
    shares = {name: total[part] / total[whole] for name, (part, whole) in _COLUMNS.items()}
    card.at_least("duplicates, recall@5 over BM25's", shares["recall@5"] / shares["BM25"], 1.15)
    card.at_least("duplicates, share of suggestions that the tracker links", shares["linked"], 0.6)
    lead = 100 * (shares["top-1"] - shares["TF-IDF+LR"])
    card.at_least("component, top-1 points above TF-IDF with logistic regression", lead, 3)
    coverage = f"at a coverage of {shares['coverage']:.1%}"
    card.at_least(f"component, precision {coverage}", shares["precision"], 0.9)
    return shares


def report_speed(data: Path, repos: Path, card: Scorecard) -> float:
    with TemporaryDirectory() as scratch:
        measured = speed.measure(data, Path(scratch))
    people = speed.people_milliseconds(data, repos)
    click.echo(
        f"{speed.STORED:,} tickets: stored and indexed in {measured.sync_seconds:.0f} s, an index "
        f"of {measured.index_megabytes:.0f} MB, opened in {1000 * measured.start_seconds:.0f} ms."
    )
    for name, times in (
        ("store, duplicates and component", measured.milliseconds),
        ("who knows the code", people),
        ("bm25s, a search alone", measured.bm25_milliseconds),
    ):
        click.echo(f"{name}: mean {np.mean(times):.1f} ms, p95 {np.percentile(times, 95):.1f} ms")
    together = float(np.mean(measured.milliseconds) + np.mean(people))
    card.at_most("milliseconds a ticket, all three", together, 20)
    card.at_least("new tickets that another worker finds at once", measured.found_at_once, 0.99)
    return together


def _row(name: str, counts: Counter[str]) -> str:
    shares = (f"{counts[a] / counts[b]:.3f}" if counts[b] else "-" for a, b in _COLUMNS.values())
    return _line(name, *(f"{counts[total]:,}" for total in _TOTALS), *shares)


def _line(name: str, *cells: str) -> str:
    return f"{name:<10}" + "".join(f"{cell:>11}" for cell in cells)
