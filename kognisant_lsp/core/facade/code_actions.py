"""The code actions on offer, and the request that each makes."""

from collections.abc import Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.context.code_actions import FIX, all_actions
from kognisant_lsp.core.context.instruction_comment import instruction_in
from kognisant_lsp.core.text.lines import clipped

COMMENT_ACTION = "comment"
"""The id of the action that carries out a `kognisant:` comment."""
_MOST_FIXES, _MOST_TITLE_CHARACTERS = 3, 60


@dataclass(frozen=True)
class OfferedAction:
    id: str
    title: str
    problem: int | None = None
    """The index of the problem that it fixes."""


def offered_actions(settings: Settings, line: str, problems: Sequence[str]) -> list[OfferedAction]:
    """List the actions for a line on which the editor shows `problems`. Plan mode leaves out the rewrites."""
    offered = []
    may_change = settings.mode == "execute"
    if instruction := instruction_in(line):
        offered.append(OfferedAction(COMMENT_ACTION, f"Do: {_short(instruction)}"))
    if may_change:
        offered += [OfferedAction(FIX.id, f"Fix: {_short(each)}", n) for n, each in enumerate(problems[:_MOST_FIXES])]
    usable = (each for each in all_actions(settings) if may_change or each.style == "answer")
    return [*offered, *(OfferedAction(each.id, each.title) for each in usable)]


def action_request(settings: Settings, action_id: str, focus: Focus, problems: Sequence[str]) -> TurnRequest:
    """Make an action's request, which has no session yet."""
    if action_id == COMMENT_ACTION:
        line = "".join(focus.lines[focus.span.start :][:1]) if focus.lines and focus.span is not None else ""
        if (instruction := instruction_in(line)) is None:
            raise UsageError("There is no kognisant: comment on that line any more.")
        return TurnRequest(instruction, focus=focus, style="inline", instruction_line=line)
    for action in all_actions(settings):
        if action.id == action_id:
            return action.request(focus, problems)
    raise UsageError(f"There is no action {action_id}.")


def _short(text: str) -> str:
    return clipped(one_line(text), _MOST_TITLE_CHARACTERS)
