"""Column titles, issue types and resolutions, in Jira's main languages."""

import re
import tomllib
import unicodedata
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from bot.ticket import Ticket

_NOT_IN_A_NAME = re.compile(r"[\W_]++")
_BRACKETED = re.compile(r"([^(（]*+)[(（](.*)[)）]\W*+")  # noqa: RUF001
_LONGEST_NAME = 100


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Without letter case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("#", "number"))
    return _NOT_IN_A_NAME.sub("", letters)


def field_of(title: str) -> tuple[str, int] | None:
    """The field that a column holds, and a number that is lower for a preferred title."""
    titles = _meanings("titles")
    if len(title) > _LONGEST_NAME:
        return None
    if found := titles.get(plain(title)):
        return found
    if not (parts := _BRACKETED.fullmatch(title)):
        return None
    # "Title (short)", or Jira's "Custom field (Severity)" in any language.
    outer, inner = (titles.get(plain(part)) for part in parts.groups())
    found = outer or (inner if inner and inner[0] == "severity" else None)
    return found and (found[0], found[1] + len(titles))


def section_of(title: str) -> str | None:
    """The heading, such as "Actual results", under which a column's text joins the description."""
    if len(title) > _LONGEST_NAME:
        return None
    parts = _BRACKETED.fullmatch(title)
    headings = (_english("sections", name) for name in (title, *(parts.groups() if parts else ())))
    return next(filter(None, headings), None)


def section_order(heading: str) -> int:
    """Steps come before results, however the columns are arranged. Other text comes last."""
    headings = list(_groups()["sections"])
    return headings.index(heading) if heading else len(headings)


def is_blank(value: str) -> bool:
    """Such as "Unresolved", "Unassigned" or Bugzilla's "---"."""
    return not value.strip("-") or bool(_english("blanks", value))


def means_done(status_category: str) -> bool:
    return _english("resolutions", status_category) == "Done"


def in_english(ticket: Ticket) -> Ticket:
    """With the English names of Jira's own type and resolution, which the models and rules know."""
    filed_as = _translated("types", ticket.report.reported_type)
    if filed_as != ticket.report.reported_type:
        ticket = replace(ticket, report=replace(ticket.report, reported_type=filed_as))
    resolution = _translated("resolutions", ticket.resolution)
    return ticket if resolution == ticket.resolution else replace(ticket, resolution=resolution)


def _translated(group: str, name: str | None) -> str | None:
    english = name and _english(group, name)
    return english if name and english and plain(english) != plain(name) else name


def _english(group: str, name: str) -> str | None:
    found = _meanings(group).get(plain(name)) if len(name) <= _LONGEST_NAME else None
    return found[0] if found else None


@cache
def _meanings(group: str) -> dict[str, tuple[str, int]]:
    return {
        plain(name): (meaning, rank)
        for meaning, names in _groups()[group].items()
        for rank, name in enumerate([*names.split(","), *([] if group == "titles" else [meaning])])
    }


@cache
def _groups() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
