"""The code actions on offer at a place. Listing them reads one line and calls no model."""

from collections.abc import Iterator

from lsprotocol import types

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.facade.code_actions import COMMENT_ACTION, OfferedAction, offered_actions
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.names import command_of
from kognisant_lsp.lsp.plain.door import PlainDoor
from kognisant_lsp.lsp.plain.review_actions import review_commands


def code_actions(
    params: types.CodeActionParams,
    runtime: Runtime,
    documents: Documents,
    plain: PlainDoor | None,
    session_id: str | None,
) -> list[types.CodeAction]:
    """List the actions. With no plugin they follow the mode of the session in use, and else that of a new one."""
    settings = runtime.settings_of(session_id if plain else None)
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
        if settings.mode == "plan" and runtime.settings.mode != "plan":
            offered.append(_action(kind, command_of("Leave plan mode", names.ASK, ["/mode execute"])))
    try:
        is_shown_file = plain is not None and plain.files.holds(path)
        if runtime.folders.resolve(path) and not is_shown_file:
            documents.note_use(uri)
            buffer = runtime.buffers.get(path)
            line = "".join(buffer.lines[span.start.line : span.start.line + 1]) if buffer else ""
            offered += _model_actions(params, settings, line)
    except KognisantError:
        pass  # Outside the workspace there is only the review to offer.
    only = params.context.only
    return [
        each
        for each in offered
        if not only or any(not kind or f"{each.kind}.".startswith(f"{getattr(kind, 'value', kind)}.") for kind in only)
    ]


def _model_actions(params: types.CodeActionParams, settings: Settings, line: str) -> Iterator[types.CodeAction]:
    def act(offer: OfferedAction, span: types.Range, *problems: str) -> types.Command:
        focus = {"uri": params.text_document.uri, "range": span}
        return command_of(offer.title, names.ACT, [offer.id, focus, *problems])

    diagnostics = params.context.diagnostics
    messages = [str(getattr(each.message, "value", each.message)) for each in diagnostics]
    for offer in offered_actions(settings, line, messages):
        if offer.problem is not None:
            action = _action(names.FIX_KIND, act(offer, diagnostics[offer.problem].range, messages[offer.problem]))
            action.diagnostics = [diagnostics[offer.problem]]
            yield action
        elif offer.id == COMMENT_ACTION:
            yield _action(names.REWRITE_KIND, act(offer, types.Range(params.range.start, params.range.start)))
        else:
            yield _action(names.REWRITE_KIND, act(offer, params.range))


def _action(kind: str, command: types.Command) -> types.CodeAction:
    return types.CodeAction(f"Kognisant: {command.title}", kind=kind, command=command)
