"""Report -> its flags."""

from bot.flags.terms import find_terms
from bot.report import Report
from bot.taxonomy import NONBUG
from bot.verdict import Flag, Missing

_FEWEST_WORDS = 5


def find_flags(
    report: Report, *, label: str | None = None, version: str | None = None
) -> tuple[Flag, ...]:
    """The most urgent first. `version` is the one in the ticket's own field, if any."""
    terms = find_terms(f"{report.summary}\n{report.description}")
    flags = [Flag(kind, sign=term) for kind, term in terms.items()]
    if label != NONBUG and len(report.description.split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS:
        missing: tuple[Missing, ...] = ("steps",) if version else ("steps", "version")
        flags.append(Flag("incomplete", missing))
    return tuple(flags)
