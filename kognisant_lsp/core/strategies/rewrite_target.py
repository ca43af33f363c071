"""Which lines a rewrite works on."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.turns import Focus
from kognisant_lsp.core.context.attachments import focus_in_draft
from kognisant_lsp.core.context.instruction_comment import without_comment
from kognisant_lsp.core.context.mentions import defining_file, mentioned_files
from kognisant_lsp.core.text.file_kinds import is_test_file
from kognisant_lsp.core.text.lines import Lines, content, usual_line_end
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.image_files import is_image


@dataclass(frozen=True)
class RewriteTarget:
    path: Path
    seen: Lines | None
    """The file as the draft had it, or None if it is new. The passage's lines lack an instruction comment."""
    passage: syntax.passage.Passage
    pointed_at: str = ""
    """The part of the passage that the user selected, if that is not all of it."""
    about: syntax.passage.Passage | None = None
    """The code in another file that the new code is for."""


def find_target(turn: TurnContext) -> RewriteTarget | None:
    """Give the target with its code parsed, so that the event loop can read that. It blocks."""
    target = _clear_target(turn)
    for passage in filter(None, [target.passage, target.about] if target else []):
        _ = passage.code, passage.undocumented_code, passage.language
    return target


def _clear_target(turn: TurnContext) -> RewriteTarget | None:
    """The one clear target: the focus, the one file named, or the one file that defines what is named."""
    request, folders = turn.request, turn.services.folders
    focus = request.focus
    if focus and request.style == "rewrite":
        return _at_focus(turn, focus)
    mentions = mentioned_files(request.message, turn.draft, folders)
    if any(each.is_explicit and is_image(each.path) for each in mentions):
        return None
    others = [each for each in mentions if not (focus and each.path == focus.path)]
    if focus and len(others) == 1 and is_test_file(others[0].path):
        return _at_end(turn, others[0].path, about=_at_focus(turn, focus).passage)
    if len(mentions) == 1 and others and not (focus and focus.span):
        path = others[0].path
        return _at_end(turn, path) if _asks_only_for_new_code(turn, path) else _at_focus(turn, Focus(path))
    if others or request.style == "task" or turn.intent.reaches_beyond_selection:
        return None
    defining = (
        None if focus and focus.span is not None else defining_file(request.message, turn.draft, turn.services.index)
    )
    focus = Focus(defining) if defining else focus
    return _at_focus(turn, focus) if focus else None


def _asks_only_for_new_code(turn: TurnContext, path: Path) -> bool:
    """Given the whole file to add one function to, a small model changes the others as well."""
    lines, message = turn.draft.read(path), turn.request.message.replace(path.name, "")
    if lines is None:
        return True
    words = set(re.findall(r"\w+", message))
    return turn.intent.asks_for_new_definition and not syntax.blocks.definitions_named(path.name, lines, words)


def _at_end(turn: TurnContext, path: Path, about: syntax.passage.Passage | None = None) -> RewriteTarget:
    """New code for the end of a file, which need not exist."""
    seen = turn.draft.read(path)
    lines = list(seen or ())
    if lines:
        line_end = usual_line_end(lines)
        lines[-1] = content(lines[-1]) + line_end
        lines += [line_end] * (2 if syntax.languages.language_of(path.name) is syntax.languages.PYTHON else 1)
    return RewriteTarget(
        path,
        seen,
        syntax.passage.Passage(turn.services.folders.name(path), tuple(lines), range(len(lines), len(lines))),
        about=about,
    )


def _at_focus(turn: TurnContext, focus: Focus) -> RewriteTarget:
    request = turn.request
    name = turn.services.folders.name(focus.path)
    seen, span = focus_in_draft(turn.draft, focus)
    if seen is None:
        raise Refusal(f"{name} does not exist.")
    lines = seen
    pointed_at = focus.selected_text
    if span is None:
        words = set(re.findall(r"\w+", request.message.replace(focus.path.name, "")))
        named = syntax.blocks.definitions_named(name, lines, words)
        span = named[0] if len(named) == 1 else range(len(lines))
    elif request.instruction_line:
        lines, span = _around_comment(name, seen, request.instruction_line, span.start)
    elif request.whole_block and span:
        block = syntax.blocks.enclosing_block(name, lines, span.start)
        wider = range(min(block.start, span.start), max(block.stop, span.stop))
        pointed_at = pointed_at or ("" if wider == span else "".join(lines[span.start : span.stop]))
        span = wider
    elif not span and (request.style != "inline" or "".join(lines[span.start : span.start + 1]).strip()):
        span = syntax.blocks.enclosing_block(name, lines, span.start)
    return RewriteTarget(focus.path, seen, syntax.passage.Passage(name, lines, span), pointed_at)


def _around_comment(name: str, seen: Lines, comment: str, number: int) -> tuple[Lines, range]:
    """A comment speaks of the code on its line or right below it, else of the definition that it is in."""
    lines, _ = without_comment(seen, comment)
    if "".join(lines[number : number + 1]).strip():
        return lines, syntax.blocks.enclosing_block(name, lines, number)
    is_indented = comment[:1].isspace()
    above = syntax.blocks.definition_around(name, lines, number - 1) if number and is_indented else None
    return lines, above or range(number, number)
