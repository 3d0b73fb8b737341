"""The baseline for the sets that have no published figure to beat."""

from collections.abc import Iterator

from bot.locate import Locator
from bot.replay.bm25 import bm25_ranking
from bot.replay.metrics import RANKING_DEPTH, Outcome
from training.ranker.sets import Project


def bm25_outcomes(project: Project) -> Iterator[Outcome]:
    locator = Locator(project.repo, include=project.include, history_depth=0)
    for case in project.cases:
        snapshot = locator.at(case.report.revision).snapshot
        ranking = bm25_ranking(case.report, snapshot, RANKING_DEPTH)
        yield Outcome.of([path for path, _ in ranking], case.fixed_files)
