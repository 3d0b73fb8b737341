"""Each class in plain words, and the words by which a ticket has said as much already."""

import re
from dataclasses import dataclass

from bot.verdict import NonbugKind


@dataclass(frozen=True, slots=True)
class Wording:
    plain: str
    term: str | None
    advice: str = ""
    """What the class means for reproducing the bug."""
    own_words: str = ""
    """A pattern. A ticket that matches it has said the class already. A broad class has none."""
    advice_taken: str = ""
    """A pattern. A ticket that matches it shows that its reporter needs no such advice."""

    def is_said_in(self, text: str) -> bool:
        return _is_in(self.own_words, text)

    def advice_for(self, text: str) -> str:
        return "" if _is_in(self.advice_taken, text) else self.advice


def _is_in(pattern: str, text: str) -> bool:
    return bool(pattern and re.search(rf"\b(?:{pattern})", text, re.IGNORECASE))


_LEAK = r"\w*leak|(?:not|never|n't) (?:\w+ ){0,2}(?:closed?|freed?|released?|cleaned|removed)\b"
_GROWS = rf"{_LEAK}|gr[eo]w|accumulat|pil(?:es?|ing) up|builds? up|unbounded|keeps? increasing"
_RACE = r"rac(?:es?|y|ing)\b|dead-? ?lock|live-?lock|thread[- ]?(?:un)?safe|timing|synchroni[sz]"
_CONCURRENT = rf"{_RACE}|concurren|simultaneous|at the same time"
_NOT_ALWAYS = (
    r"intermitten|flak[eiy]|sometimes|occasional|sporadic|random|rare|non-?determin|not always"
    r"|from time to time|once in a while|every so often|now and then|often|frequently|unstable"
)
_UPTIME = r"uptime|over time|long[- ]running|after (?:\w+ ){1,3}(?:hours|days|weeks|months)"
_MEASURED = r"heap ?dump|heap snapshot|hprof|jmap|valgrind|sanitizer|profil|retained|dominator"
_REPEATED = r"\d+ (?:runs|times|iterations)|in a loop|stress|jenkins|\w*test\w* fail|fail\w* test"

WORDINGS = {
    "nonbug": Wording("not a fault in the code", None),
    "bug": Wording("a bug", None),
    "bug/bohr": Wording("a bug that fails the same way each time", "a Bohrbug"),
    "bug/mandel": Wording(
        "a bug that does not show every time",
        "a Mandelbug",
        "One clean run proves little.",
        advice_taken=_REPEATED,
    ),
    "bug/mandel/arb": Wording(
        "a bug that grows with uptime",
        "an aging-related bug",
        "A restart hides it, so test with a long run.",
        advice_taken=f"restart|{_MEASURED}",
    ),
    "bug/mandel/arb/mem": Wording(
        "a memory leak: it grows with uptime",
        "an aging-related bug",
        "Two heap snapshots, taken some time apart, would show what builds up.",
        _GROWS,
        _MEASURED,
    ),
    "bug/mandel/arb/sto": Wording(
        "a storage leak: files or rows pile up",
        "an aging-related bug",
        "Watch the disk space over many runs.",
        rf"{_GROWS}|(?:not|never|n't) (?:\w+ ){{0,2}}(?:deleted|purged)|left behind",
        r"d[fu] -|disk (?:space|usage)",
    ),
    "bug/mandel/arb/log": Wording(
        "a leak of handles, connections or threads: it grows with uptime",
        "an aging-related bug",
        "Count them over many runs, failed ones included.",
        _GROWS,
        r"lsof|netstat|jstack|thread ?dump|close_wait",
    ),
    "bug/mandel/arb/num": Wording(
        "a numerical error that builds up",
        "an aging-related bug",
        "Start its counters near their limits to reproduce it.",
        r"overflow|wrap|drift|roll(?:s|ed)? ?over|accumulat",
    ),
    "bug/mandel/arb/tot": Wording(
        "a failure that gets likelier with uptime",
        "an aging-related bug",
        "Run it for long, or move its clock forward.",
        _UPTIME,
    ),
    "bug/mandel/nam": Wording(
        "a bug that depends on timing, order or the environment",
        "a Mandelbug that is not aging-related",
        "One clean run proves little: vary the load and the order.",
        advice_taken=_REPEATED,
    ),
    "bug/mandel/nam/tim": Wording(
        "a timing bug, such as a race or a deadlock",
        "a Mandelbug",
        "One clean run proves little: repeat the steps under load.",
        f"{_CONCURRENT}|{_NOT_ALWAYS}",
        rf"{_REPEATED}|under (?:\w+ )?load|thread ?dump|jstack|waiting to lock",
    ),
    "bug/mandel/nam/env": Wording(
        "a bug that depends on the state of the system around it",
        "a Mandelbug",
        "Match the reporter's hardware, network and load as well as their steps.",
        r"environment|network|disk|hardware|under (?:\w+ )?load|only (?:happens |fails )?on",
    ),
    "bug/mandel/nam/lag": Wording(
        "a fault that fails only some time after it strikes",
        "a Mandelbug",
        "The failing code may be innocent: look for what damaged its state earlier.",
        r"corrupt|later|stale",
        r"valgrind|sanitizer|root cause",
    ),
    "bug/mandel/nam/seq": Wording(
        "a bug that depends on the order of operations",
        "a Mandelbug",
        "Follow the reporter's order exactly, including what ran before.",
        r"order|sequence",
        r"steps to reproduce",
    ),
}

NONBUG_WORDINGS: dict[NonbugKind | None, Wording] = {
    None: WORDINGS["nonbug"],
    "request": Wording("a request for a change rather than a fault", None),
    "question": Wording("a question about use or setup rather than a fault", None),
    "chore": Wording("work on the build, the tests or the docs", None),
}
