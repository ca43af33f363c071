"""From text to a syntax tree, or to a sentence about the first thing that does not fit."""

from functools import cache
from typing import TypeAlias

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from kognisant_lsp.core.automation.language.errors import Fault
from kognisant_lsp.core.automation.language.lexing import Layout, place_of
from kognisant_lsp.core.automation.language.triggers import Trigger

Node: TypeAlias = Tree[Token]

_ADVICE = {
    "&": "Write and.",
    "|": "Write or, or |> for a pipe.",
    "!": "Write not.",
    "#": "A comment starts with //.",
    ";": "A line end ends a statement.",
    "@": 'A directive is a comment: // @every("30s").',
}
_ENDINGS = {"LBRACE": "{", "COLON": ":", "COMMA": "a comma", "RPAR": ")", "RSQB": "]", "IN": "in"}


@cache
def _lark() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", lexer="basic", propagate_positions=True)


def parse(text: str) -> tuple[Node, dict[tuple[int, int], tuple[Trigger, ...]]]:
    """The tree, and each pipeline's triggers by its place."""
    layout = Layout()
    parser = _lark().parse_interactive()
    token = Token("$END", "")
    try:
        for token in layout.arrange(_lark().lex(text, dont_ignore=True)):
            parser.feed_token(token)
        return parser.feed_token(Token.new_borrow_pos("$END", "", token)), layout.triggers
    except UnexpectedCharacters as error:
        raise Fault((error.line, error.column), _about_character(error.char)) from None
    except UnexpectedToken as error:
        accepted = parser.accepts()  # type: ignore[no-untyped-call]
        raise Fault(place_of(error.token), _about_token(error.token, accepted, layout)) from None


def _about_character(character: str) -> str:
    if character in "\"'":
        return "This string is not closed on its line. For a line break, write \\n."
    if character in "\0\ufffd":
        return "The file is not UTF-8 text. Save it as UTF-8."
    shown = character if character.isprintable() else f"U+{ord(character):04X}"
    return f"Unexpected character {shown}. {_ADVICE.get(character, '')}"


def _about_token(token: Token, accepted: set[str], layout: Layout) -> str:
    names = {"$END": "the end of the file", "_NEWLINE": "the end of the line", "STRING": "a string"}
    sentence = f"Expected {_wanted(accepted)}, but found {names.get(token.type, repr(token[:40]))}."
    if layout.in_brackets and layout.open[-1].line != token.line:
        return f"{sentence} The {layout.open[-1]} of line {layout.open[-1].line} is still open."
    return sentence


def _wanted(accepted: set[str]) -> str:
    if "PIPELINE" in accepted:
        return "pipeline or fn"
    if "LET" in accepted:
        return "a statement"
    if "NUMBER" in accepted:
        return "a value"
    if "NAME" in accepted:
        return "a name"
    if "_NEWLINE" in accepted:
        return "the end of the line"
    endings = [shown for name, shown in _ENDINGS.items() if name in accepted]
    if "RBRACE" in accepted:
        endings.append("}")
    if endings:
        return " or ".join(endings)
    return "=" if "EQUAL" in accepted else "("
