"""Turns of phrase that speak for or against a flag. Training decides what each is worth.

The network sees words, and misses what a pattern states easily, such as "works in 2.1 but not".
"""

import re
from collections.abc import Collection

from bot.report import Report

_CHARACTERS = 6_000
_RELEASE = r"(?:[a-z]+[ -]){0,3}v?\d+\.[\dx]"
_EARLIER = r"(?:previous|earlier|older|old|prior|last) (?:\w+ )?(?:version|release|build|sdk)"
_NEWER = r"(?:latest|new|newest|recent|last|current) (?:\w+ )?(?:version|release|build|update)"
_CHANGE = r"(?:[a-z]+-\d+|#\d+|bug \d+|r\d{3}|commit|revision|pr\b|the (?:fix|change|patch))"
_WORKS = r"(?:work(?:s|ed|ing)?|fine|ok|passe[sd]|compile[sd])"
_STORED = (
    r"(?:data|files?|messages?|records?|rows?|entries|changes|edits?|work|writes?|contents?"
    r"|settings|blocks?|documents?|database|db|index|logs?|journal|director(?:y|ies)|folders?)"
)
_GONE = r"(?:lost|gone|deleted|erased|wiped|overwritten|destroyed|dropped|corrupt(?:ed)?)"

_ANYWHERE = (
    # regression
    r"regress(?:ion|ed)\b(?! test)",
    r"(?:is|s|like|be) an? (?:\S+ )?regression(?! test)|regression (?:from|since|in|of|caused)",
    r"(?:not|n't) (?:\w+ ){0,3}regression|(?:if|whether) (?:\w+ ){1,3}regression|never worked",
    r"used to (?:work|be|have|return|compile|run|pass|show)|(?:it|this|that|which|i) used to",
    r"no longer|any ?more\b",
    r"no longer (?:work|compil|build|possible|able|load|start|run|show|display|appear|fire|open)"
    r"|(?:not|n't) (?:\w+ ){0,2}work (?:\w+ )?any ?more|stop(?:ped|s) working",
    r"no longer (?:need|use|necess|requir|exist|support|valid|maint)"
    r"|(?:used?|needed) (?:\w+ )?anym",
    r"worked\b(?! around| on| out)|(?:was|were) (?:working|fine|ok)",
    rf"{_WORKS} (?:\w+ ){{0,3}}(?:in|with|on|under|until|till|using) {_RELEASE}",
    rf"{_WORKS} (?:\w+ ){{0,4}}(?:before|previously|earlier|until|yesterday|{_EARLIER})",
    _EARLIER,
    r"previously|as before|did before|in the past",
    r"(?:after|since|when|upon|just|i|we) (?:\w+ ){0,2}(?:upgrad|updat(?:ed|ing|e to)|migrat)",
    rf"(?:upgrad|updat|switch|mov|migrat)\w+ (?:\w+ ){{0,3}}(?:from|to) {_RELEASE}",
    rf"(?:since|as of|starting (?:with|from|in)) (?:{_RELEASE}|{_CHANGE})|after {_CHANGE}",
    rf"(?:introduced|broken|broke|caused) (?:by|in|with|since|after) (?:{_RELEASE}|{_CHANGE})",
    r"broke\b|(?:has|have) broken|broken (?:by|since|after)|bug (?:\w+ )?introduced",
    rf"(?:not|n't) (?:\w+ )?(?:occur|happen|present|reproduc|seen|affect)\w* (?:\w+ )?{_RELEASE}",
    r"bisect|last good|first bad|downgrad|(?:revert|roll)\w* (?:back )?to|mozregression",
    r"backwards?[ -](?:in)?compat|breaking change|recent change"
    r"|started (?:to )?(?:fail|happen|get)",
    _NEWER,
    # data loss
    r"data ?loss|loss of (?:\w+ )?data|message loss|data corruption",
    rf"{_STORED} (?:\w+ ){{0,3}}(?:lost|gone|erased|wiped)",
    rf"{_STORED} (?:\w+ )?(?:is|are|was|were|be|been|gets?|got|becomes?) (?:\w+ )?{_GONE}",
    rf"(?:los(?:e|es|t|ing)|corrupts|wipes?|erases|destroys|overwrites) (?:\w+ ){{0,3}}{_STORED}",
    r"(?:focus|connection|quorum|precision|exception|session|node)s? (?:\w+ ){0,2}lost"
    r"|los(?:t|es?|ing) (?:\w+ )?(?:focus|connection|quorum|track|node)|(?:ly|bytes) lost",
    r"corrupt",
    # vulnerability
    r"cve-\d|vulnerab",
    r"attacker|malicious|exploit|attacks?\b|hacker",
    r"(?:any|other|another|unauthori[sz]ed|anonymous|normal) users?|anyone can|anybody can",
    r"(?:password|secret|credential)s? (?:\w+ ){0,4}(?:plain|clear|log|visible|expos|shown)",
    # incomplete
    r"error|exception|crash|fail|npe\b",
    r"\d[.)] \w|# \w|```|\{code|\{noformat",
    r"attach|screenshot|https?:|see\b",
    r"because|should|instead|needs? to|due to",
    r"when|if\b|after|while",
)
_IN_SUMMARY = (
    r"regress",
    r"no longer|any ?more\b|stopped working",
    rf"broke\b|breaks|broken (?:by|in|since|after|with)|(?:after|since) (?:up[gd]|{_CHANGE})",
    r"v?\d+\.\d",
    r"los[st]\b|los(?:e|es|ing)\b",
    r"corrupt",
    r"delet|overwrit|wipe|eras|remov|drop|truncat",
    r"vulnerab|xss|csrf|cve-|security (?:hole|flaw|bug|issue)|injection|attack|denial of",
    r"leak",
    r"^\W*(?:\w+: )?(?:add|remove|update|upgrade|create|implement|support|allow|make|use|improve"
    r"|move|document|provide|enable|refactor|port|investigate|rename|drop|bump|clean)\b",
    r"fail|error|exception|crash|npe\b|hang|freez|times? out|flak",
    r"broken|(?:not|n't) work|wrong|incorrect|bug|issue|problem",
    r"not\b|cannot|can't|unable|missing|\w+n't",
    r"test",
    r"^\W*fix",
    r"when|if\b|after|while|with\b",
)
_PATTERNS = [[re.compile(rf"\b(?:{cue})") for cue in cues] for cues in (_ANYWHERE, _IN_SUMMARY)]
_KINDS_WITH_TERMS = ("vulnerability", "data-loss", "regression")


def find_cues(report: Report, kinds_of_terms: Collection[str]) -> list[float]:
    """1 for each cue that the report holds, and for each kind of term."""
    summary = report.summary[:_CHARACTERS].lower()
    text = " ".join([summary, ".", *report.description[:_CHARACTERS].lower().split()])
    found = [
        bool(pattern.search(part))
        for part, patterns in zip((text, summary), _PATTERNS, strict=True)
        for pattern in patterns
    ]
    return [*map(float, found), *(float(kind in kinds_of_terms) for kind in _KINDS_WITH_TERMS)]
