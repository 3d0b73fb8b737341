"""Whether an edit to a report could change its verdict."""

import re
from collections.abc import Iterable

_FEWEST_WORDS = 3
_MANY_WORDS = 15
_LARGE_SHARE = 0.25


def is_substantial(before: str, after: str, quoted: Iterable[str]) -> bool:
    """Taking out a phrase that the comment would quote always counts."""
    before, after = before.casefold(), after.casefold()
    if any(phrase in before and phrase not in after for phrase in map(str.casefold, quoted)):
        return True
    old, new = (set(re.findall(r"\w+", text)) for text in (before, after))
    enough = min(max(len(old) * _LARGE_SHARE, _FEWEST_WORDS), _MANY_WORDS)
    return len(old ^ new) >= enough
