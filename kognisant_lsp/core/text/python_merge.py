"""Putting the functions of a model's reply in their places, by name, in the Python files that it was shown."""

import ast
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text import python_source
from kognisant_lsp.core.text.imports import with_imports
from kognisant_lsp.core.text.lines import Lines, split_lines
from kognisant_lsp.core.text.passage import NoCode
from kognisant_lsp.core.text.python_pieces import Piece, pieces_of, with_piece, without_definition, without_import
from kognisant_lsp.core.text.python_source import Import, bound_names, free_names, tree_of, undefined_names
from kognisant_lsp.core.text.reply_code import code_blocks

_TAKES_AWAY = re.compile(r"\b(?:rename|remove|delete|move|inline|replace)\b", re.IGNORECASE)


@dataclass(frozen=True)
class ShownFile:
    name: str
    lines: Lines
    spans: tuple[range, ...]
    """What the model saw of it. Nothing else is replaced."""

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def hides(self, piece: Piece) -> bool:
        own = piece.found_in(self.text)
        return own is not None and not any(own.span.start in span for span in self.spans)


def merged(reply: str, files: Sequence[ShownFile], request: str, symptoms: str = "") -> dict[str, str]:
    """The new text of each file that changes, or a refusal for the model. The first file is the likeliest."""
    blocks = list(_parsed_blocks(reply, files))
    imports = [f"{ast.unparse(node)}\n" for block in blocks for node in tree_of(block).body if isinstance(node, Import)]
    pieces = [piece for block in blocks for piece in pieces_of(block) if not piece.is_test]
    used = {name for piece in pieces if piece.is_definition for name in free_names(piece.node)}
    used |= {name for file in files for name in undefined_names(file.text)} | set(re.findall(r"\b[A-Z_]{2,}", request))
    texts = {file.name: file.text for file in files}
    placed: set[tuple[str, str]] = set()
    for piece in pieces:
        file = _home_of(piece, files, _label_above(piece, reply, files), f"{symptoms}\n{request}")
        old = piece.found_in(file.text)
        placed.add((file.name, piece.name))
        # Models quote old code, and follow new code with examples of its use.
        is_wanted = old.shape != piece.shape if old else piece.is_definition or bool(piece.owner) or piece.name in used
        if is_wanted and not file.hides(piece):
            texts[file.name] = with_piece(file.name, texts[file.name], piece)
    if _TAKES_AWAY.search(request):
        texts = _without_leftovers(texts, placed, request)
    whole = {file.name: _with_needed_imports(file, texts, imports) for file in files}
    return {file.name: whole[file.name] for file in files if whole[file.name] != file.text}


def _parsed_blocks(reply: str, files: Sequence[ShownFile]) -> Iterator[str]:
    labels = {label for file in files for label in (file.name, f"{file.name}:")}
    blocks = code_blocks(reply)
    if not blocks:
        raise NoCode("The reply holds no code.")
    for block in blocks:
        code = textwrap.dedent("".join(line for line in split_lines(block) if line.strip() not in labels))
        if not (fault := python_source.syntax_fault(code)):
            yield code
        elif re.search(r"^\s*(?:def|class) ", code, re.MULTILINE):
            raise Refusal(f"The new code is not valid Python: {fault}.")


def _label_above(piece: Piece, reply: str, files: Sequence[ShownFile]) -> ShownFile | None:
    above = reply[: max(0, reply.rfind(piece.code.partition("\n")[0].strip()))]
    last = {file.name: above.rfind(PurePath(file.name).name) for file in files}
    return max((file for file in files if last[file.name] >= 0), key=lambda file: last[file.name], default=None)


def _home_of(piece: Piece, files: Sequence[ShownFile], labelled: ShownFile | None, hints: str) -> ShownFile:
    if labelled and not labelled.lines:
        return labelled
    homes = [file for file in files if piece.found_in(file.text)]
    homes = homes or [file for file in files if piece.class_in(file.text)]
    if homes:
        return labelled if labelled and labelled in homes else homes[0]
    return _named_beside(piece, files, hints) or labelled or files[0]


def _named_beside(piece: Piece, files: Sequence[ShownFile], hints: str) -> ShownFile | None:
    """As in "add fee() to rates.py", "cannot import name 'fee' from 'rates'" and "rename cost to fee"."""
    name = piece.owner or piece.name
    for file in files:
        module, own = re.escape(PurePath(file.name).stem), "|".join(each.name for each in pieces_of(file.text))
        place = rf"\b{name}\b[^\n.]{{0,40}} (?:to|in|from) \W?[\w./]*\b{module}\b|{module}\W+has no attribute '{name}'"
        if re.search(place, hints) or re.search(rf"\b[Rr]ename\b.*\b(?:{own})\b.* to \W?{name}\b", hints):
            return file
    return None


def _without_leftovers(texts: dict[str, str], placed: set[tuple[str, str]], request: str) -> dict[str, str]:
    """A reply cannot say that a function goes. It does if the request names it, and it was moved or is now unused."""
    named = set(re.findall(r"\w+", request))
    for name, text in list(texts.items()):
        for piece in pieces_of(text):
            if not placed or not piece.is_definition or piece.name not in named or (name, piece.name) in placed:
                continue
            rest = {**texts, name: without_definition(texts[name], piece)}
            rest = {other: without_import(each, piece.name) for other, each in rest.items()}
            was_moved = any(other != name and each == piece.name for other, each in placed)
            is_asked = re.search(
                rf"{_TAKES_AWAY.pattern}\W+(?:(?:the|function|method)\W+)*{piece.name}\b", request, re.I
            )
            if is_asked and (was_moved or not any(re.search(rf"\b{piece.name}\b", each) for each in rest.values())):
                texts = rest
    return texts


def _with_needed_imports(file: ShownFile, texts: dict[str, str], given: Sequence[str]) -> str:
    text = texts[file.name]
    if text == file.text and not given:
        return text
    local = [
        f"from {_module_name(name, text)} import {each}\n"
        for name, other in texts.items()
        for each in sorted(bound_names(node for node in tree_of(other).body if not isinstance(node, Import)))
        if name != file.name and each in undefined_names(text)
    ]
    text = with_imports(text, local, is_python=True)
    for statement in given:
        if "__future__" not in statement:
            text = with_imports(text, [statement], is_python=True)
    text = with_imports(text, python_source.forgotten_imports(file.text, text), is_python=True)
    missing = undefined_names(text) - undefined_names(file.text)
    modules = {name for name in missing & sys.stdlib_module_names if f"{name}." in text}
    if missing - modules and "import *" not in text:
        raise Refusal(f"{min(missing - modules)} is not defined in {file.name}.")
    return with_imports(text, [f"import {name}\n" for name in sorted(modules)], is_python=True)


def _module_name(name: str, importer: str) -> str:
    """As the importing file already spells it, if it does."""
    path = PurePath(name.removeprefix("src/")).with_suffix("")
    for node in tree_of(importer).body:
        if isinstance(node, ast.ImportFrom) and node.module and node.module.rpartition(".")[2] == path.name:
            return "." * node.level + node.module
    return ".".join(path.parts).removesuffix(".__init__")
