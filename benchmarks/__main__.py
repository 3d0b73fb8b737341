"""`python -m benchmarks NAME --data DIR --repos DIR`."""

from importlib import import_module

import click

MODULES = {
    "classify": "classify.command",
    "classify-paper": "classify.paper",
    "cluster": "service.cluster",
    "comments": "comments.command",
    "faults": "service.faults",
    "flags": "flags.command",
    "interfaces": "interfaces.command",
    "locate": "locate.accuracy",
    "locate-commits": "locate.commits",
    "locate-paper": "locate.paper",
    "locate-speed": "locate.speed",
    "own-labels": "related.own_labels",
    "related": "related.command",
    "retrain": "retrain",
    "review": "review.command",
    "text": "text",
}


class _Benchmarks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        command: click.Command = import_module(f"benchmarks.{MODULES[cmd_name]}").main
        return command


if __name__ == "__main__":
    _Benchmarks(help="Measure Mandelbot. Exits 1 behind a baseline or a documented figure.")()
