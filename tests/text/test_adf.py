from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text.adf import adf_to_text
from bot.text.document import read_document


def node(kind, *content, **attrs):
    children = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
    return {"type": kind, "attrs": attrs} | ({"content": children} if children else {})


def test_blocks_become_lines_and_inline_nodes_text():
    marks = [{"type": "link", "attrs": {"href": "https://x.example/cart.py"}}]
    cells = (node("tableCell", node("paragraph", text)) for text in ("Linux", "hangs"))
    document = node(
        "doc",
        node("paragraph", node("mention", text="@Ada"), " saw it", node("hardBreak"), "twice"),
        node("bulletList", node("listItem", node("paragraph", {"text": "here", "marks": marks}))),
        node("mediaSingle", node("media", url="https://x.example/shot.png")),
        node("table", node("tableRow", *cells)),
    )
    expected = "@Ada saw it\ntwice\nhere (https://x.example/cart.py)\nLinux\thangs"
    assert adf_to_text(document) == expected


def test_a_code_block_stays_code():
    text = adf_to_text(node("doc", node("paragraph", "Run"), node("codeBlock", "make all")))
    document = read_document(text)
    assert (document.prose, document.code) == ("Run", "make all")


def test_endless_nesting_is_cut_off():
    deep = node("paragraph", "lost")
    for _ in range(5_000):
        deep = node("blockquote", deep)
    assert adf_to_text(node("doc", node("paragraph", "kept"), deep)) == "kept"


_KEYS = st.sampled_from(["type", "content", "text", "attrs", "marks", "url", "href"])
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["link", "codeBlock", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None)
@given(_JSON)
def test_a_malformed_node_does_not_hide_its_neighbours(malformed):
    assert adf_to_text({"content": [malformed, node("paragraph", "kept")]}).endswith("kept")
