"""Replays a project in the order of filing, and counts the duplicates that were found and named."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.related.baselines import Bm25
from bot.config.related import RelatedConfig
from bot.display import progress
from bot.related import advice
from bot.related.search import Search
from training.related.corpus import Project, read_labels

_SETTINGS = RelatedConfig()
_SAMPLE = read_labels(Path(__file__).with_name("sample.csv"))
"""A random sample of the suggestions, model-labelled from the two texts alone."""


def count_duplicates(project: Project) -> Counter[str]:
    counts, bm25 = Counter(tickets=len(project.entries)), Bm25(project.reports)
    for search in progress(project.searches(), project.name, len(project.entries)):
        ranked = advice.rank_duplicates(search)
        counts.update(_ranking_outcomes(project, search.entry.identity, ranked, bm25))
        counts.update(_suggestion_outcomes(project, search, ranked))
    return counts


def _ranking_outcomes(
    project: Project, ticket: int, ranked: Sequence[advice.Match], bm25: Bm25
) -> Iterator[str]:
    if len(originals := project.originals(ticket)):
        yield "duplicates"
        if any(match.ticket in originals for match in ranked):
            yield "found"
        if np.isin(
            bm25.search(project.tickets[ticket].report, ticket, advice.RANKED), originals
        ).any():
            yield "found by BM25"


def _suggestion_outcomes(
    project: Project, search: Search, ranked: Sequence[advice.Match]
) -> Iterator[str]:
    ticket = search.entry.identity
    report, originals = project.tickets[ticket].report, project.originals(ticket)
    judged = advice.judge_duplicates(search, ranked)[: advice.MOST_DUPLICATES]
    shown = [match.ticket for match, _ in judged]
    named = [
        match.ticket
        for match, probability in judged
        if probability >= _SETTINGS.duplicate_probability
        and not advice.cites(report, project.tickets[match.ticket].key)
    ]
    for name, tickets in ("shown", shown), ("named", named):
        if tickets:
            yield name
        if np.isin(tickets, originals).any():
            yield f"{name} right"
    for earlier in named:
        yield from _pair_outcomes(project, ticket, earlier)


def _pair_outcomes(project: Project, ticket: int, earlier: int) -> Iterator[str]:
    yield "suggested"
    if earlier in project.originals(ticket):
        yield "linked"
    if project.is_duplicate(ticket, earlier):
        yield "confirmed"
    if label := _SAMPLE.get((project.tickets[ticket].key, project.tickets[earlier].key)):
        yield "read"
        if label["is_duplicate"]:
            yield "read as true"
