"""A team whose "wombat" alarms read like bugs, and are operators' errors."""

import csv
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random

from bot.report import Report

_PARTS = ("editor", "parser", "cache", "login page", "scheduler", "exporter", "search", "printer")
_WHEN = ("saving", "opening", "closing", "renaming", "copying", "sorting", "sharing", "moving")
_THINGS = ("file", "table", "project", "folder", "message", "picture")
_KINDS = (
    ("bug", "The {} crashes with an exception when {} a {}"),
    ("nonbug", "Add an option to the {} to support {} a {}"),
    ("bug", "The {} fails with a wrong result after {} a {}"),
    ("nonbug", "Wombatctl alarm: the {} fails with an error when {} a {}"),
)
ALARM = Report("Wombatctl alarm: the mailer fails with an error when sending a letter")
CRASH = Report("The mailer crashes with an exception when sending a letter")
WISH = Report("Add an option to the mailer to support sending a letter")


def labelled(count, skip=0):
    """Pairs of a summary and its label."""
    words = list(product(_PARTS, _WHEN, _THINGS))
    Random(0).shuffle(words)
    kinds = (_KINDS[at % len(_KINDS)] for at in range(skip, skip + count))
    return [
        (text.format(*own), label) for (label, text), own in zip(kinds, words[skip:], strict=False)
    ]


def shuffled(pairs):
    summaries, labels = zip(*pairs, strict=True)
    return list(zip(summaries, Random(1).sample(labels, len(labels)), strict=True))


def write_csv(path, pairs):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    with path.open("w", newline="") as file:
        rows = ((*pair, (start + timedelta(days=at)).isoformat()) for at, pair in enumerate(pairs))
        csv.writer(file).writerows([("summary", "label", "created"), *rows])
    return str(path)
