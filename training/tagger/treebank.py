"""Universal Dependencies treebanks: https://universaldependencies.org/format.html."""

import lzma
from pathlib import Path
from typing import NamedTuple

from bot.errors import InputError


class Token(NamedTuple):
    form: str
    lemma: str
    tag: str


class Sentence(NamedTuple):
    text: str
    tokens: list[Token]

    def spans(self) -> list[tuple[int, int]]:
        return find_spans(self.text, [token.form for token in self.tokens])


def find_spans(text: str, tokens: list[str]) -> list[tuple[int, int]]:
    """Where each token stands. One that is spelled otherwise in the text gets an empty span."""
    spans = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        start, end = (end, end) if start < 0 else (start, start + len(token))
        spans.append((start, end))
    return spans


def read_split(folder: Path, split: str) -> str:
    """The CoNLL-U text of the "train", "dev" or "test" split, plain or compressed."""
    for path in sorted(folder.glob(f"*-{split}.conllu*")):
        data = path.read_bytes()
        return (lzma.decompress(data) if path.suffix == ".xz" else data).decode()
    raise InputError(f"{folder} has no file named *-{split}.conllu or *-{split}.conllu.xz.")


def parse_sentences(conllu: str) -> list[Sentence]:
    return [_sentence(block.split("\n")) for block in conllu.strip().split("\n\n")]


def _sentence(lines: list[str]) -> Sentence:
    text = next(line for line in lines if line.startswith("# text = ")).removeprefix("# text = ")
    rows = (line.split("\t") for line in lines)
    # Other ids are comments, ranges that span a contraction, and elided words.
    return Sentence(text, [Token(*row[1:4]) for row in rows if row[0].isdigit()])
