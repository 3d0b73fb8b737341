"""A frame's line, followed from the code that the reporter ran to the searched code."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bot.locate.learned.definitions import Definition
from bot.locate.parsing import parse_source
from bot.locate.query import Query
from bot.locate.revision import Revision
from bot.locate.trees import GitTree
from bot.text.frames import Frame

_EARLIER_VERSIONS = 4
_LONGEST_FUNCTION = 1_000  # comparing two takes time by the square of their lengths
_CONSTRUCTORS = ("<init>", ".ctor", "ctor")


def is_frame_of(frame: Frame, function: str) -> bool:
    if frame.function in _CONSTRUCTORS:
        return (frame.qualifier or "").endswith(function)
    return frame.function == function


def follow_frame(
    frame: Frame, function: Definition, file: int, query: Query, revision: Revision
) -> int | None:
    """None if no version is found in which the frame's line lies in its function.

    A release that the report names is tried first, then the searched code, then what the file was
    before each of its last few changes.
    """
    line, path = frame.line or 0, revision.snapshot.paths[file]
    for version in _versions(file, query, revision):
        if version is None:
            if function.line <= line <= function.last_line:
                return line
        elif old := _function_at(path, version, function.name, line):
            new = revision.read([file]).get(file, b"").splitlines()
            first, lines = old
            offset = _same_line(lines, line - first, new[function.line - 1 : function.last_line])
            return None if offset is None else function.line + offset
    return None


def _versions(file: int, query: Query, revision: Revision) -> Iterator[bytes | None]:
    """None stands for the searched one."""
    tree, past, path = revision.tree, revision.past, revision.snapshot.paths[file]
    if not isinstance(tree, GitTree):
        yield None
        return
    for release in revision.releases_in(query):
        yield tree.git.read(release.tag, path) or b""
    yield None
    for commit in past.change_commits[past.change_files == file][:_EARLIER_VERSIONS].tolist():
        yield tree.git.read(f"{past.id_of(commit)}^", path) or b""


def _function_at(path: str, content: bytes, name: str, line: int) -> tuple[int, list[bytes]] | None:
    """Its first line's number, and its lines."""
    for function in parse_source(path, content).functions:
        if function.name == name and function.line <= line <= function.last_line:
            return function.line, content.splitlines()[function.line - 1 : function.last_line]
    return None


def _same_line(old: Sequence[bytes], line: int, new: Sequence[bytes]) -> int | None:
    """An edited line becomes what replaced it, and a deleted one nothing."""
    old, new = ([text.strip() for text in lines[:_LONGEST_FUNCTION]] for lines in (old, new))
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if start <= line < end and change != "delete":
            return min(new_start + line - start, new_end - 1)
    return None
