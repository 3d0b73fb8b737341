"""Keeps secrets out of logs, stored errors and comments."""

import logging
import re
from urllib.parse import quote, quote_plus

REDACTED = "[redacted]"

_remembered: frozenset[str] = frozenset()
_SHORTEST_SECRET = 4  # blanking anything shorter would garble every message

# What a pattern captures as `before` is kept, so that a reader sees what was there.
_SECRET_SHAPES = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?P<before>(?i:passw(?:or)?d|passphrase|pwd|secret|token|api[_-]?key|access[_-]?key"
        r"|private[_-]?key|credentials?|cookie)[\"']?(?:[ \t]?=[ \t]?|:[ \t]?(?=[\"']|\S{0,40}\d)))"
        r"(?:\"[^\"\n]{0,200}\"|'[^'\n]{0,200}'|[^\s&\"']+)",
        r"(?P<before>(?i:\b(?:password|passphrase)(?: is| was|:) ))(?=\S{0,40}[\d!#$%*])\S+",
        r"(?P<before>\b(?:Bearer|Basic) )(?=[\w+/=.~-]{0,40}[\d=])[\w+/=.~-]{12,}",
        r"(?P<before>://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@)",
        r"(?P<before>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*",
        r"(?P<before>)\b(?:AKIA|ASIA|AIza|ATATT|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-"
        r"|[sr]k_live_|eyJ)[\w.=-]{12,}",
    )
)


def remember(secret: str) -> None:
    """Blank this value from now on, also where it stands in a URL."""
    global _remembered
    if len(secret) >= _SHORTEST_SECRET:
        _remembered |= {secret, quote(secret, safe=""), quote_plus(secret)}


def redact(text: str) -> str:
    for secret in sorted(_remembered, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    for shape in _SECRET_SHAPES:
        text = shape.sub(rf"\g<before>{REDACTED}", text)
    return text


class RedactingFormatter(logging.Formatter):
    """Redacts the whole formatted record: a key can hide in a chained traceback."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
