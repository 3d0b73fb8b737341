"""The one interface to tokens, lemmas and parts of speech."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from bot.errors import ConfigError
from bot.text.words import Word

__all__ = ["BACKENDS", "TextBackend", "Word", "load_backend"]

BACKENDS = ("builtin", "stanza")


class TextBackend(Protocol):
    name: str

    def lemmas(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's lower-case lemmas, with identifiers split, and no stop words or numbers."""

    def tag(self, texts: Sequence[str]) -> list[list[Word]]:
        """Each text's tokens, all of them, with camelCase and snake_case names kept whole."""


def load_backend(name: str = "builtin", models: Path | None = None) -> TextBackend:
    """`models` is a folder of models to use instead of the backend's own."""
    if name == "builtin":
        from bot.text.builtin import BuiltinBackend

        return BuiltinBackend(models)
    if name == "stanza":
        from bot.text.stanza_backend import StanzaBackend

        return StanzaBackend(models)
    raise ConfigError(f"There is no text backend {name!r}. Choose one of: {', '.join(BACKENDS)}.")
