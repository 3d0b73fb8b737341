"""The network that judges what a report means.

It has word vectors and a tokenizer of its own, so no change of classifier or text backend moves
its judgement. Training reads reports through this module too.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse
from pathlib import Path

import numpy as np

from bot.flags.cues import find_cues
from bot.onnx_session import open_session
from bot.report import Report
from bot.text.templates import without_unchosen
from bot.verdict import FlagKind

SHIPPED = Path(__file__).parents[1] / "models" / "flags"
GRAPH = "flags.onnx"
WORDS = "words.txt"
KINDS: tuple[FlagKind, ...] = ("vulnerability", "data-loss", "regression", "incomplete")
LIKELY = "likely vulnerability"
OUTPUTS = (*KINDS, LIKELY)
MARKERS = ("<padding>", "<unknown>", "<name>", "<number>", "<version>", "<link>")
PADDING, UNKNOWN = 0, 1
BLOCK = 16
"""The graph takes words in whole blocks."""

_CHARACTERS_AT_EACH_END = 50_000
_WORDS_AT_EACH_END = 2_500
_FORM_NOTE = re.compile(r"<!--[^<]{0,2000}?-->|\*\*[^*\n]{1,300}\?\*\*")
_FRAME = re.compile(r"\s*+(?:at [\w$.<>/]++ ?\(|File \"|#\d++ ++0x|\[ *+\d++\.\d++\]).{0,200}")
_TOKEN = re.compile(
    r"https?://\S++|</?\w++>|\{\w++[^\s{}]*+\}|\w+?(?=n't\b)|n't|\w++(?:\.\w++)*+|[.?]"
)
_MARKUP = re.compile(r"</?(?:p|div|br|li|ul|ol|pre|code|a)>|\{.*|h\d")
_VERSION = re.compile(r"v?\d++\.[\dx]|v\d")
_SHORT_FORMS = {"n't": ("not",), "ca": ("can",), "wo": ("will",), "cannot": ("can", "not")}


def without_form(report: Report) -> Report:
    """A form's own words, such as "[ ] Security issue", say nothing of this report."""
    return replace(report, description=without_unchosen(_FORM_NOTE.sub("", report.description)))


def read_words(report: Report) -> list[str]:
    """Lower-case words, with markers for what is no word. Of a long text, both ends."""
    text = report.description
    if len(text) > 2 * _CHARACTERS_AT_EACH_END:
        text = f"{text[:_CHARACTERS_AT_EACH_END]}\n{text[-_CHARACTERS_AT_EACH_END:]}"
    lines = filterfalse(_FRAME.fullmatch, dict.fromkeys(text.splitlines()))
    prose = "\n".join([report.summary[:_CHARACTERS_AT_EACH_END], ".", *lines])
    prose = prose.replace("\u2019", "'")
    words = [word for token in _TOKEN.findall(prose) for word in _words_of(token)]
    del words[_WORDS_AT_EACH_END:-_WORDS_AT_EACH_END]
    return words


def _words_of(token: str) -> tuple[str, ...]:
    lowered = token.lower()
    if lowered in _SHORT_FORMS:
        return _SHORT_FORMS[lowered]
    if token.isalpha():
        is_word = token[1:] == lowered[1:] or token[:-1].isupper() or len(token) < 6
        return (lowered if is_word else "<name>",)
    if _MARKUP.fullmatch(token):
        return ()
    if "://" in token:
        return ("<link>",)
    if _VERSION.match(lowered):
        return ("<version>",)
    if token.isdigit():
        return ("<number>",)
    return (lowered if len(token) < 4 or token[0] == "<" else "<name>",)


def encode(words: Sequence[str], rows: Mapping[str, int]) -> list[int]:
    return [rows.get(word, UNKNOWN) for word in words]


def features(report: Report, words: Sequence[str], terms: Collection[str]) -> list[float]:
    """How much the report says, how much of that is specific, and its cues."""
    counts = (
        len(report.summary[:400].split()),
        len(report.description[:4000].split()),
        len(set(words)),
        *map(words.count, MARKERS[2:]),
    )
    return [*map(math.log1p, counts), *find_cues(report, terms)]


class FlagModel:
    def __init__(self, folder: Path = SHIPPED) -> None:
        words = (folder / WORDS).read_text(encoding="utf-8").split()
        self._rows = {word: row for row, word in enumerate(words)}
        self._session = open_session(folder / GRAPH)

    def margins(self, report: Report, terms: Collection[str]) -> dict[str, float]:
        """Above zero, the report earns the flag."""
        words = read_words(report)
        rows = encode(words, self._rows) + [PADDING] * (-len(words) % BLOCK)
        inputs = {
            "words": np.array([rows], dtype=np.int64),
            "features": np.array([features(report, words, terms)], dtype=np.float32),
        }
        return dict(zip(OUTPUTS, self._session.run(None, inputs)[0][0].tolist(), strict=True))


@cache
def shipped_model() -> FlagModel:
    return FlagModel()
