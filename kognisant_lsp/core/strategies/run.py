"""Phases 2 and 3: run the strategies that the table chooses, and believe the draft rather than the model."""

from collections.abc import Awaitable, Callable

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.turns import StrategyName
from kognisant_lsp.core.context.prompts import NO_CHANGE
from kognisant_lsp.core.strategies import rewrite, tool_loop
from kognisant_lsp.core.strategies.change_review import review_changes
from kognisant_lsp.core.strategies.choose import Situation, choose, may_be_guided
from kognisant_lsp.core.strategies.commit_message import commit_message
from kognisant_lsp.core.strategies.compact import compact
from kognisant_lsp.core.strategies.repair import strategies as repair
from kognisant_lsp.core.strategies.respondent import Respondent
from kognisant_lsp.core.strategies.swarm import delegation, spec_work
from kognisant_lsp.core.turn.mcp.calls import is_mcp_name
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext

Strategy = Callable[[TurnContext], Awaitable[Outcome | None]]
"""It gives None if it declines."""

_MISSED_TURNS = "turns_with_missed_edits"
_MOST_MISSED_TURNS = 2
_OWN_SUMMARIES = ("fix_tests", "swarm", "spec", "compact", "review_changes", "commit_message")
_STRATEGIES: dict[StrategyName, Strategy] = {
    "tool_loop": lambda turn: tool_loop.run(turn, may_give_up=_may_give_up_tools(turn)),
    "rewrite": rewrite.at_the_focus,
    "fallback_rewrite": rewrite.of_what_is_meant,
    "repair": repair.change,
    "fallback_repair": lambda turn: repair.change(turn, needs_a_failure=True),
    "fix_tests": repair.fix_tests,
    "swarm": lambda turn: delegation.delegate(turn, run_strategies),
    "spec": lambda turn: spec_work.work_on_spec(turn, run_strategies),
    "compact": compact,
    "review_changes": lambda turn: review_changes(turn, Respondent.model_of(turn)),
    "commit_message": lambda turn: commit_message(turn, Respondent.model_of(turn)),
}


async def run_strategies(turn: TurnContext) -> Outcome:
    """The one entry, for the user's turns, pipelines' and workers'."""
    outcome, answer = None, None
    try:
        while name := choose(_situation(turn, answer)):
            turn.activity.strategies.append(name)
            if given := await _STRATEGIES[name](turn):
                outcome, answer = given, (name, given.answer)
    except KognisantError as failure:
        is_delegable = turn.is_users_own and turn.settings.mode == "execute" and not turn.activity.agenda
        if not is_delegable or not (outcome := await delegation.escalate(turn, failure, run_strategies)):
            raise
        return outcome
    assert outcome and answer
    await tool_loop.remove_instruction_comment(turn)
    _note_missed_turns(turn, answer[0], outcome)
    was_to_change = answer[0] == "rewrite" or (turn.intent.asks_for_change and answer[0] not in _OWN_SUMMARIES)
    has_changed = turn.draft.files or turn.activity.facts or turn.activity.accepted_hunks
    if was_to_change and not has_changed and turn.settings.mode == "execute" and not turn.is_worker:
        turn.events.notice("warning", NO_CHANGE)
    return outcome


def _situation(turn: TurnContext, answer: tuple[StrategyName, str] | None = None) -> Situation:
    activity, current = turn.activity, turn.conversation.current
    has_images = bool(turn.request.images) or any(message.images for message in current)
    effects = turn.draft.files, activity.facts, activity.denials, activity.commands, activity.accepted_hunks
    return Situation(
        turn.request,
        turn.intent,
        may_edit=turn.settings.mode == "execute",
        may_delegate=turn.is_users_own,
        profile=turn.model.profile,
        must_use_tools=not turn.model.chooses_tool_protocol or len(current) > 1 or has_images,
        misses_edits=_missed_turns(turn) >= _MOST_MISSED_TURNS or tool_loop.keeps_missing(turn),
        has_check=turn.checker is not None,
        tried=activity.strategies,
        has_asked_model=activity.has_had_a_reply,
        has_acted=any(effects) or any(is_mcp_name(name) for name, _ in activity.tool_uses),
        answer=answer,
    )


def _may_give_up_tools(turn: TurnContext) -> bool:
    return "repair" not in turn.activity.strategies and may_be_guided(_situation(turn))


def _note_missed_turns(turn: TurnContext, strategy: StrategyName, outcome: Outcome) -> None:
    """Count the turns that only the guided path could finish. It falls again, so no model loses its tools for good."""
    is_guided, has_edits, change = strategy in ("repair", "fallback_rewrite"), bool(turn.draft.files), 0
    if "tool_loop" not in turn.activity.strategies:
        change = -1 if is_guided and not (has_edits and (not outcome.check or outcome.check.check.passed)) else 0
    elif has_edits and strategy in ("repair", "tool_loop"):
        change = 1 if is_guided else -1
    if (count := max(0, min(_missed_turns(turn) + change, _MOST_MISSED_TURNS))) != _missed_turns(turn):
        turn.activity.capabilities.update({_MISSED_TURNS: count})


def _missed_turns(turn: TurnContext) -> int:
    count = turn.models.self_model.capabilities(turn.model.name).get(_MISSED_TURNS)
    return count if isinstance(count, int) else 0
