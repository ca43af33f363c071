"""An HTML page as plain text, with its headings, lists, code and links."""

import contextlib
import re
from html.parser import HTMLParser
from urllib.parse import urljoin

_UNSEEN = {"script", "style", "svg", "template", "noscript", "nav"}
_BLOCKS = {"p", "div", "br", "tr", "pre", "section", "article", "blockquote", "dt", "dd", "title", "table", "ul", "ol"}
_OPENINGS = {"li": "\n- ", "td": " | ", "th": " | "} | {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}


def page_text(html: str, address: str) -> str:
    reader = _PageReader(address)
    reader.feed(html)
    reader.close()
    lines = (line.rstrip() for line in "".join(reader.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _PageReader(HTMLParser):
    def __init__(self, address: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._address = address
        self._unseen_depth = self._verbatim_depth = 0
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen_depth += tag in _UNSEEN
        self._verbatim_depth += tag == "pre"
        self._add("\n" if tag in _BLOCKS else _OPENINGS.get(tag, ""))
        if tag == "a":
            self._link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._link and not self._link.startswith("#") and not self._verbatim_depth:
            with contextlib.suppress(ValueError):
                self._add(f" ({urljoin(self._address, self._link)})")
        elif tag in _BLOCKS or re.fullmatch(r"h\d", tag):
            self._add("\n")
        self._unseen_depth = max(0, self._unseen_depth - (tag in _UNSEEN))
        self._verbatim_depth = max(0, self._verbatim_depth - (tag == "pre"))

    def handle_data(self, data: str) -> None:
        self._add(data if self._verbatim_depth else re.sub(r"\s+", " ", data))

    def _add(self, text: str) -> None:
        if not self._unseen_depth:
            self.pieces.append(text)
