import pytest

from bot.replay.metrics import Outcome, Scores


def test_ranks_count_from_one_and_an_unranked_file_lowers_precision():
    outcome = Outcome.of(["a", "b", "c", "d"], {"b", "d", "z"})
    assert outcome.reciprocal_rank == 1 / 2
    assert outcome.average_precision == pytest.approx((1 / 2 + 2 / 4) / 3)


def test_scores_average_over_reports():
    scores = Scores.of([Outcome((1,), 1), Outcome((5, 10), 2), Outcome((10,), 1), Outcome((), 1)])
    assert (scores.top1, scores.top5, scores.top10) == (25, 50, 75)
    assert scores.mrr == pytest.approx((1 + 0.2 + 0.1) / 4)
    assert scores.map == pytest.approx((1 + 0.2 + 0.1) / 4)
