"""A folder of segments. Readers take no lock; writers take turns, and may be killed at any time."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.errors import MandelbotError
from bot.search.arrays import Array
from bot.search.segment import MOST_DOCUMENTS, Segment
from bot.search.view import View

_IDLE_SECONDS = 30 * 86_400
_TINY_POSTINGS = 30_000
_MOST_MERGED_POSTINGS = 8_000_000  # bounds the memory of a merge
_SPARE_POSTINGS = 30_000_000  # about 500 MB
_SPARE_SHARE = 2


def new_segment_path(folder: Path) -> Path:
    return folder / f"{os.urandom(8).hex()}.segment"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._segments: dict[Path, Segment] = {}
        self._refresh()

    @property
    def segments(self) -> list[Segment]:
        return list(self._segments.values())

    def view(self, ids: Array) -> View:
        return View(self.segments, ids)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Waits for other writers, and takes in what they wrote."""
        from filelock import FileLock

        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                for unfinished in self.folder.glob("*.part"):
                    unfinished.unlink(missing_ok=True)
                self._remove_idle_stores()
                self._refresh()
                yield
        except OSError as error:
            raise MandelbotError(
                f"Cannot write the index in {self.folder}: {error.strerror}. "
                "MANDELBOT_CACHE_DIR moves it."
            ) from error

    def add(self, segment: Segment) -> None:
        path = new_segment_path(self.folder)
        segment.write(path)
        self._segments[path] = Segment.open(path)

    def tidy(self, in_use: Array) -> None:
        """Keeps segments few, and documents that are not in use within a bound."""
        self._refresh()
        if self._is_overgrown(in_use):
            for path in list(self._segments):
                self._replace([path], in_use)
        while len(group := self._mergeable()) > 1:
            self._replace(group)

    def _is_overgrown(self, in_use: Array) -> bool:
        total = sum(len(segment.documents) for segment in self.segments)
        if total <= _SPARE_POSTINGS:
            return False
        used = self.view(in_use).count_postings()
        return total - used > max(_SPARE_POSTINGS, _SPARE_SHARE * used)

    def _mergeable(self) -> list[Path]:
        """Like sizes merge, so a posting is rewritten only a logarithmic number of times."""
        group: list[Path] = []
        postings = documents = 0
        for path, segment in sorted(self._segments.items(), key=lambda s: len(s[1].documents)):
            size = len(segment.documents)
            fits = (
                postings + size <= _MOST_MERGED_POSTINGS
                and documents + len(segment.ids) <= MOST_DOCUMENTS
            )
            if not fits or size > 2 * postings + _TINY_POSTINGS:
                if len(group) > 1:
                    break
                group, postings, documents = [], 0, 0
            group.append(path)
            postings, documents = postings + size, documents + len(segment.ids)
        return group

    def _replace(self, paths: Sequence[Path], wanted: Array | None = None) -> None:
        merged = Segment.merge([self._segments[path] for path in paths], wanted)
        if len(merged.ids):
            self.add(merged)
        for path in paths:
            del self._segments[path]
            path.unlink(missing_ok=True)  # readers that have mapped it keep it

    def _refresh(self) -> None:
        segments = {}
        for path in sorted(self.folder.glob("*.segment")):
            with suppress(FileNotFoundError):  # merged away since the listing
                try:
                    segments[path] = self._segments.get(path) or Segment.open(path)
                except ValueError:
                    path.unlink()  # damaged: its documents are indexed again
        self._segments = segments
        with suppress(OSError):
            os.utime(self.folder)

    def _remove_idle_stores(self) -> None:
        for folder in self.folder.parent.glob("*-index"):
            with suppress(OSError):
                if folder != self.folder and time.time() - folder.stat().st_mtime > _IDLE_SECONDS:
                    shutil.rmtree(folder)
