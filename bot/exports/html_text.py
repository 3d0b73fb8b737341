"""Jira's XML export holds rendered HTML where the REST API has markup."""

from typing import Any

from lxml import etree

_BLOCKS = frozenset(
    {"blockquote", "br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "p", "tr"}
)


def html_to_text(html: str | None) -> str:
    """Plain lines, with preformatted text fenced as in Markdown."""
    if not html or html.isspace():
        return ""
    parser = etree.HTMLParser(target=_Text(), huge_tree=True)  # type: ignore[arg-type]
    parser.feed(html)
    return str(parser.close())


def element_to_text(element: Any) -> str:
    """The same for an element of a parsed page."""
    if not len(element):
        return " ".join((element.text or "").split())
    text = _Text()
    for event, node in etree.iterwalk(element, events=("start", "end", "comment")):
        if event == "start":
            text.start(node.tag, None)
            text.data(node.text or "")
        elif node is not element:
            text.end(node.tag)
            text.data(node.tail or "")
    return text.close()


class _Text:
    """A target for lxml's parser, which calls these methods as it reads."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pending: list[str] = []
        self._preformatted = False

    def start(self, tag: str, _attributes: object) -> None:
        if tag == "pre":
            self._end_line()
            self._preformatted = True
        elif tag in _BLOCKS:
            self._end_line()

    def end(self, tag: str) -> None:
        if tag == "pre":
            self._lines += ["```", "".join(self._pending).strip("\n"), "```"]
            self._pending.clear()
            self._preformatted = False
        elif tag in _BLOCKS:
            self._end_line()
        elif tag in ("td", "th"):
            self._pending.append(" ")

    def data(self, text: str) -> None:
        self._pending.append(text)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)

    def _end_line(self) -> None:
        if self._preformatted:
            return
        if line := " ".join("".join(self._pending).split()):
            self._lines.append(line)
        self._pending.clear()
