"""What a team has said of its reports: in the tracker, on the review page, and in files."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from bot.classify.report_words import DESCRIPTION_CHARACTERS
from bot.errors import InputError
from bot.exports import ColumnChoices
from bot.report import Report
from training.classifier.examples import Example, checked_label, normalized_summary, read_strictly

FEWEST_TO_COMPARE = 30
MOST_TO_COMPARE = 1_000
_HELD_BACK_ONE_IN = 5


@dataclass(frozen=True, slots=True)
class Label:
    report: Report
    path: str | None
    removed: frozenset[str] = frozenset()
    """Classes of which someone said "not this", and nothing more."""
    given_at: float = 0
    ticket: int | None = None
    """Its row in the database, if it came from there."""

    @property
    def example(self) -> Example:
        return Example(self.report, self.path or "")

    @property
    def marks(self) -> set[str]:
        """By which a bundle knows it again, also after an edit, or when it was filed twice."""
        return {_digest(self.report), *([f"#{self.ticket}"] if self.ticket else [])}


def read_labels(files: Iterable[Path], columns: ColumnChoices = ()) -> Iterator[Label]:
    for file in files:
        rows = list(read_strictly(file, columns))
        if not rows:
            raise InputError(f"{file} holds no reports.")
        for row in rows:
            report = row.ticket.report
            path = checked_label(row.extra.get("label"), f"{file}, line {row.line}")
            if not row.ticket.is_restricted:
                yield Label(
                    report, path, given_at=report.created.timestamp() if report.created else 0
                )


def merged(labels: Iterable[Label]) -> list[Label]:
    """The last one given for each report, oldest first.

    Those without a date are shuffled, since a file may be sorted by class.
    """
    last = {text_of(each.report): each for each in labels}
    return sorted(last.values(), key=lambda each: (each.given_at, _digest(each.report)))


def marks_of(labels: Iterable[Label]) -> frozenset[str]:
    return frozenset(mark for label in labels for mark in label.marks)


def unseen(labels: Iterable[Label], marks: Set[str]) -> list[Label]:
    return [label for label in labels if label.marks.isdisjoint(marks)]


def hold_back(labels: Sequence[Label], seen: Set[str]) -> list[Label]:
    """Some of the newest that the active bundle has not seen, to compare the candidate on.

    Of each two, one is learned: the newest labels are the team's own feedback, and the reason
    to train at all.
    """
    if len(labels) < 2 * FEWEST_TO_COMPARE:
        return []
    fresh = unseen(labels, seen)
    count = min(max(len(fresh) // _HELD_BACK_ONE_IN, FEWEST_TO_COMPARE), MOST_TO_COMPARE)
    newest = fresh[::-1][: 2 * count]
    # By digest, since labels may come in a pattern. The very newest is always learned.
    learned = newest[:1] + [
        max(newest[at : at + 2], key=lambda each: _digest(each.report))
        for at in range(2, len(newest), 2)
    ]
    if len(newest) > count:
        learned = learned[: len(newest) - count]
    elif labels[-1] not in fresh:  # they are those that were held back last time
        learned = []
    return unseen(newest[::-1], marks_of(learned))


def text_of(report: Report) -> tuple[str, str]:
    """As far as the classifier reads it."""
    return report.summary, report.description[:DESCRIPTION_CHARACTERS]


def _digest(report: Report) -> str:
    return blake2b(normalized_summary(report).encode(), digest_size=8).hexdigest()
