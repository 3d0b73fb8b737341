"""The newest ancestors of any commit. Each commit is read from git once, and stored."""

from heapq import heappop, heappush
from itertools import pairwise

import numpy as np

from bot.git.objects import Git
from bot.locate.history.commits import Number, commit_id, extract
from bot.locate.index.cache import cache_folder
from bot.search.arrays import Array, hashes
from bot.search.segment import Segment
from bot.search.store import Store
from bot.search.terms import Lexicon
from bot.search.view import View

_FIRST_READ = 100
_LONGEST_READ = 5_000


class CommitLog:
    def __init__(self, git: Git, depth: int) -> None:
        self._git = git
        self._depth = depth
        # A shallow clone hides parents, and shows them again when it is deepened.
        name = git.root / git.prefix / git.shallow_boundary()
        self._store = Store(cache_folder(name, "history"))
        self._graph: dict[int, tuple[float, list[int]]] = {}
        self._unsaved: list[Segment] = []
        self._learn_stored()

    def ancestors(self, commit: str) -> View:
        """The commit and its ancestors, newest first."""
        ids = self._walk(commit_id(commit))
        if self._unsaved:
            with self._store.writing():
                while self._unsaved:
                    self._store.add(self._unsaved.pop())
                self._store.tidy(ids)
        view = self._store.view(ids)
        if not view.is_stored.all():  # they were dropped from the cache since we saw them
            self._learn_stored()
            return self.ancestors(commit)
        return view

    def _walk(self, head: int) -> Array:
        """In the order of `git log`, which is slower to ask."""
        graph, seen = self._graph, set()
        order: list[int] = []
        frontier: list[tuple[float, int]] = []
        parents, read_size = [head], _FIRST_READ
        for remaining in range(self._depth, 0, -1):
            for parent in parents:
                if parent not in seen:
                    seen.add(parent)
                    if parent not in graph:
                        self._read(parent, min(read_size, remaining))
                        read_size = min(read_size * 4, _LONGEST_READ)
                    heappush(frontier, (graph[parent][0], parent))
            if not frontier:
                break
            order.append(newest := heappop(frontier)[1])
            parents = graph[newest][1]
        return hashes(order)

    def _read(self, commit: int, count: int) -> None:
        ancestors = self._git.ancestors(f"{commit:016x}", count)
        unknown = [ancestor for ancestor in ancestors if commit_id(ancestor) not in self._graph]
        self._unsaved.append(extract(self._git.commits(unknown), Lexicon()))
        self._learn(self._unsaved[-1])

    def _learn_stored(self) -> None:
        self._graph.clear()
        for segment in self._store.segments:
            self._learn(segment)

    def _learn(self, segment: Segment) -> None:
        parents = segment.lists["parents"]
        flat = parents.values.tolist()
        rows = [flat[start:end] for start, end in pairwise(parents.offsets.tolist())]
        ages = np.negative(segment.numbers[:, Number.TIME]).tolist()
        self._graph.update(zip(segment.ids.tolist(), zip(ages, rows, strict=True), strict=True))
