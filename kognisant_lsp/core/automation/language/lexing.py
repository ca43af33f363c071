"""Tokens as the parser wants them: only the line ends that end a statement, dicts told from blocks, no comments."""

import re
from collections.abc import Iterable, Iterator

from lark import Token

from kognisant_lsp.core.automation.language.errors import Fault
from kognisant_lsp.core.automation.language.limits import MAX_BRACKETS
from kognisant_lsp.core.automation.language.triggers import Trigger, make_trigger
from kognisant_lsp.core.base.errors import UsageError

# After one of these a value cannot start, so a brace opens a block.
_BEFORE_A_BLOCK = {"NAME", "NUMBER", "STRING", "TRUE", "FALSE", "NULL", "RPAR", "RSQB", "RBRACE", "ELSE"}
_CONTINUES_A_LINE = {"else", "{", "|>", "."}
_MEANT_AS_DIRECTIVE = re.compile(r"/+\s*@\s*(every\b|on\b|\w+\()", re.IGNORECASE)
_DIRECTIVE = re.compile(r"""/+\s*@(every|on)\s*\(\s*(["'])([^"']*)\2\s*\)\s*(//.*)?""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_ESCAPE = re.compile(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
_MISPLACED = "A directive goes on a line of its own, above a pipeline."


def place_of(token: Token) -> tuple[int, int]:
    return token.line or 1, token.column or 1


def string_content(token: Token) -> str:
    def unescape(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        if escape[1] not in _ESCAPES:
            line, column = place_of(token)
            raise Fault((line, column + 1 + escape.start()), f"{escape[0]} is no escape. For a backslash, write \\\\.")
        return _ESCAPES[escape[1]]

    return _ESCAPE.sub(unescape, token[1:-1])


class Layout:
    """Reads one file's tokens, and keeps its open brackets and its directives."""

    def __init__(self) -> None:
        self.open: list[Token] = []
        self.triggers: dict[tuple[int, int], tuple[Trigger, ...]] = {}
        """By the place of the word `pipeline`."""
        self._directives: dict[Trigger, Token] = {}
        self._last = Token("_NEWLINE", "\n")

    @property
    def in_brackets(self) -> bool:
        return bool(self.open) and self.open[-1].type != "LBRACE"

    def arrange(self, tokens: Iterable[Token]) -> Iterator[Token]:
        line_end = None
        for token in tokens:
            if token.type == "COMMENT":
                self._read_comment(token)
            elif token.type == "_NEWLINE":
                if self.open and not self.in_brackets:
                    line_end = line_end or token
            elif token.type != "SPACE":
                self._hand_directives_to(token)
                if line_end and token not in _CONTINUES_A_LINE:
                    yield line_end
                line_end = None
                if token == "{" and self._last.type not in _BEFORE_A_BLOCK:
                    token = token.update(type="_DICT")
                yield token
                self._follow_brackets(token)
                self._last = token
        if self.open:
            raise Fault(place_of(self.open[-1]), f"This {self.open[-1]} is never closed.")
        self._hand_directives_to(self._last)

    def _follow_brackets(self, token: Token) -> None:
        """Keep track of the open brackets. The parser has taken the token, so a closing bracket matches."""
        if token in (")", "]", "}"):
            self.open.pop()
        elif token in ("(", "[", "{"):
            self.open.append(token)
            if len(self.open) > MAX_BRACKETS:
                raise Fault(place_of(token), f"Blocks and brackets nest {MAX_BRACKETS} deep at most.")

    def _read_comment(self, comment: Token) -> None:
        if not _MEANT_AS_DIRECTIVE.match(comment):
            return
        directive = _DIRECTIVE.fullmatch(comment)
        if not directive:
            raise Fault(place_of(comment), 'A directive reads // @every("30s") or // @on("file_saved").')
        if self.open or self._last.line == comment.line:
            raise Fault(place_of(comment), _MISPLACED)
        try:
            self._directives.setdefault(make_trigger(directive[1], directive[3]), comment)
        except UsageError as error:
            line, column = place_of(comment)
            raise Fault((line, column + directive.start(2)), str(error)) from None

    def _hand_directives_to(self, token: Token) -> None:
        if token.type == "PIPELINE":
            self.triggers[place_of(token)] = tuple(self._directives)
            self._directives.clear()
        elif self._directives:
            raise Fault(place_of(next(iter(self._directives.values()))), _MISPLACED)
