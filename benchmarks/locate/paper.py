"""The paper's table, on the three snapshots."""

from pathlib import Path

import click

from benchmarks.harness import Scorecard, benchmark
from benchmarks.locate.command import judge, locate
from bot.replay.metrics import Scores
from training.ranker.sets import read_projects

_TOLERANCE = 0.03
_DOCUMENTED_MRR = {
    "classic-top1": {"zxing": 0.51, "swt-3.1": 0.68, "aspectj": 0.41},
    "classic": {"zxing": 0.48, "swt-3.1": 0.62, "aspectj": 0.43},
}
_PUBLISHED_MRR = {
    "classic-top1": {"zxing": 0.69, "swt-3.1": 0.62, "aspectj": 0.44},
    "classic": {"zxing": 0.42, "swt-3.1": 0.55, "aspectj": 0.37},
}


@benchmark(needs=("data", "repos"))
def main(data: Path, repos: Path) -> None:
    """Both values of opt, beside the figures that the paper gives."""
    card, gaps = Scorecard(), []
    for ranker, published in _PUBLISHED_MRR.items():
        for project in read_projects(data, repos, tuple(published)):
            name, target = f"{ranker} {project.set_name}", published[project.set_name]
            scores = Scores.of(judge(project, locate(project, f"--ranker={ranker}")))
            click.echo(f"{name:21} {scores}  (the paper's MRR {target})")
            documented = _DOCUMENTED_MRR[ranker][project.set_name]
            card.at_least(f"{name} MRR", scores.mrr, round(documented - _TOLERANCE, 2))
            gaps.append(scores.mrr - target)
    card.finish(f"Mean MRR beside the paper's: {sum(gaps) / len(gaps):+.3f}")
