"""`mandelbot index`."""

from pathlib import Path

import click

from bot.locate import HISTORY_DEPTH


@click.command()
@click.option(
    "--repo",
    type=click.Path(path_type=Path),
    default=".",
    show_default=True,
    help="A git repository, a subfolder of one, or a plain folder.",
)
@click.option("--rev", help="The branch, tag or commit.  [default: HEAD]")
@click.option("--include", multiple=True, metavar="GLOB", help="Index only these files.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these files out.")
@click.option(
    "--history-depth",
    type=click.IntRange(min=0),
    default=HISTORY_DEPTH,
    show_default=True,
    help="How many commits to read.",
)
def index(
    repo: Path,
    rev: str | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    history_depth: int,
) -> None:
    """Index a repository now, so that its first report need not wait."""
    from bot.locate import Locator

    locator = Locator(repo, include=include, exclude=exclude, history_depth=history_depth)
    click.echo(f"Files indexed: {locator.index(rev):,}")
