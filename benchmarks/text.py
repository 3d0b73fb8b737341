"""The text backends and a baseline on a treebank, and the cost of reading real reports."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import click

from benchmarks.harness import Scorecard, benchmark
from bot.exports import Row, read_rows
from bot.text.backend import TextBackend, Word, load_backend
from bot.text.document import read_document
from bot.text.language import is_english
from bot.text.tagger import NOUN_TAGS
from training.tagger.treebank import Sentence, find_spans, parse_sentences, read_split

_REPORTS_PER_SET = 1_000
_REPORTS_FOR_STANZA = 200
_DOCUMENTED = {"token_f1": 0.981, "noun_f1": 0.937, "lemma_f1": 0.954}
_ROUNDING = 0.002
_TOKEN = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class Scores:
    token_f1: float
    noun_f1: float
    lemma_f1: float
    words_per_second: float


@benchmark(needs=("data",))
@click.option(
    "--stanza-models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also measure Stanza with these models.",
)
def main(data: Path, stanza_models: Path | None) -> None:
    """Accuracy and speed of the text backends, in CPU time on one thread."""
    os.environ["OMP_NUM_THREADS"] = "1"
    treebank = data / "ud-english-ewt"
    sentences = parse_sentences(read_split(treebank, "test"))
    reports = _reports(data)
    builtin, baseline = load_backend(), _Lookup(parse_sentences(read_split(treebank, "train")))
    # Reports go first, while the cache of lemmas is as empty as in a new process.
    speed = _reports_per_second(builtin, reports)
    scores, baseline_scores = _score(builtin, sentences), _score(baseline, sentences)
    click.echo(f"{len(sentences):,} sentences from raw text; {len(reports):,} reports")
    click.echo("backend  token F1  noun F1  lemma F1  tagged words/s  reports/s to lemmas")
    _print("lookup", baseline_scores, _reports_per_second(baseline, reports))
    _print("builtin", scores, speed)
    card = Scorecard()
    if stanza_models:
        stanza = load_backend("stanza", stanza_models)
        stanza_speed = _reports_per_second(stanza, reports[:: len(reports) // _REPORTS_FOR_STANZA])
        _print("stanza", _score(stanza, sentences), stanza_speed)
        card.at_least("built-in reports/s, against Stanza", speed, stanza_speed)
    for name, documented in _DOCUMENTED.items():
        measured = getattr(scores, name)
        card.at_least(f"{name}, against the lookup", measured, getattr(baseline_scores, name))
        card.at_least(f"{name}, against the docs", measured, documented - _ROUNDING)
    card.finish(
        f"Built-in backend: noun F1 {scores.noun_f1:.3f} (lookup {baseline_scores.noun_f1:.3f}), "
        f"{speed:,.0f} reports/s"
    )


class _Lookup:
    """The baseline: each word gets the tag and the lemma that it has most often in training."""

    name = "lookup"

    def __init__(self, sentences: list[Sentence]) -> None:
        tokens = (token for sentence in sentences for token in sentence.tokens)
        counts = Counter((t.form.lower(), t.lemma.lower(), t.tag in NOUN_TAGS) for t in tokens)
        rarest_first = reversed(counts.most_common())
        self._usual = {form: (lemma, is_noun) for (form, lemma, is_noun), _ in rarest_first}

    def tag(self, texts: Sequence[str]) -> list[list[Word]]:
        return [list(map(self._word, _TOKEN.findall(text))) for text in texts]

    def lemmas(self, texts: Sequence[str]) -> list[list[str]]:
        return [[word.lemma for word in words] for words in self.tag(texts)]

    def _word(self, form: str) -> Word:
        return Word(form, *self._usual.get(form.lower(), (form.lower(), True)))


def _reports(data: Path) -> list[str]:
    return [
        f"{row.ticket.report.summary}\n{row.ticket.report.description}"
        for path in sorted((data / "bugnonbug").glob("*.jsonl.xz"))
        for row in islice(read_rows(path), _REPORTS_PER_SET)
        if isinstance(row, Row)
    ]


def _reports_per_second(backend: TextBackend, reports: list[str]) -> float:
    def read() -> None:
        prose = [read_document(report).prose for report in reports]
        backend.lemmas(list(filter(is_english, prose)))

    return len(reports) / _cpu_seconds(backend, read)


def _cpu_seconds(backend: TextBackend, work: Callable[[], object]) -> float:
    backend.tag(["Loading the models is left out."])
    start = time.process_time()
    work()
    return time.process_time() - start


def _score(backend: TextBackend, sentences: list[Sentence]) -> Scores:
    """A word is right only if it was also cut from the text as the treebank cuts it."""
    tagged: list[list[Word]] = []
    seconds = _cpu_seconds(backend, lambda: tagged.extend(backend.tag([s.text for s in sentences])))
    found = _by_place(sentences, tagged)
    truth = _by_place(
        sentences,
        [[Word(t.form, t.lemma.lower(), t.tag in NOUN_TAGS) for t in s.tokens] for s in sentences],
    )
    return Scores(
        token_f1=_f1(*(set(words) for words in (found, truth))),
        noun_f1=_f1(*({at for at, w in words.items() if w.is_noun} for words in (found, truth))),
        lemma_f1=_f1(*({(at, w.lemma) for at, w in words.items()} for words in (found, truth))),
        words_per_second=len(truth) / seconds,
    )


def _by_place(sentences: list[Sentence], tagged: list[list[Word]]) -> dict[object, Word]:
    return {
        (number, span): word
        for number, (sentence, words) in enumerate(zip(sentences, tagged, strict=True))
        for span, word in zip(
            find_spans(sentence.text, [w.text for w in words]), words, strict=True
        )
    }


def _f1(found: Set[object], truth: Set[object]) -> float:
    return 2 * len(found & truth) / (len(found) + len(truth))


def _print(name: str, scores: Scores, reports_per_second: float) -> None:
    click.echo(
        f"{name:8} {scores.token_f1:8.3f} {scores.noun_f1:8.3f} {scores.lemma_f1:9.3f} "
        f"{scores.words_per_second:15,.0f} {reports_per_second:20,.0f}"
    )
