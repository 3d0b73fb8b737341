import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.replay.mentions import tickets_named


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("Bug 123 - close the pool. r=bob", {"123"}),
        ("Fix https://bugs.example/show_bug.cgi?id=55383\nInclude the font.", {"55383"}),
        ("BZ#77, and bug: 78", {"77", "78"}),
        ("[4021] Close the pool", {"4021"}),
        ("Fix 4021: close the pool", {"4021"}),
        ("55383: close the pool", {"55383"}),
        ("Close the pool, fixes #12", {"12"}),
        ("shop-12: close the pool (SHOP-120)", {"SHOP-12", "SHOP-120"}),
        ("Merge branch 'feature/SHOP-12_pool'", {"SHOP-12"}),
        ("Fix 3 typos, and wait 250 ms on port 8080", set()),
        ("Move to pool-1.2 and r55383", set()),
        ("Close the pool (#12)", set()),
        ("Merge pull request #12 from bob/pool", set()),
        ("Tidy\n\ngit-svn-id: https://svn.example/trunk@55383 13f79535-47bb-0310", set()),
        ('Revert "SHOP-12: close the pool"', set()),
        ("Backed out changeset 0a1b (bug 123)", set()),
        ("Bug 124: a regression from bug 123", {"124"}),
    ],
)
def test_a_message_names_only_the_tickets_that_it_is_for(message, named):
    assert tickets_named(message) == named


@settings(derandomize=True, max_examples=50)
@given(st.text(), st.integers(1, 10**8))
def test_a_key_on_the_first_line_is_found_whatever_follows(rest, number):
    assert f"SHOP-{number}" in tickets_named(f"SHOP-{number} fix\n{rest}")
