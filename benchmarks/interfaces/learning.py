"""The backtest and retraining, which only commands offer."""

from collections.abc import Iterator
from random import Random

import click

from benchmarks.interfaces.bench import Bench, Cost, Series, series
from benchmarks.interfaces.formats import saved
from benchmarks.locate.command import MANDELBOT


def backtest(bench: Bench) -> Iterator[Series]:
    def cost(size: int) -> Cost:
        folder = bench.folder()
        bench.empty_the_cache()
        export = saved(folder, bench.about_code[-size:])
        repo = bench.repo("apache+jackrabbit")
        return bench.command("backtest", export, "--repo", repo, "-o", folder / "report.html")

    yield series("Backtest, with an empty cache", "command", "tickets", (1, 15, 150), cost)


def retrain(bench: Bench) -> Iterator[Series]:
    sizes, trainings, promotions = (70, 200, 2_000), [], []
    for size in sizes:
        folder = bench.folder()
        (config := folder / "mandelbot.toml").touch()
        labels = saved(folder, Random(0).sample(bench.labelled, size))
        trainings.append(bench.command("train", labels, "--config", config))
        ended = bench.run(MANDELBOT, "models", "promote", "--config", config)
        if "neither bundle learned" not in ended.output:  # A refusal is as good to time.
            raise click.ClickException(ended.output)
        promotions.append(ended.cost)
    yield Series("Train", "command", "labels", sizes, trainings)
    yield Series("Promote", "command", "labels", sizes, promotions)
