"""The label paths, and the five stages of the cascade that choose among them."""

from dataclasses import dataclass

NONBUG = "nonbug"


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    parent: str | None
    classes: tuple[str, ...]


def _below(name: str, parent: str, *children: str) -> Stage:
    return Stage(name, parent, tuple(f"{parent}/{child}" for child in children))


STAGES = (
    Stage("kind", None, ("bug", NONBUG)),
    _below("trigger", "bug", "bohr", "mandel"),
    _below("aging", "bug/mandel", "arb", "nam"),
    _below("arb_subtype", "bug/mandel/arb", "mem", "sto", "log", "num", "tot"),
    _below("nam_subtype", "bug/mandel/nam", "tim", "env", "lag", "seq"),
)
LABELS = tuple(label for stage in STAGES for label in stage.classes)


def lineage(label: str) -> tuple[str, ...]:
    """The path from the first stage down: ("bug", "bug/bohr") for "bug/bohr"."""
    parts = label.split("/")
    return tuple("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
