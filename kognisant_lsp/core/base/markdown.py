"""Text as Markdown: inside a fence, or so that the program that renders it runs, loads and links to nothing for it."""

import re

from kognisant_lsp.core.base.wording import printable

_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})")
_MARKUP = re.compile(r"[`~<\\\[\]]")
_LIVE = re.compile(
    r"""
      \\.                                                     # Already escaped.
    | (?<!`) (?P<ticks>`+) (?!`) [^|]*? (?<!`) (?P=ticks) (?!`)  # A code span that no table cell cuts in two.
    | (?<=\]) \( https?:// [^\s`<\\()]* \)                     # A link that cannot swallow the start of one.
    | (?P<live> ` | < | (?<=!)\[ | (?<=\])[(:] )
    """,
    re.VERBOSE,
)


def fenced(text: str, language: str = "") -> str:
    """Put text in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def inert(text: str) -> str:
    """Disarm raw HTML, images, and links other than to the web. Code stays as it is."""
    stream = InertStream()
    return stream.feed(text) + stream.close()


class InertStream:
    """Gives what `inert` would, for text that comes in pieces. A line waits for its end from its first markup on."""

    def __init__(self) -> None:
        self._fence = ""
        self._row: list[str] = []
        self._given = 0
        self._is_waiting = False

    def feed(self, text: str) -> str:
        *ended, rest = printable(text).split("\n")
        given = [self._end_row(each) + "\n" for each in ended]
        self._row.append(rest)
        if self._fence or self._is_waiting:
            return "".join(given)
        held = rest if self._given else "".join(self._row)
        plain = _MARKUP.split(held, maxsplit=1)[0]
        self._is_waiting = plain != held
        if self._given or plain.strip():  # A fence loses the space before it.
            self._given += len(plain)
            given.append(plain)
        return "".join(given)

    def close(self) -> str:
        """Give the rest, and close a fence that is still open."""
        rest = self._end_row("")
        fence, self._fence = self._fence, ""
        return f"{rest}\n{fence}" if fence else rest

    def _end_row(self, end: str) -> str:
        row, given, fence = "".join([*self._row, end]), self._given, self._fence
        self._row, self._given, self._is_waiting = [], 0, False
        if fence:
            closes = row.strip().startswith(fence) and not row.strip().strip(fence[0])
            row, self._fence = (row.strip(), "") if closes else (row, fence)
        elif opening := _FENCE.match(row.lstrip()):
            # At the margin, a fence is one to every renderer, and no list item's end can close it early.
            row, self._fence = row.lstrip(), opening[1] or opening[2]
        else:
            row = _LIVE.sub(_escaped, row)
        return row[given:]


def _escaped(found: re.Match[str]) -> str:
    word = found.string[found.string.rfind(" ", 0, found.start()) + 1 : found.start()].lower()
    # A renderer that links bare addresses would take the backslash or backtick for the end of one.
    gap = " " if found[0][0] in "`<\\" and ("://" in word or "www." in word) else ""
    return gap + ("\\" if found["live"] else "") + found[0]
