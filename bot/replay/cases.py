"""Reports whose fixes are known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bot.errors import InputError
from bot.exports import BadRow, ColumnChoices, Row, read_rows
from bot.report import Report


@dataclass(frozen=True, slots=True)
class Case:
    report: Report
    """Its revision is the commit before the fix, where that is known."""
    fixed_files: frozenset[str]
    repository: str | None = None


def read_cases(path: Path, columns: ColumnChoices = ()) -> Iterator[Case]:
    """Leaves out reports whose fixes only add files: no ranking could hold those."""
    for row in read_rows(path, columns):
        if isinstance(row, BadRow):
            raise InputError(f"{path}, line {row.line}: {row.error}")
        if (case := _case(row, path)).fixed_files:
            yield case


def _case(row: Row, path: Path) -> Case:
    files = row.extra.get("fixed_files_at_base", row.extra.get("fixed_files"))
    if not isinstance(files, list) or not all(isinstance(file, str) for file in files):
        raise InputError(f'{path}, line {row.line}: "fixed_files" must be a list of paths.')
    report = row.ticket.report
    revision = report.revision or row.extra.get("base_commit")
    revision = None if revision is None else str(revision)
    return Case(replace(report, revision=revision), frozenset(files), row.extra.get("repo"))
