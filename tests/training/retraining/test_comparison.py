import pytest

from bot.report import Report
from bot.taxonomy import LABELS
from bot.verdict import Classification
from training.retraining.comparison import Comparison, Performance
from training.retraining.labels import Label, hold_back, marks_of, merged


def objection(*groups, posted=(0, 0)):
    """Each group is a count, and b or n for the label, the current and the candidate's answer.

    `posted` is on how many of the first rows each bundle is sure.
    """
    rows = [
        [{"b": "bug", "n": "nonbug"}[c] for c in code]
        for count, code in groups
        for _ in range(count)
    ]
    labels = [Label(Report(""), row[0]) for row in rows]

    def performance(at):
        chances = [dict.fromkeys(LABELS, 0.1) | {row[at]: 0.9} for row in rows]
        sure = [row[at] if number < posted[at - 1] else None for number, row in enumerate(rows)]
        return Performance.of(labels, [*map(Classification, sure, chances)])

    return Comparison(len(labels), performance(1), performance(2)).objection


def test_there_is_no_objection_to_a_better_candidate():
    assert objection((20, "bbb"), (20, "nnn"), (5, "nbn"), (1, "bbn")) is None


@pytest.mark.parametrize(
    ("groups", "reason"),
    [
        ([(10, "bbb"), (10, "nnn"), (9, "nbn")], "needs 30 labels"),
        ([(50, "bnb"), (50, "nbn")], "mostly corrections"),
        ([(20, "bbb"), (20, "nnn"), (2, "nbn"), (3, "bbn")], "more errors"),
        ([(50, "bnb"), (50, "nbn"), (20, "bbn"), (20, "nnb")], "confirmed labels wrong"),
        ([(40, "bbb"), (20, "bnb")], "better than chance"),
        ([(25, "bbb"), (25, "nnn"), (24, "nbb"), (24, "bnn")], "better than chance"),
    ],
)
def test_a_worse_or_unproven_candidate_is_refused(groups, reason):
    assert reason in objection(*groups)


def test_a_candidate_that_only_speaks_up_more_when_wrong_is_refused():
    groups = (40, "bbb"), (40, "nnn"), (20, "nbb")
    assert "more wrong labels" in objection(*groups, posted=(0, 100))


def test_a_candidate_that_falls_silent_is_refused():
    groups = (40, "bbb"), (40, "nnn"), (5, "nbn")
    assert "half as many right labels" in objection(*groups, posted=(100, 0))


def test_a_candidate_may_say_less_where_the_current_bundle_is_often_wrong_but_not_nothing():
    sound = (15, "bbb"), (15, "nnn"), (50, "bbb"), (2, "nbn")
    often_wrong = (15, "bbb"), (15, "nnn"), (50, "bbb"), (20, "nbn")
    assert "half as many" in objection(*sound, posted=(100, 30))
    assert objection(*often_wrong, posted=(100, 30)) is None
    assert "a quarter as many" in objection(*often_wrong, posted=(100, 0))


def dated(count):
    return merged(Label(Report(f"Report {at}"), "bug", given_at=at) for at in range(count))


def test_new_labels_that_the_active_bundle_has_not_seen_are_held_back():
    labels = dated(200)
    held = hold_back(labels, marks_of(labels[-10:]))
    assert len(held) == 38
    assert set(held) < set(labels[-86:-10])
    assert len(hold_back(labels[:60], set())) == 30
    assert hold_back(labels[:59], set()) == []


@pytest.mark.parametrize("seen", [0, 1958, 1988])
@pytest.mark.parametrize("feedback", [1, 12])
def test_half_of_the_newest_feedback_is_learned_beside_a_large_old_file(seen, feedback):
    labels = dated(1988 + feedback)
    held = set(hold_back(labels, marks_of(labels[:seen])))
    assert len(held & set(labels[-feedback:])) == feedback // 2
