"""Train a small Stanza pipeline with Stanza's own trainers, laid out as its downloads are."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from stanza.models import lemmatizer, tagger, tokenizer

from bot.text.stanza_backend import PROCESSORS
from training.tagger.treebank import Sentence

_PACKAGE = "small"
_SENTENCES_PER_PARAGRAPH = 4


@dataclass(frozen=True)
class Effort:
    tokenizer_steps: int = 600
    tagger_steps: int = 1200
    lemmatizer_epochs: int = 1
    learning_rate: float = 0.006


@dataclass(frozen=True)
class _Files:
    conllu: Path
    text: Path
    token_ends: Path


def train_pipeline(
    train: Sequence[Sentence], dev: Sequence[Sentence], folder: Path, effort: Effort
) -> None:
    logging.getLogger("stanza").setLevel(logging.WARNING)
    with TemporaryDirectory() as scratch:
        files = _write(train, Path(scratch, "train")), _write(dev, Path(scratch, "dev"))
        _train_tokenizer(*files, folder, effort)
        _train_tagger(*files, folder, effort)
        _train_lemmatizer(*files, folder, effort)
    processors = PROCESSORS.split(",")
    english = {
        "lang_name": "English",
        "packages": {"default": dict.fromkeys(processors, _PACKAGE)},
        **{processor: {_PACKAGE: {}} for processor in processors},
    }
    (folder / "resources.json").write_text(json.dumps({"en": english}, indent=2))


def _train_tokenizer(train: _Files, dev: _Files, folder: Path, effort: Effort) -> None:
    no_contractions = train.text.with_suffix(".json")
    no_contractions.write_text("[]")
    arguments = _arguments(
        folder / "en" / "tokenize",
        lang="en",
        txt_file=train.text,
        label_file=train.token_ends,
        dev_txt_file=dev.text,
        dev_label_file=dev.token_ends,
        mwt_json_file=no_contractions,
        conll_file=dev.text.with_suffix(".predicted"),
        steps=effort.tokenizer_steps,
        eval_steps=effort.tokenizer_steps,
        lr0=effort.learning_rate,
        hidden_dim=32,
        dropout=0.1,
        unit_dropout=0.05,
        feat_unit_dropout=0.05,
    )
    tokenizer.main(arguments)


def _train_tagger(train: _Files, dev: _Files, folder: Path, effort: Effort) -> None:
    arguments = _arguments(
        folder / "en" / "pos",
        lang="en",
        train_file=train.conllu,
        eval_file=dev.conllu,
        max_steps=effort.tagger_steps,
        eval_interval=effort.tagger_steps,
        lr=effort.learning_rate,
        batch_size=32,
        num_layers=1,
        hidden_dim=64,
        word_emb_dim=48,
        word_cutoff=2,
        char_emb_dim=24,
        char_hidden_dim=48,
        transformed_dim=48,
        deep_biaff_hidden_dim=64,
        composite_deep_biaff_hidden_dim=8,
        tag_emb_dim=8,
        dropout=0.2,
        word_dropout=0.1,
    )
    tagger.main([*arguments, "--no_pretrain", "--no_second_optim"])


def _train_lemmatizer(train: _Files, dev: _Files, folder: Path, effort: Effort) -> None:
    arguments = _arguments(
        folder / "en" / "lemma",
        train_file=train.conllu,
        eval_file=dev.conllu,
        num_epoch=effort.lemmatizer_epochs,
        lr=effort.learning_rate,
        batch_size=200,
        hidden_dim=64,
        emb_dim=24,
        pos_dim=24,
        dropout=0.1,
        emb_dropout=0.1,
        pos_dropout=0.1,
    )
    lemmatizer.main(arguments)


def _arguments(save_dir: Path, **options: object) -> list[str]:
    options |= {"save_dir": save_dir, "save_name": f"{_PACKAGE}.pt", "shorthand": "en_small"}
    return ["--cpu", *(f"--{name}={value}" for name, value in options.items())]


def _write(sentences: Sequence[Sentence], stem: Path) -> _Files:
    files = _Files(*(stem.with_suffix(suffix) for suffix in (".conllu", ".txt", ".ends")))
    paragraphs = [
        sentences[start : start + _SENTENCES_PER_PARAGRAPH]
        for start in range(0, len(sentences), _SENTENCES_PER_PARAGRAPH)
    ]
    for path, content in (
        (files.conllu, map(_conllu, sentences)),
        (files.text, (" ".join(sentence.text for sentence in each) for each in paragraphs)),
        (files.token_ends, ("0".join(map(_token_ends, each)) for each in paragraphs)),
    ):
        path.write_text("\n\n".join(content) + "\n\n", encoding="utf-8")
    return files


def _conllu(sentence: Sentence) -> str:
    """Stanza's scorer wants a tree, so every word hangs from the one before it."""
    return "\n".join(
        f"{number}\t{form}\t{lemma}\t{tag}\t{tag}\t_\t{number - 1}\tdep\t_\t_"
        for number, (form, lemma, tag) in enumerate(sentence.tokens, 1)
    )


def _token_ends(sentence: Sentence) -> str:
    """For each character: 1 ends a token, 2 ends the sentence, and 0 neither."""
    labels = ["0"] * len(sentence.text)
    for _, end in sentence.spans():
        labels[end - 1] = "1"
    return "".join(labels[:-1]) + "2"
