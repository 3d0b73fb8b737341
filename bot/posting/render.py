"""Fills the comment's template. The result is plain text, which each tracker keeps literal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from bot.comment import MARKER, Audience, Comment
from bot.config.repositories import RepositoryConfig
from bot.display import one_line
from bot.errors import ConfigError
from bot.posting.class_descriptions import WORDINGS
from bot.posting.suggestions import Suggestions
from bot.verdict import Suspect

_BUILT_IN = Path(__file__).with_name("templates") / "comment.txt"
_SHORT_REVISION = 10
_NONE = Suggestions()


@dataclass(frozen=True, slots=True)
class _ListedFile:
    path: str
    repository: str
    reason: str
    function: str
    line: int | None
    probability: float | None
    link: str | None


@dataclass(frozen=True, slots=True)
class _ListedDuplicate:
    """Without its summary, which would outlive a later restriction of that ticket."""

    key: str
    state: str
    probability: float
    link: str | None


def render_comment(
    label: str | None,
    evidence: Sequence[str],
    suspects: Sequence[Suspect],
    suggested: Suggestions = _NONE,
    *,
    repositories: Mapping[str, RepositoryConfig],
    audience: Audience,
    template: Path | None = None,
) -> Comment:
    wording = WORDINGS[label] if label else None
    several = len({suspect.repository for suspect in suspects}) > 1
    files = [_listed(suspect, repositories, name_repository=several) for suspect in suspects]
    duplicates = [
        _ListedDuplicate(one_line(d.key), one_line(d.state), d.probability, d.link)
        for d in suggested.duplicates
    ]
    try:
        text = (_sandboxed(template.read_text("utf-8-sig")) if template else _built_in()).render(
            label=label,
            plain=wording and wording.plain,
            term=wording and wording.term,
            advice=wording and wording.advice,
            evidence=[one_line(phrase) for phrase in evidence],
            files=files,
            searched=list(dict.fromkeys(map(_where_searched, suspects))),
            duplicates=duplicates,
            component=one_line(suggested.component or ""),
            people=[person.name for person in suggested.people],
        )
    except UnicodeError:
        raise ConfigError(f"the comment template {template} must be saved as UTF-8") from None
    except (OSError, TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise ConfigError(f"the comment template {template} cannot be used: {error}") from None
    links = tuple(filter(None, [*(d.link for d in duplicates), *(file.link for file in files)]))
    return Comment(f"{text.strip()}\n{MARKER}", links, audience)


@cache
def _built_in() -> Template:
    """Our own needs no sandbox, which checks every attribute that it reads."""
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(_BUILT_IN.read_text("utf-8"))


@lru_cache(maxsize=16)
def _sandboxed(source: str) -> Template:
    environment = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(source)


def _listed(
    suspect: Suspect, repositories: Mapping[str, RepositoryConfig], *, name_repository: bool
) -> _ListedFile:
    name = suspect.repository or ""
    return _ListedFile(
        path=one_line(f"{name}: {suspect.path}" if name_repository else suspect.path),
        repository=name,
        reason=one_line("; ".join(suspect.reasons[:2])),
        function=one_line(suspect.function or ""),
        line=suspect.line,
        probability=suspect.probability,
        link=None
        if suspect.is_in_submodule
        else repositories[name].link_to(suspect.revision, suspect.path, suspect.line),
    )


def _where_searched(suspect: Suspect) -> str:
    revision = f" at {suspect.revision[:_SHORT_REVISION]}" if suspect.revision else ""
    return f"{suspect.repository}{revision}"
