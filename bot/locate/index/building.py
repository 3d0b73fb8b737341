"""Indexing files on all cores."""

import gc
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from bot.display import progress
from bot.locate.index.extraction import extract
from bot.locate.selection import MAX_FILE_BYTES
from bot.locate.trees import File, Tree
from bot.processes import CAN_FORK, helpers_for, in_parallel
from bot.search.store import new_segment_path
from bot.search.terms import Lexicon

Batch = Mapping[File, int]
"""Files and their sizes."""

_BATCH_BYTES = 1_500_000
_BATCH_FILES = 2_000
_BATCHES_FOR_A_HELPER = 3  # with fewer, starting it takes as long as it saves
_MOST_TOKENS = 400_000


class Builder:
    """Writes a segment for each batch as it is done, so a kill loses little."""

    def __init__(self, tree: Tree, folder: Path) -> None:
        self._tree = tree
        self._folder = folder
        self._lexicon = Lexicon()

    def __reduce__(self) -> tuple[object, ...]:
        return Builder, (self._tree, self._folder)

    def build(self, sizes: Batch) -> None:
        shares = max(sum(sizes.values()) / _BATCH_BYTES, len(sizes) / _BATCH_FILES)
        helpers = helpers_for(int(shares) // _BATCHES_FOR_A_HELPER)
        batches = list(_batches(sizes, helpers))
        if helpers > 1:
            forks = CAN_FORK and threading.active_count() == 1
            with in_parallel(self._write_in_helper, batches, helpers, forks=forks) as written:
                list(progress(written, "Indexing", len(batches)))
        else:
            for batch in progress(batches, "Indexing") if len(batches) > 1 else batches:
                self.write(batch)

    def write(self, batch: Batch) -> None:
        if len(self._lexicon) > _MOST_TOKENS:
            self._lexicon = Lexicon()
        too_large = [(file, None) for file in batch if batch[file] > MAX_FILE_BYTES]
        contents = self._tree.read([file for file in batch if batch[file] <= MAX_FILE_BYTES])
        if files := [*too_large, *contents]:
            extract(files, self._lexicon).write(new_segment_path(self._folder))

    def _write_in_helper(self, batch: Batch) -> None:
        gc.disable()  # indexing makes millions of objects, and no cycles
        self.write(batch)


def _batches(sizes: Batch, helpers: int) -> Iterator[Batch]:
    """The last ones are smaller, so that the helpers end together."""
    batch: dict[File, int] = {}
    total, left = 0, sum(sizes.values())
    for file, size in sizes.items():
        batch[file] = size
        total, left = total + size, left - size
        is_a_share = helpers > 1 and total >= max(left / helpers, _BATCH_BYTES / 10)
        if is_a_share or total >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
            yield batch
            batch, total = {}, 0
    if batch:
        yield batch
