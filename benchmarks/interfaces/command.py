"""Every feature through every interface at three sizes, and the stated limits."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.harness import Scorecard, benchmark
from benchmarks.interfaces import analysis, learning, limits, serving
from benchmarks.interfaces.bench import Bench, Series

_FEATURES = {
    "read": analysis.read,
    "classify": analysis.classify,
    "index": analysis.index,
    "locate": analysis.locate,
    "triage": analysis.triage,
    "related": serving.related,
    "backtest": learning.backtest,
    "retrain": learning.retrain,
    "service": serving.service,
    "web": serving.web,
}
_PARTS = (*_FEATURES, "limits")
_MOST_GROWTH = 1.5


@benchmark(needs=("data", "repos"))
@click.option(
    "--part",
    "parts",
    type=click.Choice(_PARTS),
    multiple=True,
    default=_PARTS,
    help="Run only this. May be repeated.",
)
def main(data: Path, repos: Path, parts: tuple[str, ...]) -> None:
    """Nothing grows faster than its job, and each limit holds. Prints Markdown tables."""
    card = Scorecard()
    with TemporaryDirectory() as scratch:
        bench = Bench(data.absolute(), repos.absolute(), Path(scratch))
        if features := [part for part in parts if part in _FEATURES]:
            _time(bench, features, card)
        if "limits" in parts:
            _try_limits(bench, card)
    card.finish(f"{bench.processes} processes measured")


def _time(bench: Bench, features: list[str], card: Scorecard) -> None:
    _row("Feature", "Interface", "Input", "Small", "Usual", "Large", is_header=True)
    timed: list[Series] = []
    for series in (each for feature in features for each in _FEATURES[feature](bench)):
        sizes = ", ".join(f"{size:,}" for size in series.sizes)
        _row(series.feature, series.interface, f"{sizes} {series.unit}", *series.costs)
        timed.append(series)
    click.echo()
    for what, growth in (("CPU time", Series.cpu_growth), ("memory", Series.memory_growth)):
        worst = max(timed, key=growth)
        name = f"{what} over what the smaller inputs predict ({worst.feature}, {worst.interface})"
        card.at_most(name, growth(worst), _MOST_GROWTH)


def _try_limits(bench: Bench, card: Scorecard) -> None:
    click.echo()
    _row("Limit", "Just under", "Just over", is_header=True)
    failed = 0
    for name, under, over in limits.trials(bench):
        _row(name, under, over)
        failed += (not under.is_as_stated) + (not over.is_as_stated)
    click.echo()
    card.at_most("trials that did not end as stated", failed, 0)


def _row(*cells: object, is_header: bool = False) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")
    if is_header:
        click.echo("|---" * len(cells) + "|")
