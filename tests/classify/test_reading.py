import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.classify.report_words import read_words
from bot.report import Report
from bot.text.backend import load_backend

TRIGGERS = {"intermittent", "intermittently", "leak", "race", "deadlock", "random", "randomly"}
TRIGGERS |= {"sometimes", "rarely", "flaky", "timing", "time", "grow"}
FILLER = "Our shop has two sites with a team of nine at each of them. "


def read(description):
    return read_words([Report("Export", description)], load_backend())[0].description


@pytest.mark.parametrize(
    "text",
    [
        "This is not intermittent. It crashes on an empty name.",
        "It isn't a race condition or a deadlock: it crashes with one thread.",
        "It crashes, and I don't think it is a memory leak.",
        "There is no sign of a leak, and it crashes at once.",
        "It crashes. The test is neither flaky nor random.",
        "We ruled out a race. It crashes.",
        "A memory leak was ruled out. It crashes.",
        "It crashes, and that has nothing to do with timing.",
        "It crashes. Memory usage does not grow over time.",
        "It crashes.\nIntermittent: no\nMemory leak? No.",
        "It crashes.\n\n### How often\n- [x] Always\n- [ ] Intermittent\n- [ ] Rarely",
        "[ ] Memory leak (any size) [x] Crash [ ] Race condition",
        "☐ Sometimes ☒ Crash\n( ) Deadlock (x) Other",
        "It crashes.\nFrequency (always / sometimes / rarely): always",
        "It crashes.\nHow often does it happen? (Always, Intermittent, Random)\nAlways",
        "It crashes.\nReproducible: Always/Sometimes/Rarely",
        "**Kind of problem (hang, memory leak, race condition, other):** crash",
        "Kind (choose one: hang, memory leak, deadlock)\nCrash",
        "The crash page leaks the database password.",
        "The crash dialog's styles leak into the host page.",
        "The include files leak porting changes, and clients crash.",
        "The race and ethnicity form crashes.",
        "Opening the race results crashes the app.",
    ],
)
def test_what_is_denied_unchosen_or_meant_otherwise_is_not_read(text):
    words = set(read(text))
    assert "crash" in words
    assert not words & TRIGGERS


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("The pool should not leak connections.", "leak"),
        ("Do not leak the socket when the handshake fails", "leak"),
        ("Expected: there should be no memory leak.", "leak"),
        ("I am not sure whether it is a race.", "race"),
        ("It does not fail always, only sometimes.", "sometimes"),
        ("The map is not thread safe.", "safe"),
        ("It is not a deadlock, but a race.", "race"),
        ("- [ ] Always\n- [x] Intermittent", "intermittent"),
        ("Frequency (always / rarely): sometimes", "sometimes"),
        ("The password dialog leaks memory.", "leak"),
        ("This race results in a lost update.", "race"),
        ("It fails under load (deadlock, timeouts) every week.", "deadlock"),
        ("We set two options: fast, quiet. Now it leaks.", "leak"),
        ("Since version 3 it does this: the heap leaks", "leak"),
    ],
)
def test_what_a_report_does_claim_is_read(text, word):
    assert word in read(text)


@pytest.mark.parametrize(
    "before",
    [FILLER * 30, FILLER * 300, "2024-01-01 10:00:00 ERROR the job is not done\n" * 900],
    ids=["prose", "more prose", "log"],
)
def test_the_symptom_is_read_wherever_a_long_report_tells_it(before):
    words = read(f"{before}\nThe heap grows for days, and it is a memory leak.\n{FILLER * 20}")
    assert {"heap", "grow", "leak"} <= set(words)
    assert len(words) < 200


PIECES = st.sampled_from(
    ["not ", "a ", "leak", "race ", "[ ] ", "(", ")", ": ", "/", "always", ", ", "\n", " the ", "?"]
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(PIECES | st.text(max_size=5), max_size=30).map("".join), st.integers(1, 300))
def test_any_text_is_read_into_a_bounded_number_of_words(text, repeats):
    assert len(read(text * repeats)) < 200
