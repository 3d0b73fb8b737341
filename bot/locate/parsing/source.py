"""The facts that parsing yields about one file."""

from dataclasses import dataclass
from typing import NamedTuple

ByteRange = tuple[int, int]


class Function(NamedTuple):
    """A definition: its name, the line of that name (from 1), and the bytes that it spans."""

    name: str
    line: int
    start: int
    end: int
    last_line: int
    owner: str = ""
    """The type that it is defined in."""


@dataclass(frozen=True, slots=True)
class ParsedSource:
    """A file's structure. Plain text has the language `text` and nothing else."""

    language: str
    types: tuple[str, ...] = ()
    functions: tuple[Function, ...] = ()  # in source order; they may nest
    names: tuple[str, ...] = ()  # fields, constants, enum members, globals and macros
    calls: tuple[str, ...] = ()  # without their receivers
    references: tuple[str, ...] = ()  # type names, without their qualifiers
    imports: tuple[str, ...] = ()
    strings: tuple[str, ...] = ()  # without quotes, with escapes as written
    comments: tuple[ByteRange, ...] = ()  # docstrings too
    annotations: tuple[ByteRange, ...] = ()  # decorators and attributes too
