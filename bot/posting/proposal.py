"""Verdict -> the writes that the bot intends. Decides, and never writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from bot.comment import Comment
from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.posting.class_descriptions import WORDINGS
from bot.posting.render import render_comment
from bot.posting.sensitive import quotable, vulnerability_sign
from bot.posting.suggestions import Suggestions, component_to_set, suggestions
from bot.taxonomy import NONBUG, lineage
from bot.ticket import Ticket
from bot.verdict import FieldGuess, Suspect, Verdict

_LIKELY_FILE = 0.15
"""Unless the best file is this likely, the comment lists none."""
_POSSIBLE_FILE = 0.05
_SURE_FILE = 0.5
"""A file this likely is worth a comment even when the class is not known."""
_UNSURE = "the bot is unsure"
_BUG_TYPES = frozenset({"bug", "defect"})


@dataclass(frozen=True, slots=True)
class Proposal:
    labels: tuple[str, ...]
    comment: Comment | None
    no_comment_because: str | None
    needs_approval_because: str | None
    fields: tuple[FieldGuess, ...] = ()
    """The values to write, of the fields for which the project has asked for that."""


def propose(ticket: Ticket, verdict: Verdict, project: ProjectConfig, config: Config) -> Proposal:
    paths = _unmuted(verdict.label, project)
    label = paths[-1] if paths else None
    files = listed_files(verdict.files, project, config)
    text = f"{ticket.report.summary}\n{ticket.report.description}"
    suggested = suggestions(ticket, verdict, project, files)
    silence = _reason_for_silence(ticket, text, label, files, suggested, project)
    if silence == _UNSURE and verdict.classification.unread:
        silence = f"the bot cannot judge it: {verdict.classification.unread}"
    comment = None
    if silence is None and project.comment.readers:
        # The evidence explains the whole label, so it would give a muted class away.
        evidence = verdict.classification.evidence if label == verdict.label else ()
        comment = render_comment(
            label,
            quotable(evidence, text),
            files,
            suggested,
            repositories=config.repositories,
            audience=project.comment.readers,
            template=project.comment.template,
        )
    fallback = project.labels.fallback if verdict.label is None else None
    component = component_to_set(ticket, verdict, project)
    sign = vulnerability_sign(text)
    return Proposal(
        labels=(fallback,) if fallback else tuple(map(project.labels.name_of, paths)),
        comment=comment,
        no_comment_because=silence,
        needs_approval_because=sign and f'"{sign}" reads like a vulnerability',
        fields=(FieldGuess("component", component, 1, True),) if component else (),
    )


def _unmuted(label: str | None, project: ProjectConfig) -> list[str]:
    paths = lineage(label) if label else ()
    return list(takewhile(lambda path: path not in project.labels.mute, paths))


def listed_files(files: Sequence[Suspect], project: ProjectConfig, config: Config) -> list[Suspect]:
    open_to_readers = {name for name, r in config.repositories.items() if r.readers_may_see_paths}
    visible = [file for file in files if file.repository in open_to_readers]
    if not any(_reaches(file, _LIKELY_FILE) for file in visible):
        return []
    return [file for file in visible if _reaches(file, _POSSIBLE_FILE)][: project.comment.files]


def _reaches(file: Suspect, probability: float) -> bool:
    # The classic rankers give no probability, only a similarity.
    return file.score > 0 if file.probability is None else file.probability >= probability


def _reason_for_silence(
    ticket: Ticket,
    text: str,
    label: str | None,
    files: Sequence[Suspect],
    suggested: Suggestions,
    project: ProjectConfig,
) -> str | None:
    settings = project.comment
    if settings.readers is None:
        return "the project takes labels only"
    if suggested.duplicates:  # news even to a reporter who has taken the ticket
        return None
    if label is None and not any((file.probability or 0) >= _SURE_FILE for file in files):
        return _UNSURE
    taken = ticket.reporter is not None and ticket.reporter == ticket.assignee
    if taken and not settings.when_reporter_is_assignee:
        return "the reporter has taken the ticket"
    new_files = any(PurePosixPath(file.path).name not in text for file in files)
    if not (settings.when_obvious or new_files or _class_is_news(label, ticket, text)):
        return "it would only repeat the ticket"
    return None


def _class_is_news(label: str | None, ticket: Ticket, text: str) -> bool:
    filed_as = ticket.report.reported_type
    filed_as_bug = not filed_as or filed_as.casefold() in _BUG_TYPES
    if label is None:
        return False
    if label == NONBUG:
        return filed_as_bug
    if "bug/mandel" not in lineage(label):
        return not filed_as_bug
    lowered = text.lower()
    return not any(words in lowered for words in WORDINGS[label].own_words)
