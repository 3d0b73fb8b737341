"""What in a report calls for care before the bot writes about it in public."""

import re
from collections.abc import Iterable

from bot.redaction import redact

_VULNERABILITY = re.compile(
    r"\b(?:cve-\d{4}|cwe-\d|vulnerab|exploit|attacker|malicious|zero[- ]day|0-?day\b"
    r"|security (?:hole|flaw|bug|issue|risk|problem|advisory)|(?:xss|csrf|ssrf|xxe|rce)\b"
    r"|cross[- ]site (?:scripting|request)|(?:sql|command|code|shell|ldap|header) injection"
    r"|(?:remote|arbitrary) (?:code|command|file)|privilege escalation|escalate privileges"
    r"|(?:path|directory) traversal|(?:buffer|heap)[- ]over(?:flow|run|read)|use[- ]after[- ]free"
    r"|double[- ]free|out[- ]of[- ]bounds (?:read|write)|denial[- ]of[- ]service|sandbox escape"
    r"|(?:auth\w{0,12}|login|permission) bypass|bypass\w{0,3} (?:the )?(?:auth|login|permission)"
    r"|without (?:authenticat|logging in)|information (?:disclosure|leak)|account takeover"
    r"|(?:passwords?|credentials?|tokens?) (?:is |are )?(?:leak|exposed|in (?:plain|clear)))"
)
# Trackers turn addresses into links, and a long run of letters and digits may be a bare key.
_UNQUOTABLE = re.compile(r"://|www\.|@|(?=[\w+/=-]{20})[a-zA-Z_+/=-]*\d")
_CHARACTERS_AT_EACH_END = 100_000


def vulnerability_sign(text: str) -> str | None:
    """The words that make the report read like a vulnerability, if any."""
    found = _VULNERABILITY.search(_ends(text).lower())
    return found[0] if found else None


def quotable(phrases: Iterable[str], text: str) -> list[str]:
    """The phrases that are no part of anything secret-shaped where they stand in the text."""
    searched = _ends(text)
    cleaned = redact(searched)
    return [
        phrase
        for phrase in phrases
        if 0 < searched.count(phrase) <= cleaned.count(phrase) and not _UNQUOTABLE.search(phrase)
    ]


def _ends(text: str) -> str:
    """People write above and below a pasted log, not in the middle of it."""
    if len(text) <= 2 * _CHARACTERS_AT_EACH_END:
        return text
    return f"{text[:_CHARACTERS_AT_EACH_END]}\n{text[-_CHARACTERS_AT_EACH_END:]}"
