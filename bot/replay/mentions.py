"""The tickets that a commit message says it is for."""

import re

_LONGEST_MESSAGE = 10_000
_TAKES_BACK = re.compile(r"\s*(?:revert|back(?:ed|ing)? ?out)", re.IGNORECASE)
# What a forge or a converter adds, and tickets that are named only in passing.
_ASIDES = re.compile(
    r"\(#\d+\)|pull request #\d+|/pull/\d+|^git-svn-id:.*"
    r"|\b(?:see also|caused by|introduced (?:in|by)|regression (?:from|of|in)|relate[ds] to)"
    r":? (?:bug )?\S+",
    re.MULTILINE,
)
_KEY = re.compile(r"(?<![a-z0-9])([a-z][a-z0-9_]{0,30}-\d{1,9})(?!\d|\.\d)")
_NUMBER = re.compile(
    r"(?:\b(?:bugs?|bugzilla|bz|b=|id=|issues?/?|ticket|fix(?:e[sd])?(?: for)?(?= \d{4}))"
    r"[ :#_-]{0,3}|(?<!\w)#|^\[)(\d{1,9})(?!\w|\.\d)"
    r"|(?<![\w@./:=+#-])(\d{5,9})(?!\w|[.,:]\d)"
)


def tickets_named(message: str) -> set[str]:
    """Jira keys in upper case, and numbers that are marked as a ticket's or have five digits."""
    if _TAKES_BACK.match(message):
        return set()
    text = _ASIDES.sub(" ", message[:_LONGEST_MESSAGE].lower())
    numbers = {marked or bare for marked, bare in _NUMBER.findall(text)}
    return numbers | {key.upper() for key in _KEY.findall(text)}
