"""Source files as a segment: their terms, their functions, and what they define and use."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from bot.locate import paths
from bot.locate.parsing import ParsedSource, parse_source
from bot.locate.selection import is_code, is_handwritten
from bot.locate.trees import File
from bot.search.arrays import Array, Ragged, distinct, hashes, total_by
from bot.search.segment import Occurrences, Segment, by_field
from bot.search.terms import Kind, Lexicon, blank_punctuation, is_sampled, name_hash, triples


class Field(IntEnum):
    """What a posting counts. Under PATH, 1 means a folder's name, 2 the file's, 3 both."""

    CODE = 0
    COMMENTS = 1
    DECLARED = 2
    PATH = 3


class Number(IntEnum):
    """The columns of a file's numbers. LENGTHS has one for each Field."""

    IS_SUSPECT = 0
    IS_CODE = 1
    IS_TEST = 2
    IS_EXAMPLE = 3
    PATH_HASH = 4
    FOLDER_HASH = 5
    FUNCTIONS = 6
    STEM_HASH = 7
    EXTENSION_HASH = 8
    IMPORTS = 9
    TYPES = 10
    LINES = 11
    NAME_WORDS = 12
    LENGTHS = 13


NUMBERS = Number.LENGTHS + len(Field)


class _Source(NamedTuple):
    path: str
    content: bytes
    parsed: ParsedSource


def file_id(path: str, version: str) -> int:
    return int.from_bytes(blake2b(os.fsencode(f"{version} {path}"), digest_size=8).digest())


def extract(files: Iterable[tuple[File, bytes | None]], lexicon: Lexicon) -> Segment:
    """Files that cannot be suspects are stored empty, so that they are not read again."""
    ids, sources, is_suspect = [], [], []
    for file, content in files:
        is_suspect.append(content is not None and is_handwritten(content))
        text = content if content and is_suspect[-1] else b""
        ids.append(file_id(*file))
        sources.append(_Source(file.path, text, parse_source(file.path, text)))
    occurrences = Occurrences()
    lists = _add_contents(sources, lexicon, occurrences) | _add_symbols(sources, occurrences)
    _add_literals(sources, lexicon, occurrences)
    _add_declared(sources, lexicon, occurrences)
    name_words = _add_paths(sources, lexicon, occurrences)
    postings = occurrences.count()
    numbers = np.zeros((len(sources), NUMBERS))
    for row, source, suspect in zip(numbers, sources, is_suspect, strict=True):
        row[: Number.NAME_WORDS] = suspect, *_describe(source)
    numbers[:, Number.NAME_WORDS] = name_words
    _measure(postings, numbers)
    return Segment.build(hashes(ids), numbers, lists, postings)


def _describe(source: _Source) -> tuple[float, ...]:
    path = source.path
    roles = is_code(path), paths.is_test(path), paths.is_example(path)
    places = paths.path_hash(path), paths.path_hash(posixpath.dirname(path))
    names = name_hash(paths.stem_of(path)), name_hash(posixpath.splitext(path)[1])
    parsed = source.parsed
    sizes = len(parsed.imports), len(parsed.types), source.content.count(b"\n")
    return *roles, *places, len(parsed.functions), *names, *sizes


def _measure(postings: tuple[Array, Array, Array], numbers: Array) -> None:
    keys, files, counts = postings
    words = keys.searchsorted(np.uint64(Kind.PAIR))
    files = files[:words].astype(np.int64)
    for field, count in enumerate(by_field(counts[:words]).T):
        numbers[:, Number.LENGTHS + field] = total_by(files, count, len(numbers))


def _add_contents(
    sources: Sequence[_Source], lexicon: Lexicon, occurrences: Occurrences
) -> dict[str, Ragged]:
    text = blank_punctuation(b" ".join([b"", *(source.content for source in sources)]))
    is_blank = np.frombuffer(text, np.uint8) == ord(" ")
    offsets = np.flatnonzero(is_blank[:-1] & ~is_blank[1:])  # in bytes, after the first blank
    numbers = lexicon.number(text.split())
    firsts = np.cumsum([0, *(len(source.content) + 1 for source in sources)])
    files = np.repeat(np.arange(len(sources)), np.diff(offsets.searchsorted(firsts)))

    def token_spans(spans: Sequence[Sequence[tuple[int, int]]]) -> Array:
        flat = np.array([span for each in spans for span in each], np.int64).reshape(-1, 2)
        flat += np.repeat(firsts[:-1], list(map(len, spans)))[:, None]
        return offsets.searchsorted(flat)

    remarks = token_spans([s.parsed.comments + s.parsed.annotations for s in sources])
    opened, closed = (np.bincount(edge, minlength=len(numbers) + 1) for edge in remarks.T)
    fields = np.where(np.cumsum(opened - closed) > 0, Field.COMMENTS, Field.CODE)
    terms, tokens = lexicon.terms(numbers)
    occurrences.add(terms, files[tokens], fields[tokens])

    quotes = triples(lexicon.exact(numbers))
    kept = is_sampled(quotes) & (files[:-2] == files[2:])
    occurrences.add(quotes[kept] | Kind.QUOTE.value, files[2:][kept])

    functions = np.full(len(numbers), -1)
    spans = token_spans([_documented_spans(source) for source in sources])
    for function, (start, end) in enumerate(spans.tolist()):
        functions[start:end] = function  # an inner function comes later, and keeps its own
    return _function_lists(sources, terms, functions[tokens])


def _documented_spans(source: _Source) -> list[tuple[int, int]]:
    """Each function together with the comment just above it."""
    start_by_end = {end: start for start, end in source.parsed.comments}
    spans = []
    for function in source.parsed.functions:
        start, end = function.start, function.end
        gap = source.content[max(start - 40, 0) : start]
        spans.append((start_by_end.get(start - len(gap) + len(gap.rstrip()), start), end))
    return spans


def _function_lists(
    sources: Sequence[_Source], terms: Array, functions: Array
) -> dict[str, Ragged]:
    inside = functions >= 0
    packed = distinct(functions[inside].astype(np.uint64) << np.uint64(32) | terms[inside])
    defined = [source.parsed.functions for source in sources]
    lines = Ragged.from_lists([[f.line for f in each] for each in defined], np.uint32)
    bounds = packed.searchsorted(np.arange(len(lines.values) + 1, dtype=np.uint64) << np.uint64(32))
    return {
        "function_lines": lines,
        "function_ends": Ragged.from_lists([[f.last_line for f in d] for d in defined], np.uint32),
        "function_owners": Ragged.from_lists(
            [[name_hash(f.owner) for f in each] for each in defined], np.uint32
        ),
        "type_names": Ragged.from_bytes([_join(source.parsed.types) for source in sources]),
        "function_names": Ragged.from_bytes([_join(f.name for f in each) for each in defined]),
        "function_sizes": Ragged(np.diff(bounds).astype(np.int32), lines.offsets),
        "function_terms": Ragged(packed.astype(np.uint32), bounds[lines.offsets]),
    }


def _add_declared(sources: Sequence[_Source], lexicon: Lexicon, occurrences: Occurrences) -> None:
    names = [_join([*s.parsed.types, *(f.name for f in s.parsed.functions)]) for s in sources]
    tokens = lexicon.number_texts(names)
    numbers, files = tokens.values, tokens.owners
    for keys, positions in lexicon.terms(numbers), lexicon.pairs(numbers, np.arange(len(files))):
        occurrences.add(keys, files[positions], Field.DECLARED)


def _add_paths(sources: Sequence[_Source], lexicon: Lexicon, occurrences: Occurrences) -> Array:
    """Returns the number of words in each file's name."""
    modules = [paths.module_of(source.path) for source in sources]
    folders = lexicon.number_texts([_join(module[:-1]) for module in modules])
    names = lexicon.number_texts([_join(module[-1:]) for module in modules])
    for tokens in folders, names, names:
        numbers, files = tokens.values, tokens.owners
        for keys, positions in lexicon.terms(numbers), lexicon.pairs(numbers, files):
            occurrences.add_once(keys, files[positions], Field.PATH)
    return np.bincount(names.owners[lexicon.words(names.values)[1]], minlength=len(sources))


def _add_literals(sources: Sequence[_Source], lexicon: Lexicon, occurrences: Occurrences) -> None:
    tokens = lexicon.number_texts([_join(source.parsed.strings) for source in sources])
    files = tokens.owners
    within = files[:-2] == files[2:]
    keys = triples(lexicon.exact(tokens.values)) | Kind.LITERAL.value
    occurrences.add(keys[within], files[2:][within])


def _add_symbols(sources: Sequence[_Source], occurrences: Occurrences) -> dict[str, Ragged]:
    """The invocation corpus: what each file offers and uses, both by file and by symbol."""
    offers = Ragged.from_lists(list(map(_offers, sources)), np.uint64)
    uses = Ragged.from_lists(list(map(_uses, sources)), np.uint64)
    variables = [_keys(Kind.VARIABLE, source.parsed.names) for source in sources]
    for keys in offers, Ragged.from_lists(variables, np.uint64):
        occurrences.add(keys.values, keys.owners)
    occurrences.add(uses.values | Kind.USE.value, uses.owners)
    return {"offers": offers, "uses": uses}


def _offers(source: _Source) -> list[int]:
    functions = _keys(Kind.FUNCTION, (function.name for function in source.parsed.functions))
    types = _keys(Kind.TYPE, source.parsed.types)
    return sorted({*types, *functions, *paths.file_keys(source.path)})


def _uses(source: _Source) -> list[int]:
    parsed = source.parsed
    imports = [key for name in parsed.imports for key in paths.import_keys(name, source.path)]
    types = _keys(Kind.TYPE, parsed.references)
    return sorted({*types, *_keys(Kind.FUNCTION, parsed.calls), *imports})


def _keys(kind: Kind, names: Iterable[str]) -> list[int]:
    return list(map(kind.value.__or__, map(name_hash, names)))


def _join(texts: Iterable[str]) -> bytes:
    return "\0".join(texts).encode(errors="replace")
