"""`mandelbot train --from-scratch`."""

from dataclasses import dataclass
from pathlib import Path

import click

from bot.errors import InputError, MandelbotError
from bot.text.backend import load_backend
from training.classifier.backends import validate_backend
from training.classifier.datasets import BaseData, is_development, load_base_data
from training.classifier.distillation import (
    Opinions,
    ask_teacher,
    load_opinions,
    read_probabilities,
    save_opinions,
)
from training.classifier.recipes import build_paper, build_shared


@dataclass(frozen=True, slots=True)
class Teaching:
    teacher: str
    reports: int | None
    saved: Path | None

    def opinions(self, data: BaseData, folder: Path) -> Opinions:
        if self.saved and self.saved.exists():
            return load_opinions(self.saved)
        if self.reports == 0:
            return {}
        for path in sorted(folder.glob("teacher/*.csv*")):
            return read_probabilities(path)
        if self.saved and not self.saved.parent.is_dir():
            raise InputError(f"Cannot write {self.saved}: there is no such folder.")
        opinions = ask_teacher(self.teacher, data, self.reports)
        if self.saved:
            save_opinions(opinions, self.saved)
        return opinions


def write_base(
    folder: Path,
    repos: Path | None,
    output: Path,
    recipe: str,
    teaching: Teaching,
    stanza_models: Path | None,
) -> None:
    stanza = load_backend("stanza", stanza_models) if stanza_models else None
    data = load_base_data(folder, repos)
    if recipe == "paper":
        bundle = build_paper(data, load_backend())
    else:
        bundle = build_shared(data, load_backend(), teaching.opinions(data, folder))
    bundle.save(output)  # now, so that a failing validation loses nothing
    if stanza:
        reports = [example.report for example in data.human if is_development(example)]
        bundle = validate_backend(bundle, stanza, reports)
        bundle.save(output)
    click.echo(f"Wrote bundle {bundle.checksum[:12]} to {output}.")
    if stanza and stanza.name not in bundle.manifest.backends:
        agreement = bundle.manifest.metrics[f"{stanza.name}_agreement"]
        raise MandelbotError(
            f"Stanza led to the same class for only {agreement:.0%} of the reports, "
            "so the bundle takes the built-in backend alone."
        )
