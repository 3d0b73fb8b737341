"""Duplicates, components and their cost, on projects that nothing was fitted or tuned on."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.harness import Scorecard, benchmark
from benchmarks.related import speed
from benchmarks.related.components import count_components
from benchmarks.related.duplicates import count_duplicates
from training.related.corpus import HELD_OUT, Project, read_projects

_PARTS = ("duplicates", "components", "speed")
_DUPLICATE_TOTALS = ("tickets", "duplicates", "suggested", "read")
_DUPLICATE_SHARES = {
    "recall@5": ("found", "duplicates"),
    "BM25": ("found by BM25", "duplicates"),
    "coverage": ("named right", "duplicates"),
    "linked": ("linked", "suggested"),
    "confirmed": ("confirmed", "suggested"),
    "read true": ("read as true", "read"),
}
_COMPONENT_SHARES = {
    "top-1": ("right", "compared"),
    "frozen": ("right when frozen", "compared"),
    "TF-IDF+LR": ("right by regression", "compared"),
    "precision": ("guessed right", "guessed"),
    "coverage": ("guessed", "sorted"),
}


@benchmark(needs=("data", "repos"))
@click.option("--only", type=click.Choice(_PARTS), help="Run one part alone.")
def main(data: Path, repos: Path, only: str | None) -> None:
    """Likely duplicates, the component, and the time they take."""
    card = Scorecard()
    projects = cache(lambda: list(read_projects(data, HELD_OUT)))
    parts = {
        "duplicates": lambda: report_duplicates(projects(), card),
        "components": lambda: report_components(projects(), card),
        "speed": lambda: report_speed(data, repos, card),
    }
    card.finish(". ".join(parts[name]() for name in ([only] if only else _PARTS)))


def report_duplicates(projects: Sequence[Project], card: Scorecard) -> str:
    total, shares = _table(projects, count_duplicates, _DUPLICATE_TOTALS, _DUPLICATE_SHARES)
    for what, how in ("A likely duplicate", "named"), ("A likely or similar ticket", "shown"):
        click.echo(
            f"{what} was {how} for {total[how] / total['tickets']:.1%} of all tickets, and was "
            f"the original for {total[f'{how} right'] / total['duplicates']:.1%} of duplicates."
        )
    card.at_least("duplicates, recall@5 over BM25's", shares["recall@5"] / shares["BM25"], 1.15)
    card.at_least("duplicates, share of suggestions that the tracker links", shares["linked"], 0.6)
    return f"Duplicates: recall@5 {shares['recall@5']:.3f}, against BM25's {shares['BM25']:.3f}"


def report_components(projects: Sequence[Project], card: Scorecard) -> str:
    _, shares = _table(projects, count_components, ("sorted",), _COMPONENT_SHARES)
    lead = 100 * (shares["top-1"] - shares["TF-IDF+LR"])
    card.at_least("component, top-1 points above TF-IDF with logistic regression", lead, 3)
    coverage = f"at a coverage of {shares['coverage']:.1%}"
    card.at_least(f"component, precision {coverage}", shares["precision"], 0.9)
    return f"Component: top-1 {shares['top-1']:.3f}, against {shares['TF-IDF+LR']:.3f}"


def report_speed(data: Path, repos: Path, card: Scorecard) -> str:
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
    return f"{together:.1f} ms a ticket"


def _table(
    projects: Sequence[Project],
    count: Callable[[Project], Counter[str]],
    totals: Sequence[str],
    ratios: Mapping[str, tuple[str, str]],
) -> tuple[Counter[str], dict[str, float]]:
    """Prints a row for each project, and returns the counts and the shares over all."""

    def shares(counts: Counter[str]) -> dict[str, float]:
        return {name: counts[a] / counts[b] for name, (a, b) in ratios.items() if counts[b]}

    def row(name: str, counts: Counter[str]) -> str:
        known = {column: f"{share:.3f}" for column, share in shares(counts).items()}
        return _line(
            name, *(f"{counts[t]:,}" for t in totals), *(known.get(r, "-") for r in ratios)
        )

    click.echo(_line("", *totals, *ratios))
    total: Counter[str] = Counter()
    for project in projects:
        total.update(counts := count(project))
        click.echo(row(project.name, counts))
    click.echo(row("all", total))
    return total, shares(total)


def _line(name: str, *cells: str) -> str:
    return f"{name:<10}" + "".join(f"{cell:>11}" for cell in cells)
