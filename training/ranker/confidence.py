"""Fits the probabilities of files, from scores of codebases that the ranker had not seen."""

from collections.abc import Sequence

from bot.locate.learned.confidence import ChangeModel, describe_files, judge_files, wording_of
from bot.locate.learned.scorer import Scorer
from bot.locate.query import Query
from bot.search.arrays import Array
from training.ranker.apache import APACHE, REPOSITORIES
from training.ranker.changes import Worded, calibrated, fit_wording
from training.ranker.examples import Example, Group, Kind
from training.ranker.scorers import fit_scorer

Scored = Sequence[tuple[Example, Array]]

# Reports about other code are rarer in a tracker than among the examples.
_WEIGHTS: dict[Kind, float] = {"fixed": 1, "plain": 1, "small": 1, "foreign": 0.7, "junk": 2}


def files_of(example: Example, scores: Array) -> Group:
    leading, columns = describe_files(scores, example.tables["signals"], example.facts)
    return Group(columns, example.is_fixed[leading])


def fit_files(scored: Scored) -> Scorer:
    kept = [(example, scores) for example, scores in scored if example.kind in _WEIGHTS]
    return fit_scorer([files_of(*each) for each in kept], [_WEIGHTS[e.kind] for e, _ in kept])


def fit_changes(scored: Scored, files: Scorer, tickets: Sequence[Worded]) -> ChangeModel:
    """The wording is weighed on projects whose tickets it was not fitted to."""
    without = {name: fit_wording(tickets, project) for project, name in REPOSITORIES.items()}
    held_out = [
        (
            without[example.codebase].by_wording(wording_of(Query(example.case.report))),
            float(judge_files(files, files_of(example, scores).columns)[0]),
            example.kind == "fixed",
        )
        for example, scores in scored
        if example.set_name == APACHE and example.kind in ("fixed", "unchanged")
    ]
    return calibrated(fit_wording(tickets).words, held_out)
