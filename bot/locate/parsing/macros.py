"""C and C++ as the grammars can read them: what only the preprocessor understands is blanked.

Every byte keeps its place, so lines and spans still fit the file.
"""

import re

_MACRO = rb"(?:[A-Z][A-Z0-9_]{2,}+|__\w++|\w*_inline)\b(?:\((?:[^()\n]|\([^()\n]*+\))*+\))?+"
_TYPE_AND_NAME = rb"[A-Za-z_][\w:]*+(?:<[^;(){}]*>)?[\s*&]++[A-Za-z_][\w:<>\s*&,]{0,200}+\("
_MACROS = re.compile(
    # class EXPORT Pool {
    rb"(?:class|struct) (%(macro)s)(?= ++\w++\s*+(?:\{|:[^:]|final))"
    # EXPORT int take(
    rb"|\n[ \t]*+(?:(?:static|inline|extern) )*+((?:%(macro)s\s++)+)(?=%(declared)s)"
    # BEGIN_NAMESPACE, alone on its line
    rb"|\n(%(macro)s)(?=\r?\n(?:\s*\n|#|/|namespace|template|class|struct|typedef|\}))"
    # void take() NOEXCEPT {
    rb"|\)(?: const)? ([A-Z]++_[A-Z_]++)(?=\s*+\{)"
    % {b"macro": _MACRO, b"declared": _TYPE_AND_NAME}
)
_CONDITION = re.compile(rb"^[ \t]*+#[ \t]*+(if|el|endif)(?:\\\r?\n|[^\n/]|/(?![*/]))*+", re.M)
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def blank_macros(content: bytes) -> bytes:
    text = bytearray(content)
    spans = [match.span(match.lastindex or 0) for match in _MACROS.finditer(content)]
    for start, end in spans + _conditions(content):
        text[start:end] = text[start:end].translate(_BLANKS)
    return bytes(text)


def _conditions(content: bytes) -> list[tuple[int, int]]:
    """The conditional directives, and each later branch that opens or closes a bracket again."""
    spans = []
    later_branches: list[int | None] = []
    for match in _CONDITION.finditer(content):
        spans.append(match.span())
        if match[1] != b"if" and later_branches:
            start = later_branches.pop()
            if start is not None and not _is_balanced(content[start : match.start()]):
                spans.append((start, match.start()))
        if match[1] != b"endif":
            later_branches.append(match.end() if match[1] == b"el" else None)
    return spans


def _is_balanced(code: bytes) -> bool:
    return code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
