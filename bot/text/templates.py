"""The lines that a tracker's form puts into every report, as against the reporter's answers."""

import re

from bot.text.words import word_set

# Forms differ in wording but draw on few words, so a label made only of these is a form's.
_FORM_WORDS = word_set(
    """
    a about acceptance actual actually add additional affected agent alternative alternatives an
    and any anything applicable are attempted background be behavior behaviour below binary browser
    bug build by can case checklist code command comments compiler compiling component config
    configuration considered context criteria current custom d date describe description detailed
    details device did distribution do does e else environment error exact example existing expect
    expectation expected feature fix following for found from further g happen happened happening
    happens hardware have helpful how i id identifier if impact info information input installation
    installed instead is issue it kernel leave like link log logs machine message minimal model
    more motivation name note notes observed occur of on operating or os other outcome output
    overview platform please possible priority problem product proposal proposed provide question
    reason recent related relevant replicate report repro reproduce reproduced reproducibility
    reproducible reproducing reproduction request result results s sample scenario screenshot
    screenshots see setup severity should snippet software solution solutions source specifications
    stack stacktrace step steps str suggested suggestion summary system test testcase that the
    there this to trace tried type use used user using ve version versions was we what where which
    will with workaround would you your
    """
)
_MAX_LABEL_LENGTH = 160
_WORD = re.compile(r"[a-z]+")
_ASIDE = re.compile(r"\([^()]*+\)")
_HEADING_MARK = re.compile(r"(?:#{2,6}|h[1-6]\.) *+")
_BOLD_LABEL = re.compile(r"(\*\*|__|\*)(\w[^*_]*+)\1(:?)")
_FILLER = re.compile(
    r"_No response_|\[[ xX]\] I\b.*|\(last modified by .*|\(In reply to .*"
    r"|A clear and concise description of .*|Add any other context .*"
    r"|If applicable, add screenshots .*|Created (?:an )?attachment (?:\d++|\(id=\d++\)).{0,12}"
    r"|\+\+\+ This bug was initially created as .*"
)
# These are known well enough to be cut from the middle of a report that lost its line breaks.
_RUN_IN = re.compile(
    r"(?:Steps [Tt]o [Rr]eproduce|(?:Actual|Expected) (?:[Rr]esults?|[Bb]ehaviou?r)"
    r"|User[ -]Agent|Build (?:ID|Identifier)|Reproducible|More information):"
    r"|What steps will reproduce the problem\?|What is the expected output\?"
    r"|What do you see instead\?|What version of the product are you using\?"
    r"|On what operating system\?|Please provide any additional information below\."
)
_UNTICKED = re.compile(
    r"(?:\[(?<![\w\]]\[) \]|\((?<![\w)]\() \)|[☐○◯⬜])"
    r"[^\n\[☐☑☒✅○◯●◉⬜(]*+(?:\((?![ xX*•]\))[^\n\[(]*+)*+"
)
_BOX_MARKS = ("[ ]", "( )", *"☐○◯⬜")
_OPTION = r"[A-Za-z][\w'%-]*+(?: [\w'%-]++){0,3}"
_OPTIONS = rf"{_OPTION}(?:(?: ?[/|] ?|, ){_OPTION})++(?:,? ?(?:etc\.?|\.\.\.))?"
# A list is the form's where an answer follows it, or where the form's question leads to it.
_OFFERED = re.compile(
    rf"[(\[](?<![\w\]].)(?:(?:e\.g\.,? )?{_OPTIONS}[)\]](?=[*_ ]*+[:?])"
    rf"|(?:(?<=\? .)(?:e\.g\.,? )?|(?<=: .)e\.g\.,? ){_OPTIONS}[)\]])"
)
_CHOOSE = re.compile(
    r"(?:(?:choose|select|pick) one(?: of)?|delete as \w++|one of|options|choices)"
    r": [^\n)\].:/|,]{1,40}+[/|,][^\n)\].:]{1,120}+",
    re.IGNORECASE,
)
_CHOOSE_HINTS = ("ose one", "ect one", "ick one", "elete as ", "ptions:", "hoices:", "ne of:")
_ALWAYS = r"(?:always|every time|consistently|100%)"
_AT_TIMES = r"(?:sometimes|intermittent(?:ly)?|random(?:ly)?|rarely|occasional(?:ly)?|often|once)"
_HOW_OFTEN = re.compile(
    rf"\b{_ALWAYS}(?: ?[/|,] ?(?:or )?{_AT_TIMES}){{1,6}}(?: ?[/|] ?\w++)*+(?=[^\w ]|$| *+$)"
    rf"|\b(?:{_AT_TIMES} ?[/|] ?){{1,6}}{_ALWAYS}",
    re.IGNORECASE | re.MULTILINE,
)


def without_unchosen(text: str) -> str:
    """Without unticked boxes, and without the answers that a form offers to choose from."""
    if any(map(text.__contains__, _BOX_MARKS)):
        text = _UNTICKED.sub("", text)
    if any(map(text.__contains__, _CHOOSE_HINTS)):
        text = _CHOOSE.sub("", text)
    if any(hint in text for hint in ("lways", "very time", "onsistently", "100%")):
        text = _HOW_OFTEN.sub("", text)
    return _OFFERED.sub("", text)


def split_label(line: str) -> tuple[str, str]:
    """A line's form label, if it has one, and the rest of it."""
    if _FILLER.fullmatch(line):
        return "", ""
    if mark := _HEADING_MARK.match(line):
        line = line[mark.end() :]
        if _is_form_heading(line):
            return _tidy(line), ""
    if bold := _BOLD_LABEL.match(line):
        rest = line[bold.end() :]
        is_field = bool(bold[3]) or bold[2].endswith(":")
        if (is_field or not rest) and (_is_form_heading(bold[2]) or (bold[3] and bold[1] == "**")):
            return _tidy(bold[2]), rest.strip()
    label, colon, rest = line.partition(":")
    stands_alone = not colon and label.count(" ") < 3 and label[:1].isupper()
    if (stands_alone or (colon and rest[:1] in " \t")) and _has_only_form_words(label):
        return _tidy(label), rest.strip()
    return "", line


def cut_run_in_labels(text: str) -> tuple[list[str], str]:
    labels = [_tidy(label) for label in _RUN_IN.findall(text)]
    return labels, _RUN_IN.sub("\n", text) if labels else text


def _is_form_heading(title: str) -> bool:
    if len(title) > _MAX_LABEL_LENGTH:
        return False
    words = _WORD.findall(_ASIDE.sub("", title).lower())
    # One word may be the project's own, as in "Matplotlib version".
    own_words = sum(word not in _FORM_WORDS for word in words)
    asks = title.rstrip("*_: ").endswith("?") and not {"you", "your", "there"}.isdisjoint(words)
    return asks or own_words <= (len(words) > 3 or "version" in words)


def _has_only_form_words(label: str) -> bool:
    if len(label) > _MAX_LABEL_LENGTH or any(map(str.isdigit, label)):
        return False
    words = _WORD.findall(label.lower())
    return 0 < len(words) <= 6 and _FORM_WORDS.issuperset(words)


def _tidy(label: str) -> str:
    return label.strip("*_#:-=+ \t")
