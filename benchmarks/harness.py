"""What every benchmark shares: its two folders, and figures checked against their limits."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import click

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def benchmark(*, needs: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command that takes both folders, and passes on those named in `needs`."""

    def decorate(run: Callable[..., None]) -> click.Command:
        for name, meaning in (
            ("repos", "Git directories, each at owner+name/repo."),
            ("data", "The data sets."),
        ):
            used = name in needs
            option = click.option(
                f"--{name}", type=_FOLDER, required=used, expose_value=used, help=meaning
            )
            run = option(run)
        return click.command()(run)

    return decorate


class Scorecard:
    def __init__(self) -> None:
        self._met: list[bool] = []

    def at_least(self, name: str, measured: float, limit: float) -> None:
        self._record(name, measured, f"at least {limit:g}", measured >= limit)

    def at_most(self, name: str, measured: float, limit: float) -> None:
        self._record(name, measured, f"at most {limit:g}", measured <= limit)

    def finish(self, headline: str) -> NoReturn:
        click.echo(f"{headline} ({sum(self._met)} of {len(self._met)} checks passed)")
        sys.exit(0 if all(self._met) else 1)

    def _record(self, name: str, measured: float, limit: str, met: bool) -> None:
        self._met.append(met)
        click.echo(f"{'ok    ' if met else 'BEHIND'} {name}: {measured:.4g} ({limit})")
