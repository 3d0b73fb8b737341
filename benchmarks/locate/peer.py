"""`python -m benchmarks.locate.peer FOLDER < ROWS`: bm25s ranks the folder's Java files."""

import json
import sys
from pathlib import Path
from typing import Any

import bm25s
import Stemmer


class Peer:
    def __init__(self, texts: list[str]) -> None:
        self._stemmer = Stemmer.Stemmer("english")
        self._index = bm25s.BM25()
        self._index.index(self._tokenize(texts), show_progress=False)

    def rank(self, queries: list[str]) -> Any:
        return self._index.retrieve(self._tokenize(queries), k=10, show_progress=False).documents

    def _tokenize(self, texts: list[str]) -> Any:
        return bm25s.tokenize(texts, stemmer=self._stemmer, show_progress=False)


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).rglob("*.java"))
    rows = list(map(json.loads, sys.stdin))
    peer = Peer([file.read_text(errors="replace") for file in files])
    for ranking in peer.rank([f"{row['summary']}\n{row['description']}" for row in rows]):
        print(json.dumps([str(files[file]) for file in ranking]))
