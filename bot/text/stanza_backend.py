"""The neural backend: Stanza tokenizes, tags and lemmatizes."""

import os
import re
import threading
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bot.errors import ConfigError
from bot.text.builtin import chunk_lemmas
from bot.text.tagger import NOUN_TAGS
from bot.text.words import STOP_WORDS, Word, chunks, plain_words

PROCESSORS = "tokenize,pos,lemma"
_HOW_TO_DOWNLOAD = (
    "Mandelbot never downloads them. To fetch Stanza's own, run: "
    f"python -c \"import stanza; stanza.download('en', processors='{PROCESSORS}')\""
)
_NEW_LINE = re.compile(r"\n(?![a-z])")


class StanzaBackend:
    name = "stanza"

    def __init__(self, models: Path | None = None) -> None:
        if find_spec("stanza") is None:
            raise ConfigError('The "stanza" text backend needs Mandelbot\'s `stanza` extra.')
        self._models = models and _checked(models)
        self._lock = threading.Lock()

    def lemmas(self, texts: Sequence[str]) -> list[list[str]]:
        return [[lemma for word in words for lemma in _lemmas(word)] for words in self.tag(texts)]

    def tag(self, texts: Sequence[str]) -> list[list[Word]]:
        prepared = [_paragraphs(text) for text in texts]
        distinct = list(dict.fromkeys(filter(None, prepared)))
        with self._lock:
            documents = self._pipeline.bulk_process(distinct) if distinct else []
        words = dict(zip(distinct, map(_words, documents), strict=True))
        return [list(words.get(text, ())) for text in prepared]

    @cached_property
    def _pipeline(self) -> Any:
        """Built on first use, so that a worker builds it after the fork."""
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        import stanza

        folder = self._models or _checked(Path(stanza.resources.common.DEFAULT_MODEL_DIR))
        try:
            return stanza.Pipeline(
                "en",
                dir=str(folder),
                processors=PROCESSORS,
                download_method=None,
                use_gpu=False,
                logging_level="ERROR",
            )
        except Exception as error:  # Stanza and torch raise many kinds for a damaged folder.
            raise ConfigError(
                f"Cannot load Stanza's English models from {folder}: {error}. {_HOW_TO_DOWNLOAD}"
            ) from error


def _checked(folder: Path) -> Path:
    if not (folder / "resources.json").is_file():
        raise ConfigError(
            f"{folder} holds no Stanza models (no resources.json). {_HOW_TO_DOWNLOAD}"
        )
    return folder


def _paragraphs(text: str) -> str:
    """Stanza ends a sentence at a blank line, and reads on over a single line break."""
    return "\n\n".join(filter(None, (" ".join(chunks(line)) for line in _NEW_LINE.split(text))))


def _words(document: Any) -> list[Word]:
    return [
        Word(word.text, (word.lemma or word.text).lower(), word.upos in NOUN_TAGS)
        for word in document.iter_words()
    ]


def _lemmas(word: Word) -> Sequence[str]:
    if word.text == "?":
        return ["?"]
    written = word.text.lower()
    if plain_words(word.text) == [written]:
        return [] if STOP_WORDS.intersection((written, word.lemma)) else [word.lemma]
    # Stanza takes an identifier for one word, so its parts go to the dictionary.
    return chunk_lemmas(word.text)
