"""Finding the files that a report's fix is likely to change."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.locate.locator import Locator

__all__ = ["HISTORY_DEPTH", "RANKERS", "Locator"]

RANKERS = ("learned", "classic", "classic-top1")
HISTORY_DEPTH = 10_000


def __getattr__(name: str) -> Any:
    """Commands and the config import this package for its constants, and must start at once."""
    if name == "Locator":
        from bot.locate.locator import Locator

        return Locator
    raise AttributeError(name)
