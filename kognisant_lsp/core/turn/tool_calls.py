"""Running one step's tool calls: the checks, the approvals, and the boxes that show them."""

import contextlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import Message, ToolCall
from kognisant_lsp.core.base.wire import first_fault
from kognisant_lsp.core.base.wording import duration
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.prefix import offered_tools
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.tools.tool import SeenLines, Tool, ToolContext, ToolResult
from kognisant_lsp.core.turn.masking import may_read
from kognisant_lsp.core.turn.mcp.calls import is_mcp_call, run_mcp_call
from kognisant_lsp.core.turn.sampling import take_if_allowed
from kognisant_lsp.core.turn.shell.model_command import run_for_model
from kognisant_lsp.core.turn.tool_boxes import ToolBoxes
from kognisant_lsp.core.turn.turn_context import TurnContext

_RESULTS_A_STEP_HOLDS = 2.5
_FEWEST_RESULT_CHARACTERS = 400


async def run_calls(turn: TurnContext, calls: Sequence[ToolCall]) -> list[str]:
    """Run them in order. However it ends, every call has a result in the conversation."""
    step = _Step(turn, calls)
    results: list[str] = []
    try:
        for call in calls:
            results.append(await step.run(call))
    finally:
        for call in calls[len(results) :]:
            step.boxes.end(call, "failed", "stopped")
        for index, call in enumerate(calls):
            turn.conversation.say(
                Message("tool", results[index] if index < len(results) else prompts.NOT_RUN, call_id=call.id)
            )
    turn.conversation.just_seen.clear()
    for path, lines in step.read:
        turn.conversation.see(path, lines)
    return results


class _Step:
    def __init__(self, turn: TurnContext, calls: Sequence[ToolCall]) -> None:
        self._turn = turn
        self._waiting = list(calls)
        self._tools = {tool.tool_name: tool for tool in offered_tools(turn.services, turn.settings, turn.skills)}
        self.boxes = ToolBoxes(turn.events, calls)
        self.read: list[tuple[Path, SeenLines]] = []
        """It counts as seen only after the step: a write in the same step was made without it."""
        readers = sum(call.name in self._tools and not self._tools[call.name].changes_things for call in calls)
        readers += sum(is_mcp_call(turn, call) for call in calls)
        one_result = turn.budget.result_characters
        share = min(1.0, _RESULTS_A_STEP_HOLDS / max(readers, 1))
        self._most_characters = max(int(one_result * share), _FEWEST_RESULT_CHARACTERS)

    async def run(self, call: ToolCall) -> str:
        self._waiting.remove(call)
        started = self._turn.services.clock.monotonic()
        try:
            outcome = await self._attempt(call)
        except Refusal as refusal:
            self._count(call, succeeded=False)
            self.boxes.end(call, "failed", str(refusal))
            return clipped(f"Error: {refusal}\n{refusal.excerpt}".strip(), self._most_characters)
        self._count(call, succeeded=True)
        elapsed = duration(self._turn.services.clock.monotonic() - started)
        self.boxes.end(call, "failed" if outcome.went_badly else "done", f"{elapsed} | {outcome.detail}", outcome.line)
        return outcome.text

    async def _attempt(self, call: ToolCall) -> ToolResult:
        turn, folders = self._turn, self._turn.services.folders
        if is_mcp_call(turn, call):
            return await run_mcp_call(turn, call, partial(self.boxes.begin, call, uri=None), self._most_characters)
        tool = self._parsed(call)
        title = f"{tool.verb} {tool.subject}"
        path = None if tool.file is None else folders.resolve(tool.file)
        self.boxes.begin(call, title, folders.uri(path) if path else None)
        if path and not await may_read(turn, path):
            raise Refusal(f"The user does not allow access to {tool.file}.")
        shell = partial(run_for_model, turn, partial(self.boxes.update, call))
        seen, editor = turn.conversation.seen, turn.services.host.editor
        context = ToolContext(
            turn.draft.fork(),
            folders,
            seen,
            self._most_characters,
            turn.skills,
            shell,
            editor,
            request=turn.request.message,
            later_calls=self._later_edits() if isinstance(tool, EditFile) else (),
            # A small model repeats a call whatever it was told.
            doubted_texts=None if turn.model.profile == "small" else turn.activity.doubted_texts,
        )
        outcome = await tool.run(context)
        await take_if_allowed(turn, context.draft, title)
        if tool.changes_things:
            turn.conversation.seen.update(outcome.seen)
            # An earlier read in this step is out of date now.
            self.read = [(each, seen_lines) for each, seen_lines in self.read if each != path]
        else:
            self.read += outcome.seen.items()
        turn.activity.facts.extend(filter(None, [outcome.fact]))
        return outcome

    def _later_edits(self) -> list[Tool]:
        edits = []
        for call in self._waiting:
            if call.name == EditFile.tool_name:
                with contextlib.suppress(Refusal):
                    edits.append(self._parsed(call))
        return edits

    def _parsed(self, call: ToolCall) -> Tool:
        if call.fault:
            raise Refusal(call.fault)
        if call.name not in self._tools:
            exists = any(tool.tool_name == call.name and tool.changes_things for tool in self._turn.services.tools)
            why = "Plan mode changes nothing" if exists else f"There is no tool {call.name}"
            raise Refusal(f"{why}: use {', '.join(self._tools)}.")
        try:
            return self._tools[call.name].model_validate(call.arguments)
        except ValidationError as error:
            raise Refusal(f"Bad arguments for {call.name}, {first_fault(error)}.") from error

    def _count(self, call: ToolCall, *, succeeded: bool) -> None:
        if call.name in self._tools or is_mcp_call(self._turn, call):
            self._turn.activity.tool_uses.append((call.name, succeeded))
