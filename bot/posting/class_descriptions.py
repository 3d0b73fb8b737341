"""Each class in plain words."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Wording:
    plain: str
    term: str | None
    advice: str
    """What the class means for reproducing the bug."""
    own_words: tuple[str, ...] = ()
    """A ticket that uses one of these has already said what the class would say."""


_SOAK = "Repeat the operation many times in one process, and watch"

WORDINGS = {
    "nonbug": Wording(
        "a request or a question rather than a fault", None, "There may be no failure to reproduce."
    ),
    "bug": Wording("a bug", None, "The text does not show whether it fails every time."),
    "bug/bohr": Wording(
        "a bug that fails the same way each time",
        "a Bohrbug",
        "The same input and steps should reproduce it.",
    ),
    "bug/mandel": Wording(
        "a bug that does not show every time",
        "a Mandelbug",
        "One clean run proves little: repeat the steps, and keep the logs of a run that fails.",
        ("intermittent", "flaky"),
    ),
    "bug/mandel/arb": Wording(
        "a bug that grows with uptime",
        "an aging-related bug",
        f"A restart hides it. {_SOAK} what builds up.",
        ("leak",),
    ),
    "bug/mandel/arb/mem": Wording(
        "a memory leak: it grows with uptime",
        "an aging-related bug",
        f"A restart hides it. {_SOAK} the heap.",
        ("memory leak", "leaks memory"),
    ),
    "bug/mandel/arb/sto": Wording(
        "a storage leak: files or rows pile up",
        "an aging-related bug",
        f"{_SOAK} the disk space.",
        ("disk leak", "storage leak"),
    ),
    "bug/mandel/arb/log": Wording(
        "a leak of handles, connections or threads: it grows with uptime",
        "an aging-related bug",
        f"A restart hides it. {_SOAK} their number.",
        ("leak",),
    ),
    "bug/mandel/arb/num": Wording(
        "a numerical error that builds up",
        "an aging-related bug",
        "Run it for long, or start its counters near their limits.",
    ),
    "bug/mandel/arb/tot": Wording(
        "a failure that gets likelier with uptime",
        "an aging-related bug",
        "Run it for long, or move its clock forward.",
    ),
    "bug/mandel/nam": Wording(
        "a bug that depends on more than its input",
        "a Mandelbug that is not aging-related",
        "One clean run proves little: repeat the steps while varying the load and the order.",
        ("intermittent", "flaky"),
    ),
    "bug/mandel/nam/tim": Wording(
        "a timing bug, such as a race or a deadlock",
        "a Mandelbug",
        "One clean run proves little: repeat the steps under load, and take a dump if it hangs.",
        ("race condition", "data race", "deadlock"),
    ),
    "bug/mandel/nam/env": Wording(
        "a bug that depends on the state of the system around it",
        "a Mandelbug",
        "Match the reporter's hardware, network and load as well as their steps.",
    ),
    "bug/mandel/nam/lag": Wording(
        "a fault that fails only some time after it strikes",
        "a Mandelbug",
        "The failing code may be innocent: look for what damaged its state earlier.",
    ),
    "bug/mandel/nam/seq": Wording(
        "a bug that depends on the order of operations",
        "a Mandelbug",
        "Follow the reporter's order exactly, including what ran before.",
    ),
}
