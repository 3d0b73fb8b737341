"""Which of a report's words are safe to repeat in public."""

import re
from collections.abc import Iterable

from bot.redaction import redact

# Trackers turn addresses into links, and a long run of letters and digits may be a bare key.
_UNQUOTABLE = re.compile(r"://|www\.|@|(?=[\w+/=-]{20})[a-zA-Z_+/=-]*\d")
_CHARACTERS_AT_EACH_END = 100_000


def quotable(phrases: Iterable[str], text: str) -> list[str]:
    """The phrases that are no part of anything secret-shaped where they stand in the text."""
    searched = _ends(text)
    cleaned = redact(searched)
    return [
        phrase
        for phrase in phrases
        if 0 < searched.count(phrase) <= cleaned.count(phrase) and not _UNQUOTABLE.search(phrase)
    ]


def _ends(text: str) -> str:
    """People write above and below a pasted log, not in the middle of it."""
    if len(text) <= 2 * _CHARACTERS_AT_EACH_END:
        return text
    return f"{text[:_CHARACTERS_AT_EACH_END]}\n{text[-_CHARACTERS_AT_EACH_END:]}"
