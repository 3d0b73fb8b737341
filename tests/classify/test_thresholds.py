import pytest

from bot.classify.thresholds import CurvePoint, Rule, WholePathRule, thresholds_for
from bot.report import FiledAs
from bot.taxonomy import CLASSES

CURVE = [CurvePoint(0.6, 90, 0.86, 0.81), CurvePoint(0.9, 40, 0.98, 0.93)]
LEAK = dict.fromkeys(CLASSES, 0.0) | {
    "bug": 0.9,
    "bug/mandel": 0.9,
    "bug/mandel/arb": 0.9,
    "bug/mandel/arb/mem": 0.9,
}


def chances(bug, **others):
    return (
        LEAK | {"bug": bug, "nonbug": 1 - bug} | {k.replace("_", "/"): v for k, v in others.items()}
    )


RULE = Rule(dict.fromkeys(CLASSES, 0.7) | {"bug": 0.8})


def test_the_first_stage_has_the_stricter_default():
    curves = {"bug": CURVE, "bug/mandel": CURVE}
    assert thresholds_for(curves, None) == {"bug": 0.9, "bug/mandel": 0.6}


def test_a_target_is_held_to_the_lower_bound_and_not_to_the_share_observed():
    assert thresholds_for({"bug": CURVE}, 0.85) == {"bug": 0.9}
    assert thresholds_for({"bug": CURVE}, 0.95) == {}


def test_the_cascade_stops_where_the_kind_is_too_unlikely():
    labels = [Rule(dict.fromkeys(CLASSES, least)).label(LEAK) for least in (0.7, 0.85, 0.95)]
    assert labels == ["bug/mandel/arb/mem", "bug/mandel", None]


def test_each_kind_is_decided_by_its_own_threshold():
    assert (
        Rule({"bug": 0.5, "bug/mandel": 0.95, "bug/mandel/arb": 0.5}).label(LEAK)
        == "bug/mandel/arb"
    )


def test_a_sure_kind_does_not_wait_for_bug_unless_the_report_is_likely_a_request():
    assert RULE.label(chances(0.6)) == "bug/mandel/arb/mem"
    assert RULE.label(chances(0.31)) is None
    assert RULE.label(chances(0.2)) == "nonbug"


def test_a_bohrbug_needs_a_likelier_fault_than_a_mandelbug_does():
    labels = [RULE.label(chances(bug, bug_bohr=0.95, bug_mandel=0.05)) for bug in (0.5, 0.79)]
    assert labels == [None, "bug/bohr"]


@pytest.mark.parametrize(
    ("given", "filed", "label"),
    [
        (chances(0.1, nonbug_request=1), FiledAs.BUG, None),
        (chances(0.02, nonbug_request=1), FiledAs.BUG, "nonbug"),
        (chances(0.02, nonbug_chore=1), FiledAs.BUG, None),
        (chances(0.1, nonbug_chore=1), FiledAs.CHORE, "nonbug"),
        (chances(0.9), FiledAs.REQUEST, None),
        (chances(0.98), FiledAs.REQUEST, "bug/mandel/arb/mem"),
    ],
)
def test_the_reporters_type_is_contradicted_only_when_all_but_certain(given, filed, label):
    assert RULE.label(given, filed) == label


def test_a_nonbug_is_worded_only_when_its_kind_is_sure():
    assert RULE.nonbug_kind(chances(0.1, nonbug_question=0.8)) == "question"
    assert RULE.nonbug_kind(chances(0.1, nonbug_question=0.6, nonbug_chore=0.4)) is None


def test_a_format_2_threshold_still_holds_for_the_whole_path():
    rule = WholePathRule(dict.fromkeys(CLASSES, 0.75))
    assert [rule.label(chances(bug)) for bug in (0.9, 0.8, 0.55)] == ["bug/mandel", "bug", None]
