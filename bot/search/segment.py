"""A segment: some documents and their inverted index, in one file that never changes."""

import json
import mmap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np

from bot.files import replacing
from bot.search.arrays import Array, Ragged, distinct, positions_of, run_starts

FORMAT = 2
MOST_DOCUMENTS = 65_535
_CHECKSUM_BYTES = 4
_PLAIN_ARRAYS = ("ids", "numbers", "keys", "starts", "documents", "counts")


class Occurrences:
    """Collects where keys occur. Each key of a document is counted in up to four fields."""

    def __init__(self) -> None:
        self._packed: list[Array] = []

    def add(self, keys: Array, documents: Array, field: Array | int = 0) -> None:
        self._packed.append(keys << np.uint64(18) | (documents << 2 | field).astype(np.uint64))

    def add_once(self, keys: Array, documents: Array, field: int) -> None:
        """As `add`, but repeats within this call count once."""
        self.add(keys, documents, field)
        self._packed[-1] = distinct(self._packed[-1])

    def count(self) -> tuple[Array, Array, Array]:
        """Keys in order, their documents, and the four counts as the bytes of one number."""
        packed = np.concatenate(self._packed)
        packed.sort()
        starts = run_starts(packed)
        counts = np.minimum(np.diff(starts, append=len(packed)), 255).astype("<u4")
        packed = packed[starts]
        counts <<= (packed & np.uint64(3)).astype("<u4") * 8
        packed >>= np.uint64(2)
        starts = run_starts(packed)
        packed = packed[starts]
        totals = np.add.reduceat(counts, starts, dtype="<u4")
        return packed >> np.uint64(16), packed.astype(np.uint16), totals


def by_field(counts: Array) -> Array:
    return counts.view(np.uint8).reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class Segment:
    ids: Array
    numbers: Array
    """A row for each document."""
    lists: Mapping[str, Ragged]
    """Each has a row for each document."""
    keys: Array
    starts: Array
    """Where each key's postings begin in `documents` and `counts`."""
    documents: Array
    counts: Array

    @cached_property
    def by_id(self) -> tuple[Array, Array]:
        """The ids in order, and their rows."""
        rows = np.argsort(self.ids)
        return self.ids[rows], rows

    @classmethod
    def build(
        cls,
        ids: Array,
        numbers: Array,
        lists: Mapping[str, Ragged],
        postings: tuple[Array, Array, Array],
    ) -> Self:
        keys, documents, counts = postings
        starts = run_starts(keys)
        bounds = np.append(starts, len(keys)).astype(np.int32)
        return cls(ids, numbers, lists, keys[starts], bounds, documents, counts)

    @classmethod
    def merge(cls, segments: Sequence[Self], wanted: Array | None = None) -> Self:
        """One copy of each document, or only of those with the `wanted` ids."""
        ids, kept = np.unique(np.concatenate([s.ids for s in segments]), return_index=True)
        if wanted is not None:
            kept = kept[np.isin(ids, wanted)]
        kept.sort()
        firsts = np.cumsum([0, *(len(s.ids) for s in segments)])
        renumbered = positions_of(kept, firsts[-1]).astype(np.int32)
        documents = np.concatenate(
            [renumbered[first:][s.documents] for first, s in zip(firsts, segments, strict=False)]
        )
        keys = np.concatenate([np.repeat(s.keys, np.diff(s.starts)) for s in segments])
        order = np.argsort(keys, kind="stable")
        if len(kept) < firsts[-1]:
            order = order[documents[order] >= 0]
        counts = np.concatenate([s.counts for s in segments])
        return cls.build(
            np.concatenate([s.ids for s in segments])[kept],
            np.concatenate([s.numbers for s in segments])[kept],
            {
                name: Ragged.join([s.lists[name] for s in segments]).take(kept)
                for name in segments[0].lists
            },
            (keys[order], documents.astype(np.uint16)[order], counts[order]),
        )

    def write(self, path: Path) -> None:
        """The file appears whole or not at all. After a power cut, its checksum tells."""
        arrays = {name: getattr(self, name) for name in _PLAIN_ARRAYS}
        for name, rows in self.lists.items():
            arrays |= {f"{name}.values": rows.values, f"{name}.offsets": rows.offsets}
        header = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
        parts: list[bytes | memoryview] = [json.dumps(header).encode() + b"\n"]
        parts += (np.ascontiguousarray(array).data for array in arrays.values())
        checksum = 0
        with replacing(path) as draft, draft.open("wb") as file:
            for part in parts:
                for piece in bytes(-file.tell() % 8), part:
                    file.write(piece)
                    checksum = crc32(piece, checksum)
            file.write(checksum.to_bytes(_CHECKSUM_BYTES))

    @classmethod
    def open(cls, path: Path) -> Self:
        """Maps the file, so processes share its memory. A damaged file raises ValueError."""
        with path.open("rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        content = memoryview(memory)
        if crc32(content[:-_CHECKSUM_BYTES]) != int.from_bytes(content[-_CHECKSUM_BYTES:]):
            raise ValueError(f"{path} is damaged")
        header = json.loads(memory.readline())
        position, arrays = memory.tell(), {}
        for name, (dtype, shape) in header.items():
            position += -position % 8
            arrays[name] = np.frombuffer(memory, dtype, np.prod(shape), position).reshape(shape)
            position += arrays[name].nbytes
        names = [name.removesuffix(".values") for name in arrays if name.endswith(".values")]
        lists = {n: Ragged(arrays[f"{n}.values"], arrays[f"{n}.offsets"]) for n in names}
        return cls(lists=lists, **{name: arrays[name] for name in _PLAIN_ARRAYS})
