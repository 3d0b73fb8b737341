"""Report -> Verdict, with no network and no database."""

from pathlib import Path
from typing import Protocol

from bot.classify import Classifier
from bot.report import Report
from bot.taxonomy import NONBUG
from bot.verdict import Classification, Suspect, Verdict


class FileFinder(Protocol):
    def locate(self, report: Report, *, top: int) -> tuple[Suspect, ...]: ...


class Triager:
    """`repo` is a repository's path, or a `Locator` with settings of its own."""

    def __init__(
        self, repo: str | Path | FileFinder | None = None, classifier: Classifier | None = None
    ) -> None:
        if isinstance(repo, str | Path):
            from bot.locate import Locator

            repo = Locator(Path(repo))
        self._finder = repo
        self.classifier = classifier or Classifier()

    def triage(self, report: Report, *, top: int = 10) -> Verdict:
        return self.add_files(report, self.classifier.classify([report])[0], top=top)

    def add_files(self, report: Report, classification: Classification, *, top: int) -> Verdict:
        if self._finder is None or classification.label == NONBUG:
            return Verdict(classification)
        return Verdict(classification, self._finder.locate(report, top=top))
