"""A CODEOWNERS file, as GitHub, GitLab, Bitbucket or Gitea reads it.

https://docs.gitlab.com/user/project/codeowners/reference
https://support.atlassian.com/bitbucket-cloud/docs/set-up-and-use-code-owners
https://docs.gitea.com/usage/repository/code-owners
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Literal, Protocol

from bot.git.objects import Git

Host = Literal["github", "gitlab", "gitea"]
"""Bitbucket reads patterns as GitHub does."""

_LOCATIONS: dict[str, Host | None] = {
    ".github/CODEOWNERS": "github",
    ".bitbucket/CODEOWNERS": "github",
    "CODEOWNERS": None,
    "docs/CODEOWNERS": None,
    ".gitlab/CODEOWNERS": "gitlab",
    ".gitea/CODEOWNERS": "gitea",
}
"""The first that exists counts."""
_SIGNS_OF_HOST: dict[str, Host] = {
    ".gitlab-ci.yml": "gitlab",
    ".gitlab": "gitlab",
    ".gitea": "gitea",
}
_SECTION = re.compile(r"\^?\[([^\]]++)\](?:\[\d++\])?(?=\s|$)")
_FIELD = re.compile(r"(?:\\.|\S)++")
_ESCAPE = re.compile(r"\\(.)")
_BEFORE_COMMENT = re.compile(r"(?:\\.|[^#])*+")
_WILDCARD = re.compile(r"[*?]|\[.*\]|\\.|/")
_MATCH_SECONDS = 0.1


class Owners(Protocol):
    def of(self, path: str) -> list[str]:
        """As they are written."""


@dataclass(frozen=True, slots=True)
class _Rule:
    parts: tuple[str, ...]
    """A pattern for each name in a path; `**` stands for any number of them."""
    literal: str
    """What every match holds. It spares most rules their compiling."""
    owners: tuple[str, ...]
    is_exclusion: bool

    def matches(self, path: str) -> bool:
        if self.literal not in path:
            return False
        names, reached = path.split("/"), {0}
        for part in self.parts:
            if part == "**":
                reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
            else:
                reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
        return len(names) in reached


class CodeOwners:
    """The last matching rule of each section counts, unless one of its exclusions matches."""

    def __init__(self, text: str, host: Host | None = None) -> None:
        lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]
        has_gitlab_syntax = any(line[0] == "!" or _SECTION.match(line) for line in lines)
        is_gitlab = host == "gitlab" or (host is None and has_gitlab_syntax)
        self._sections: dict[str, list[_Rule]] = {}
        section, defaults = "", _owners("")
        for line in lines:
            if header := _SECTION.match(line):
                section, defaults = header[1].casefold(), _owners(line[header.end() :])
            elif line[0] != "!" or (is_gitlab and line[1:2].strip()):
                written, *rest = _FIELD.findall(line)
                pattern, owners = written.removeprefix("!"), _owners(" ".join(rest)) or defaults
                literal = max(_WILDCARD.split(pattern), key=len)
                rule = _Rule(_parts(pattern, is_gitlab), literal, owners, pattern != written)
                self._sections.setdefault(section, []).append(rule)

    def of(self, path: str) -> list[str]:
        found: list[str] = []
        for rules in self._sections.values():
            matching = [rule for rule in rules if rule.matches(path)]
            if matching and not any(rule.is_exclusion for rule in matching):
                found += matching[-1].owners
        return list(dict.fromkeys(found))


class GiteaOwners:
    """Each pattern is a regular expression, `!` inverts it, and every matching rule counts."""

    def __init__(self, text: str) -> None:
        uncommented = (_BEFORE_COMMENT.findall(line)[0] for line in text.splitlines())
        rules = filter(None, map(_FIELD.findall, uncommented))
        self._rules = [(_ESCAPE.sub(r"\1", pattern), owners) for pattern, *owners in rules]

    def of(self, path: str) -> list[str]:
        return list(dict.fromkeys(self._all_of(path)))

    def _all_of(self, path: str) -> Iterator[str]:
        import regex  # unlike `re`, it can give up on a pattern that would take for ever

        for pattern, owners in self._rules:
            expression = pattern.removeprefix("!").removeprefix("/")
            try:
                is_match = bool(regex.fullmatch(expression, path, timeout=_MATCH_SECONDS))
            except (regex.error, TimeoutError):  # Gitea skips such a line too
                continue
            if is_match != pattern.startswith("!"):
                yield from owners


@lru_cache(maxsize=32)
def committed_owners(git: Git, commit: str) -> Owners:
    listing = git.run("ls-tree", "-t", commit, "--", *_LOCATIONS, *_SIGNS_OF_HOST).decode()
    rows = [line.split() for line in listing.splitlines()]
    blobs = {path: blob for _, kind, blob, path in rows if kind == "blob"}
    place = next((path for path in _LOCATIONS if path in blobs), None)
    if place is None or not git.sizes([blobs[place]]):
        return CodeOwners("")
    return _parsed(b"".join(git.contents([blobs[place]])), _host(place, {row[3] for row in rows}))


def folder_owners(folder: Path) -> Owners:
    place = next((path for path in _LOCATIONS if (folder / path).is_file()), None)
    if place is None:
        return CodeOwners("")
    present = {path for path in _SIGNS_OF_HOST if (folder / path).exists()}
    return _parsed((folder / place).read_bytes(), _host(place, present))


def _host(place: str, present: Collection[str]) -> Host | None:
    hinted = (host for path, host in _SIGNS_OF_HOST.items() if path in present)
    return _LOCATIONS[place] or next(hinted, None)


@lru_cache(maxsize=32)
def _parsed(content: bytes, host: Host | None) -> Owners:
    text = content.decode("utf-8-sig", errors="replace")
    return GiteaOwners(text) if host == "gitea" else CodeOwners(text, host)


def _parts(pattern: str, is_gitlab: bool) -> tuple[str, ...]:
    """GitLab ties only a pattern that starts with a slash to the root; GitHub any that has one."""
    is_rooted = pattern.startswith("/") or (not is_gitlab and "/" in pattern.rstrip("/"))
    plain = _ESCAPE.sub(lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], pattern)
    parts = (*(() if is_rooted else ("**",)), *filter(None, plain.split("/")))
    if pattern.endswith("/"):
        return *parts, "**", "*"
    # On GitHub, a folder needs no slash after it, but "docs/*" does not reach into docs/deep.
    return parts if is_gitlab or pattern.endswith("/*") else (*parts, "**")


def _owners(text: str) -> tuple[str, ...]:
    """Bitbucket's "@team:random(2)" is the team."""
    fields = text.partition("#")[0].split()
    return tuple(owner for field in fields if "@" in (owner := field.partition(":")[0]))
