"""Progress bars: on standard error, in a terminal, and only for work that takes a while."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], title: str, total: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(items, desc=title, total=total, delay=0.5, disable=None, leave=False)
