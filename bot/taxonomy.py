"""The label paths, and the five stages of the cascade that choose among them."""

import re
from dataclasses import dataclass

NONBUG = "nonbug"


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    question: str
    parent: str | None
    classes: tuple[str, ...]


def _below(name: str, question: str, parent: str, *children: str) -> Stage:
    return Stage(name, question, parent, tuple(f"{parent}/{child}" for child in children))


STAGES = (
    Stage("kind", "bug or not", None, ("bug", NONBUG)),
    _below("trigger", "Bohrbug or Mandelbug", "bug", "bohr", "mandel"),
    _below("aging", "aging or not", "bug/mandel", "arb", "nam"),
    _below("arb_subtype", "what builds up", "bug/mandel/arb", "mem", "sto", "log", "num", "tot"),
    _below("nam_subtype", "what sets it off", "bug/mandel/nam", "tim", "env", "lag", "seq"),
)
LABELS = tuple(label for stage in STAGES for label in stage.classes)
NONBUG_STAGE = _below(
    "nonbug_kind", "request, question or chore", NONBUG, "request", "question", "chore"
)
"""It words a `nonbug`, and is no label."""
MODEL_STAGES = (*STAGES, NONBUG_STAGE)
CLASSES = (*LABELS, *NONBUG_STAGE.classes)
"""All that a network tells apart."""
NAMES = {
    "bug": "bug",
    "nonbug": "not-a-bug",
    "bug/bohr": "bohrbug",
    "bug/mandel": "mandelbug",
    "bug/mandel/arb": "aging",
    "bug/mandel/nam": "not-aging",
    "bug/mandel/arb/mem": "memory-leak",
    "bug/mandel/arb/sto": "storage-leak",
    "bug/mandel/arb/log": "resource-leak",
    "bug/mandel/arb/num": "numeric-drift",
    "bug/mandel/arb/tot": "uptime",
    "bug/mandel/nam/tim": "timing",
    "bug/mandel/nam/env": "environment",
    "bug/mandel/nam/lag": "delayed-failure",
    "bug/mandel/nam/seq": "ordering",
}
"""What a tracker shows, after "mandelbot:", unless the config has other names."""


def lineage(label: str) -> tuple[str, ...]:
    """The path from the first stage down: ("bug", "bug/bohr") for "bug/bohr"."""
    parts = label.split("/")
    return tuple("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def label_spelled(text: str) -> str | None:
    """The label path that a person means by a path, or by its name in a tracker, however typed."""
    return _SPELLINGS.get(_letters(text).removeprefix("mandelbot"))


def _letters(text: str) -> str:
    return re.sub(r"[\s_/:.-]", "", text.lower())


_SPELLINGS = {_letters(spelling): label for label in LABELS for spelling in (label, NAMES[label])}
