"""The method of Zhou, Tong, Chen and Han: a vector space that favours nouns, then invocations."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bot.locate.index.extraction import Field
from bot.locate.index.snapshot import Snapshot
from bot.locate.query import Query, Section, count_terms
from bot.locate.report_word_frequency import everyday_words
from bot.locate.revision import Revision
from bot.search.arrays import Array, best, distinct, hashes, total_by
from bot.search.terms import Kind, name_hash
from bot.search.view import Postings
from bot.text.backend import TextBackend
from bot.verdict import Suspect

INVOCATION_WEIGHT = 0.2
_NAMED_IN_SUMMARY = 2
_LOG_FREQUENCY = np.append(0, np.log(np.arange(1, 256)) + 1)
_KEYS_AT_ONCE = 50_000


class ClassicRanker:
    """With `names_only`, the paper's opt=true, a file is only its class and method names."""

    def __init__(self, backend: TextBackend, *, names_only: bool) -> None:
        self._backend = backend
        self._field = Field.DECLARED if names_only else Field.CODE
        self._norms: tuple[Snapshot, Array] | None = None

    def rank(self, query: Query, revision: Revision, top: int) -> list[Suspect]:
        snapshot = revision.snapshot
        similarities = self._similarities(query, snapshot)
        hit = _hitting_file([query.summary], snapshot, similarities)
        if hit is None:
            hit = _hitting_file(query.sections, snapshot, similarities)
        else:
            similarities[hit] *= _NAMED_IN_SUMMARY
        scores, linked = calibrate(similarities, hit, revision)

        def reasons(file: int) -> tuple[str, ...]:
            facts = {
                "defines a class that the report names": file == hit,
                f"calls or is called by {snapshot.paths[hit or 0]}": linked[file],
                "shares words with the report": similarities[file] > 0,
            }
            return tuple(reason for reason, holds in facts.items() if holds)

        commit = snapshot.listing.commit
        return [
            Suspect(
                snapshot.paths[file],
                float(scores[file]),
                reasons(file),
                revision=commit,
                is_listed=bool(place == 0 and scores[file] > 0),  # a cosine is no probability
                is_in_report=file == hit,
            )
            for place, file in enumerate(best(scores, top).tolist())
        ]

    def _similarities(self, query: Query, snapshot: Snapshot) -> Array:
        """Module 1."""
        counts = weighted_terms(query, query.nouns(self._backend))
        matches, rarity, weights = self._weigh(hashes(counts), snapshot)
        among_reports = np.array([1 - everyday_words().get(term, 0) for term in counts])
        asked = (np.log(np.fromiter(counts.values(), float)) + 1) * rarity * among_reports
        products = total_by(matches.documents, asked[matches.keys] * weights, snapshot.size)
        norms = self._file_norms(snapshot) * np.linalg.norm(asked)
        cosines: Array = products / np.where(norms > 0, norms, 1)
        return cosines * length_coefficients(snapshot.lengths(self._field))

    def _weigh(self, keys: Array, snapshot: Snapshot) -> tuple[Postings, Array, Array]:
        """The matches, each key's idf, and each match's tf-idf."""
        matches = snapshot.view.postings(keys)
        matches = matches.where(matches.fields[:, self._field] > 0)
        found = matches.frequencies
        rarity = np.log(snapshot.size / np.maximum(found, 1)) * (found > 0)
        counts = matches.fields[:, self._field]
        return matches, rarity, _LOG_FREQUENCY[counts] * rarity[matches.keys]

    def _file_norms(self, snapshot: Snapshot) -> Array:
        if self._norms is None or self._norms[0] is not snapshot:
            squares = np.zeros(snapshot.size)
            words = snapshot.view.keys_below(Kind.PAIR)
            for start in range(0, len(words), _KEYS_AT_ONCE):
                matches, _, weights = self._weigh(words[start : start + _KEYS_AT_ONCE], snapshot)
                np.add.at(squares, matches.documents, weights**2)
            self._norms = snapshot, np.sqrt(squares)
        return self._norms[1]


def weighted_terms(query: Query, nouns: tuple[list[bytes], list[bytes]]) -> Counter[int]:
    """Nouns count three times and other words twice; the summary counts double."""
    summary_nouns, prose_nouns = nouns
    untagged = query.code.tokens + query.logs.tokens  # names of things, so nouns
    summary = 2 * query.summary.tokens + summary_nouns
    return count_terms(2 * summary + 2 * query.prose.tokens + prose_nouns + 3 * untagged)


def length_coefficients(lengths: Array) -> Array:
    """Equations 11 to 16, which favour long files."""
    low, high = max(lengths.mean() - 3 * lengths.std(), 0), lengths.mean() + 3 * lengths.std()
    normalized = np.minimum(6 * (lengths - low) / (high - low or 1), 6)
    coefficients: Array = 1 / (1 + np.exp(-normalized))
    return coefficients


def _hitting_file(
    sections: Sequence[Section], snapshot: Snapshot, similarities: Array
) -> int | None:
    """Of the files whose classes these sections name, the most similar."""
    names = {t for section in sections for t in section.tokens if t[:1].isupper()}
    keys = hashes(Kind.TYPE | name_hash(name.decode()) for name in names)
    files = distinct(snapshot.view.postings(keys).documents)
    return int(files[similarities[files].argmax()]) if len(files) else None


def calibrate(similarities: Array, hit: int | None, revision: Revision) -> tuple[Array, Array]:
    """Module 2: the final scores, and which files the hitting file raised."""
    if hit is None:
        return similarities, np.zeros(len(similarities), bool)
    linked = revision.invocations.neighbours(hit) & (similarities < similarities[hit])
    return similarities + linked * INVOCATION_WEIGHT * (similarities[hit] - similarities), linked
