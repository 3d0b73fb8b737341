"""Scores as text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.intervals import wilson
from bot.taxonomy import LABELS, lineage
from bot.verdict import Classification
from training.classifier.examples import Example
from training.classifier.metrics import StageScore, given_label, path_precision


def with_interval(share: float, count: int) -> str:
    low, high = wilson(share, count)
    return f"{share:.3f} [{abs(low):.2f}, {high:.2f}]"


def stage_summary(score: StageScore) -> str:
    return (
        f"{score.count} reports, accuracy {with_interval(score.accuracy, score.count)}, "
        f"majority {score.majority:.3f}, macro-F1 {score.macro_f1:.3f}"
    )


def class_table(score: StageScore) -> Iterator[str]:
    """Each class's figures, then its row of the confusion matrix."""
    names = [label.rpartition("/")[2] for label in score.stage.classes]
    predicted = "".join(f"{'as ' + name:>10}" for name in names)
    yield f"  {'truly':8}{'reports':>8}{'precision':>10}{'recall':>8}{'F1':>7}{predicted}"
    for at, (name, row) in enumerate(zip(names, score.confusion, strict=True)):
        figures = f"{score.precision(at):10.3f}{score.recall(at):8.3f}{score.f1(at):7.3f}"
        yield f"  {name:8}{row.sum():8}{figures}" + "".join(f"{count:10}" for count in row)


def posting_table(examples: Sequence[Example], results: Sequence[Classification]) -> Iterator[str]:
    """How the labels that pass the thresholds fare. A kind is judged among true bugs."""
    truly = Counter(step for example in examples for step in lineage(example.label))
    yield f"  {'label':20}{'judged':>7}  {'right':22}caught"
    for label in LABELS:
        given_to = given_label(label, examples, results)
        if (found := path_precision(label, given_to)).count:
            caught = sum(label in lineage(example.label) for example in given_to)
            interval = with_interval(found.precision, found.count)
            yield f"  {label:20}{found.count:7}  {interval:22}{caught} of {truly[label]}"
