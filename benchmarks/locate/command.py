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


def run_locate(command: Path, project: Project, *options: str) -> str:
    globs = [f"--include={glob}" for glob in project.include]
    arguments = [
        str(command),
        "locate",
        f"--repo={project.repo}",
        "--format=jsonl",
        *globs,
        *options,
    ]
    return subprocess.check_output(arguments, input=as_rows(project.cases), text=True)


def locate(project: Project, *options: str, top: int = RANKING_DEPTH) -> list[Ranking]:
    output = run_locate(MANDELBOT, project, f"--top={top}", *options)
    return [json.loads(line)["files"] for line in output.splitlines()]


def judge(project: Project, rankings: Sequence[Ranking]) -> list[Outcome]:
    return [
        Outcome.of([file["path"] for file in ranking], case.fixed_files)
        for case, ranking in zip(project.cases, rankings, strict=True)
    ]
