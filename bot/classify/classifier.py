"""The served cascade."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bot.classify.bundle import GRAPH, SHIPPED, Bundle
from bot.classify.evidence import Explainer
from bot.classify.inputs import batches_by_length, encode, graph_inputs
from bot.classify.report_words import Words, read_words
from bot.classify.thresholds import choose_label, thresholds_for
from bot.classify.vocabulary import Vocabulary
from bot.errors import InputError
from bot.onnx_session import open_session
from bot.report import Report
from bot.taxonomy import LABELS, lineage
from bot.text.backend import TextBackend, load_backend
from bot.text.words import LINKING_WORDS, word_set
from bot.verdict import Classification

_BATCH = 16
_FEWEST_KNOWN_WORDS = 3
_SMALLEST_KNOWN_SHARE = 0.5
_SAY_NOTHING = LINKING_WORDS | word_set("? hello help hi now please thank urgent")
_PATH_COLUMNS = {label: [LABELS.index(step) for step in lineage(label)] for label in LABELS}


class Classifier:
    def __init__(
        self,
        model: Path | Bundle | None = None,
        *,
        precision: float | None = None,
        backend: TextBackend | None = None,
    ) -> None:
        """`precision` is the share of each class's labels that must be right.

        By default that is 0.9 for bug, 0.94 for nonbug, and 0.8 for the classes below them.
        """
        self._bundle = model if isinstance(model, Bundle) else Bundle.load(Path(model or SHIPPED))
        self._backend = backend or load_backend()
        validated = self._bundle.manifest.backends
        if self._backend.name not in validated:
            raise InputError(
                f"The bundle was not validated with the text backend '{self._backend.name}'. "
                f"Use {' or '.join(validated)}, or another bundle."
            )
        self._thresholds = thresholds_for(self._bundle.manifest.curves, precision)
        self._vocabulary = self._bundle.vocabulary()

    @cached_property
    def checksum(self) -> str:
        return self._bundle.checksum

    def classify(self, reports: Sequence[Report], *, explain: bool = True) -> list[Classification]:
        words = read_words(reports, self._backend)
        encoded = [
            encode(each, report.reported_type, self._vocabulary)
            for each, report in zip(words, reports, strict=True)
        ]
        results = {}
        for batch in batches_by_length(encoded, _BATCH):
            inputs = graph_inputs([encoded[at] for at in batch])
            for at, probabilities, *pushes in zip(
                batch, *self._session.run(None, inputs), strict=True
            ):
                result = self._decide(words[at], probabilities.tolist())
                if explain and result.label:
                    towards = (part[:, _PATH_COLUMNS[result.label]].sum(1) for part in pushes)
                    phrases = self._explainer.phrases(reports[at], words[at], *towards)
                    result = replace(result, evidence=phrases)
                results[at] = result
        return [results[at] for at in range(len(reports))]

    def _decide(self, words: Words, row: Sequence[float]) -> Classification:
        probabilities = dict(zip(LABELS, row, strict=True))
        if reason := why_unreadable(words, self._vocabulary):
            return Classification(None, probabilities, unread=reason)
        return Classification(choose_label(probabilities, self._thresholds), probabilities)

    @cached_property
    def _session(self) -> Any:
        return open_session(self._bundle.files[GRAPH])

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer()


def why_unreadable(words: Words, vocabulary: Vocabulary) -> str | None:
    """None when a report has enough English in it for its probabilities to mean anything."""
    if not words.is_english:
        return "not English"
    distinct = {word for word in (*words.summary, *words.description) if word[0] != "<"}
    distinct -= _SAY_NOTHING
    known = sum(word in vocabulary for word in distinct)
    enough = max(_FEWEST_KNOWN_WORDS, _SMALLEST_KNOWN_SHARE * len(distinct))
    return None if known >= enough else "too few known words"
