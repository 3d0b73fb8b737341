"""The learned ranker on every set, each codebase under a model that never saw it."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from benchmarks.harness import Scorecard, benchmark
from benchmarks.locate.ablation import ablate
from benchmarks.locate.bm25 import bm25_outcomes
from benchmarks.locate.command import judge, locate
from bot.replay.metrics import Outcome, Scores
from training.ranker.examples import public_examples
from training.ranker.sets import Project, read_projects
from training.ranker.validation import cross_validate, held_out_model, write_held_out

_TARGETS: dict[str, dict[str, float]] = {
    "ye-tomcat": {"top1": 58, "top10": 88, "mrr": 0.68},
    "ye-birt": {"top1": 30, "top10": 65, "mrr": 0.42},
    "swebench-lite": {"top1": 67, "top10": 93, "mrr": 0.76},
    "zxing": {"mrr": 0.70},
    "swt-3.1": {"mrr": 0.70},
    "aspectj": {"mrr": 0.52},
}
_SHOWN = 10
_PROBABILITY_BANDS = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8)


@benchmark(needs=("data", "repos"))
@click.option("--set", "names", multiple=True, help="Score only this set. May be repeated.")
@click.option("--whole", is_flag=True, help="Score every report, not only a long set's newest.")
@click.option(
    "--models",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the held-out models in this folder, and use those that are there.",
)
@click.option("--ablation", is_flag=True, help="Instead, train without each group of signals.")
def main(
    data: Path,
    repos: Path,
    names: tuple[str, ...],
    whole: bool,
    models: Path | None,
    ablation: bool,
) -> None:
    """Top 1, 5 and 10, MRR and MAP through `mandelbot locate`, at the commit before each fix."""
    if ablation:
        ablate(public_examples(data, repos, older=0))
        return
    projects = list(read_projects(data, repos, names, older=sys.maxsize if whole else 0))
    with tempfile.TemporaryDirectory() as scratch:
        models = models or Path(scratch)
        if not all(held_out_model(models, project.codebase).exists() for project in projects):
            write_held_out(list(cross_validate(public_examples(data, repos))), models)
        _score(projects, models)


def _score(projects: Sequence[Project], models: Path) -> None:
    by_set = defaultdict(list)
    for project in projects:
        by_set[project.set_name].append(project)
    card, mrrs = Scorecard(), []
    claims: list[tuple[float, bool]] = []
    for name, own in by_set.items():
        outcomes: list[Outcome] = []
        for project in own:
            rankings = locate(project, "--ranker-model", held_out_model(models, project.codebase))
            outcomes += judge(project, rankings)
            for case, ranking in zip(project.cases, rankings, strict=True):
                claims += [(f["score"], f["path"] in case.fixed_files) for f in ranking[:_SHOWN]]
        scores = Scores.of(outcomes)
        mrrs.append(scores.mrr)
        click.echo(f"{name:23} {scores}")
        for figure, target in (_TARGETS.get(name) or _beyond_bm25(own)).items():
            card.at_least(f"{name} {figure}", getattr(scores, figure), target)
    click.echo("\n".join(_reliability(claims)))
    card.finish(f"Mean MRR of {len(mrrs)} sets: {fmean(mrrs):.3f}")


def _beyond_bm25(projects: Sequence[Project]) -> dict[str, float]:
    baseline = Scores.of([outcome for project in projects for outcome in bm25_outcomes(project)])
    click.echo(f"{'  BM25':23} {baseline}")
    return {"mrr": round(baseline.mrr + (1 - baseline.mrr) / 3, 3)}


def _reliability(claims: Sequence[tuple[float, bool]]) -> Iterator[str]:
    chances, is_fixed = np.array(claims).T
    bands = np.digitize(chances, _PROBABILITY_BANDS)
    for band in np.unique(bands):
        within = bands == band
        yield (
            f"Of {within.sum():6} listed files given {chances[within].mean():4.0%}, "
            f"{is_fixed[within].mean():4.0%} were fixed"
        )
