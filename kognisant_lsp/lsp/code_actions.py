"""The code actions on offer at a place. Listing them reads one line and calls no model."""

from collections.abc import Iterator

from lsprotocol import types

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.context.code_actions import FIX, all_actions
from kognisant_lsp.core.context.instruction_comment import instruction_in
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.names import command_of
from kognisant_lsp.lsp.plain.door import PlainDoor
from kognisant_lsp.lsp.plain.review_actions import review_commands

COMMENT_ACTION = "comment"
_MOST_FIXES, _MOST_TITLE_CHARACTERS = 3, 60


def code_actions(
    params: types.CodeActionParams, runtime: Runtime, documents: Documents, plain: PlainDoor | None
) -> list[types.CodeAction]:
    uri, span = params.text_document.uri, params.range
    path = documents.path(uri)
    if path is None:
        return []
    offered = []
    if plain:
        lines = range(span.start.line, max(span.start.line + 1, span.end.line + bool(span.end.character)))
        # Helix sorts its menu by kind, and would put a waiting decision below everything else.
        kind = names.FIX_KIND if documents.client.is_helix else names.SOURCE_KIND
        offered += [_action(kind, command) for command in review_commands(plain, runtime, path, uri, lines)]
    try:
        is_shown_file = plain is not None and plain.files.holds(path)
        if runtime.services.folders.resolve(path) and not is_shown_file:
            documents.note_use(uri)
            buffer = runtime.services.buffers.get(path)
            line = "".join(buffer.lines[span.start.line : span.start.line + 1]) if buffer else ""
            offered += _model_actions(params, runtime, line)
    except KognisantError:
        pass  # Outside the workspace there is only the review to offer.
    only = params.context.only
    return [
        each
        for each in offered
        if not only or any(not kind or f"{each.kind}.".startswith(f"{getattr(kind, 'value', kind)}.") for kind in only)
    ]


def _model_actions(params: types.CodeActionParams, runtime: Runtime, line: str) -> Iterator[types.CodeAction]:
    def act(title: str, action_id: str, span: types.Range, *problems: str) -> types.Command:
        focus = {"uri": params.text_document.uri, "range": span}
        return command_of(title, names.ACT, [action_id, focus, *problems])

    may_change = runtime.settings.mode == "execute"
    if instruction := instruction_in(line):
        cursor = types.Range(params.range.start, params.range.start)
        yield _action(names.REWRITE_KIND, act(f"Do: {_short(instruction)}", COMMENT_ACTION, cursor))
    for diagnostic in params.context.diagnostics[:_MOST_FIXES] if may_change else ():
        message = str(getattr(diagnostic.message, "value", diagnostic.message))
        action = _action(names.FIX_KIND, act(f"Fix: {_short(message)}", FIX.id, diagnostic.range, message))
        action.diagnostics = [diagnostic]
        yield action
    for each in all_actions(runtime.settings):
        if may_change or each.style == "answer":
            yield _action(names.REWRITE_KIND, act(each.title, each.id, params.range))


def _action(kind: str, command: types.Command) -> types.CodeAction:
    return types.CodeAction(f"Kognisant: {command.title}", kind=kind, command=command)


def _short(text: str) -> str:
    return clipped(one_line(text), _MOST_TITLE_CHARACTERS)
