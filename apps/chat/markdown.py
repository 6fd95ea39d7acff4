"""A model's prose as safe HTML, the same while it streams and after a reload."""

import re

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

_CJK = re.compile("[\u2018-\u201f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def _emphasis_beside_cjk(state: StateInline, silent: bool) -> bool:
    """CommonMark expects spaces between words, and so leaves `**注意：**请` unmarked."""
    start, earlier = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[max(0, start - 1) : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and _CJK.search(before + after):
        for delimiter in state.delimiters[earlier:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


# No images: fetching one would let a model's output send data to another host.
_parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")
_parser.inline.ruler.at("emphasis", _emphasis_beside_cjk)


def render_markdown(text: str) -> str:
    return nh3.clean(_parser.render(text), url_schemes={"https", "http", "mailto"})
