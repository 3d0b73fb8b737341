import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.locate.parsing import ParsedSource, language_of, parse, parse_source
from bot.locate.parsing.macros import blank_macros
from tests.locate.parsing.test_languages import SAMPLES


@pytest.mark.parametrize(
    ("path", "language"),
    [("a/Pool.JAVA", "java"), ("a.d.ts", "typescript"), ("go", "text"), ("a.py/Makefile", "text")],
)
def test_the_extension_gives_the_language(path, language):
    assert language_of(path) == language


def test_a_syntax_error_costs_only_the_broken_part():
    content = b"class Pool { void broken( { ??? } \n void take() { open(); } }"
    parsed = parse_source("Pool.java", content)
    assert parsed.types == ("Pool",)
    assert "open" in parsed.calls


def test_bytes_that_are_not_utf8_are_tolerated():
    parsed = parse_source("pool.py", "# café\ndef take(): log('déjà pris')".encode("latin-1"))
    assert [(function.name, function.line) for function in parsed.functions] == [("take", 2)]


def test_characters_of_several_bytes_are_read_throughout_a_long_file():
    content = "".join(f"def größe_{n}(): '名前'\n" for n in range(5_000)).encode()
    functions = parse_source("pool.py", content).functions
    assert [(f.name, f.line) for f in functions] == [(f"größe_{n}", n + 1) for n in range(5_000)]


def test_a_file_past_the_size_limit_is_plain_text():
    content = b"def take(): pass\n" + b"\n" * parse.MAX_PARSED_BYTES
    assert parse_source("pool.py", content) == ParsedSource("text")


def test_python_indented_deeper_than_its_grammar_can_bear_is_plain_text():
    content = b"".join(b" " * depth + b"if 'a':\n" for depth in range(600))
    assert parse_source("pool.py", content) == ParsedSource("text")


def test_a_file_past_the_time_limit_is_plain_text_and_the_next_is_parsed(monkeypatch):
    content = b"def take(): pass\n" * 1_000
    with monkeypatch.context() as patch:
        patch.setattr(parse, "MAX_CPU_SECONDS", -1)
        assert parse_source("pool.py", content) == ParsedSource("text")
    assert len(parse_source("pool.py", content).functions) == 1_000


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(list(SAMPLES)), st.integers(0, 200), st.integers(0, 20), st.binary())
def test_a_damaged_file_yields_ordered_ranges_inside_it(path, position, length, noise):
    intact = SAMPLES[path][0].encode()
    content = intact[:position] + noise + intact[position + length :]
    parsed = parse_source(path, content)
    functions = [(function.start, function.end) for function in parsed.functions]
    for ranges in (functions, parsed.comments, parsed.annotations):
        assert all(0 <= start <= end <= len(content) for start, end in ranges)
        assert [start for start, _ in ranges] == sorted(start for start, _ in ranges)


@pytest.mark.parametrize(
    "before",
    [
        "#ifdef WIDE\nint open(long n) {\n#else\nint open(int n) {\n#endif\n  return n;\n}\n",
        "int open(int n) {\n#if A\n  if (n > 1) {\n#elif B\n  if (n) {\n#endif\n  n--; }\n}\n",
        "POOL_BEGIN_NAMESPACE\n\nstatic POOL_INLINE int open(int n) { return n; }\n",
        "POOL_API(2) __nonnull const char *open(void) POOL_NOEXCEPT { return 0; }\n",
    ],
)
@pytest.mark.parametrize("path", ["pool.c", "pool.cpp"])
def test_definitions_are_found_behind_macros_and_conditions(path, before):
    opening, taking = parse_source(path, f"{before}void take() {{\n}}\n".encode()).functions
    lines = before.count("\n")
    assert (opening.name, opening.last_line) == ("open", lines)
    assert (taking.name, taking.line, taking.last_line) == ("take", lines + 1, lines + 2)


def test_both_whole_branches_of_a_condition_keep_their_definitions():
    content = b"#ifdef WIN\nvoid lock_win() {}\n#else\nvoid lock_unix() {}\n#endif\n"
    assert [f.name for f in parse_source("a.c", content).functions] == ["lock_win", "lock_unix"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["#if A", "#else", "#endif", "\n", "{", ")", "API_X ", "int f("])))
def test_blanking_macros_moves_no_byte(pieces):
    content = "".join(pieces).encode()
    for old, new in zip(content, blank_macros(content), strict=True):
        assert new == old or (new == ord(" ") and old != ord("\n"))


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.py", "class Pool:\n    class Slot: pass\n    def take(self): pass\ndef free(): pass\n"),
        ("a.cpp", "class POOL_API Pool { void take() {} };\nvoid free() {}\n"),
        ("a.rs", "impl Pool { fn take() {} }\nfn free() {}\n"),
    ],
)
def test_a_function_knows_the_type_that_it_is_in(path, content):
    functions = parse_source(path, content.encode()).functions
    assert [(f.name, f.owner) for f in functions] == [("take", "Pool"), ("free", "")]
