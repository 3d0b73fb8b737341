"""A real Stanza pipeline, trained in seconds on a few sentences.

Use it with `from tests.text.tiny_stanza import stanza_models  # noqa: F401`.
"""

import os

import pytest
from filelock import FileLock

from training.tagger.treebank import Sentence, Token

# Each word is form/TAG, or form/TAG/lemma.
_TAGGED = """
The/DET/the server/NOUN leaks/VERB/leak memory/NOUN after/ADP requests/NOUN/request ./PUNCT
The/DET/the pool/NOUN never/ADV closes/VERB/close the/DET sockets/NOUN/socket ./PUNCT
Two/NUM/two threads/NOUN/thread sometimes/ADV crashed/VERB/crash the/DET parser/NOUN ./PUNCT
The/DET/the cache/NOUN does/AUX/do not/PART free/VERB entries/NOUN/entry ./PUNCT
Why/ADV/why is/AUX/be the/DET button/NOUN slow/ADJ ?/PUNCT
It/PRON/it throws/VERB/throw OutOfMemoryError/PROPN in/ADP the/DET worker/NOUN ./PUNCT
Please/INTJ/please add/VERB an/DET/a option/NOUN for/ADP files/NOUN/file ./PUNCT
A/DET/a race/NOUN always/ADV breaks/VERB/break the/DET lock/NOUN ./PUNCT
"""


def _sentence(line):
    parts = [word.split("/") for word in line.split()]
    tokens = [Token(form, lemma[0] if lemma else form, tag) for form, tag, *lemma in parts]
    return Sentence(" ".join(token.form for token in tokens[:-1]) + tokens[-1].form, tokens)


SENTENCES = [_sentence(line) for line in _TAGGED.strip().splitlines()]


@pytest.fixture(scope="session")
def stanza_models(tmp_path_factory):
    """The folder of the models, trained once for all of a run's test processes."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tiny-stanza"
    with FileLock(f"{folder}.lock"):
        if not (folder / "resources.json").exists():
            import torch

            from training.tagger.stanza_pipeline import Effort, train_pipeline

            torch.set_num_threads(1)
            effort = Effort(tokenizer_steps=40, tagger_steps=40, learning_rate=0.02)
            train_pipeline(SENTENCES * 3, SENTENCES, folder, effort)
    return folder
