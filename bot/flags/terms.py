"""The words that raise a flag by themselves."""

import re

from bot.verdict import FlagKind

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
_TERMS: dict[FlagKind, re.Pattern[str]] = {
    "vulnerability": _VULNERABILITY,
    "data-loss": re.compile(r"\b(?:data ?(?:loss|corruption)|loss of data|los[ei]\w* data)"),
    "regression": re.compile(r"\b(?:regression(?! test)|used to work|no longer works)"),
}


def find_terms(text: str) -> dict[FlagKind, str]:
    lowered = " ".join(text.lower().split())
    return {kind: found[0] for kind, terms in _TERMS.items() if (found := terms.search(lowered))}
