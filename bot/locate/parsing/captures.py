"""Turn a query's matches into a ParsedSource.

Every language's query uses these capture names:

    @package, @type, @name, @call, @reference, @string, @comment, @annotation
    @function with @definition    a function's name, and the whole of it
    @import, with any @member     a module, and a name taken from it
    @maybe_type                   a reference to a type if it is spelled like one
"""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from tree_sitter import Node

from bot.locate.parsing.source import ByteRange, Function, ParsedSource

Match = tuple[int, dict[str, list[Node]]]

# Shorter strings identify nothing, and longer ones are data rather than messages.
MIN_STRING_BYTES = 4
MAX_STRING_BYTES = 300

_STRING_PREFIXES = b"bBfFLrRtTuU8@$#"


def read_captures(language: str, content: bytes, matches: Iterable[Match]) -> ParsedSource:
    ranges: defaultdict[str, list[ByteRange]] = defaultdict(list)
    functions, imports = [], []
    for _, captures in matches:
        if "function" in captures:
            functions.append(_function(content, captures))
        elif "import" in captures:
            imports.append(_import(content, captures))
            ranges["import"].append(captures["import"][0].byte_range)
        else:
            for name, nodes in captures.items():
                ranges[name].append(nodes[0].byte_range)

    def distinct(name: str) -> list[str]:
        return _decoded({content[start:end] for start, end in ranges[name]})

    packages = sorted(ranges["package"])
    strings = set(ranges["string"]).difference(ranges["comment"], ranges["import"])
    return ParsedSource(
        language=language,
        package=_text(content, packages[0]).replace("\\", ".") if packages else "",
        types=tuple(_text(content, span) for span in sorted(ranges["type"])),
        functions=tuple(sorted(functions, key=attrgetter("start"))),
        names=tuple(distinct("name")),
        calls=tuple(distinct("call")),
        references=tuple(
            sorted({*distinct("reference"), *filter(_is_type_name, distinct("maybe_type"))})
        ),
        imports=tuple(dict.fromkeys(filter(None, imports))),
        strings=tuple(_decoded(_string_contents(content, strings))),
        comments=tuple(sorted(ranges["comment"])),
        annotations=tuple(sorted(ranges["annotation"])),
    )


def _text(content: bytes, span: ByteRange) -> str:
    return content[span[0] : span[1]].decode(errors="replace")


def _decoded(texts: set[bytes]) -> list[str]:
    return sorted({text.decode(errors="replace") for text in texts if text})


def _function(content: bytes, captures: dict[str, list[Node]]) -> Function:
    name, definition = captures["function"][0], captures["definition"][0]
    line = name.start_point[0] + 1
    return Function(_text(content, name.byte_range), line, *definition.byte_range)


def _import(content: bytes, captures: dict[str, list[Node]]) -> str:
    module = _text(content, captures["import"][0].byte_range).strip("\"'<>")
    if "member" not in captures:
        return module
    separator = "" if module.endswith(".") else "."
    return module + separator + _text(content, captures["member"][0].byte_range)


def _is_type_name(name: str) -> bool:
    """Pool and SWT can be types; pool and MAX_SIZE are values."""
    name = name.lstrip("_")
    return name[:1].isupper() and not (name.isupper() and "_" in name)


def _string_contents(content: bytes, literals: Iterable[ByteRange]) -> set[bytes]:
    quoted = {content[start:end] for start, end in literals if end - start <= MAX_STRING_BYTES}
    return {text for text in map(_unquoted, quoted) if len(text) >= MIN_STRING_BYTES}


def _unquoted(literal: bytes) -> bytes:
    literal = literal.lstrip(_STRING_PREFIXES).rstrip(b"#")
    width = 3 if literal.startswith((b'"""', b"'''")) else 1
    return literal[width:-width]
