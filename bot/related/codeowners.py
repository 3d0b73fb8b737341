"""A CODEOWNERS file, as GitHub and GitLab read it.

https://docs.gitlab.com/user/project/codeowners/reference
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from bot.git.objects import Git

_LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
"""The first that exists counts."""
_SECTION = re.compile(r"\^?\[([^\]]++)\](?:\[\d++\])?(?=\s|$)")
_FIELD = re.compile(r"(?:\\.|\S)++")
_WILDCARD = re.compile(r"[*?]++|\[[^\]]*+\]|/")
_PLAIN_STARS = re.compile(r"\*{3,}|(?<=[^/])\*\*|\*\*(?=[^/])")  # these mean what one star does
_MOST_WILDCARDS = 6  # each one multiplies the time that a match can take


@dataclass(frozen=True)
class _Rule:
    pattern: str
    owners: tuple[str, ...]

    def matches(self, path: str) -> bool:
        if self._literal not in path or not self._matches(path):
            return False
        # Unlike in .gitignore, "docs/*" does not reach into the folders in docs.
        folder = path.rpartition("/")[0]
        return not (self.pattern.endswith("/*") and folder and self._matches(folder))

    @cached_property
    def _literal(self) -> str:
        """What every match holds. It spares most rules their compiling."""
        return max(_WILDCARD.split(self.pattern.replace("\\", "")), key=len)

    def _matches(self, path: str) -> bool:
        return self._spec.match_file(path)

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        try:
            is_tame = len(re.findall(r"\*++", self.pattern)) <= _MOST_WILDCARDS
            return GitIgnoreSpec.from_lines(
                [_PLAIN_STARS.sub("*", self.pattern)] if is_tame else []
            )
        except (ValueError, re.error):  # both hosts skip a line that is not valid
            return GitIgnoreSpec.from_lines([])


class CodeOwners:
    def __init__(self, text: str) -> None:
        self._sections: dict[str, list[_Rule]] = {}
        section, defaults = "", _owners([])
        for line in map(str.strip, text.splitlines()):
            if header := _SECTION.match(line):
                section, defaults = header[1].casefold(), _owners(line[header.end() :].split())
            elif line and not line.startswith("#"):
                pattern, *rest = _FIELD.findall(line)
                owners = () if pattern.startswith("!") else _owners(rest) or defaults
                rule = _Rule(pattern.removeprefix("!"), owners)
                self._sections.setdefault(section, []).append(rule)

    def of(self, path: str) -> list[str]:
        """The owners by the last matching rule of each section, as they are written."""
        found = (
            next((rule.owners for rule in reversed(rules) if rule.matches(path)), ())
            for rules in self._sections.values()
        )
        return list(dict.fromkeys(owner for owners in found for owner in owners))


@lru_cache(maxsize=32)
def committed_owners(git: Git, commit: str) -> CodeOwners:
    listing = git.run("ls-tree", commit, "--", *_LOCATIONS).decode().splitlines()
    blobs = {path: blob for _, kind, blob, path in map(str.split, listing) if kind == "blob"}
    first = [blobs[path] for path in _LOCATIONS if path in blobs][:1]
    return _parsed(b"".join(git.contents(first)) if first and git.sizes(first) else b"")


def folder_owners(folder: Path) -> CodeOwners:
    files = (folder / path for path in _LOCATIONS)
    return _parsed(next((file.read_bytes() for file in files if file.is_file()), b""))


@lru_cache(maxsize=32)
def _parsed(content: bytes) -> CodeOwners:
    return CodeOwners(content.decode("utf-8-sig", errors="replace"))


def _owners(fields: list[str]) -> tuple[str, ...]:
    uncommented = " ".join(fields).partition("#")[0]
    return tuple(field for field in uncommented.split() if "@" in field)
