"""Whether the installed libraries are those that Mandelbot asks for."""

import platform
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, requires, version

from packaging.requirements import Requirement

from bot.setup.findings import Finding, ok


def check_libraries() -> Iterator[Finding]:
    """A distribution's packages, or a later `pip install`, can put others in their place."""
    needed = map(Requirement, requires("mandelbot") or ())
    in_use = (
        each for each in needed if not each.marker or each.marker.evaluate({"extra": "cluster"})
    )
    misfits = [
        f"{each.name} {found} is not {each.specifier}"
        for each in in_use
        if (found := _misfit(each))
    ]
    if misfits:
        yield Finding("warning", f"{'; '.join(misfits)}: install Mandelbot again")
    else:
        yield ok(f"Python {platform.python_version()}, with the libraries in versions that work")


def _misfit(requirement: Requirement) -> str | None:
    try:
        found = version(requirement.name)
    except PackageNotFoundError:
        return None  # An extra's. Whatever needs it says so.
    return None if requirement.specifier.contains(found, prereleases=True) else found
