"""Which lines a rewrite works on."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from kognisant_lsp.core.base.turns import Focus
from kognisant_lsp.core.context.attachments import focus_in_draft
from kognisant_lsp.core.context.instruction_comment import without_comment
from kognisant_lsp.core.context.mentions import defining_file, mentioned_files
from kognisant_lsp.core.context.places_for_tests import is_test_file
from kognisant_lsp.core.text import python_source
from kognisant_lsp.core.text.blocks import definition_around, definitions_named, enclosing_block
from kognisant_lsp.core.text.imports import with_imports
from kognisant_lsp.core.text.lines import Lines, content, usual_line_end
from kognisant_lsp.core.text.passage import Passage, is_python
from kognisant_lsp.core.turn.turn_context import TurnContext


@dataclass(frozen=True)
class RewriteTarget:
    path: Path
    seen: Lines | None
    """The file as the draft had it, or None if it is new. The passage's lines lack an instruction comment."""
    passage: Passage
    pointed_at: str = ""
    """The part of the passage that the user selected, if that is not all of it."""
    about: Passage | None = None
    """The code in another file that the new code is for."""

    def file_with(self, reply: str) -> str:
        text = self.passage.file_with(reply)
        if not (self.about and is_python(self.about.name) and is_python(self.passage.name)):
            return text
        # Models use the code that they were shown without importing it.
        module = ".".join(PurePath(self.about.name.removeprefix("src/")).with_suffix("").parts)
        names = [name for name, _ in python_source.definitions("".join(self.about.lines))]
        imports = [f"from {module} import {name}\n" for name in names if all(map(str.isidentifier, module.split(".")))]
        return with_imports(text, imports, is_python=True)


def find_target(turn: TurnContext) -> RewriteTarget | None:
    """The one clear target: the focus, the one file named, or the one file that defines what is named."""
    request, folders = turn.request, turn.services.folders
    focus = request.focus
    if focus and request.style == "rewrite":
        return _at_focus(turn, focus)
    mentions = mentioned_files(request.message, turn.draft, folders)
    others = [each for each in mentions if not (focus and each.path == focus.path)]
    if focus and len(others) == 1 and is_test_file(others[0].path):
        return _at_end(turn, others[0].path, about=_at_focus(turn, focus).passage)
    if len(mentions) == 1 and others and not (focus and focus.span):
        path = others[0].path
        return _at_end(turn, path) if _asks_only_for_new_code(turn, path) else _at_focus(turn, Focus(path))
    if others or request.style == "task" or turn.intent.reaches_beyond_selection:
        return None
    defining = None if focus and focus.span is not None else defining_file(request.message, turn.draft, folders)
    focus = Focus(defining) if defining else focus
    return _at_focus(turn, focus) if focus else None


def _asks_only_for_new_code(turn: TurnContext, path: Path) -> bool:
    """Given the whole file to add one function to, a small model changes the others as well."""
    lines, message = turn.draft.read(path), turn.request.message.replace(path.name, "")
    if lines is None:
        return True
    words = set(re.findall(r"\w+", message))
    return turn.intent.asks_for_new_definition and not definitions_named(lines, words, is_python=is_python(path.name))


def _at_end(turn: TurnContext, path: Path, about: Passage | None = None) -> RewriteTarget:
    """New code for the end of a file, which need not exist."""
    seen = turn.draft.read(path)
    lines = list(seen or ())
    if lines:
        line_end = usual_line_end(lines)
        lines[-1] = content(lines[-1]) + line_end
        lines += [line_end] * (2 if is_python(path.name) else 1)
    return RewriteTarget(
        path, seen, Passage(turn.services.folders.name(path), tuple(lines), range(len(lines), len(lines))), about=about
    )


def _at_focus(turn: TurnContext, focus: Focus) -> RewriteTarget:
    request = turn.request
    name = turn.services.folders.name(focus.path)
    seen, span = focus_in_draft(turn.draft, focus, name)
    lines, python = seen, is_python(name)
    pointed_at = focus.selected_text
    if span is None:
        named = definitions_named(
            lines, set(re.findall(r"\w+", request.message.replace(focus.path.name, ""))), is_python=python
        )
        span = named[0] if len(named) == 1 else range(len(lines))
    elif request.instruction_line:
        lines, span = _around_comment(seen, request.instruction_line, span.start, python=python)
    elif request.whole_block and span:
        block = enclosing_block(lines, span.start, is_python=python)
        wider = range(min(block.start, span.start), max(block.stop, span.stop))
        pointed_at = pointed_at or ("" if wider == span else "".join(lines[span.start : span.stop]))
        span = wider
    elif not span and (request.style != "inline" or "".join(lines[span.start : span.start + 1]).strip()):
        span = enclosing_block(lines, span.start, is_python=python)
    return RewriteTarget(focus.path, seen, Passage(name, lines, span), pointed_at)


def _around_comment(seen: Lines, comment: str, number: int, *, python: bool) -> tuple[Lines, range]:
    """A comment speaks of the code on its line or right below it, else of the definition that it is in."""
    lines, _ = without_comment(seen, comment)
    if "".join(lines[number : number + 1]).strip():
        return lines, enclosing_block(lines, number, is_python=python)
    is_indented = comment[:1].isspace()
    above = definition_around(lines, number - 1, is_python=python) if number and is_indented else None
    return lines, above or range(number, number)
