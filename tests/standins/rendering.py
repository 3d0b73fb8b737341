"""What a reader sees of a Jira comment. Markup that takes effect shows as «markup»."""

import re

_WIKI = re.compile(
    r"""\\\\                                      # a line break
    | \\(?P<escaped>[\[\]{}!*_\-+^~?|\#(])
    | &\#(?P<entity>\d+);
    | \[(?P<link>https?://[^\]|\s]+)\]
    | [\[\]{}!*_\-+^~?|\#] | \([xyni/]\) | [:;]\) | :[PD]\b | https?:// | ^\s*(?:h[1-6]|bq)\.
    """,
    re.VERBOSE | re.MULTILINE,
)


def show_wiki(markup):
    def show(match):
        if match["entity"]:
            return chr(int(match["entity"]))
        return match["escaped"] or match["link"] or f"«{match[0]}»"

    return _WIKI.sub(show, markup)


def show_adf(node):
    """Raises ValueError for a document that Jira would refuse."""
    match node:
        case {"type": "doc", "version": 1, "content": [_, *_] as blocks}:
            return "\n\n".join(map(show_adf, blocks))
        case {"type": "paragraph", "content": inline}:
            return "".join(map(show_adf, inline))
        case {"type": "hardBreak"}:
            return "\n"
        case {"type": "text", "text": text} if text:
            return text
        case {"type": kind} if kind not in ("doc", "text"):
            return f"«{kind}»"
    raise ValueError(node)


def as_adf(text):
    """A person's plain text, as Cloud's editor stores it."""
    paragraphs = []
    for block in text.split("\n\n"):
        nodes = []
        for line in block.split("\n"):
            nodes += [{"type": "text", "text": line}] * bool(line) + [{"type": "hardBreak"}]
        paragraphs.append({"type": "paragraph", "content": nodes[:-1]})
    return {"type": "doc", "version": 1, "content": paragraphs}
