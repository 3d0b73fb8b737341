"""Reports through `mandelbot locate`, with nothing but what its input rows may hold."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bot.replay.cases import Case
from bot.replay.metrics import RANKING_DEPTH, Outcome
from training.ranker.sets import Project

MANDELBOT = Path(sys.executable).with_name("mandelbot")
Ranking = list[dict[str, Any]]


def as_rows(cases: Sequence[Case]) -> str:
    keys = ("id", "summary", "description", "revision")
    return "".join(json.dumps({k: getattr(c.report, k) for k in keys}) + "\n" for c in cases)


def locate(project: Project, *options: str | Path, top: int = RANKING_DEPTH) -> list[Ranking]:
    globs = [f"--include={glob}" for glob in project.include]
    command = [MANDELBOT, "locate", "--repo", project.repo, f"--top={top}", "--format=jsonl"]
    rows = as_rows(project.cases)
    output = subprocess.check_output([*command, *globs, *options], input=rows, text=True)  # type: ignore[list-item]
    return [json.loads(line)["files"] for line in output.splitlines()]


def judge(project: Project, rankings: Sequence[Ranking]) -> list[Outcome]:
    return [
        Outcome.of([file["path"] for file in ranking], case.fixed_files)
        for case, ranking in zip(project.cases, rankings, strict=True)
    ]
