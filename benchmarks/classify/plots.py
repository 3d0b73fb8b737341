"""The comparison and the two experiments, as pictures."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from bot.intervals import wilson
from training.classifier.metrics import StageScore


def plot_methods(scores: Mapping[str, Mapping[str, StageScore]], path: Path) -> None:
    """`scores` is by stage, then by method."""
    figure = Figure(figsize=(14, 4.2), layout="constrained")
    panels = figure.subplots(1, len(scores), sharey=True)
    for axes, (stage, by_method) in zip(panels, scores.items(), strict=True):
        names, found = list(by_method)[::-1], list(by_method.values())[::-1]
        rows = range(len(names))
        axes.barh([at + 0.2 for at in rows], [s.accuracy for s in found], 0.4, label="accuracy")
        axes.barh([at - 0.2 for at in rows], [s.macro_f1 for s in found], 0.4, label="macro-F1")
        axes.axvline(found[0].majority, color="black", linestyle=":", label="majority class")
        axes.set(title=f"{stage} ({found[0].count} reports)", xlim=(0, 1))
        axes.set_yticks(rows, names)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=80)


def plot_experiments(experiments: Mapping[str, Mapping[int, StageScore]], path: Path) -> None:
    """`experiments` is by what was varied, then by its value."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = figure.subplots(1, len(experiments))
    for axes, (varied, by_value) in zip(panels, experiments.items(), strict=True):
        values, found = [f"{value:,}" for value in by_value], list(by_value.values())
        lows, highs = zip(*(wilson(score.accuracy, score.count) for score in found), strict=True)
        axes.plot(values, [score.accuracy for score in found], marker="o")
        axes.fill_between(values, lows, highs, alpha=0.15)
        axes.set(xlabel=varied, ylabel=f"{found[0].stage.name} accuracy, 95% interval")
    figure.savefig(path, dpi=80)
