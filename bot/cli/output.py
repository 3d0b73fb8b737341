"""Writes one result per report: as a table to read, as JSON Lines or as CSV."""

import csv
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from bot.printable import one_line
from bot.taxonomy import lineage
from bot.verdict import Classification, Suspect

_SUMMARY_WIDTH = 70


@dataclass(frozen=True, slots=True)
class Result:
    """None marks a part that the command does not produce."""

    id: str | None
    summary: str = ""
    classification: Classification | None = None
    files: tuple[Suspect, ...] | None = None
    error: str | None = None


def writer(output_format: str) -> Callable[[Result], object]:
    if output_format == "jsonl":
        return lambda result: sys.stdout.write(json.dumps(_as_json(result)) + "\n")
    if output_format == "csv":
        table = csv.writer(sys.stdout)
        table.writerow(["id", "summary", "label", "probability", "evidence", "files", "error"])
        return lambda result: table.writerow(map(spreadsheet_text, _as_cells(result)))
    return lambda result: click.echo("\n".join(_as_lines(result)))


def spreadsheet_text(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _as_json(result: Result) -> dict[str, Any]:
    row: dict[str, Any] = {"id": result.id}
    if result.error is not None:
        row["error"] = result.error
    if found := result.classification:
        row["label"] = found.label
        row["probabilities"] = {path: round(p, 6) for path, p in found.probabilities.items()}
        row["evidence"] = found.evidence
    if result.files is not None:
        row["files"] = [_file_as_json(file) for file in result.files]
    return row


def _file_as_json(file: Suspect) -> dict[str, Any]:
    names = ("path", "score", "reasons", "probability", "function", "line", "repository")
    return {name: value for name in names if (value := getattr(file, name)) is not None}


def _as_cells(result: Result) -> list[str]:
    found = result.classification
    cells = [
        result.id or "",
        result.summary,
        (found and found.label) or "",
        f"{_path_probability(found):.3f}" if found and found.label else "",
        " | ".join(found.evidence) if found else "",
        " | ".join(file.path for file in result.files or ()),
        result.error or "",
    ]
    return [one_line(cell) for cell in cells]


def _as_lines(result: Result) -> list[str]:
    columns = [f"{result.id or '-':<12}"]
    if found := result.classification:
        chance = f"{_path_probability(found):.0%}" if found.label else ""
        columns.append(f"{found.label or 'unsure':<18} {chance:>4}")
    columns.append(f"error: {result.error}" if result.error else _shortened(result.summary))
    lines = ["  ".join(columns)]
    if found and found.evidence:
        lines.append("    because: " + ", ".join(f'"{phrase}"' for phrase in found.evidence))
    files = result.files or ()
    places = [f"{f.path}:{f.line} {f.function}" if f.function else f.path for f in files]
    width = max(map(len, places), default=0)
    lines += [
        f"  {rank:>3}. {file.score:.2f}  {place:<{width}}  {'; '.join(file.reasons)}".rstrip()
        for rank, (file, place) in enumerate(zip(files, places, strict=True), start=1)
    ]
    return [one_line(line) for line in lines]


def _path_probability(found: Classification) -> float:
    probability = 1.0
    for path in lineage(found.label or ""):
        probability *= found.probabilities[path]
    return probability


def _shortened(summary: str) -> str:
    return summary if len(summary) <= _SUMMARY_WIDTH else summary[: _SUMMARY_WIDTH - 3] + "..."
