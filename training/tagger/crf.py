"""Train the built-in backend's tagger."""

from collections.abc import Iterable
from pathlib import Path

import pycrfsuite

from bot.display import progress
from bot.text.tagger import MODEL_FILE, features
from training.tagger.treebank import Sentence

# Only nouns are asked for. Fewer tags make tagging faster, and these still give the context.
_MERGED_TAGS = {"SCONJ": "ADP", "SYM": "PUNCT", "INTJ": "X"}


def train_tagger(sentences: Iterable[Sentence], folder: Path) -> None:
    trainer = pycrfsuite.Trainer(verbose=False)
    for sentence in progress(sentences, "Reading sentences"):
        forms = [token.form for token in sentence.tokens]
        tags = [_MERGED_TAGS.get(token.tag, token.tag) for token in sentence.tokens]
        trainer.append(features(forms), tags)
    trainer.set_params({"c1": 0.15, "c2": 0.02, "max_iterations": 80})
    folder.mkdir(parents=True, exist_ok=True)
    trainer.train(str(folder / MODEL_FILE))
