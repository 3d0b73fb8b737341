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

_ONE_IN = 4
"""Every linked duplicate is replayed. Suggestions are counted on one ticket in so many."""
_LIKELY = RelatedConfig().duplicate_probability
_SAMPLE = read_labels(Path(__file__).with_name("sample.csv"))
"""Those suggestions, model-labelled from the two texts alone."""


def count_duplicates(project: Project) -> Counter[str]:
    counts, bm25 = Counter[str](), Bm25(project.reports)
    linked = {n for n in range(len(project.entries)) if len(project.originals(n))}
    sampled = range(0, len(project.entries), _ONE_IN)
    for search in progress(project.searches([*linked, *sampled]), project.name):
        ticket, ranked = search.entry.identity, advice.rank_duplicates(search)
        named = named_for(project, search, ranked)
        if ticket in linked:
            originals, report = project.originals(ticket), project.tickets[ticket].report
            for outcome, tickets in (
                ("duplicates", originals),
                ("found", [match.ticket for match in ranked]),
                ("found by BM25", bm25.search(report, ticket, advice.RANKED)),
                ("named right", named),
            ):
                counts[outcome] += bool(np.isin(tickets, originals).any())
        if ticket in sampled:
            counts["tickets"] += 1
            counts.update(each for earlier in named for each in _outcomes(project, ticket, earlier))
    return counts


def named_for(project: Project, search: Search, ranked: Sequence[advice.Match]) -> list[int]:
    report = project.tickets[search.entry.identity].report
    return [
        match.ticket
        for match, probability in advice.judge_duplicates(search, ranked)[: advice.MOST_DUPLICATES]
        if probability >= _LIKELY and not advice.cites(report, project.tickets[match.ticket].key)
    ]


def _outcomes(project: Project, ticket: int, earlier: int) -> Iterator[str]:
    yield "suggested"
    if project.is_duplicate(ticket, earlier):
        yield "confirmed"
    if label := _SAMPLE.get((project.tickets[ticket].key, project.tickets[earlier].key)):
        yield "read"
        if label["is_duplicate"]:
            yield "read as true"
