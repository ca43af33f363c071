"""The one table that says which strategy does a turn's work, and which comes next. It does no I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.turns import Classification, StrategyName, TurnRequest
from kognisant_lsp.core.context.intent import Intent, ends_with_question
from kognisant_lsp.core.text.fences import has_code_block


@dataclass(frozen=True)
class Situation:
    request: TurnRequest
    intent: Intent
    may_edit: bool = True
    """False in plan mode."""
    may_delegate: bool = True
    """False for a pipeline or a worker: nobody watches what a swarm of theirs would cost."""
    profile: str = "lean"
    must_use_tools: bool = False
    """The user set the model's tool protocol, the message has images, or more messages have joined the turn."""
    misses_edits: bool = False
    """The model's `edit_file` calls have kept missing, in this turn or in recent ones."""
    has_check: bool = False
    tried: Sequence[StrategyName] = ()
    has_asked_model: bool = False
    has_acted: bool = False
    """Something was drafted, remembered, run, called or denied."""
    answer: tuple[StrategyName, str] | None = None
    """The latest answer, and the strategy that gave it. None while all have declined."""


def choose(given: Situation) -> StrategyName | None:
    """Give the strategy to run now, or None if the answer stands."""
    if given.answer:
        return next((name for name in _after_an_answer(given, *given.answer) if name not in given.tried), None)
    return next((name for name in _candidates(given) if name not in given.tried), "tool_loop")


def may_be_guided(given: Situation) -> bool:
    """Whether the request may be for a change to code and nothing else, and the runtime may choose how."""
    intent = given.intent
    if not given.may_edit or given.must_use_tools or intent.is_errand:
        return False
    # A report of what the code does, such as "the last page is missing", asks for a change without saying so.
    is_a_report = intent.classification is Classification.COMPLEX and not (
        intent.is_question or intent.holds_a_question
    )
    return intent.asks_for_change or is_a_report


def _candidates(given: Situation) -> Iterator[StrategyName]:
    request, intent = given.request, given.intent
    if request.strategy:
        yield request.strategy
    is_fresh = given.may_edit and not (request.is_retry and (request.strategy or given.has_acted))
    if (
        is_fresh
        and given.may_delegate
        and request.style == "chat"
        and not request.images
        and intent.classification is Classification.AUTONOMOUS
    ):
        yield "swarm"
    is_inline_change = request.style == "inline" and intent.classification is Classification.COMPLEX
    needs_conversation = bool(request.images) or (request.is_revision and given.profile == "full")
    if (
        is_fresh
        and request.focus
        and not needs_conversation
        and (request.style == "rewrite" or (is_inline_change and not intent.reaches_beyond_selection))
    ):
        yield "rewrite"
    has_asked_for_tools = "rewrite" in given.tried and given.has_asked_model and "tool_loop" not in given.tried
    if may_be_guided(given) and (given.profile == "small" or given.misses_edits) and not has_asked_for_tools:
        yield "repair"
        if "tool_loop" not in given.tried:
            yield "fallback_rewrite"


def _after_an_answer(given: Situation, strategy: StrategyName, answer: str) -> Iterator[StrategyName]:
    """A weak model often prints a change, or says that it made one, without calling a tool."""
    is_undone = strategy == "tool_loop" and given.intent.asks_for_change and not given.has_acted
    may_retry = given.may_edit and not given.must_use_tools and given.profile != "full" and "rewrite" not in given.tried
    if (
        is_undone
        and may_retry
        and not ends_with_question(answer)
        and (given.profile == "small" or has_code_block(answer))
    ):
        if given.has_check and given.intent.is_about_a_failure:
            yield "fallback_repair"
        yield "fallback_rewrite"
