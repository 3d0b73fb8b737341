"""Map a ticket's affected version to a tag or branch.

The version is a user's text, so it is only ever looked up among the refs, never given to git.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

_NUMBERS = re.compile(r"(?P<major>\d+)(?:\.(?P<minor>\d+)(?:\.(?P<patch>\d+))?)?")
_LEADING_V = re.compile(r"^[vV](?=\d)")
_TAGS, _BRANCHES, _REMOTE_BRANCHES = "refs/tags/", "refs/heads/", "refs/remotes/origin/"


def commit_of_version(version: str, patterns: Sequence[str], refs: Mapping[str, str]) -> str | None:
    """The commit of the first name that the patterns give and that exists."""
    candidates = (
        namespace + name
        for name in _names(version.strip(), patterns)
        for namespace in (_TAGS, _BRANCHES, _REMOTE_BRANCHES)
    )
    return next((refs[ref] for ref in candidates if ref in refs), None)


def commit_of_branch(branch: str, refs: Mapping[str, str]) -> str | None:
    return refs.get(_BRANCHES + branch) or refs.get(_REMOTE_BRANCHES + branch)


def prefixes_of(patterns: Sequence[str]) -> tuple[str, ...]:
    """What the server's refs begin with, if the patterns can name them."""
    starts = {pattern.partition("{")[0] for pattern in patterns}
    return tuple(sorted(namespace + start for start in starts for namespace in (_TAGS, _BRANCHES)))


def local_name(ref: str) -> str:
    """Where a clone keeps one of the server's refs."""
    return _REMOTE_BRANCHES + ref.removeprefix(_BRANCHES) if ref.startswith(_BRANCHES) else ref


def _names(version: str, patterns: Sequence[str]) -> Iterator[str]:
    found = _NUMBERS.search(version)
    numbers = (
        {part: number for part, number in found.groupdict().items() if number} if found else {}
    )
    for pattern in patterns:
        for spelling in (version, _LEADING_V.sub("", version)):
            with suppress(KeyError):  # The version lacks a number that the pattern needs.
                yield pattern.format(version=spelling, **numbers)
