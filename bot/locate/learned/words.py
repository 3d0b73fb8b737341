"""The report's words: where each stands, how rare it is, and how each candidate matches it."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import repeat

import numpy as np

from bot.locate.arrays import Array, best, hashes, positions_of, total_by
from bot.locate.classic import LOG_FREQUENCY, length_coefficients
from bot.locate.everyday import everyday_words
from bot.locate.index.extraction import Field, Number
from bot.locate.index.view import inverse_frequency, saturate
from bot.locate.query import Query, count_terms, terms_of
from bot.locate.revision import Revision
from bot.locate.terms import Kind, combine

_MOST_LOOKED_UP = 200
MOST_WORDS = 96
_PAIRED_TOKENS = 150


class Words:
    """Terms and pairs of neighbouring words, at most MOST_WORDS of them."""

    def __init__(self, query: Query, revision: Revision) -> None:
        self._snapshot = snapshot = revision.snapshot
        keys, facts = _read(query)
        stress = _stress(facts)
        chosen = best(stress, _MOST_LOOKED_UP)
        found = snapshot.view.postings(keys[chosen])
        rarity = inverse_frequency(found.frequencies, snapshot.size)
        kept = best(stress[chosen] * rarity * (found.frequencies > 0), MOST_WORDS)
        self.keys = keys[chosen][kept]
        self.weights = (stress[chosen] * rarity)[kept]
        self.stress = stress[chosen][kept]
        self.facts = {name: values[chosen][kept] for name, values in facts.items()}
        self._found = found.narrow(kept)
        self._fields = fields = np.ascontiguousarray(self._found.fields.T)
        self._text = _in_text(fields.astype(np.int16))
        self._named = self._found.where(fields[Field.DECLARED] | fields[Field.PATH])

    def signals(self) -> dict[str, Array]:
        """BM25 of every file: by its text, and by the names in it and of it."""
        snapshot, found, named = self._snapshot, self._found, self._named
        text = saturate(self._text, snapshot.text_damping[found.documents])
        damping = snapshot.declared_damping[named.documents]
        declared = saturate(named.fields[:, Field.DECLARED], damping)
        path = named.fields[:, Field.PATH] / 3
        weights = self.weights[named.keys]
        return {
            "text": total_by(found.documents, text * self.weights[found.keys], snapshot.size),
            "declared": total_by(named.documents, declared * weights, snapshot.size),
            "path": total_by(named.documents, path * weights, snapshot.size),
        }

    def features(self) -> dict[str, Array]:
        size, count, named = self._snapshot.size, len(self.keys), self._named
        frequencies, highest_rarity = self._found.frequencies, math.log1p(2 * size)

        def rarity_in(field: Field) -> Array:
            holders = total_by(named.keys, named.fields[:, field] > 0, count)
            return inverse_frequency(holders, size) / highest_rarity

        repeats = total_by(self._found.keys, self._text, count) / np.maximum(frequencies, 1)
        return self.facts | {
            "weight": self.weights / 10,
            "rarity": inverse_frequency(frequencies, size) / highest_rarity,
            "files": np.log1p(frequencies) / 5,
            "declared_rarity": rarity_in(Field.DECLARED),
            "path_rarity": rarity_in(Field.PATH),
            "repeats": np.log1p(repeats) / 2,
        }

    def matches(self, candidates: Array) -> dict[str, Array]:
        """Each is words by candidates, from 0 to 1."""
        snapshot, found = self._snapshot, self._found
        columns = positions_of(candidates, snapshot.size)[found.documents]
        among = np.flatnonzero(columns >= 0)
        counts = np.zeros((len(Field), len(self.keys), len(candidates)), np.int16)
        counts[:, found.keys[among], columns[among]] = self._fields[:, among]
        _, comments, declared, path = counts
        name_words = np.maximum(snapshot.numbers[Number.NAME_WORDS, candidates], 1)

        def cosine(field: Field) -> Array:
            """The paper's, but for the idf in a file's norm, which changes with every commit."""
            norms = np.maximum(snapshot.norms(field)[candidates], 1)
            lengths = length_coefficients(snapshot.lengths(field))[candidates]
            weights: Array = LOG_FREQUENCY[counts[field]] * (lengths / norms)
            return weights

        return {
            "text": saturate(_in_text(counts), snapshot.text_damping[candidates]),
            "often": saturate(_in_text(counts), 12),
            "comments": saturate(comments, snapshot.text_damping[candidates]),
            "declared": saturate(declared, snapshot.declared_damping[candidates]),
            "code_cosine": 4 * cosine(Field.CODE),
            "names_cosine": cosine(Field.DECLARED),
            "folder": path & 1,
            "name": (path >= 2) / name_words,
        }


def _in_text(counts: Array) -> Array:
    """A file's name counts as part of its text, as a Java file's does through its class."""
    total: Array = counts[Field.CODE] + counts[Field.COMMENTS] + (counts[Field.PATH] & 2)
    return total


def _read(query: Query) -> tuple[Array, dict[str, Array]]:
    summary, prose, code, logs = (count_terms(section.tokens) for section in query.sections)
    topic = count_terms(query.topic.tokens)
    summary.update(_pairs(query.summary.tokens))
    prose.update(_pairs(query.prose.tokens[:_PAIRED_TOKENS]))
    keys = list({**summary, **topic, **prose, **code, **logs})
    split = [terms_of(token) for section in query.sections for token in set(section.tokens)]

    def column(values: Mapping[int, float]) -> Array:
        return np.fromiter(map(values.get, keys, repeat(0)), float, len(keys))

    def first_seen(counts: Counter[int]) -> Array:
        return column({key: 20 / (20 + place) for place, key in enumerate(counts)})

    return hashes(keys), {
        "in_summary": np.minimum(column(summary) + column(topic), 1),
        "in_topic": np.minimum(column(topic), 1),
        "in_prose": np.log1p(column(prose)),
        "in_code": np.log1p(column(code)),
        "in_logs": np.log1p(column(logs)),
        "early_in_summary": first_seen(summary),
        "early_in_prose": first_seen(prose),
        "early_in_code": first_seen(code),
        "early_in_logs": first_seen(logs),
        "is_pair": (hashes(keys) >= Kind.PAIR.value).astype(float),
        "is_compound": column({terms[-1]: 1 for terms in split if len(terms) > 1}),
        "is_word": column({terms[0]: 1 for terms in split if len(terms) == 1}),
        "everyday": column(everyday_words()),
        "report_length": np.full(len(keys), np.log1p(len(keys)) / 5),
    }


def _pairs(tokens: list[bytes]) -> list[int]:
    split = map(terms_of, tokens)
    words = hashes(word for terms in split for word in terms[:-1] or terms)
    pairs: list[int] = (combine(words[:-1], words[1:]) | Kind.PAIR.value).tolist()
    return pairs


def _stress(facts: Mapping[str, Array]) -> Array:
    """A rough weight, good enough to choose words and candidates. The model learns its own."""
    mentions = facts["in_prose"] + 0.6 * facts["in_code"] + 0.4 * facts["in_logs"]
    early = facts["early_in_prose"] + facts["early_in_logs"]
    stress: Array = 2.5 * facts["in_summary"] + np.sqrt(mentions) + 0.3 * early
    stress *= (1 - 0.7 * facts["everyday"]) * (1 - 0.4 * facts["is_pair"])
    return stress
