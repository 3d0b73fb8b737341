"""Open a file and tell its format from its content."""

import io
import json
import lzma
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from bot.errors import InputError
from bot.exports.json_rows import is_complete_json, read_json_lines, read_json_text
from bot.exports.rows import BadRow, Row
from bot.exports.table import find_header, read_table

MAX_CHARACTERS = 200_000_000
"""For a whole export, and for one line of JSON Lines, whose files may be of any length."""

_XZ_MAGIC = b"\xfd7zXZ"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a spreadsheet or zip archive; save the sheet as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it, or compress it with xz",
}
_JSON_START = re.compile(r"\s*+(?:\{|\[\s*+(?:[{\]]|$))")


def read_rows(source: Path | BinaryIO) -> Iterator[Row | BadRow]:
    """Each report in order. A file that cannot be read on raises InputError, naming it."""
    name = source if isinstance(source, Path) else "the input"
    try:
        with ExitStack() as stack:
            yield from _read(_open_text(source, stack), str(name))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    except (InputError, lzma.LZMAError, EOFError, UnicodeError) as error:
        raise InputError(f"Cannot read {name}: {error}.") from error


def _open_text(source: Path | BinaryIO, stack: ExitStack) -> TextIO:
    stream: Any = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
    if not hasattr(stream, "peek"):
        stream = io.BufferedReader(stream)
        stack.callback(stream.detach)
    if stream.peek(8).startswith(_XZ_MAGIC):
        stream = stack.enter_context(lzma.open(stream))  # noqa: SIM115
    head = stream.peek(8)
    for magic, what in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise InputError(f"it is {what}")
    # Undecodable bytes are kept, so that they spoil one row and not the file.
    text = io.TextIOWrapper(stream, json.detect_encoding(head), errors="surrogateescape")
    stack.callback(text.detach)
    return text


def _read(stream: TextIO, name: str) -> Iterator[Row | BadRow]:
    lines = iter(lambda: _within_limit(stream.readline(MAX_CHARACTERS + 1)), "")
    start, first = next(((n, line) for n, line in enumerate(lines, 1) if line.strip()), (1, ""))
    if not first:
        return
    if _JSON_START.match(first) and is_complete_json(first):
        yield from read_json_lines(chain([first], lines), start)
        return
    text = _within_limit(first + stream.read(MAX_CHARACTERS + 1 - len(first)))
    if first.lstrip().startswith("<"):
        from bot.exports.xml_rows import read_xml

        yield from read_xml(text, start, name, was_utf8=stream.encoding.startswith("utf-8"))
    elif _JSON_START.match(first):
        yield from read_json_text(text, start)
    elif header := find_header(text):
        yield from read_table(text, header, start, name)
    elif '\n{"' in text:
        yield from read_json_lines(io.StringIO(text), start)
    else:
        raise InputError(
            "it is not JSON, XML, or a table with a column named Summary, Title or short_desc"
        )


def _within_limit(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"an export, or a line of JSON Lines, may hold {MAX_CHARACTERS:,} characters; "
            "export it in parts"
        )
    return text
