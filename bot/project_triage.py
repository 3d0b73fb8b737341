"""Triage as the config describes it: its model, its repositories, and each project's share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bot.classify import Classifier
from bot.classify.bundle import Bundle
from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.errors import MandelbotError
from bot.locate import Locator
from bot.related.people import owners_of
from bot.report import FixedReport, Report
from bot.repositories import Repository
from bot.text.backend import TextBackend, load_backend
from bot.ticket import Ticket
from bot.triage import FileFinder, Triager
from bot.verdict import Culprit, Person, Suspect, Verdict

RANKER_FILE = "ranker.onnx"
"""In a bundle whose ranker was adapted to the team's fixes."""
LEARNED_UNTIL = "ranker_learned_until"
_FILES_KEPT = 10


class Codebase:
    """One configured repository, kept up to date, with its locator."""

    def __init__(self, name: str, config: Config, backend: TextBackend, model: Path | None) -> None:
        self._model = model
        self.name = name
        self._config = config
        self._backend = backend
        self._repository = Repository(name, config.repositories[name], config.state_folder)
        self._fixed: Sequence[FixedReport] = ()

    def learn_from(self, fixed: Sequence[FixedReport]) -> None:
        if fixed is not self._fixed and (fixed or self._fixed) and self._repository.refresh():
            self.locator.remember(fixed)
            self._fixed = fixed

    def index(self) -> int:
        if not self._repository.refresh():
            return 0
        with self._repository.being_read():
            return self.locator.index(self._repository.revision_for(None))

    def suspects(
        self, report: Report, ticket: Ticket, top: int, at: str | None = None
    ) -> list[Suspect]:
        """`at` is a commit to search in place of the ticket's version."""
        if not self._repository.refresh():
            return []
        revision = at or self._repository.revision_for(ticket.affected_version)
        with self._repository.being_read():
            found = self.locator.locate(report, top=top, revision=revision, **_hints(ticket))
        nested = self._repository.submodule_paths(revision) if revision else ()
        return [
            replace(suspect, repository=self.name, is_in_submodule=suspect.path.startswith(nested))
            for suspect in found
        ]

    def culprit(self, report: Report, ticket: Ticket, revision: str | None) -> Culprit | None:
        with self._repository.being_read():
            found = self.locator.culprit(report, revision=revision, **_hints(ticket))
        return found and replace(found, repository=self.name)

    @cached_property
    def locator(self) -> Locator:
        settings = self._config.repositories[self.name]
        return Locator(
            self._repository.path,
            ranker=self._config.ranker,
            include=settings.include,
            exclude=settings.exclude,
            history_depth=settings.history_depth,
            backend=self._backend,
            model=self._model,
        )


def _hints(ticket: Ticket) -> dict[str, str | None]:
    component = " ".join(ticket.components or ()) or None
    return {"component": component, "version": ticket.affected_version}


@dataclass(frozen=True)
class _TicketFiles:
    ticket: Ticket
    codebases: Sequence[Codebase]
    commits: Mapping[str, str]

    def locate(self, report: Report, *, top: int) -> tuple[Suspect, ...]:
        found = [
            suspect
            for code in self.codebases
            for suspect in code.suspects(report, self.ticket, top, self.commits.get(code.name))
        ]
        return tuple(sorted(found, key=lambda suspect: -suspect.score)[:top])

    def people(self, files: Sequence[Suspect]) -> tuple[Person, ...]:
        """In the repository of the likeliest file."""
        for code in self.codebases:
            if files and code.name == files[0].repository:
                return owners_of(code.locator, [f for f in files if f.repository == code.name])
        return ()

    def culprit(self, report: Report, first: Suspect) -> Culprit | None:
        code = next(code for code in self.codebases if code.name == first.repository)
        return code.culprit(report, self.ticket, first.revision)


class Analyst:
    """Loads nothing until it is asked, so it can be made before a fork. Keep one per process."""

    def __init__(self, config: Config, promoted: Path | None = None) -> None:
        """`promoted` is a retrained bundle's folder, which takes the configured one's place."""
        self.config = config
        self.model = promoted or config.classifier.model
        self.fixed_reports: Callable[[str], Sequence[FixedReport]] = lambda repository: ()
        """Set by whoever has the database."""

    def analyze(
        self, ticket: Ticket, project: ProjectConfig, commits: Mapping[str, str] | None = None
    ) -> Verdict:
        """A nonbug gets files too, which nobody sees unless a person corrects its class."""
        finder = self.file_finder(ticket, project, commits)
        triager = Triager(finder, self.classifier, locates_nonbugs=True)
        top = max(_FILES_KEPT, project.comment.files)
        return triager.triage(ticket.report, top=top, version=ticket.affected_version)

    def file_finder(
        self, ticket: Ticket, project: ProjectConfig, commits: Mapping[str, str] | None = None
    ) -> FileFinder:
        """A replay gives `commits`, by repository. Only those are searched then."""
        own = project.repositories_for(ticket.components)
        names = [name for name in own if commits is None or name in commits]
        for name in names:
            self.codebases[name].learn_from(self.fixed_reports(name))
        return _TicketFiles(ticket, [self.codebases[name] for name in names], commits or {})

    def prepare(self) -> None:
        """Clone and index every repository, so that no ticket waits for it."""
        failures = []
        for codebase in self.codebases.values():
            try:
                codebase.index()
            except (MandelbotError, OSError) as failure:
                failures.append(failure)
        if failures:
            raise failures[0]

    @property
    def bundle(self) -> str:
        return self.classifier.checksum

    @cached_property
    def backend(self) -> TextBackend:
        return load_backend(self.config.text.backend, self.config.text.models)

    @cached_property
    def classifier(self) -> Classifier:
        precision = self.config.classifier.precision
        return Classifier(self.model, precision=precision, backend=self.backend)

    @property
    def ranker_model(self) -> Path | None:
        file = self.model / RANKER_FILE if self.model else None
        return file if file and file.exists() else None

    @property
    def ranker_learned_until(self) -> int:
        """When the newest ticket that an adapted ranker learned from was filed, or 0."""
        return Bundle.load(self.model).manifest.data.get(LEARNED_UNTIL, 0) if self.model else 0

    @cached_property
    def codebases(self) -> dict[str, Codebase]:
        config, model = self.config, self.ranker_model
        return {name: Codebase(name, config, self.backend, model) for name in config.repositories}
