"""What in a report calls for care before the bot writes about it in public."""

import re
from collections.abc import Iterable

from bot.flags import find_flags
from bot.redaction import redact
from bot.report import Report

# Trackers turn addresses into links, and a long run of letters and digits may be a bare key.
_UNQUOTABLE = re.compile(r"://|www\.|@|(?=[\w+/=-]{20})[a-zA-Z_+/=-]*\d")
_CHARACTERS_AT_EACH_END = 100_000


def vulnerability_sign(text: str) -> str | None:
    """The term that makes the report read like a vulnerability, or else its first line."""
    summary, _, description = text.partition("\n")
    for flag in find_flags(Report(summary, description)):
        if flag.kind == "vulnerability":
            return flag.sign or summary[:80] or "the description"
    return None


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
