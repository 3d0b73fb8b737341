import pytest

from bot.posting.skip import skip_reason
from tests.factories import make_config, make_ticket

RULES = {"reporters": ["CI-Bot"], "types": ["Epic"], "components": ["Docs"], "labels": ["meta"]}


def reason(ticket, **project):
    return skip_reason(ticket, make_config(**project).projects[0])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"reporter": "ci-bot"}, "skip.reporters"),
        ({"reported_type": "epic"}, "skip.types"),
        ({"components": ("Core", "Docs")}, "skip.components"),
        ({"labels": frozenset({"Meta"})}, "skip.labels"),
        ({"labels": frozenset({"no-mandelbot"})}, "opts out"),
        ({"description": "Mine. [No-Mandelbot]"}, "opts out"),
        ({"is_open": False}, "closed"),
        ({"is_restricted": True}, "is restricted"),
        ({"is_restricted": None}, "may be restricted"),
    ],
)
def test_a_skipped_ticket_has_its_reason(fields, expected):
    assert expected in reason(make_ticket(**fields), skip=RULES)


def test_other_tickets_are_triaged():
    assert reason(make_ticket(reporter="ann", components=("Core",)), skip=RULES) is None


def test_restricted_tickets_are_triaged_by_opt_in():
    assert reason(make_ticket(is_restricted=True), include_restricted=True) is None
