"""What all parts share: the inputs, a scratch folder, and the measuring of a process."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import click

from benchmarks.interfaces import meter
from benchmarks.locate.command import MANDELBOT
from bot.exports import Row
from training.classifier.examples import read_strictly

Argument = str | Path
PYTHON = (sys.executable, "-m", "benchmarks.interfaces.calls")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{_seconds(self.wall)} / {_seconds(self.cpu)} / {self.megabytes:,.0f}"


def _seconds(value: float) -> str:
    return f"{value:.1f}" if value >= 1 else f"{value:.2f}" if value >= 0.1 else f"{value:.4f}"


class Ended(NamedTuple):
    status: int
    output: str
    cost: Cost


@dataclass(frozen=True)
class Series:
    feature: str
    interface: str
    unit: str
    sizes: Sequence[float]
    costs: Sequence[Cost]
    """For a small input, a usual one, and one about ten times that."""
    is_streamed: bool = False

    def cpu_growth(self) -> float:
        return self._over_prediction([cost.cpu for cost in self.costs])

    def memory_growth(self) -> float:
        _, usual, large = peaks = [cost.megabytes for cost in self.costs]
        return large / usual if self.is_streamed else self._over_prediction(peaks)

    def _over_prediction(self, amounts: Sequence[float]) -> float:
        """Against a line through the smaller two, so that a slow start cannot hide a square."""
        (few, some, many), (small, usual, large) = self.sizes, amounts
        step = max(usual - small, usual / 10)  # A smaller one is lost in the noise.
        return large / (usual + step * (many - some) / (some - few))


def series(
    feature: str, interface: str, unit: str, sizes: Sequence[int], cost: Callable[[int], Cost]
) -> Series:
    return Series(feature, interface, unit, sizes, [cost(size) for size in sizes])


class Bench:
    def __init__(self, data: Path, repos: Path, scratch: Path) -> None:
        self._data, self._repos, self._scratch = data, repos, scratch
        self.processes = 0
        self._environment = os.environ | {"no_proxy": "127.0.0.1,localhost"}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has bytecode.
        self.empty_the_cache()

    @cached_property
    def corpus(self) -> list[Row]:
        """One tracker's reports of all kinds, oldest first."""
        return list(read_strictly(self._data / "corpus/titanium.jsonl.xz"))

    @cached_property
    def labelled(self) -> list[Row]:
        return list(read_strictly(self._data / "bugnonbug/herzig2013.jsonl.xz"))

    @cached_property
    def about_code(self) -> list[Row]:
        """The reports about `code`."""
        return [row for row in self.labelled if row.ticket.project == "JCR"]

    @cached_property
    def code(self) -> Path:
        """A repository whose files and history are in the index."""
        repo = self.repo("apache+jackrabbit")
        self.command("locate", "--repo", repo, "--summary", "It hangs")
        return repo

    def repo(self, name: str) -> Path:
        return self._repos / name / "repo"

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch))

    def empty_the_cache(self) -> None:
        self._environment["MANDELBOT_CACHE_DIR"] = str(self.folder())
        vars(self).pop("code", None)

    def command(self, *arguments: Argument) -> Cost:
        return _successful(self.run(MANDELBOT, *arguments)).cost

    def python(self, *arguments: Argument) -> Cost:
        """The time is that of the call alone; the memory is the whole process's."""
        _, output, cost = _successful(self.run(*PYTHON, *arguments))
        wall, cpu = map(float, output.split()[-2:])
        return Cost(wall, cpu, cost.megabytes)

    def run(self, *command: Argument) -> Ended:
        return finished(self.start(*command))

    def start(self, *command: Argument) -> "subprocess.Popen[str]":
        self.processes += 1
        return subprocess.Popen(
            [sys.executable, "-I", "-S", meter.__file__, *command],
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


def finished(process: "subprocess.Popen[str]") -> Ended:
    output, _, figures = process.communicate()[0].rstrip().rpartition("\n")
    return Ended(process.returncode, output, Cost(*map(float, figures.split())))


def _successful(ended: Ended) -> Ended:
    if ended.status:
        raise click.ClickException(f"exit status {ended.status}: {ended.output[-1000:]}")
    return ended
