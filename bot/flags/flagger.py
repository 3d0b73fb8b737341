"""Report -> its flags."""

import re
from dataclasses import replace

from bot.flags.model import KINDS, FlagModel, shipped_model
from bot.flags.terms import find_terms
from bot.report import Report
from bot.taxonomy import NONBUG
from bot.text.templates import without_unchosen
from bot.verdict import Flag, Missing

LONGEST_INCOMPLETE = 400
"""A description with more characters gives a maintainer something to start from."""

_FORM_NOTE = re.compile(r"<!--[^<]{0,2000}?-->")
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
    # A form's own words, such as "[ ] Security issue", say nothing of this report.
    report = replace(report, description=without_unchosen(_FORM_NOTE.sub("", report.description)))
    terms = find_terms(f"{report.summary}\n{report.description}")
    margins = (model or shipped_model()).margins(report)
    if label == NONBUG:  # a request to upgrade reads much like a regression, and needs no steps
        del margins["regression"], margins["incomplete"]
    raised = [kind for kind in KINDS if kind in terms or margins.get(kind, 0) > 0]
    flags = [Flag(kind, sign=terms.get(kind, "")) for kind in raised if kind != "incomplete"]
    if "incomplete" in raised and (missing := what_is_missing(report, version)):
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
