"""A model's text in a Markdown file, where a preview must not run, load or link to anything for it."""

import re

from kognisant_lsp.core.base.wording import printable

_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})")
_LIVE = re.compile(
    r"""
      \\.                                                     # Already escaped.
    | (?<!`) (?P<ticks>`+) (?!`) [^|]*? (?<!`) (?P=ticks) (?!`)  # A code span that no table cell cuts in two.
    | (?<=\]) \( https?:// [^\s`<\\()]* \)                     # A link that cannot swallow the start of one.
    | (?P<live> ` | < | (?<=!)\[ | (?<=\])[(:] )
    """,
    re.VERBOSE,
)


def code_block(text: str, language: str = "") -> str:
    """Put text in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def inert(text: str) -> str:
    """Disarm raw HTML, images, and links other than to the web. Code stays as it is."""
    rows = []
    fence = ""
    for row in printable(text).split("\n"):
        if fence:
            closes = row.strip().startswith(fence) and not row.strip().strip(fence[0])
            row, fence = (row.strip(), "") if closes else (row, fence)
        elif opening := _FENCE.match(row.lstrip()):
            # At the margin, a fence is one to every renderer, and no list item's end can close it early.
            row, fence = row.lstrip(), opening[1] or opening[2]
        else:
            row = _LIVE.sub(_escaped, row)
        rows.append(row)
    return "\n".join([*rows, fence] if fence else rows)


def _escaped(found: re.Match[str]) -> str:
    word = found.string[found.string.rfind(" ", 0, found.start()) + 1 : found.start()].lower()
    # A renderer that links bare addresses would take the backslash or backtick for the end of one.
    gap = " " if found[0][0] in "`<\\" and ("://" in word or "www." in word) else ""
    return gap + ("\\" if found["live"] else "") + found[0]
