"""Who knows the suspect files: their owners, and the authors of their recent changes."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bot.display import one_line
from bot.git.objects import Git
from bot.locate import Locator
from bot.locate.revision import Revision
from bot.locate.trees import GitTree
from bot.related.codeowners import Owners, committed_owners, folder_owners
from bot.verdict import Person, Suspect

_FILES = 3
_SHARE_OF_BEST_FILE = 0.3
_MOST_OWNERS = _MOST_AUTHORS = 3
_SHARE_OF_BEST_AUTHOR = 0.2
_COMMITS_PER_FILE = 20
_HALF_LIFE_DAYS, _OLDEST_DAYS = 180, 3 * 365
_LONGEST_NAME = 60
_ROBOT = re.compile(r"\bbot\b|dependabot|renovate|jenkins|github[- ]actions", re.IGNORECASE)


def people_who_know(locator: Locator, suspects: Sequence[Suspect]) -> tuple[Person, ...]:
    """For files that the locator has just ranked, best first."""
    if not suspects or suspects[0].score <= 0:
        return ()
    files = [s for s in suspects[:_FILES] if s.score >= _SHARE_OF_BEST_FILE * suspects[0].score]
    tree, commit = locator.tree, files[0].revision
    if isinstance(tree, GitTree):
        owners = _owners(committed_owners(tree.git, commit), tree.git.prefix, files)
        authors = _authors(tree.git, locator.at(commit), files)
    else:
        owners, authors = _owners(folder_owners(tree.location), "", files), {}
    reasons = {name: (owners.get(name), authors.get(name)) for name in owners | authors}
    return tuple(
        Person(name, "; ".join(filter(None, both)), files[0].repository)
        for name, both in reasons.items()
    )


def plain_name(name: str) -> str:
    """Neither an address nor a mention: "@ann" and "ann@example.org" both give "ann"."""
    words = (word.lstrip("@").partition("@")[0] for word in one_line(name).split())
    return " ".join(filter(None, words))[:_LONGEST_NAME]


def _owners(rules: Owners, prefix: str, files: Sequence[Suspect]) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for file in files:
        for name in filter(None, map(plain_name, rules.of(prefix + file.path))):
            reasons.setdefault(name, f"owns {file.path}")
    return dict(list(reasons.items())[:_MOST_OWNERS])


def _authors(git: Git, revision: Revision, files: Sequence[Suspect]) -> dict[str, str]:
    """A change counts for more the newer it is, and the fewer files its commit touched."""
    past, changes = revision.past, [(file, _recent_changes(revision, file)) for file in files]
    commits = [past.change_commits[change] for _, some in changes for change in some]
    names = iter(_author_names(git, tuple(past.commits.ids[commits].tolist())))
    scores: dict[str, float] = defaultdict(float)
    touched: dict[str, Counter[str]] = defaultdict(Counter)
    for file, some in changes:
        for change, name in zip(some, names, strict=False):
            if name and not _ROBOT.search(name):
                fading = 0.5 ** (past.days[past.change_commits[change]] / _HALF_LIFE_DAYS)
                scores[name] += file.score * past.change_weights[change] * fading
                touched[name][file.path] += 1
    ranked = sorted(scores, key=lambda name: -scores[name])[:_MOST_AUTHORS]
    return {
        name: _changes_to(*touched[name].most_common(1)[0])
        for name in ranked
        if scores[name] >= _SHARE_OF_BEST_AUTHOR * scores[ranked[0]]
    }


def _recent_changes(revision: Revision, file: Suspect) -> list[int]:
    past, number = revision.past, bisect_left(revision.snapshot.paths, file.path)
    newest = np.flatnonzero(past.change_files == number)[:_COMMITS_PER_FILE]
    return list(newest[past.days[past.change_commits[newest]] <= _OLDEST_DAYS])


def _changes_to(path: str, count: int) -> str:
    return f"{count} recent {'change' if count == 1 else 'changes'} to {path}"


@lru_cache(maxsize=1_000)
def _author_names(git: Git, commits: tuple[int, ...]) -> list[str]:
    """As .mailmap spells them."""
    distinct = [f"{commit:016x}" for commit in dict.fromkeys(commits)]
    if not distinct:
        return []
    options = ("--no-walk=unsorted", "--encoding=UTF-8", "--format=%H %aN")
    listing = git.run("rev-list", *options, *distinct, "--").decode(errors="replace")
    lines = listing.split("\n")[1::2]  # each follows a line of git's own
    authors = {int(line[:16], 16): line.partition(" ")[2] for line in lines}
    return [plain_name(authors[commit]) for commit in commits]
