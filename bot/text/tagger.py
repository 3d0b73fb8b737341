"""A conditional random field that finds nouns. Training uses the same features."""

import re
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import pycrfsuite

from bot.errors import ConfigError

SHIPPED_TAGGER = Path(__file__).parents[1] / "models" / "tagger"
MODEL_FILE = "english.crfsuite"
NOUN_TAGS = frozenset({"NOUN", "PROPN"})

_REPEATS = re.compile(r"(.)\1+")
_SHAPES = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "x" * 26 + "X" * 26 + "0" * 10
)
_MAX_TOKEN_LENGTH = 40


class NounTagger:
    def __init__(self, folder: Path) -> None:
        self._path = folder / MODEL_FILE
        # CRFsuite keeps the sentence being tagged in the tagger.
        self._lock = threading.Lock()

    def nouns(self, tokens: Sequence[str]) -> list[bool]:
        """Whether each token of a sentence is a noun."""
        with self._lock:
            return [tag in NOUN_TAGS for tag in self._model.tag(features(tokens))]

    @cached_property
    def _model(self) -> pycrfsuite.Tagger:
        model = pycrfsuite.Tagger()
        try:
            model.open(str(self._path))
        except (OSError, ValueError) as error:
            raise ConfigError(f"Cannot read the tagger {self._path}: {error}") from error
        return model


def features(tokens: Sequence[str]) -> list[list[bytes]]:
    padded = ["^^", "^^", *tokens, "$$", "$$"]
    views = [_views(token[:_MAX_TOKEN_LENGTH]) for token in padded]
    return [
        [*views[i][0], *views[i + 1][1], *views[i + 2][2], *views[i + 3][3], *views[i + 4][4]]
        for i in range(len(tokens))
    ]


@lru_cache(20_000)
def _views(token: str) -> list[list[bytes]]:
    """What a token adds to the features of the word two after it, one after it, and so on."""
    word = token.lower()
    shape = _REPEATS.sub(r"\1", token.translate(_SHAPES))
    affixes = [f"s{n}={word[-n:]}" for n in (1, 2, 3, 4)] + [f"p{n}={word[:n]}" for n in (2, 3, 4)]
    views = [
        [f"-2={word}"],
        [f"-1={word}", f"-1s={word[-2:]}", f"-1x={shape}"],
        [f"w={word}", f"x={shape}", *affixes],
        [f"+1={word}", f"+1s={word[-2:]}", f"+1x={shape}"],
        [f"+2={word}"],
    ]
    return [[feature.encode(errors="replace") for feature in view] for view in views]
