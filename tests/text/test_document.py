import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text.document import HEAD_CHARACTERS, TAIL_CHARACTERS, Document, read_document

seeded = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("h2. Slow checkout", "Slow checkout"),
        ("## Slow checkout", "Slow checkout"),
        ("It is *very* **slow** and _odd_", "It is very slow and odd"),
        ("{color:red}Calls{color} {{Cart.total}} and `tax`", "Calls Cart.total and tax"),
        ("See [the cart|https://x.example/a]", "See the cart https://x.example/a"),
        ("See [the cart](https://x.example/a)", "See the cart https://x.example/a"),
        ("Broken !shot.png|thumbnail!![shot](https://x.example/s.png)", "Broken"),
        ("[~ada] saw it", "saw it"),
        ("{quote}\n> * it hangs\n{quote}", "it hangs"),
        ("<!-- Say what\nwent wrong -->It hangs<br/>", "It hangs"),
        ("Tom &amp; Jerry", "Tom & Jerry"),
        ("||os||state||\n|---|---|\n|Linux|hangs|", "os  state  \n Linux hangs"),
    ],
)
def test_markup_is_removed_and_its_words_kept(marked, plain):
    assert read_document(marked).prose == plain


@pytest.mark.parametrize(
    "text",
    [
        "pkg/__init__.py calls __enter__ and _close_all, then get_size_of",
        "It skips src/*.py and lib/* when a * b overflows!",
        "A List<String> is wrong 😀",
        "Memory leak: it grows with uptime",
    ],
)
def test_text_that_only_looks_like_markup_is_untouched(text):
    assert read_document(text).prose == text


@pytest.mark.parametrize(
    "block",
    ["```java\n%s\n```", "~~~\n%s\n~~~", "{code:java}%s{code}", "<pre>%s</pre>", "%s"],
)
def test_code_and_logs_are_told_from_prose(block):
    code, log = "int total = cart.sum();", "2024-01-31 10:00:00 WARN pool is empty"
    document = read_document(f"I ran\n{block % code}\nand saw\n{block % log}\nevery time.")
    assert document == Document("I ran\nand saw\nevery time.", code, log, ())


def test_code_is_cut_from_a_report_without_line_breaks():
    code = "class Cart { int total() { return sum(lines); } }"
    before, after = (
        "The total is wrong in this case. " * 4,
        " It should be the sum of the lines." * 3,
    )
    document = read_document(before + code + after)
    assert document.code == code
    assert document.prose.split() == (before + after).split()


@pytest.mark.parametrize("opener", ["```", "{code}", "<!--"])
def test_an_unclosed_block_does_not_swallow_the_prose(opener):
    assert "It hangs every time." in read_document(f"{opener}\nIt hangs every time.").prose


def test_form_labels_are_cut_and_the_answers_kept():
    document = read_document(
        "User Agent: Lynx\n\nSteps to reproduce:\nOpen the cart\n### Expected behavior\nIt opens\n"
        "**Actual result:** It hangs\n- **Shop version**: 2\nh3. Logs\n_No response_\n"
        "- [x] I have searched the existing issues\nReproducible: Sometimes"
    )
    assert document.prose == "Lynx\nOpen the cart\nIt opens\nIt hangs\n2\nSometimes"
    assert document.headings == (
        *("User Agent", "Steps to reproduce", "Expected behavior", "Actual result"),
        *("Shop version", "Logs", "Reproducible"),
    )


def test_form_labels_are_cut_from_inside_a_line():
    document = read_document("It is slow. Steps to Reproduce: wait Actual Results: a hang")
    assert document.prose.split() == ["It", "is", "slow.", "wait", "a", "hang"]
    assert document.headings == ("Steps to Reproduce", "Actual Results")


def test_empty_text_is_an_empty_document():
    assert read_document("") == read_document(" \r\n\t") == Document("", "", "", ())


def test_of_a_huge_log_the_start_and_the_end_are_read():
    log = "2024-01-31 10:00:00 INFO \x1b[32mtick\x1b[0m\n" * 130_000
    document = read_document(f"It dies overnight.\n{log}\tat org.shop.Cart.total(Cart.java:20)")
    assert document.prose.startswith("It dies overnight.")
    assert [frame.function for frame in document.frames] == ["total"]
    assert len(document.logs) <= HEAD_CHARACTERS + TAIL_CHARACTERS
    assert "\x1b" not in document.logs


_PIECES = [
    *("```", "{code}", "{noformat}", "<!--", "-->", "{{", "}}", "**", "_", "[", "](", "|", "!"),
    *("\n", " ", "\t", "at ", "a.B.c", "(B.java:", "12", ")", "#0 ", "0x1f", " in ", ":", ";"),
    *('File "', '", line ', "x.py", "x.go:", "x.rs:", "+0x1/0x2", "### ", "Version", "\ud800"),
]


@seeded
@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=5), max_size=40).map("".join))
def test_any_text_gives_a_document_that_can_be_stored(text):
    document = read_document(text)
    parts = document.prose + document.code + document.logs
    assert len(parts.encode().decode()) <= 2 * len(text)
    assert all(frame.depth >= 0 for frame in document.frames)


@seeded
@given(st.lists(st.from_regex(r"z[a-z]{1,9}", fullmatch=True), min_size=1, max_size=60))
def test_plain_words_are_never_lost(words):
    assert read_document(" ".join(words)).prose.split() == words


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        (r"I think retry\_budget\_left is wrong", "I think retry_budget_left is wrong"),
        (r"See {{pool\_size\(\)}} in \_\_init\_\_.py", "See pool_size() in __init__.py"),
        ("See _{_}init{_}_.py {_}now{_}", "See __init__.py now"),
        (r"See C:\shop\_build and shop\__init__.py", r"See C:\shop\_build and shop\__init__.py"),
    ],
)
def test_an_escaped_name_is_read_whole_and_a_windows_path_is_kept(text, prose):
    assert read_document(text).prose == prose


def test_an_escaped_name_in_a_trace_is_read_whole():
    (frame,) = read_document(r'File "/srv/my\_cart.py", line 2, in add\_tax').frames
    assert (frame.path, frame.function) == ("/srv/my_cart.py", "add_tax")


@pytest.mark.parametrize("escape", ["\x1b", "", "\ufffd", "^[", r"\u001b"])
def test_colour_codes_go_whole_whatever_became_of_their_first_byte(escape):
    trace = 'File <35m"/opt/sieve.py"<0m, line <35m2<0m, in <1;35mmesh<0m'
    (frame,) = read_document(trace.replace("<", f"{escape}[")).frames
    assert (frame.path, frame.line, frame.function) == ("/opt/sieve.py", 2, "mesh")
