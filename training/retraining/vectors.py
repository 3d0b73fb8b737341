"""Vectors for the words of a team's tickets that the base does not know.

The old vectors stay, since the convolutions were trained on them. A new word gets the vector that
the words around it predict, by a linear map that is fitted on the known words of the same tickets
("A La Carte Embedding", Khodak and others, 2018).
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bot.classify.report_words import Words
from bot.classify.vocabulary import FIRST_WORD, UNKNOWN, Vocabulary
from training.classifier.targets import Matrix
from training.classifier.vectors import WordVectors

_FEWEST_TICKETS = 5
_MOST_NEW_WORDS = 6_000
_WINDOW = 5
_PENALTY = 1.0


def extend(known: WordVectors, tickets: Sequence[Words], base_size: int) -> WordVectors:
    """`base_size` is the number of rows that the base bundle's table has."""
    texts = [words.summary + words.description for words in tickets if words.is_english]
    counts = Counter(word for text in texts for word in dict.fromkeys(text))
    common = [word for word, count in counts.most_common() if count >= _FEWEST_TICKETS]
    room = base_size + _MOST_NEW_WORDS - len(known.table)
    new = [word for word in common if word not in known.vocabulary][:room]
    if not new:
        return known
    vocabulary = Vocabulary({**known.vocabulary.counts, **{word: counts[word] for word in new}})
    contexts = _contexts([vocabulary.encode(text) for text in texts], known.table, len(vocabulary))
    taught = vocabulary.encode([word for word in common if word in known.vocabulary])
    guessed = contexts[len(known.table) :] @ _linear_map(contexts[taught], known.table[taught])
    # "fdleak" has stood for "leak" so far, and keeps half of that meaning.
    pieces = np.array(known.vocabulary.encode(new))
    rows = np.where((pieces == UNKNOWN)[:, None], guessed, (guessed + known.table[pieces]) / 2)
    stored = rows.astype(np.float16)  # as the bundle will hold them
    return WordVectors(vocabulary, np.vstack([known.table, stored]))


def _contexts(texts: Sequence[list[int]], table: Matrix, size: int) -> Matrix:
    """For each word, the mean vector of the known words near it. Common ones count less."""
    flat = np.array([row for text in texts for row in (*text, *[0] * _WINDOW)])
    weights = np.zeros(size, dtype=np.float32)
    counts = np.bincount(flat, minlength=size)[FIRST_WORD : len(table)]
    weights[FIRST_WORD : len(table)] = 1 / (1 + 1_000 * counts / len(flat))
    near = sparse.csr_array((size, size), dtype=np.float32)
    for gap in range(1, _WINDOW + 1):
        for words, others in (flat[gap:], flat[:-gap]), (flat[:-gap], flat[gap:]):
            near += sparse.csr_array((weights[others], (words, others)), shape=near.shape)
    means: Matrix = near[:, : len(table)] @ table / (near.sum(1)[:, None] + 1)
    return means


def _linear_map(contexts: Matrix, vectors: Matrix) -> Matrix:
    """Ridge regression."""
    penalty = _PENALTY * np.eye(contexts.shape[1], dtype=np.float32)
    return np.linalg.solve(contexts.T @ contexts + penalty, contexts.T @ vectors)
