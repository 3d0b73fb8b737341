"""The files that hold a message or a piece of code that the report quotes."""

from zlib import crc32

import numpy as np

from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.lookups import points
from bot.locate.query import Query
from bot.search.arrays import Array, distinct, hashes
from bot.search.terms import Kind, is_sampled, triples


def quote_signals(query: Query, snapshot: Snapshot) -> dict[str, Array]:
    summary, prose, code, logs = (
        triples(hashes(map(crc32, map(bytes.lower, section.tokens)))) for section in query.sections
    )
    everything = np.concatenate([summary, prose, code, logs])

    def sampled(runs: Array) -> Array:
        quotes: Array = runs[is_sampled(runs)] | Kind.QUOTE.value
        return quotes

    keys = {
        "literal": everything | Kind.LITERAL.value,
        "literal_in_summary": summary | Kind.LITERAL.value,
        "quote_in_prose": sampled(np.concatenate([summary, prose])),
        "quote_in_code": sampled(code),
        "quote_in_logs": sampled(logs),
    }
    found = snapshot.view.postings_of_each(*map(distinct, keys.values()))
    return {name: points(each, snapshot) for name, each in zip(keys, found, strict=True)}
