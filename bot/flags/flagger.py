"""Report -> its flags."""

import re

from bot.flags.model import LIKELY, FlagModel, shipped_model, without_form
from bot.flags.terms import find_terms
from bot.report import Report
from bot.taxonomy import NONBUG
from bot.verdict import Flag, Missing

LONGEST_INCOMPLETE = 400
"""A description with more characters gives a maintainer something to start from."""

_STEPS = re.compile(r"(?m)^\W*2[.)]\s*\w|^# \w.*\n# \w|\{code|```|\btest ?case\b|\bjsfiddle\b")
_VERSION = re.compile(r"\d\.[\dx]|\bv\d|\b(?:version|build|release|commit)\W{1,3}\w*\d")
_FAILURE = re.compile(
    r"crash|error|exception|\bnpe\b|fail|\bhang|freez|stuck|panic|segfault|time[sd]? ?out"
    r"|(?:n't|not|never) (?:start|open|launch|load|boot|run|build|compile)"
)
_LOGS = re.compile(r"attach|traceback|\{noformat|```|\w\.\w+:\d|\.log\b")


def find_flags(
    report: Report,
    *,
    label: str | None = None,
    version: str | None = None,
    model: FlagModel | None = None,
) -> tuple[Flag, ...]:
    """The most urgent first. `version` is the one in the ticket's own field, if any."""
    report = without_form(report)
    terms = find_terms(f"{report.summary}\n{report.description}")
    margins = (model or shipped_model()).margins(report, terms)
    flags = []
    if "vulnerability" in terms or max(margins["vulnerability"], margins[LIKELY]) > 0:
        sign = terms.get("vulnerability", "")
        flags.append(Flag("vulnerability", sign=sign, is_doubtful=margins[LIKELY] <= 0))
    if margins["data-loss"] > 0:
        flags.append(Flag("data-loss", sign=terms.get("data-loss", "")))
    if margins["regression"] > 0:
        flags.append(Flag("regression", sign=terms.get("regression", "")))
    needs_details = margins["incomplete"] > 0 and label != NONBUG
    if needs_details and (missing := what_is_missing(report, version)):
        flags.append(Flag("incomplete", missing))
    return tuple(flags)


def what_is_missing(report: Report, version: str | None) -> tuple[Missing, ...]:
    """Logs are asked for only where something failed, since a wrong colour leaves none."""
    if len(report.description) > LONGEST_INCOMPLETE:
        return ()
    text = f"{report.summary[:LONGEST_INCOMPLETE]}\n{report.description}".lower()
    lacks: dict[Missing, bool] = {
        "steps": not _STEPS.search(text),
        "version": not (version or _VERSION.search(text)),
        "logs": bool(_FAILURE.search(text)) and not _LOGS.search(text),
    }
    return tuple(part for part, is_missing in lacks.items() if is_missing)
