"""Mandelbot's Python interface. Names load on first use, so that the command starts at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.classify import Classifier
    from bot.locate import Locator
    from bot.report import Report
    from bot.triage import Triager

__all__ = ["Classifier", "Locator", "Report", "Triager"]

_HOMES = {"Classifier": "classify", "Locator": "locate", "Report": "report", "Triager": "triage"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bot' has no attribute {name!r}")
    return getattr(import_module(f"bot.{_HOMES[name]}"), name)
