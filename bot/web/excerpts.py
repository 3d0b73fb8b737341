"""The lines around each suspect's best match, read from this machine's copy of the repository."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from textwrap import dedent

from bot.config.settings import Config
from bot.errors import MandelbotError
from bot.git.objects import enclosing_repository
from bot.repositories import Repository
from bot.verdict import Suspect

_BEFORE, _AFTER = 2, 9
_WIDEST = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Excerpt:
    first_line: int
    lines: list[str]


class Excerpts:
    def __init__(self, config: Config) -> None:
        self._folders = {
            name: Repository(name, settings, config.state_folder).path
            for name, settings in config.repositories.items()
        }

    def of(self, suspects: Sequence[Suspect]) -> dict[Suspect, Excerpt]:
        """Leaves out those that have no line, or that this machine does not have."""
        found = {}
        for name, folder in self._folders.items():
            own = [s for s in suspects if s.repository == name and s.line and s.path.isprintable()]
            try:
                for suspect, content in _contents(folder.resolve(), own):
                    found[suspect] = _around(content, suspect.line or 1)
            except (MandelbotError, OSError) as error:
                log.warning("no code excerpts from %s: %s", name, error)
        return found


def _contents(folder: Path, suspects: Sequence[Suspect]) -> Iterator[tuple[Suspect, bytes]]:
    for suspect in suspects:
        file = folder / suspect.path
        # It may have become a link since it was indexed.
        if suspect.revision is None and file.resolve() == file and file.is_file():
            yield suspect, file.read_bytes()
    committed = [suspect for suspect in suspects if suspect.revision]
    if committed and (git := enclosing_repository(folder)):
        names = (f"{suspect.revision}:{git.prefix}{suspect.path}" for suspect in committed)
        output = BytesIO(git.run("cat-file", "--buffer", "--batch=%(objectsize)", lines=names))
        for suspect in committed:
            if (size := output.readline().strip()).isdigit():  # Or else "NAME missing".
                yield suspect, output.read(int(size) + 1)[:-1]
            elif content := git.read(suspect.revision or "", suspect.path):  # In a submodule.
                yield suspect, content


def _around(content: bytes, line: int) -> Excerpt:
    first = max(line - _BEFORE, 1)
    lines = content.split(b"\n", line + _AFTER)[first - 1 : line + _AFTER]
    text = "\n".join(each[:_WIDEST].decode(errors="replace").rstrip() for each in lines)
    return Excerpt(first, dedent(text.expandtabs(4)).rstrip().split("\n"))
