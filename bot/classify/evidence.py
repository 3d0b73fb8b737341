"""The phrases of a report that drove its label, in the reporter's own words."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from bot.classify.report_words import DESCRIPTION_CHARACTERS, SUMMARY_CHARACTERS, Words
from bot.report import Report
from bot.text.builtin import chunk_lemmas
from bot.text.words import LINKING_WORDS

_PHRASES = 3
_TRIES = 5
_SHARE_OF_STRONGEST = 0.4
_REACH = 2  # the network sees this many words to each side
_QUOTED = 4
_LONGEST_WORD = 50
_SHORT_CLAUSE = 14
_CLAUSE_END = re.compile(r" (?<=[.!?;] ) *")
_STEM = 3
_MOST_CLAUSES = 40
_EDGE_PUNCTUATION = " \t.,;:!?*_#-\"'`"


def phrases_behind(
    report: Report,
    words: Words,
    of_summary: NDArray[np.float32],
    of_description: NDArray[np.float32],
) -> tuple[str, ...]:
    """The arrays say how far each of `words` pushed towards the label."""
    parts = (
        (report.summary[:SUMMARY_CHARACTERS], words.summary, of_summary),
        (report.description[:DESCRIPTION_CHARACTERS], words.description, of_description),
    )
    peaks = [
        (strength, text, lemmas, at)
        for text, lemmas, pushes in parts
        for strength, at in _peaks(pushes[: len(lemmas)])
    ]
    peaks.sort(key=lambda peak: -peak[0])
    found: list[str] = []
    floor = 0.0
    for strength, text, lemmas, at in peaks[:_TRIES]:
        if strength < floor or len(found) == _PHRASES:
            break
        phrase = _quote(text, lemmas, at)
        if phrase and not any(_repeats(phrase, earlier) for earlier in found):
            found.append(phrase)
            floor = floor or strength * _SHARE_OF_STRONGEST
    return tuple(found)


def _quote(text: str, lemmas: Sequence[str], at: int) -> str | None:
    """The words of `text` around the lemma, from a clause where it has the same neighbour."""
    lemma = lemmas[at]
    if lemma[0] == "<":  # a marker, which stands for no words
        return None
    before, after = lemmas[max(at - 1, 0) : at], lemmas[at + 1 : at + 2]
    for clause in islice(_clauses_with(text, [lemma, *before, *after]), _MOST_CLAUSES):
        # Only the built-in backend is quick enough to take a report word by word.
        groups = [chunk_lemmas(w) if len(w) <= _LONGEST_WORD else () for w in clause.split()]
        found = list(chain.from_iterable(groups))
        if lemma not in found:
            continue
        for place in (place for place, each in enumerate(found) if each == lemma):
            neighbours = found[max(place - 1, 0) : place], found[place + 1 : place + 2]
            if (before and neighbours[0] == before) or (after and neighbours[1] == after):
                owners = [owner for owner, group in enumerate(groups) for _ in group]
                near = owners[max(place - _QUOTED, 0) : place + _QUOTED + 1]
                return _span(clause, near[0], near[-1])
    return None


def _clauses_with(text: str, lemmas: Sequence[str]) -> Iterator[str]:
    """Those that may hold the first lemma and another. Most forms start as their lemma does."""
    stem, *others = (lemma[: max(_STEM, len(lemma) - 2)] for lemma in lemmas)
    # Short words are the irregular ones, and are in every line anyway.
    others = [other if len(other) > _STEM else "" for other in others]
    for line, lowered in zip(text.splitlines(), text.lower().splitlines(), strict=True):
        if stem in lowered and any(other in lowered for other in others):
            yield from (part for part in _CLAUSE_END.split(line) if stem in part.lower())


def _peaks(pushes: NDArray[np.float32]) -> Iterator[tuple[float, int]]:
    """The strongest stretches of three words, far enough apart to give different phrases."""
    if not len(pushes):
        return
    strengths = np.convolve(pushes, (0.8, 1, 0.8))[1:-1]
    for _ in range(min(_PHRASES, len(pushes) // _REACH + 1)):
        at = int(strengths.argmax())
        if strengths[at] <= 0:
            return
        yield float(strengths[at]), at
        strengths[max(at - 2 * _REACH, 0) : at + 2 * _REACH + 1] = 0


def _span(clause: str, first: int, last: int) -> str | None:
    written = list(re.finditer(r"\S+", clause))
    if len(written) > _SHORT_CLAUSE or len(clause) > 2 * _LONGEST_WORD:  # else it reads best whole
        written = written[first : last + 1]
        while len(written) > _REACH and _dangles(written[-1][0]):
            written.pop()
    span = clause[written[0].start() : written[-1].end()].strip(_EDGE_PUNCTUATION)
    return span if len(span) <= 2 * _LONGEST_WORD else None


def _dangles(last_word: str) -> bool:
    return last_word.lower() in LINKING_WORDS or last_word.count("(") > last_word.count(")")


def _repeats(phrase: str, earlier: str) -> bool:
    """Whether one holds the other, or three words of it in a row."""
    shorter, longer = sorted((phrase.lower(), earlier.lower()), key=len)
    words = shorter.split()
    return any(" ".join(words[at : at + 3]) in longer for at in range(max(len(words) - 2, 1)))
