"""Projects' tickets in the order of filing, with the trackers' own duplicate links."""

import csv
import json
import lzma
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bot.related.archive import Archive, Entry
from bot.related.search import Search
from bot.related.terms import read_terms
from bot.report import Report
from bot.search.arrays import Array

DEVELOPMENT = {
    "apache-hadoop-family": ("AMQ", "HADOOP", "HIVE", "YARN"),
    "apache-high-impact": ("CAMEL", "DERBY"),
    "titanium": ("ALOY",),
}
JUDGED = {
    "apache-hadoop-family": DEVELOPMENT["apache-hadoop-family"],
    "gitbugs": ("HADOOP",),
    "titanium": ("ALOY", "DAEMON", "MOD"),
}
"""The projects of the model-labelled pairs."""
HELD_OUT = {
    "apache-hadoop-family": ("HDFS", "MAPREDUCE", "STORM", "ZOOKEEPER"),
    "fieldtrip": ("FieldTrip",),
    "gitbugs": ("SeaMonkey",),
    "titanium": ("TIMOB",),
}


@dataclass(frozen=True)
class Project:
    name: str
    reports: list[Report]
    entries: list[Entry]
    """A ticket's identity is its position."""
    groups: Array
    """Tickets that links join, directly or not, have the same number."""
    lacks_link: Array
    """Closed as a duplicate, but the data does not say of what. That holds for most duplicates."""

    def originals(self, ticket: int) -> Array:
        return np.flatnonzero(self.groups[:ticket] == self.groups[ticket])

    def confirms(self, ticket: int, earlier: Array) -> Array:
        """Linked to the ticket, or one of the two was closed as a duplicate and has no link."""
        is_linked = self.groups[earlier] == self.groups[ticket]
        confirmed: Array = is_linked | self.lacks_link[earlier] | self.lacks_link[ticket]
        return confirmed

    def replay(self, start: int = 0, end: int | None = None) -> Iterator[Search]:
        """Each ticket's search, in an archive that holds only those before it."""
        archive = Archive()
        for entry in self.entries[start:end]:
            yield Search(archive, entry)
            archive.add([entry])

    def searches(self, tickets: Iterable[int]) -> Iterator[Search]:
        """As `replay`, for some tickets in rising order."""
        archive = Archive()
        for ticket in tickets:
            archive.add(self.entries[archive.size : ticket])
            yield Search(archive, self.entries[ticket])


def read_projects(data: Path, chosen: Mapping[str, Sequence[str]]) -> Iterator[Project]:
    for file, names in chosen.items():
        with lzma.open(data / "corpus" / f"{file}.jsonl.xz") as lines:
            rows = list(map(json.loads, lines))
        is_dated = np.array([bool(row["created"]) for row in rows])
        groups = _groups(rows)
        sizes = np.bincount(groups, is_dated)
        for row, group in zip(rows, groups, strict=True):
            is_duplicate = (row.get("resolution") or "").lower() == "duplicate"
            row |= {"group": group, "lacks_link": is_duplicate and sizes[group] < 2}
        for name in names:
            dated = [row for row in rows if row["project"] == name and row["created"]]
            yield _project(name, sorted(dated, key=lambda row: row["created"]))


def read_labels(path: Path) -> dict[tuple[str, str], dict[str, int]]:
    """A file of labelled pairs, by the keys of the later ticket and the earlier."""
    rows = csv.DictReader(path.read_text().splitlines())
    return {
        (row.pop("later"), row.pop("earlier")): {name: int(cell) for name, cell in row.items()}
        for row in rows
    }


def _groups(rows: Sequence[Mapping[str, str]]) -> Array:
    numbers = {row["id"]: number for number, row in enumerate(rows)}
    targets = [numbers.get(row.get("duplicate_of", ""), own) for own, row in enumerate(rows)]
    links = coo_array((np.ones(len(rows)), (range(len(rows)), targets)), (len(rows), len(rows)))
    groups: Array = connected_components(links, directed=False)[1]
    return groups


def _project(name: str, rows: Sequence[Mapping[str, str]]) -> Project:
    reports = [Report(row["summary"], row["description"], row["id"]) for row in rows]
    entries = [
        Entry(
            number,
            datetime.fromisoformat(row["created"]).timestamp(),
            [part for part in (row.get("component") or "").split(", ") if part],
            read_terms(report),
        )
        for number, (row, report) in enumerate(zip(rows, reports, strict=True))
    ]
    return Project(
        name,
        reports,
        entries,
        *(np.array([row[key] for row in rows]) for key in ("group", "lacks_link")),
    )
