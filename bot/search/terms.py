"""Text as index keys. A key is a kind and a 32-bit hash, so there is no vocabulary to share."""

import re
import threading
from array import array
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, chain, count, islice
from zlib import crc32

import numpy as np
import Stemmer

from bot.search.arrays import Array, Ragged, ranges


class Kind(IntEnum):
    """The high bits of a key."""

    WORD = 0 << 32
    """A stemmed word of an identifier, or a whole identifier of several words."""
    PAIR = 1 << 32
    """Neighbouring words in a declared name or a path."""
    LITERAL = 2 << 32
    """Three neighbouring tokens of a string literal."""
    QUOTE = 3 << 32
    """Three neighbouring tokens anywhere; one in four is kept."""
    TYPE = 4 << 32
    FUNCTION = 5 << 32
    VARIABLE = 6 << 32
    PATH = 7 << 32
    """The last few segments of a path, or a file's name."""
    USE = 8 << 32
    """Added to TYPE, FUNCTION or PATH: the file refers to, calls or imports it."""


_STOP_WORDS = frozenset(
    b"""
    about also am an and any are as at be because been being but by can could did do does doing
    for from had has have he her here him his how if in into is it its just may me might must my
    no nor not of on or our she should so some such than that the their them then there these they
    this those to too us very was we were what when where which while who why will with would you
    your def else import int private public return self void
    """.split()
)
_IN_TOKEN = re.compile(rb"[\w\x80-\xff]")
_BLANK_THE_REST = bytes(b if _IN_TOKEN.match(bytes([b])) else 32 for b in range(256))
_WORDS = re.compile(rb"[A-Z]?[a-z\x80-\xff]+|[A-Z]+(?![a-z])|\d+")
_LONGEST_TOKEN = 80
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Stemming(threading.local):
    """A stemmer keeps state between calls, so each thread has its own."""

    def __init__(self) -> None:
        self.stem = Stemmer.Stemmer("porter", 0).stemWord


_stemming = _Stemming()


def blank_punctuation(text: bytes) -> bytes:
    return text.translate(_BLANK_THE_REST)


def tokens_of(text: bytes) -> list[bytes]:
    return blank_punctuation(text).split()


def name_hash(name: str) -> int:
    return crc32(name.encode(errors="replace").lower())


def _stem_hash(word: bytes) -> int:
    return crc32(_stemming.stem(word) if word.isascii() else word)


@lru_cache(maxsize=100_000)
def _word_hash(word: bytes) -> int:
    word = word.lower()
    return 0 if len(word) < 2 or word in _STOP_WORDS else _stem_hash(word)


def split_token(token: bytes) -> tuple[list[int], int]:
    """The hashes of a token's words, and of the whole if it has several words (or else 0)."""
    if len(token) > _LONGEST_TOKEN:
        return [], 0
    if token[:1].isdigit():  # error codes, device ids, ticket numbers
        return [crc32(token.lower())] if len(token) > 2 else [], 0
    words = _WORDS.findall(token)
    whole = _stem_hash(b"".join(words).lower()) if len(words) > 1 else 0
    return list(filter(None, map(_word_hash, words))), whole


def combine(first: Array, second: Array) -> Array:
    """One hash for two in order."""
    mixed: Array = ((first << np.uint64(32) | second) * _MIX) >> np.uint64(32)
    return mixed


def triples(token_hashes: Array) -> Array:
    return combine(combine(token_hashes[:-2], token_hashes[1:-1]), token_hashes[2:])


def is_sampled(triple_hashes: Array) -> Array:
    sampled: Array = triple_hashes & np.uint64(3) == 0
    return sampled


class Lexicon:
    """Numbers each token at first sight, so that it is split once and the rest is array work."""

    def __init__(self) -> None:
        self._numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._exact, self._whole, self._words = array("Q"), array("Q"), array("Q")
        self._offsets = array("q", [0])

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, tokens: Sequence[bytes]) -> Array:
        numbers = np.fromiter(map(self._numbers.__getitem__, tokens), np.int64, len(tokens))
        if new := list(islice(reversed(self._numbers), len(self) - len(self._exact)))[::-1]:
            words, wholes = zip(*map(split_token, new), strict=True)
            self._exact.extend(map(crc32, map(bytes.lower, new)))
            self._whole.extend(wholes)
            self._words.extend(chain.from_iterable(words))
            self._offsets.extend(accumulate(map(len, words), initial=self._offsets.pop()))
        return numbers

    def number_texts(self, texts: Sequence[bytes]) -> Ragged:
        split = list(map(tokens_of, texts))
        numbers = self.number([token for tokens in split for token in tokens])
        return Ragged.from_lengths(numbers, list(map(len, split)))

    def exact(self, numbers: Array) -> Array:
        """The tokens' hashes, as `name_hash` gives them."""
        exact: Array = np.frombuffer(self._exact, np.uint64)[numbers]
        return exact

    def words(self, numbers: Array) -> tuple[Array, Array]:
        """The hash of every word in order, and the position of its token."""
        offsets = np.frombuffer(self._offsets, np.int64)
        starts = offsets[numbers]
        lengths = offsets[numbers + 1] - starts
        words = np.frombuffer(self._words, np.uint64)[ranges(starts, lengths)]
        return words, np.repeat(np.arange(len(numbers)), lengths)

    def terms(self, numbers: Array) -> tuple[Array, Array]:
        """As `words`, followed by the whole identifiers."""
        words, positions = self.words(numbers)
        wholes = np.frombuffer(self._whole, np.uint64)[numbers]
        compound = np.flatnonzero(wholes)
        return np.concatenate([words, wholes[compound]]), np.concatenate([positions, compound])

    def pairs(self, numbers: Array, groups: Array) -> tuple[Array, Array]:
        """The keys of neighbouring words within a group of tokens, and their positions."""
        words, positions = self.words(numbers)
        within = groups[positions[1:]] == groups[positions[:-1]]
        return combine(words[:-1], words[1:])[within] | Kind.PAIR.value, positions[1:][within]
