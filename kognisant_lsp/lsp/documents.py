"""Open documents, and the only conversions between LSP positions and lines.

pygls' own store breaks lines at form feeds and U+2028, which corrupts incremental changes.
"""

import re
import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.operations import LineEdit
from kognisant_lsp.core.facade.editor_text import (
    Buffer,
    Buffers,
    FileDocuments,
    Lines,
    Position,
    around,
    content,
    real_path,
    saved_lines,
    split_at_newlines,
    split_lines,
    split_lines_again,
    usual_line_end,
    width,
)
from kognisant_lsp.lsp.client import Client, path_of

_ONE_EXPRESSION = re.compile(r"""\S+|\(.*\)|\[.*\]|\{.*\}|".*"|'.*'""")
_WORD = re.compile(r"\w+|.?")
_AT_ARRIVAL: ContextVar[Mapping[str, Buffer]] = ContextVar("documents_at_arrival")


class _Splice(NamedTuple):
    """An edit that counts in characters from the start of the text."""

    start: int
    end: int
    text: str


class Documents:
    def __init__(self, client: Client, buffers: Buffers) -> None:
        self.client = client
        self._buffers = buffers
        # In the editor's own lines, which differ from the core's only where a lone CR stands inside one.
        self._open: dict[str, tuple[Path, Lines]] = {}
        self._files: dict[Path, FileDocuments] = {}
        self._with_lone_cr: set[str] = set()
        self._last_whole: tuple[str, Lines] = "", ()
        """Neovim sends a document whole at each keystroke, and nearly all of it is as it was the last time."""
        self.recently_used: dict[str, None] = {}
        """The open URIs, the last opened, changed or pointed at last."""
        self.changed_at = float("-inf")
        """When the last change came, on the monotonic clock."""

    def path(self, uri: str) -> Path | None:
        if known := self._open.get(uri):
            return known[0]
        return real_path(path) if (path := path_of(uri)) else None

    def note_arrival(self) -> None:
        """Keep the texts as they are for the task that handles a message, which may run after later changes."""
        _AT_ARRIVAL.set({uri: each for file in self._files.values() for uri, each in file.by_uri.items()})

    def lines_at_arrival(self, uri: str, path: Path) -> Lines | None:
        """The text that the positions in the message being handled count in."""
        uri = self._as_opened(uri)
        if document := _AT_ARRIVAL.get().get(uri):
            return document.text_lines(path)
        return saved_lines(path) if uri in self._open else self._buffers.read(path)

    def note_use(self, uri: str) -> None:
        if uri in self._open:
            self.recently_used[uri] = self.recently_used.pop(uri, None)

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if path := self.path(document.uri):
            self._store(document.uri, path, document.version, self._whole(document.uri, document.text))

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = self._as_opened(params.text_document.uri)
        if uri not in self._open:
            return
        path, lines = self._open[uri]
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                lines = self._changed(uri, lines, change.range, change.text)
            else:
                lines = self._whole(uri, change.text)
        self.changed_at = time.monotonic()
        self._store(uri, path, params.text_document.version, lines)

    def did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        if known := self._open.get(uri := self._as_opened(params.text_document.uri)):
            self._files[known[0]].note_save(uri)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = self._as_opened(params.text_document.uri)
        self._with_lone_cr.discard(uri)
        self.recently_used.pop(uri, None)
        if known := self._open.pop(uri, None):
            self._files[known[0]].close(uri)
            if not self._files[known[0]].by_uri:
                del self._files[known[0]]

    def selection(self, lines: Lines, start: Position, end: Position) -> tuple[range, str]:
        """The lines that a range touches, and its text if that is only part of one line."""
        own = self._as_editor_counts(lines)
        start, end = sorted((start, end))
        first, head, _ = around(own, start, self.client.encoding)
        last, upto, rest = around(own, end, self.client.encoding)
        selected = ("".join(own[first:last]) + upto)[len(head) :]
        is_cursor = self._is_cursor(selected)
        is_part = not is_cursor and first == last and bool(head.strip() or rest.strip())
        stop = first if is_cursor else last + bool(upto)
        if own is not lines:
            first, stop = (len(split_lines("".join(own[:number]))) for number in (first, stop))
        return range(first, stop), selected if is_part else ""

    def word_at(self, lines: Lines, number: int, index: int) -> types.Range:
        """The word, or else the character, at an index into a line. Past the end it is the end of the text."""
        if number >= len(lines):
            number, index = max(len(lines) - 1, 0), len("".join(lines[-1:]))
        line = content(lines[number]) if lines else ""
        ends = found.span() if (found := _WORD.match(line, index)) else (index, index)
        return types.Range(*(types.Position(number, width(line[:end], self.client.encoding)) for end in ends))

    def code_of_line(self, lines: Lines, number: int) -> types.Range:
        """A line without its indent."""
        line = content(lines[number])
        ends = len(line) - len(line.lstrip()), len(line)
        return types.Range(*(types.Position(number, width(line[:end], self.client.encoding)) for end in ends))

    def text_edits(self, lines: Lines, edits: Sequence[LineEdit]) -> list[types.TextEdit]:
        own = self._as_editor_counts(lines)
        if len(own) == 1 < len(lines):
            # An editor may show that as one line or as many, and does not say which.
            raise Refusal("A file whose lines end in a bare CR cannot be edited in this editor; convert it first.")
        whole, offsets = "".join(lines), [0, *accumulate(map(len, lines))]
        splices = [_Splice(offsets[edit.start], offsets[edit.end], edit.text) for edit in edits]
        if self.client.is_neovim:
            splices = [_for_neovim(whole, splice) for splice in splices]
        elif self.client.is_eglot and not _has_mixed_line_ends(whole):
            # An Emacs buffer holds LF whatever its file does, so a CR would be saved twice.
            splices = [splice._replace(text=splice.text.replace("\r\n", "\n")) for splice in splices]
        starts = [0, *accumulate(len(line) for line in own if self._is_ended(line))]

        def position(offset: int) -> types.Position:
            number = bisect_right(starts, offset) - 1
            return types.Position(number, width(whole[starts[number] : offset], self.client.encoding))

        return [types.TextEdit(types.Range(position(start), position(end)), text) for start, end, text in splices]

    def _as_opened(self, uri: str) -> str:
        """The spelling under which a document was opened, which may be encoded in another way."""
        if uri in self._open or (path := path_of(uri)) is None:
            return uri
        return next((each for each in self._open if path_of(each) == path), uri)

    def _is_cursor(self, selected: str) -> bool:
        if self.client.is_helix:  # It has no bare cursor, only a selection of one character.
            return len(selected) < 2 or selected == "\r\n"
        # With no region, eglot sends the symbol, string or brackets at point.
        return not selected or (self.client.is_eglot and bool(_ONE_EXPRESSION.fullmatch(selected)))

    def _is_ended(self, line: str) -> bool:
        return line.endswith(("\n", "\r") if self.client.breaks_at_lone_cr else "\n")

    def _as_editor_counts(self, lines: Lines) -> Lines:
        if self.client.breaks_at_lone_cr or not any(line.endswith("\r") for line in lines):
            return lines
        return split_at_newlines("".join(lines))

    def _whole(self, uri: str, text: str) -> Lines:
        self._with_lone_cr.discard(uri)
        self._last_whole = text, split_lines_again(*self._last_whole, text)
        return self._as_held(self._as_editor_splits(uri, *self._last_whole))

    def _changed(self, uri: str, lines: Lines, span: types.Range, text: str) -> Lines:
        start, end = sorted(Position(each.line, each.character) for each in (span.start, span.end))
        (first, head, _), (last, _, tail) = self._around(lines, start), self._around(lines, end)
        if first and lines[first - 1].endswith("\r"):  # It may now be the first half of a CRLF.
            first, head = first - 1, lines[first - 1] + head
        return self._as_held((*lines[:first], *self._split(uri, head + text + tail), *lines[last + 1 :]))

    def _around(self, lines: Lines, position: Position) -> tuple[int, str, str]:
        if self.client.breaks_at_lone_cr or position.line >= len(lines) or "\r" not in lines[position.line]:
            return around(lines, position, self.client.encoding)
        # Here a CR is a character like any other, even at the end of its line.
        line = lines[position.line]
        _, head, _ = around([line.replace("\r", " ")], Position(0, position.character), self.client.encoding)
        return position.line, line[: len(head)], line[len(head) :]

    def _split(self, uri: str, text: str) -> Lines:
        return self._as_editor_splits(uri, text, split_lines(text))

    def _as_editor_splits(self, uri: str, text: str, lines: Lines) -> Lines:
        if not self.client.breaks_at_lone_cr and "\r" in text and (own := split_at_newlines(text)) != lines:
            self._with_lone_cr.add(uri)
            return own
        return lines

    def _as_held(self, lines: Lines) -> Lines:
        """Give the lines as the editor holds them.

        Neovim leaves a missing final newline out of the text, but counts one in every edit.
        """
        if not self.client.is_neovim or (lines and lines[-1].endswith("\n")):
            return lines
        return (*lines[:-1], "".join(lines[-1:]) + usual_line_end(lines[:-1]))

    def _store(self, uri: str, path: Path, version: int, lines: Lines) -> None:
        self._open[uri] = path, lines
        self.note_use(uri)
        if self.client.is_neovim and lines in (("\n",), ("\r\n",)):
            lines = ()  # Its buffers cannot have no lines, so this is how it sends an empty file.
        elif uri in self._with_lone_cr:
            lines = split_lines("".join(lines))
        if path not in self._files:
            self._files[path] = FileDocuments(path, self._buffers)
        self._files[path].store(Buffer(uri, version, lines))


def _has_mixed_line_ends(text: str) -> bool:
    return 0 < text.count("\r\n") < text.count("\n")


def _for_neovim(whole: str, splice: _Splice) -> _Splice:
    """The same edit, kept off the final newline: what Neovim makes of one past it depends on 'eol' and 'fixeol'."""
    start, end, text = splice
    if start < end and whole[end - 1] == "\r" and text.endswith("\r"):
        return _Splice(start, end - 1, text[:-1])  # It would turn a lone CR that it is sent into a line break.
    if end < len(whole):
        return splice
    # Where line ends are mixed, it shows a CR as part of the line.
    line_end = "\r\n" if "\r\n" in whole and not _has_mixed_line_ends(whole) else "\n"
    last = len(whole.removesuffix(line_end))
    body = text.removesuffix("\n").removesuffix("\r")
    if start > last:
        return _Splice(last, last, "\n" + body)
    if not text and start:
        return _Splice(len(whole[:start].removesuffix(line_end)), last, "")
    return _Splice(start, last, body)
