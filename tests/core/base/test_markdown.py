"""What a real renderer makes of a model's text once it is inert."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kognisant_lsp.core.base.markdown import InertStream, inert

PIECES = [
    *("<b>", "<img src=x>", "<!--", "<command:run>", "![a](https://x/i.png)", "![a]", "[a]", "[a]: command:run"),
    *("[a](command:run)", "[a](https://x", "(command:run)", "[", "]", "(", ")", "!", ":", '"', "&#33;", "|", "-|-"),
    *("`", "``", "```", "~~~", "`<b>`", "\\", "\n", "\n\n", "\r", " ", "    ", "\t", "> ", "- ", "1. ", "a"),
    *("\x1b[31m", "\x00", "\u202e", "\u00a0", "\u2028"),
]


def renderer():
    markdown = MarkdownIt("commonmark").enable("table")
    markdown.validateLink = lambda _: True
    return markdown


def live_parts(text):
    tokens = [each for block in renderer().parse(text) for each in (block, *(block.children or ()))]
    return [
        token
        for token in tokens
        if token.type in ("html_block", "html_inline", "image")
        or (token.type == "link_open" and not token.attrs["href"].startswith(("http://", "https://")))
    ]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_nothing_live_gets_through(text):
    shown = inert(text)
    assert not live_parts(shown)
    assert not set(shown) & set("\x1b\x00\r\u202e")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "![a][b]\n\n[b]: https://x/i.png",
        "[a](https://x`) <b> `",
        '[a](https://x "`") <b> `',
        "`\n` `<b>` `",
        "a | b\n-|-\n`x | <b>`",
        "- ```\n<b>\n```",
        "- a\n  ```\n<b>\n  ```\n<b>",
        "\\``<b>` ``",
        "\\``` `<b>``",
        "`a|`<b>`",
    ],
)
def test_known_ways_round_an_escape_are_closed(text):
    assert not live_parts(inert(text))


def test_an_escape_is_kept_apart_from_a_bare_address():
    assert inert("https://x<b> www.x`<b>`") == "https://x \\<b> www.x `<b>`"


def test_ordinary_markdown_renders_as_it_would_have():
    text = "# Title\n\nUse `List<int>` if a < b; see [docs](https://example.org/a_b).\n\n```html\n<b>![a](b)</b>\n```\n"
    assert renderer().render(inert(text)) == renderer().render(text)


def test_an_unclosed_fence_does_not_swallow_what_follows():
    assert renderer().render(inert("```\ncode") + "\n\nafter").endswith("<p>after</p>\n")


@given(
    st.lists(
        st.sampled_from(["`", "```", "~~~", "\n", " ", "!", "[", "]", "(", "<", "a", "\\", "http://x", ":"]),
        max_size=30,
    )
)
def test_a_stream_gives_the_same_however_it_is_cut(pieces):
    stream = InertStream()
    assert "".join(map(stream.feed, pieces)) + stream.close() == inert("".join(pieces))
