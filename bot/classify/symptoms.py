"""The part of a report that tells its symptom, without what only looks like one."""

import re
from collections.abc import Iterator
from functools import lru_cache

_FAILURE = re.compile(
    r"fail|crash|error|exception|wrong|incorrect|broke|instead|unexpected|cannot|n't|segfault"
    r"|panic|abort|ignored|missing|lost|unable|actual|however|always|slow|throw|^but$|^not$"
)
_TRIGGER = re.compile(
    r"leak|^rac(?:e|y|es|ing)\b|deadlock|intermitten|sometimes|occasional|random|sporadic|flak[ey]"
    r"|rarely|concurren|simultaneous|thread.?safe|^hang|^hung|freez|^gr[eo]w|climb|^oom|outofmem"
    r"|accumulat|exhaust|^piles?\b|^fills?\b|uptime|^days\b|^weeks\b|^hours\b|corrupt|drift"
    r"|overflow|nondetermin|non-determin|eventually|gradual|steadily|increasing|^increases|^never"
)
_SENTENCE_END = re.compile(r"\n(?![a-z])| (?<=[.?!] )")
_LONGEST_SENTENCE = 60
_OPENING_WORDS = 40
# What a form asks about the reporter's set-up, and what it tells the reporter to do.
_SET_UP = re.compile(
    r"(?=[^:\n]{0,120}+:.{0,70}+$)(?:[\w/]++ ){0,3}?(?:version|platform|installed|os|browser"
    r"|mobile device|[gc]pu model|written custom code)\b(?! \d)[^:\n]{0,90}:.{0,70}$"
    r"| ?(?:please (?:make sure|ensure|fill|go to)|as per our|tag:|provide a reproducible"
    r"|include any logs|you can (?:also obtain|collect some)|if including tracebacks|large logs)",
    re.IGNORECASE,
)

_DENIABLE = (
    r"(?:(?:memory|resource|thread|connection|handle|socket|fd|file descriptor) leaks?"
    r"|leak(?:s|ing|y)?(?: (?:any )?(?:memory|threads|connections|handles|sockets))?"
    r"|(?:data )?rac(?:es?|y)(?: conditions?)?|dead-?locks?|intermittent(?:ly)?|random(?:ly|ness)?"
    r"|flak(?:e?y|iness|e)|sporadic(?:ally)?|occasional(?:ly)?|sometimes|non-?deterministic"
    r"|timing|concurren(?:cy|t)|threading|heisenbug|memory (?:growth|corruption)"
    r"|(?:memory|load|uptime)(?=[ -](?:related|dependent|issue|problem)))"
    r"(?:[ -](?:related|dependent|issue|problem|bug|failure|thing))?\b"
)
_BETWEEN = (
    r"a|an|any|the|just|only|really|even|be|been|appear|seem|seems|look|looks|like|to|think|believe"
    r"|it|it's|its|this|that|is|there|due|related|caused|by|because|of|sign|signs|evidence|depend"
    r"|dependent|on|about|involve|see|find|found|show|happen|occur|fail|at|all|some|kind|matter"
    r"|question|do|with|actually|observe"
)
_DENIED = re.compile(
    r"(?:\b(?:not|no|never|neither|nothing|unrelated|ruled out|regardless|independent)|n['\u2019]t)"
    rf"(?: (?:{_BETWEEN})){{0,6}} {_DENIABLE}"
    rf"(?:(?:,? n?or|,(?= [\w ]{{1,25}},? n?or )| ?/) ?(?:an? )?{_DENIABLE})*+"
    rf"|\b{_DENIABLE}(?:[*_]*+[?:][*_]*+\s{{1,3}}(?:no|none|never|false)\b(?! \w)"
    r"| (?:is|was|(?:has|have|can) be(?:en)?) (?:ruled out|excluded|not (?:the cause|involved)))"
    r"|\b(?:memory|heap|rss)(?: usage| use)? (?:(?:does|did|is)(?: not|n't) (?:grow|increas|climb)"
    r"\w*+(?: over time)?|(?:stays|remains|is) (?:flat|stable|constant|steady))",
    re.IGNORECASE,
)
_DENIABLE_STEMS = (
    *("leak", "race", "racy", "lock", "intermit", "random", "flak", "sporadic", "occasional"),
    *("sometimes", "determin", "timing", "concurren", "threading", "heisen", "memory", "heap"),
    *("uptime", "rss"),
)
# "Should not leak" and "Do not leak" say that it does.
_DEMANDED = re.compile(
    r"(?:\b(?:should|must|shall|ought|so|sure|ensure|to|order)\b[^.,;:\n]{0,30}"
    r"|(?:^|[.:\]\n] ?)(?:do ?)?)$",
    re.IGNORECASE,
)

_LEAK = re.compile(r"\bleak(?:s|ed|ing|age|y)?\b", re.IGNORECASE)
_DISCLOSED = re.compile(
    r"\b(?:password|passphrase|secret|credential|sensitive|private|privacy|personal|confidential"
    r"|pii|info(?:rmation)?\b|api.?key|(?:auth|access|session|csrf|api|bearer|reset) token|e-?mail"
    r"|user ?name|ip address|referr?er|cookie|abstraction|implementation|internal|detail|dependenc"
    r"|include|header file|macro|symbol|style|css|namespace|scope|global|variable|setting|label"
    r"|(?:user|customer|tenant|training|test|validation|data)(?= leak| data)|water|light|dns)"
    r"|leak\w* (?:\w+ ){0,3}(?:into|onto|across|between|through to|out of)\b",
    re.IGNORECASE,
)
_RESOURCE = re.compile(
    r"memory|\bmem\b|heap|\bram\b|thread|socket|connection|descriptor|\bfds?\b|handles?\b|stream"
    r"|resource|buffer|object|instance|loader|bytes|[kmg]b\b|alloc|free|close|grow|valgrind",
    re.IGNORECASE,
)
_RACE = re.compile(r"\braces?\b", re.IGNORECASE)
_OTHER_RACE = re.compile(
    r"ethnic|gender|demograph|census|patient|marathon|\b(?:laps?|horses?|elf|dwarf|orc|racers?)\b"
    r"|finish line|leaderboard|standings|\b(?:drag|relay|boat|chart|character|bike|car) race"
    r"|\braces? (?:results?\b(?! in)|track|cars?\b|mode|field|filter|column|drop-?down|select|name"
    r"|day|calendar|schedule|list|page|screen|timer|categor|entry|distance|winner|option|picker)",
    re.IGNORECASE,
)
_CONCURRENT = re.compile(
    r"race.?condition|data race|thread|concurren|simultaneous|same time|\block|timing|async",
    re.IGNORECASE,
)
_NEAR = 45

_REPEATS = re.compile(
    r"\b(?:(?:fail|crash|happen|occur)e?s (?:every|each) time|every single time|100 ?% repro"
    r"|always (?:fail|crash|happen|repro)|reproducib\w++:? always)",
    re.IGNORECASE,
)
_GROWS = re.compile(
    r"leak|\bgr[eo]w|increas|climb|accumulat|pil(?:e|ing)|over time|uptime|hours|days|weeks|never"
    r"|eventually|gradual|drift|wrap|exhaust|too many",
    re.IGNORECASE,
)
_VARIES = re.compile(
    r"\brac[eiy]|deadlock|thread|concurren|simultaneous|parallel|timing|intermitten|sometimes"
    r"|occasional|random|sporadic|flak[ey]|rarely|non.?determin|under load|same time|\blocks?\b"
    r"|(?:not|n't) (?:\w+ )?(?:always|every|consistent|reliabl|determin)",
    re.IGNORECASE,
)


def ruled_out(text: str) -> Iterator[str]:
    """The classes that `text` denies, while it says nothing else in their favour."""
    denials = " ".join(each[0] for each in _DENIED.finditer(text))
    rest = affirmed(text)
    varies, grows = _VARIES.search(rest), _GROWS.search(rest)
    is_steady = _VARIES.search(denials) or _REPEATS.search(rest)
    if is_steady and not varies:
        yield from ("bug/mandel/nam", "bug/mandel/nam/tim")
    if _GROWS.search(denials) and not grows:
        yield from ("bug/mandel/arb", "bug/mandel/arb/mem")
    if (is_steady or denials) and not (varies or grows):
        yield "bug/mandel"


def affirmed(text: str) -> str:
    """Without the triggers that `text` denies, and with other senses of their words replaced."""
    lowered = text.lower()
    if not any(map(lowered.__contains__, _DENIABLE_STEMS)):
        return text
    text = _DENIED.sub(_unless_demanded, text)
    if "leak" in lowered:
        text = _LEAK.sub(_in_its_sense, text)
    if "race" in lowered and _RACE.search(text) and _OTHER_RACE.search(text):
        return text if _CONCURRENT.search(text) else _RACE.sub("group", text)
    return text


def _unless_demanded(denial: re.Match[str]) -> str:
    before = denial.string[max(denial.start() - _NEAR, 0) : denial.start()]
    is_verb = re.match(r"(?:not|n.t|never) (?:leak|race|dead)", denial[0], re.IGNORECASE)
    is_wish = re.search(r"\b(?:should|must|sure|ensure)\b[^.,;:\n]*$", before, re.IGNORECASE)
    return denial[0] if is_wish or (is_verb and _DEMANDED.search(before)) else ""


def _in_its_sense(leak: re.Match[str]) -> str:
    near = leak.string[max(leak.start() - _NEAR, 0) : leak.end() + _NEAR]
    return "exposes" if _DISCLOSED.search(near) and not _RESOURCE.search(near) else leak[0]


def telling_part(prose: str, most_words: int) -> str:
    """The opening, then the sentences that say most of a failure, in the order written."""
    sentences = [
        words[start : start + _LONGEST_SENTENCE]
        for sentence in _SENTENCE_END.split(prose)
        if not _SET_UP.match(sentence) and (words := sentence.split())
        for start in range(0, len(words), _LONGEST_SENTENCE)
    ]
    if sum(map(len, sentences)) > most_words:
        sentences = [sentences[at] for at in sorted(_best(sentences, most_words))]
    return "\n".join(map(" ".join, sentences))


def _best(sentences: list[list[str]], room: int) -> Iterator[int]:
    scores, read = [], 0
    for words in sentences:
        scores.append(min(sum(map(_weight, words)), 6) + (4 if read < _OPENING_WORDS else 0))
        read += len(words)
    for at in sorted(range(len(sentences)), key=lambda at: -scores[at]):
        if len(sentences[at]) <= room:
            room -= len(sentences[at])
            yield at


def telling_lines(text: str) -> Iterator[str]:
    """The sentences about a failure, among the logs and listings that make a report very long."""
    for line in text.split("\n"):
        if " the " in line or " it " in line or " is " in line or " and " in line:
            yield from (s for s in _SENTENCE_END.split(line) if symptom_weight(s))


def symptom_weight(sentence: str) -> int:
    return sum(map(_weight, sentence.split()))


@lru_cache(100_000)
def _weight(word: str) -> int:
    lowered = word[:40].lower()
    return 3 if _TRIGGER.search(lowered) else 1 if _FAILURE.search(lowered) else 0
