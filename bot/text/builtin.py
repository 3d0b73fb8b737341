"""The default backend: regular expressions, a lemma dictionary and a small tagger."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from bot.text.tagger import SHIPPED_TAGGER, NounTagger
from bot.text.words import STOP_WORDS, Word, chunks, plain_words, sentences, word_set

_CACHED_WORDS = 100_000
# The dictionary would make "wrong" of "worse", and "aw" of "aws".
_UNINFLECTED = word_set("aws better dos fs https js later longer ms os sometimes stuck worse worst")
_CORRECTIONS = {word: word for word in _UNINFLECTED} | {"hanging": "hang"}
_CORRECTIONS |= {"n't": "not", "'m": "be", "'re": "be", "'ve": "have", "'ll": "will"}


class BuiltinBackend:
    name = "builtin"

    def __init__(self, models: Path | None = None) -> None:
        self._tagger = NounTagger(models or SHIPPED_TAGGER)

    def lemmas(self, texts: Sequence[str]) -> list[list[str]]:
        return [list(chain.from_iterable(map(chunk_lemmas, chunks(text)))) for text in texts]

    def tag(self, texts: Sequence[str]) -> list[list[Word]]:
        return [
            [word for tokens in sentences(text) for word in self._tag_sentence(tokens)]
            for text in texts
        ]

    def _tag_sentence(self, tokens: list[str]) -> list[Word]:
        lemmas = (lemma(token.lower()) for token in tokens)
        return list(map(Word, tokens, lemmas, self._tagger.nouns(tokens)))


@lru_cache(_CACHED_WORDS)
def lemma(word: str) -> str:
    """For a lower-case word. The dictionary loads on first use."""
    import simplemma

    if word in _CORRECTIONS or not word.isalpha():
        return _CORRECTIONS.get(word, word)
    return simplemma.lemmatize(word, "en").lower()


@lru_cache(_CACHED_WORDS)
def chunk_lemmas(chunk: str) -> tuple[str, ...]:
    lemmas = (lemma(word) for word in plain_words(chunk) if word not in STOP_WORDS)
    return tuple(found for found in lemmas if found not in STOP_WORDS)
