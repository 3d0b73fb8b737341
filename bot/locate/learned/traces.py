"""The files in the report's stack traces, and how near each is to the failure."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bot.locate import paths
from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.lookups import longest_matches
from bot.search.arrays import Array, find_sorted, hashes, most_by, total_by
from bot.search.terms import Kind, name_hash
from bot.text.frames import Frame

_MOST_FRAMES = 150
_MOST_NAMESAKES = 20


class Trace:
    """All of a report's frames, matched with the files."""

    def __init__(self, frames: Sequence[Frame], snapshot: Snapshot) -> None:
        self._frames, self._snapshot = frames[:_MOST_FRAMES], snapshot
        self._found = found = longest_matches(list(map(_frame_keys, self._frames)), snapshot)
        self._is_ours = (found.frequencies > 0) & (found.frequencies <= _MOST_NAMESAKES)

    def facts(self) -> dict[str, float]:
        ours = int(self._is_ours.sum())
        return {"our_frames": ours, "other_frames": len(self._frames) - ours}

    def frames_in(self, file: int) -> list[Frame]:
        """Those nearest to the failure first."""
        own = self._found.keys[(self._found.documents == file) & self._is_ours[self._found.keys]]
        return [self._frames[n] for n in sorted(own.tolist())]

    def signals(self) -> dict[str, Array]:
        frames, found, snapshot = self._frames, self._found, self._snapshot
        shares = 1 / found.frequencies[found.keys]
        depths = np.array([frame.depth for frame in frames], int)
        traces, is_ours = np.cumsum(depths == 0), self._is_ours.astype(float)
        above = ((traces[:, None] == traces) & (depths[:, None] > depths)) @ is_ours
        below = ((traces[:, None] == traces) & (depths[:, None] < depths)) @ is_ours
        functions = hashes(Kind.FUNCTION | name_hash(frame.function or "") for frame in frames)
        defined = snapshot.view.postings(functions)
        cells = np.sort(defined.keys * snapshot.size + defined.documents)
        confirmed = find_sorted(cells, found.keys * snapshot.size + found.documents) >= 0

        def most(by_frame: Array, weights: Array = shares) -> Array:
            return most_by(found.documents, by_frame[found.keys] * weights, snapshot.size)

        return {
            "in_trace": most(np.ones(len(frames))),
            "frame": most(1 / (1 + above)),
            "frame_innermost": most(above == 0),
            "frame_depth": most(1 / np.sqrt(1 + depths)),
            "frame_confirmed": most(1 / np.sqrt(1 + above), confirmed * np.sqrt(shares)),
            "frame_outermost": most(1 / (1 + below)),
            "frame_first_trace": most(1 / (1 + above) / np.maximum(traces, 1)),
            "frame_last_trace": most(1 / (1 + above) / (1 + traces.max(initial=0) - traces)),
            "frames": total_by(found.documents, shares, snapshot.size),
        }


@lru_cache(maxsize=10_000)
def _frame_keys(frame: Frame) -> list[int]:
    """From the vaguest to the most exact."""
    qualifier = paths.segments_of((frame.qualifier or "").partition("$")[0])
    if not frame.path:
        function = [Kind.FUNCTION | name_hash(frame.function)] if frame.function else []
        return paths.suffix_keys(qualifier) or function
    segments = paths.segments_of(f"/{frame.path}")
    return paths.suffix_keys(qualifier[:-1] + segments if len(segments) == 1 else segments)
