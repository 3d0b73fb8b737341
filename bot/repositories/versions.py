"""Map a ticket's affected version to a tag or branch.

The version is a user's text, so it is only ever looked up among the refs, never given to git.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

_NUMBERS = re.compile(r"(?P<major>\d+)(?:\.(?P<minor>\d+)(?:\.(?P<patch>\d+))?)?")
_LEADING_V = re.compile(r"^[vV](?=\d)")
_TAGS, _BRANCHES, _REMOTE_BRANCHES = "refs/tags/", "refs/heads/", "refs/remotes/origin/"
_RELEASE = re.compile(
    r"(?P<start>[A-Za-z][\w/@-]*?|)(?<!\d)(?P<major>\d{1,4})"
    r"(?:(?P<dot>[._-])(?P<minor>\d+)(?:(?P=dot)(?P<patch>\d+))?)?"
    r"(?P<end>(?i:[._-](?:x(?:[._]x)?|final|ga|lts|maint|maintenance|release|stable))|)"
)
_PRERELEASE = re.compile(
    r"(?i)(?:\d[._-]?(?:rc|m|b|a)|alpha|beta|dev|pre|nightly|snapshot)[._-]?\d"
)
_RELEASE_BRANCH = re.compile(r"(?i)(?:(?:branch|maint\w*|rel|releases?|stable|support)[/_-]?)?v?")
_MOST_PATTERNS = 3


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


def propose(refs: Iterable[str]) -> list[str]:
    """Patterns for the ways in which these refs name releases: tags first, as the more exact."""
    tags: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    branches: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for ref in refs:
        is_tag, name = ref.startswith(_TAGS), _short_name(ref)
        if not name or _PRERELEASE.search(name) or not (found := _RELEASE.fullmatch(name)):
            continue
        parts = [part for part in ("major", "minor", "patch") if found[part]]
        middle = (found["dot"] or "").join(f"{{{part}}}" for part in parts)
        version = tuple(found[part] for part in parts)
        if is_tag and found["minor"]:
            middle = "{version}" if found["dot"] == "." and not found["end"] else middle
            tags[found["start"] + middle + found["end"]].add(version)
        elif not is_tag and (
            found["end"] or (found["minor"] and _RELEASE_BRANCH.fullmatch(found["start"]))
        ):
            branches[found["start"] + middle + found["end"]].add(version)
    return _commonest(tags) + _commonest(branches)


def unmatched(patterns: Sequence[str], refs: Iterable[str]) -> list[str]:
    """The patterns that can name none of these refs."""
    names = "\n".join(map(_short_name, refs))

    def shape(pattern: str) -> str:
        text = re.escape(pattern).replace(r"\{version\}", ".+")
        return "(?m)^" + re.sub(r"\\\{\w+\\\}", r"\\d+", text) + "$"

    return [pattern for pattern in patterns if not re.search(shape(pattern), names)]


def local_name(ref: str) -> str:
    """Where a clone keeps one of the server's refs."""
    return _REMOTE_BRANCHES + ref.removeprefix(_BRANCHES) if ref.startswith(_BRANCHES) else ref


def _short_name(ref: str) -> str:
    known = (start for start in (_TAGS, _BRANCHES, _REMOTE_BRANCHES) if ref.startswith(start))
    return ref.removeprefix(next(known, ref))


def _commonest(versions: Mapping[str, set[tuple[str, ...]]]) -> list[str]:
    """A project that changed its habit has several. One that repeats another's versions, or has
    few, is for some other package in the repository."""
    chosen: list[str] = []
    covered: set[tuple[str, ...]] = set()
    for pattern in sorted(versions, key=lambda pattern: (-len(versions[pattern]), pattern)):
        own = versions[pattern]
        is_newest = max(map(_in_order, own)) > max(map(_in_order, covered), default=[])
        if len(own & covered) <= len(own) / 5 and (is_newest or len(own) >= len(covered) / 10):
            chosen.append(pattern)
            covered |= own
    return sorted(chosen[:_MOST_PATTERNS], key=lambda pattern: -pattern.count("{"))


def _in_order(version: tuple[str, ...]) -> list[int]:
    return list(map(int, version))


def _names(version: str, patterns: Sequence[str]) -> Iterator[str]:
    found = _NUMBERS.search(version)
    numbers = (
        {part: number for part, number in found.groupdict().items() if number} if found else {}
    )
    for pattern in patterns:
        for spelling in (version, _LEADING_V.sub("", version)):
            with suppress(KeyError):  # The version lacks a number that the pattern needs.
                yield pattern.format(version=spelling, **numbers)
