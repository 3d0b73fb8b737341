import numpy as np
import pytest
import torch

from bot.classify.thresholds import thresholds_for
from bot.intervals import wilson
from bot.report import FiledAs, Report
from bot.taxonomy import CLASSES, lineage
from training.classifier.calibration import calibrate
from training.classifier.curves import precision_curves
from training.classifier.examples import Example, Origin
from training.classifier.metrics import path_precision
from training.classifier.targets import targets_of

MEMORY = "bug/mandel/arb/mem"


def examples(count, label, **fields):
    return [Example(Report("any"), label, **fields)] * count


def predicted(label, probability, some):
    given = dict.fromkeys(CLASSES, 0.0) | dict.fromkeys(lineage(label), 1.0) | {label: probability}
    return [(example, given) for example in some]


def thresholds(predictions, precision=0.8):
    requests = predicted("nonbug", 0.99, examples(30, "nonbug"))
    return thresholds_for(precision_curves(*zip(*predictions, *requests, strict=True)), precision)


def test_the_threshold_lies_above_the_mistakes():
    sure = predicted(MEMORY, 0.95, examples(40, MEMORY))
    wrong = predicted(MEMORY, 0.855, examples(40, "bug/mandel/arb/log"))
    assert thresholds(sure + wrong)[MEMORY] == 0.86


def test_a_class_that_was_right_only_three_times_stays_silent():
    assert MEMORY not in thresholds(predicted(MEMORY, 0.99, examples(3, MEMORY)))


@pytest.mark.parametrize("origin", [Origin.HUMAN, Origin.HINDSIGHT])
def test_model_labels_count_unless_those_who_saw_the_fix_refute_them(origin):
    agreeing = predicted(MEMORY, 0.95, examples(200, MEMORY, origin=Origin.MODEL))
    right, wrong = (
        predicted(MEMORY, 0.95, examples(5, label, origin=origin)) for label in (MEMORY, "bug/bohr")
    )
    assert MEMORY in thresholds(agreeing + right)
    assert MEMORY not in thresholds(agreeing + right + wrong)


def test_a_ticket_that_was_seldom_drawn_stands_for_more():
    drawn = examples(9, MEMORY) + examples(1, "bug/bohr", weight=9)
    assert path_precision(MEMORY, drawn).precision == pytest.approx(0.5)


def test_a_set_of_nearly_all_bugs_does_not_flatter_the_bug_label():
    assert "bug" not in thresholds(
        predicted("bug", 0.9, examples(900, "bug") + examples(30, "nonbug"))
    )


def test_a_kinds_precision_is_among_true_bugs():
    of_kind = examples(9, "bug") + examples(1, "nonbug")
    of_trigger = examples(4, "bug/bohr", tells_kind=False) + examples(1, MEMORY, tells_kind=False)
    found = path_precision("bug/bohr", of_kind + of_trigger)
    assert (found.precision, found.count) == (pytest.approx(0.8), 5)


def test_the_interval_is_wilsons():
    assert wilson(0.8, 10) == pytest.approx((0.490, 0.943), abs=0.001)


def test_calibration_tempers_confidence_and_learns_what_a_type_is_worth():
    untyped = examples(300, "bug") + examples(100, "nonbug")
    requests = examples(20, "bug") + examples(380, "nonbug")
    logits = np.zeros((800, len(CLASSES)), dtype=np.float32)
    logits[:, CLASSES.index("bug")] = 4
    filed_as = np.repeat([FiledAs.UNKNOWN, FiledAs.REQUEST], 400)
    calibration = calibrate(logits, targets_of(untyped + requests), filed_as)
    kinds = torch.tensor([FiledAs.UNKNOWN, FiledAs.REQUEST])
    bug = calibration(torch.from_numpy(logits[:2]), kinds)[:, CLASSES.index("bug")]
    assert bug.tolist() == pytest.approx([0.4, 0.05], abs=0.03)
