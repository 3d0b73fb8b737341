"""Stack frames, found whether or not the trace kept its line breaks.

Every pattern is possessive or bounded, and starts at a literal or at the start of a token, so a
search takes linear time.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Frame:
    path: str | None
    """As the trace has it, with forward slashes: often absolute, and a bare file name in Java."""
    qualifier: str | None
    """The class or module, such as `org.shop.Cart$Line`, `shop::Cart` or `Shop\\Cart`."""
    function: str | None
    line: int | None
    depth: int
    """0 where it failed, 1 for the caller, and so on. Each trace and each cause starts at 0."""


class Sighting(NamedTuple):
    start: int
    end: int
    frame: Frame


@dataclass(frozen=True)
class _Format:
    hints: tuple[str, ...]
    """The pattern is only tried on text that holds one of these."""
    pattern: str
    """Its groups are `name`, `path`, `line` and `depth`, each optional and maybe numbered."""
    new_trace: str = r"Exception|Error|Caused by|prio=|\w\s++\w++\s++\w++\s++\w++\s++\w"
    """Between two frames, this starts another trace."""
    innermost_last: bool = False


_PATH = r"(?:[A-Za-z]:)?[\w./\\@~+-]"
_PATH_START = r"(?<![\w./\\@~+-])"
_LINE = r"(?P<line>\d{1,9})"
_SCRIPT = r"(?P<path>[^\s()]{1,300}?\.(?:[cm]?[jt]sx?|jsm|vue|html))(?:\?[^\s:()]{0,100})?"

_JAVA = _Format(
    (".java", ".kt", ".scala", ".groovy", ".aj", "Native Method", "Unknown Source"),
    r"(?:at\s++(?:[\w.@-]*+/){0,2}|(?<![\w$.]))(?P<name>[\w$]++\.[\w$.<>-]{1,300}+)\s?\("
    r"(?:(?P<path>[\w$-]++\.(?:java|kts?|scala|groovy|aj))"
    rf"(?::\s?{_LINE}|\((?:Inlined )?Compiled Code\))?|Native Method|Unknown Source(?::\d++)?)\)"
    r"(?: ~?\[[^\s\]]{1,100}+\])?(?:\s++\.\.\. ?\d++ (?:more|common frames omitted))?",
)
_JAVA_DEBUGGER = _Format(
    (") line: ",),
    r"(?<![\w$.<>])(?:[\w$.]++\((?=[\w$.]++\)\.))?(?P<name>[\w$.]++\)?[\w$.<>]*+)"
    rf"\([^()\n]{{0,300}}+\) line: (?:{_LINE}|not available)(?: \[native method\])?",
)
_PYTHON = _Format(
    ('File "', ".py in ", ".py:"),
    rf'File "(?P<path>[^"\n]{{1,300}}+)", line {_LINE}(?:,? in (?P<name>[\w.<>]++))?'
    r"(?:\n {4,}+(?!File )[^\n]{1,200}+$)?"
    rf"|(?:File )?{_PATH_START}(?P<path2>{_PATH}++)(?<=\.py)"
    r"(?::(?P<line2>\d{1,9})[:,]?)? in (?P<name2>[\w.<>]++)(?=\(|$)",
    new_trace="Traceback",
    innermost_last=True,
)
_V8 = _Format(
    ("js:", "ts:", "sx:", ".js?", ".vue:", ".html:"),
    r"\bat (?:async |new )?(?:(?P<name>[\w$.<>]++)(?: \[as \w++\])? \()?"
    rf"{_SCRIPT}:{_LINE}(?::\d++)?\)?",
)
_GECKO = _Format(
    ("@http", "@chrome:", "@resource:", "@file:", "@webpack", "@/"),
    rf"(?<!\S)(?P<name>[\w$.]++)?[\w$./<*]*+@(?=[\w-]++:/|/){_SCRIPT}:{_LINE}(?::\d++)?",
)
_NATIVE = _Format(
    ("#0 ", "#1 ", "#2 "),
    r"#(?P<depth>\d{1,4})\s++(?:0x[0-9a-fA-F]++\s++in\s++"
    r"|(?=[\w:~]++ (?:\([^#]{0,400}?\)\s++at |[\w./-]++:\d)))"
    r"(?:\(anonymous namespace\)::)?(?P<name>[\w:~]++|\?\?)"
    r"(?:[^#]{0,400}?[\s)](?:at\s++)?"
    rf"(?P<path>{_PATH}{{1,300}}?\.(?:c|cc|cpp|cxx|h|hh|hpp|m|mm|rs|S)):{_LINE}(?::\d++)?"
    r"|\s?\([^()\n]{0,300}+\)(?: from \S++)?)?",
)
_KERNEL = _Format(
    ("+0x",),
    r"(?:\[ *+\d++\.\d++\]\s++)?(?:\[<[0-9a-f]++>\]\s++)?(?:\? )?(?<![\w.])"
    r"(?P<name>[A-Za-z_]\w*+)[\w.]*+\+0x[0-9a-f]++/0x[0-9a-f]++(?: \[(?P<module>\w++)\])?"
    rf"(?: (?P<path>[\w./-]++):{_LINE})?",
    new_trace=r"[RE]IP\b|BUG:|WARNING:|INFO:",
)
_CSHARP = _Format(
    (".cs:", "System."),
    r"\bat (?P<name>[A-Z]\w*+(?:\.(?:[A-Z<][\w`<>+]*+|\.c?ctor))++)"
    r"(?:\[[\w,]++\])? ?\([^()\n]{0,400}+\)"
    r"(?:(?: \[0x\w++\])? in (?P<path>(?:[A-Za-z]:)?[^:\n]{1,300}+)(?<=\.cs)"
    rf":(?:line )?{_LINE})?",
)
_GO = _Format(
    (".go:",),
    r"(?<!\S)(?P<name>(?:panic|[\w/-]++\.[\w./-]*+)"
    r"(?:\(\*?\w++(?:\[\.\.\.\])?\)[\w.]++)?)"
    rf"(?:\([^()\n]{{0,300}}+\)| in goroutine \d++|(?=\n\t))"
    rf"\s++(?P<path>{_PATH}++)(?<=\.go):{_LINE}"
    r"(?: \+0x[0-9a-f]++)?",
    new_trace="goroutine ",
)
_RUST = _Format(
    (".rs:",),
    r"(?:(?<!\S)(?P<depth>\d{1,4}):\s++(?:0x[0-9a-f]++ - )?"
    r"(?P<name>(?:<[^\n]{1,200}?>)?[\w:{}<>]++)\s++at |panicked at (?:'[^\n]{0,300}?', )?)"
    rf"(?P<path>{_PATH}++)(?<=\.rs):{_LINE}(?::\d++)?",
    new_trace="",
)
_PHP = _Format(
    (".php",),
    rf"#\d++ (?P<path>{_PATH}++)\({_LINE}\): (?P<name>[\w\\:>{{}}-]++)(?:\([^()\n]{{0,300}}+\))?"
    rf"|\bin (?P<path2>{_PATH}++)(?<=\.php)(?::| on line )(?P<line2>\d{{1,9}})",
    new_trace="Error|Exception|Warning",
)
_RUBY = _Format(
    (":in ",),
    rf"(?:from )?{_PATH_START}(?P<path>{_PATH}++):{_LINE}:in [`']"
    r"(?:(?:block|rescue|ensure) (?:\(\d++ levels\) )?in )?(?P<name>[^'\n]{1,200}+)'",
    new_trace=r"\n\n",
)
_FORMATS = (
    *(_JAVA, _JAVA_DEBUGGER, _PYTHON, _V8, _GECKO, _NATIVE),
    *(_KERNEL, _CSHARP, _GO, _RUST, _PHP, _RUBY),
)
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_QUALIFIED = re.compile(r"(.*)(?:::|->|[.#])(.+)")
_RECEIVER_MARKS = str.maketrans("", "", "(*)")


def find_frames(text: str) -> list[Sighting]:
    """Every frame and where it stands, in the order of the text, none overlapping."""
    found = [
        sighting
        for format_ in _FORMATS
        if any(map(text.__contains__, format_.hints))
        for sighting in _sightings(format_, text)
    ]
    kept: list[Sighting] = []
    for sighting in sorted(found, key=lambda sighting: sighting.start):
        if not kept or sighting.start >= kept[-1].end:
            kept.append(sighting)
    return kept


def _sightings(format_: _Format, text: str) -> Iterator[Sighting]:
    for trace in _traces(format_, text):
        for depth, match in enumerate(reversed(trace) if format_.innermost_last else trace):
            yield Sighting(match.start(), match.end(), _frame(match.groupdict(), depth))


def _traces(format_: _Format, text: str) -> list[list[re.Match[str]]]:
    # Compiled on first use, and cached by `re`: most runs need few of the formats.
    new_trace = re.compile(format_.new_trace)
    traces: list[list[re.Match[str]]] = []
    for match in re.finditer(format_.pattern, text, re.MULTILINE):
        if not traces or new_trace.search(text, traces[-1][-1].end(), match.start()):
            traces.append([])
        traces[-1].append(match)
    return traces


def _frame(groups: dict[str, str | None], depth: int) -> Frame:
    path = groups.get("path") or groups.get("path2")
    line = groups.get("line") or groups.get("line2")
    qualifier, function = _split_name(groups.get("name") or groups.get("name2") or "")
    return Frame(
        path=path.replace("\\", "/") if path else None,
        qualifier=qualifier or groups.get("module"),
        function=function,
        line=int(line) if line else None,
        depth=int(groups.get("depth") or depth),
    )


def _split_name(name: str) -> tuple[str | None, str | None]:
    if ")" in name:
        name = name.translate(_RECEIVER_MARKS)
    if match := _QUALIFIED.fullmatch(_RUST_HASH.sub("", name)):
        return match[1].rstrip(".") or None, match[2]
    return None, name if name.strip("?") else None
