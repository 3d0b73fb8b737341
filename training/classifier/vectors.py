"""Skip-gram word vectors from the corpus, with the paper's window and minimum count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.classify.report_words import Words
from bot.classify.vocabulary import FIRST_WORD, Vocabulary
from bot.display import progress
from bot.errors import InputError

DIMENSIONS = 96
_MOST_WORDS = 24_000
_EPOCHS = 3
_FIRST_RATE, _LAST_RATE = 0.04, 0.001


@dataclass(frozen=True, slots=True)
class WordVectors:
    vocabulary: Vocabulary
    table: NDArray[np.float32]
    """A row for each of the vocabulary's rows. Padding and unknown words are zero."""


def train_vectors(corpus: Sequence[Words], dimensions: int = DIMENSIONS) -> WordVectors:
    from gensim.models import Word2Vec  # a second to import, and retraining does without it

    texts = [words.summary + words.description for words in corpus]
    model = Word2Vec(
        vector_size=dimensions,
        sg=1,
        window=5,
        min_count=5,
        max_final_vocab=_MOST_WORDS,
        sample=1e-4,
        workers=1,  # more would make the result differ from run to run
    )
    model.build_vocab(texts)
    if not len(model.wv):
        raise InputError("The corpus is too small: no word occurs five times.")
    shuffled = [texts[at] for at in np.random.default_rng(0).permutation(len(texts))]
    rates = np.linspace(_FIRST_RATE, _LAST_RATE, _EPOCHS + 1)
    for epoch in progress(range(_EPOCHS), "Word vectors"):
        start, end = rates[epoch : epoch + 2]
        model.train(shuffled, total_examples=len(texts), epochs=1, start_alpha=start, end_alpha=end)
    counts = {word: int(model.wv.get_vecattr(word, "count")) for word in model.wv.index_to_key}
    return WordVectors(Vocabulary(counts), _table(model.wv.vectors))


def _table(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    centred = vectors - vectors.mean(axis=0)
    scaled = centred / (2 * centred.std())
    return np.pad(scaled, ((FIRST_WORD, 0), (0, 0))).astype(np.float32)
