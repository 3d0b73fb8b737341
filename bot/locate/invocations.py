"""Which files a file uses and is used by, from the stored invocation corpus."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bot.locate.index.snapshot import Snapshot
from bot.search.arrays import Array, find_sorted, total_by
from bot.search.terms import Kind
from bot.search.view import Postings

_MOST_DEFINERS = 30
_KIND = np.uint64(0xF << 32)


class Links(NamedTuple):
    """For each file, the symbols that it shares with one file. One that n define counts 1/n."""

    calls: Array
    references: Array
    """Types and imports."""

    @property
    def invocations(self) -> Array:
        """Without types a call is resolved by its name: to a file that is also referred to, or
        else to the only one that defines it."""
        linked: Array = ((self.calls > 0) & (self.references > 0)) | (self.calls >= 1)
        return linked


class Invocations:
    def __init__(self, snapshot: Snapshot) -> None:
        self._view = snapshot.view
        self.callees = lru_cache(maxsize=64)(self._callees)
        self.callers = lru_cache(maxsize=64)(self._callers)

    def neighbours(self, file: int) -> Array:
        linked: Array = self.callees(file).invocations | self.callers(file).invocations
        return linked

    def _callees(self, file: int) -> Links:
        uses = self._view.row("uses", file)
        symbols = uses[find_sorted(self._view.row("offers", file), uses) < 0]
        definers = self._view.postings(symbols)
        return self._links(file, symbols, definers, definers.frequencies)

    def _callers(self, file: int) -> Links:
        symbols = self._view.row("offers", file)
        definers = self._view.postings(symbols).frequencies
        distinctive = definers <= _MOST_DEFINERS
        users = self._view.postings(symbols[distinctive] | Kind.USE.value)
        return self._links(file, symbols[distinctive], users, definers[distinctive])

    def _links(self, file: int, symbols: Array, matches: Postings, definers: Array) -> Links:
        weights = (definers <= _MOST_DEFINERS) / np.maximum(definers, 1)
        is_call = symbols & _KIND == Kind.FUNCTION.value
        calls, references = (
            total_by(matches.documents, (weights * chosen)[matches.keys], self._view.size)
            for chosen in (is_call, ~is_call)
        )
        calls[file] = references[file] = 0
        return Links(calls, references)
