"""Values for tests, which state only what differs."""

from bot.config.settings import Config
from bot.report import Report
from bot.taxonomy import LABELS
from bot.ticket import Ticket
from bot.verdict import Classification, Suspect, Verdict

REVISION = "0123456789abcdef0123456789abcdef01234567"


def make_ticket(summary="The cache grows", description="", reported_type=None, **fields):
    report = Report(summary, description, id="DEMO-1", reported_type=reported_type)
    return Ticket("1", report, **{"is_restricted": False, "is_open": True, **fields})


def make_suspect(path="src/pool.py", probability=0.75, **fields):
    defaults = {"reasons": ("in the stack trace",), "revision": REVISION, "repository": "core"}
    defaults["is_listed"] = True
    return Suspect(path, probability, probability=probability, **{**defaults, **fields})


def make_verdict(label="bug/mandel/arb/mem", files=None, evidence=()):
    classification = Classification(label, dict.fromkeys(LABELS, 0.9), tuple(evidence))
    return Verdict(classification, (make_suspect(),) if files is None else tuple(files))


def make_config(**project):
    link = "https://code.example/{revision}/{path}#L{line}"
    return Config.model_validate(
        {
            "trackers": {"inbox": {"kind": "folder", "path": "."}},
            "repositories": {
                "core": {"path": ".", "readers_may_see_paths": True, "link": link},
                "ui": {"path": ".", "readers_may_see_paths": True},
                "closed": {"path": ".", "readers_may_see_paths": False},
            },
            "projects": [{"tracker": "inbox", "name": "DEMO", "repositories": ["core"], **project}],
        }
    )
