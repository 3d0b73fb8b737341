"""Whether two tickets that look alike report the same thing, or are instalments of a series.

Age and the archive's size count only through the rank, and only so far: they must not make a copy
less of a copy on a quiet or a small tracker.
"""

import numpy as np

from bot.related.search import Search
from bot.related.terms import FULL_WEIGHT, Kind, Terms, keys_of, kinds_of, words_of
from bot.search.arrays import Array, find_sorted

FOR = ("agreement", "names", "frames", "is_failure", "rank", "same_reporter_today")
AGAINST = (
    "other_names",
    "other_frames",
    "word_replaced",
    "name_added",
    "number_replaced",
    "platform_replaced",
    "is_sequel",
    "is_chore",
    "series",
    "is_routine",
    "same_reporter",
    "own_variation",
)
_SIBLING, _COPY = 0.6, 0.9
_LOWEST_RANK = -2
_RAREST_SHARE = 1 / 2_000
_IMAGINED_TICKETS = 20
"""So that a word in one other ticket out of three is not taken for a common one."""


def _title_keys(words: str) -> Array:
    return np.unique(keys_of(Kind.TITLE, words_of(words)))


_PLATFORMS = _title_keys(
    "android ios iphone ipad windows linux mac macos osx solaris freebsd ubuntu centos debian "
    "chrome firefox safari arm web mobile desktop client server"
)
_SEQUELS = _title_keys(
    "backport port cherry cherrypick branch clone part phase ii again another still more follow "
    "followup addendum revert umbrella doc document documentation"
)
_CHORES = _title_keys(
    "update upgrade bump release merge add create implement support remove replace move prepare"
)
_FAILURES = _title_keys(
    "broken break crash error exception fail failure npe throw flaky wrong incorrect hang leak "
    "cannot unable doesn"
)


def pair_signals(search: Search, ticket: int, share: float) -> dict[str, float]:
    """`share` is the ticket's of the chance that any candidate is the original."""
    pair = _Pair(search, ticket)
    signals = pair.likeness() | pair.differences()
    days, similarity = search.days[ticket], search.similarity
    is_sibling = (similarity > _SIBLING * similarity[ticket]) & (similarity < _COPY)
    is_sibling[ticket] = False
    is_own = float(ticket in search.by_reporter)
    return signals | {
        "rank": max(np.log(share / (1.001 - share) + 1e-9), _LOWEST_RANK),
        # People send a form twice, but they seldom forget a report of their own.
        "same_reporter": is_own,
        "same_reporter_today": is_own / (1 + days),
        "own_variation": is_own * (signals["word_replaced"] + signals["name_added"]),
        # Text in common says less when many other tickets have it too.
        "series": signals["agreement"] * np.log1p(np.count_nonzero(is_sibling)),
        # "Update the golden files", with no more to say, is a new task each week.
        "is_routine": pair.bareness() * days / (days + 1) * (1 - signals["is_failure"]),
    }


def ageless(signals: dict[str, float]) -> dict[str, float]:
    """Old originals are seldom linked and so rank low. That counts less the more texts agree."""
    return signals | {"rank": max(signals["rank"], _LOWEST_RANK * (1 - signals["agreement"]))}


def days_filed(search: Search) -> int:
    """On how many days, before this one, the same text was filed."""
    days = search.days[search.similarity >= _COPY]
    return len(np.unique(days[days >= 1].astype(int)))


class _Pair:
    """Arrays over the keys of both tickets. Those with two rows have ours, then theirs."""

    def __init__(self, search: Search, ticket: int) -> None:
        keys, weights = search.archive.terms_of(np.array([ticket]))
        both = search.entry.terms, Terms(keys.values, weights)
        self._keys = np.union1d(search.keys, keys.values)
        self._kinds = kinds_of(self._keys)
        counts = np.zeros((2, len(self._keys)))
        for row, terms in zip(counts, both, strict=True):
            row[self._keys.searchsorted(terms.keys)] = terms.weights / FULL_WEIGHT
        self._has = counts > 0
        self._weights = counts * self._rarity_among_others(search, ticket)
        # A rewording takes its summary's words from the report; the next in a series has new ones.
        summaries = self._weights * (self._kinds == Kind.TITLE)
        is_said = self._has | self._has_as(Kind.WORD) | self._has_as(Kind.NAME)
        self._is_new = (summaries > 0) & ~is_said[::-1]
        self._new_shares = (summaries * self._is_new).sum(axis=1) / (summaries.sum(axis=1) + 1e-6)

    def likeness(self) -> dict[str, float]:
        return {
            # A series shares its form's text too, so that counts as far as the summaries agree.
            "agreement": self._cosine(Kind.WORD) * (1 - self._new_shares.max()),
            "names": np.log1p(self._shared(Kind.NAME)),
            "frames": self._cosine(Kind.FRAME),
            "is_failure": self._has[:, self._among(_FAILURES)].any(axis=1).mean(),
        }

    def differences(self) -> dict[str, float]:
        """Where each has something that the other lacks, one thing has replaced another."""
        is_own = self._has & ~self._has[::-1]
        return {
            "other_names": np.log1p(self._unshared(Kind.NAME)),
            "other_frames": np.log1p(self._unshared(Kind.FRAME)),
            "word_replaced": self._new_shares.min(),
            "name_added": _amounts(self._is_new & self._has_as(Kind.NAME)).max(),
            "number_replaced": _amounts(is_own & (self._kinds == Kind.NUMBER)).min(),
            "platform_replaced": _amounts(is_own & self._among(_PLATFORMS)).min(),
            "is_sequel": _amounts(is_own & self._among(_SEQUELS)).max(),
            "is_chore": self._has[:, self._among(_CHORES)].any(axis=1).mean(),
        }

    def bareness(self) -> float:
        """1 if neither says more than its summary, and next to 0 if one has a sentence more."""
        is_more = self._has & (self._kinds == Kind.WORD) & ~self._has_as(Kind.TITLE)
        return float(np.exp(-is_more.sum(axis=1).max()))

    def _rarity_among_others(self, search: Search, ticket: int) -> Array:
        """Up to 1. Neither of the two counts, or a small archive makes all they share common."""
        archive = search.archive
        both = search.entry.identity, archive.identities[ticket]
        copies = np.array([np.count_nonzero(archive.identities == each) for each in both])
        others = np.maximum(archive.frequencies(self._keys) - copies @ self._has, 0)
        shares = others / (archive.size + _IMAGINED_TICKETS) + _RAREST_SHARE
        rarity: Array = np.log(shares) / np.log(_RAREST_SHARE)
        return rarity

    def _cosine(self, kind: Kind) -> float:
        vectors = self._weights[:, self._kinds == kind]
        return float(vectors[0] @ vectors[1] / (np.linalg.norm(vectors, axis=1).prod() + 1e-6))

    def _shared(self, kind: Kind) -> float:
        return float(self._weights[:, self._kinds == kind].min(axis=0).sum())

    def _unshared(self, kind: Kind) -> float:
        """Of the ticket that has less of its own: more detail on one side is no disagreement."""
        weights = self._weights[:, self._kinds == kind]
        return float((weights - weights.min(axis=0)).sum(axis=1).min())

    def _has_as(self, kind: Kind) -> Array:
        """Whether each ticket has the same term as another kind."""
        places = find_sorted(self._keys, keys_of(kind, self._keys))
        has: Array = self._has[:, places] & (places >= 0)
        return has

    def _among(self, keys: Array) -> Array:
        return find_sorted(keys, self._keys) >= 0


def _amounts(rows: Array) -> Array:
    amounts: Array = np.tanh(rows.sum(axis=1))
    return amounts
