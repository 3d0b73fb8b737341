"""A report as the words that the network reads. Training and serving both go through here."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.report import Report
from bot.text.backend import TextBackend
from bot.text.document import Document, read_document
from bot.text.language import is_english

SUMMARY_CHARACTERS = 400
DESCRIPTION_CHARACTERS = 4000
_SUMMARY_WORDS = 28
_PROSE_WORDS = 112
_LOG_WORDS = 16
_HEADINGS = 12
_CHARACTERS_PER_WORD = 9  # generous, since articles and numbers take up room as well


@dataclass(frozen=True, slots=True)
class Words:
    summary: list[str]
    description: list[str]
    is_english: bool
    headings: tuple[str, ...] = ()
    """Of the form that the report was filed on. They are kept apart from the reporter's words."""


def read_words(reports: Sequence[Report], backend: TextBackend) -> list[Words]:
    """Lemmas of the summary, and of the start of the description's prose and logs."""
    summaries = [report.summary[:SUMMARY_CHARACTERS] for report in reports]
    documents = [read_document(report.description[:DESCRIPTION_CHARACTERS]) for report in reports]
    proses = [document.prose[: _PROSE_WORDS * _CHARACTERS_PER_WORD] for document in documents]
    logs = [document.logs[: _LOG_WORDS * _CHARACTERS_PER_WORD] for document in documents]
    lemmas = backend.lemmas([*summaries, *proses, *logs])
    count = len(reports)
    return [
        Words(
            lemmas[at][:_SUMMARY_WORDS],
            lemmas[count + at][:_PROSE_WORDS]
            + _markers(documents[at])
            + lemmas[2 * count + at][:_LOG_WORDS],
            is_english(f"{summaries[at]}\n{proses[at]}"),
            tuple(dict.fromkeys(map(str.lower, documents[at].headings[:_HEADINGS]))),
        )
        for at in range(count)
    ]


def _markers(document: Document) -> list[str]:
    """Stand-ins for the parts of a description whose presence says more than their words."""
    parts = {"<code>": document.code, "<trace>": document.frames, "<log>": document.logs}
    return [marker for marker, present in parts.items() if present]
