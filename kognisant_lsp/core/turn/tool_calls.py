"""Running one step's tool calls: the checks, the approvals, and the boxes that show them."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import Message, ToolCall
from kognisant_lsp.core.base.tasks import all_or_none
from kognisant_lsp.core.base.wording import duration
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.instructions import unseen_instructions
from kognisant_lsp.core.context.mcp_offer import FIND
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.arguments import read_call
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.tools.read_output import MOST_KEPT_CHARACTERS, clipped_and_kept
from kognisant_lsp.core.tools.tool import SeenLines, Tool, ToolContext, ToolResult
from kognisant_lsp.core.turn.masking import may_read
from kognisant_lsp.core.turn.mcp.calls import is_mcp_call, run_mcp_call
from kognisant_lsp.core.turn.sampling import take_if_allowed
from kognisant_lsp.core.turn.shell.model_command import run_for_model
from kognisant_lsp.core.turn.tool_boxes import ToolBoxes
from kognisant_lsp.core.turn.tool_user import ToolUser
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.turn.user_messages import with_images
from kognisant_lsp.core.workspace.dependencies import Dependencies
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.secret_files import is_secret

_RESULTS_A_STEP_HOLDS = 2.5
_FEWEST_RESULT_CHARACTERS = 400
_ROOM_FOR_A_FOOTER = 1000


async def run_calls(
    turn: TurnContext, calls: Sequence[ToolCall], tools: Sequence[type[Tool]] | None = None
) -> list[str]:
    """Run them in order, but neighbours that only look side by side. However it ends, every call gets a result.

    `tools` are the only ones that may be called, if that is not all of the turn's.
    """
    step = _Step(turn, calls, tools)
    try:
        for only_look, grouped in groupby(calls, key=step.only_looks):
            neighbours = list(grouped)
            for batch in [neighbours] if only_look else [[call] for call in neighbours]:
                await all_or_none(step.run(call) for call in batch)
    finally:
        for call in calls:
            if call.id not in step.results:
                step.boxes.end(call, "failed", "stopped")
            turn.conversation.say(step.results.get(call.id) or Message("tool", prompts.NOT_RUN, call_id=call.id))
    turn.conversation.just_seen.clear()
    for path, lines in step.read:
        turn.conversation.see(path, lines)
    return [step.results[call.id].content for call in calls]


def _patch_of(turn: TurnContext, work: Draft) -> str:
    """Give a call's edits for its box. Events are kept in traces and sent to any front door, so secrets are masked."""
    patches = (patch_of(change, turn.services.folders) for change in work.changes() if not is_secret(change.path))
    return turn.services.gate.for_storage("".join(patches))


class _Step:
    def __init__(self, turn: TurnContext, calls: Sequence[ToolCall], tools: Sequence[type[Tool]] | None) -> None:
        self._turn = turn
        self._waiting = list(calls)
        self._tools = {tool.tool_name: tool for tool in tools or turn.tools}
        self._mcp_calls = [call for call in calls if not tools and is_mcp_call(turn, call)]
        self._asking = asyncio.Lock()
        self._instructions: list[Message] = []
        self.boxes = ToolBoxes(turn.events, calls)
        self.results: dict[str, Message] = {}
        self.read: list[tuple[Path, SeenLines]] = []
        """It counts as seen only after the step: a write in the same step was made without it."""
        readers = sum(call.name in self._tools and not self._tools[call.name].changes_things for call in calls)
        share = min(1.0, _RESULTS_A_STEP_HOLDS / max(readers + len(self._mcp_calls), 1))
        self._most_characters = max(int(turn.budget.result_characters * share), _FEWEST_RESULT_CHARACTERS)

    def only_looks(self, call: ToolCall) -> bool:
        return call.name in self._tools and self._tools[call.name].only_looks

    async def run(self, call: ToolCall) -> None:
        self._waiting.remove(call)
        started = self._turn.working_time()
        try:
            outcome = await (self._call_mcp_tool(call) if call in self._mcp_calls else self._call_own_tool(call))
        except Refusal as refusal:
            self._count(call, succeeded=False)
            self.boxes.end(call, "failed", str(refusal))
            text = clipped(f"Error: {refusal}\n{refusal.excerpt}".strip(), self._most_characters)
            self.results[call.id] = Message("tool", text, call_id=call.id)
            return
        self._count(call, succeeded=True)
        elapsed = duration(max(0, self._turn.working_time() - started))
        self.boxes.end(call, "failed" if outcome.went_badly else "done", f"{elapsed} | {outcome.detail}", outcome.line)
        self.results[call.id] = Message("tool", with_images(self._turn, outcome.text, outcome.images), call_id=call.id)

    async def _call_mcp_tool(self, call: ToolCall) -> ToolResult:
        most = MOST_KEPT_CHARACTERS if self._turn.has_full_profile and call.name != FIND else self._most_characters
        return self._fitted(await run_mcp_call(self._turn, call, partial(self.boxes.begin, call, uri=None), most))

    async def _call_own_tool(self, call: ToolCall) -> ToolResult:
        turn, (tool, note) = self._turn, self._parsed(call)
        context, title = self._context_for(call, tool), f"{tool.verb} {tool.subject}"
        path = None
        if tool.file is not None:
            find = context.readable if tool.only_looks else turn.services.folders.resolve
            path = await asyncio.to_thread(find, tool.file)
        self.boxes.begin(call, title, turn.services.folders.uri(path) if path else None)
        async with self._asking:
            if path and not await may_read(turn, path):
                raise Refusal(f"The user does not allow access to {tool.file}.")
        outcome = self._fitted(await tool.run(context))
        if not tool.only_looks:
            patch = await asyncio.to_thread(_patch_of, turn, context.draft) if tool.file and context.draft.files else ""
            await take_if_allowed(turn, context.draft, title)
            self.boxes.add_patch(call, patch)
        if tool.changes_things:
            turn.conversation.seen.update(outcome.seen)
            # An earlier read in this step is out of date now.
            self.read = [(each, seen_lines) for each, seen_lines in self.read if each != path]
        else:
            self.read += outcome.seen.items()
        turn.activity.facts.extend(filter(None, [outcome.fact]))
        return replace(outcome, text=outcome.text + note + (await self._instructions_about(path) if path else ""))

    def _context_for(self, call: ToolCall, tool: Tool) -> ToolContext:
        turn, services = self._turn, self._turn.services
        return ToolContext(
            turn.draft.fork(),
            services.folders,
            turn.conversation.seen,
            self._most_characters,
            turn.state.skills,
            partial(run_for_model, turn, partial(self.boxes.update, call)),
            services.host.editor,
            is_full_profile=turn.has_full_profile,
            user=ToolUser(turn),
            dependencies=Dependencies(services.folders, services.environ),
            index=turn.services.index,
            clipped_results=turn.conversation.clipped_results,
            request=turn.request.message,
            later_calls=self._later_edits() if isinstance(tool, EditFile) else (),
            # A small model repeats a call whatever it was told.
            doubted_texts=None if turn.model.profile == "small" else turn.activity.doubted_texts,
        )

    def _fitted(self, outcome: ToolResult) -> ToolResult:
        if not self._turn.has_full_profile or len(outcome.text) <= self._most_characters + _ROOM_FOR_A_FOOTER:
            return outcome
        kept = self._turn.conversation.clipped_results
        return replace(outcome, text=clipped_and_kept(outcome.text, self._most_characters, kept), seen={})

    async def _instructions_about(self, path: Path) -> str:
        turn = self._turn
        async with self._asking:
            said = [*turn.conversation.messages, *self._instructions]
            text = await asyncio.to_thread(unseen_instructions, turn.services, turn.model.window, [path], said)
            self._instructions.append(Message("tool", text))
        return f"\n\n{text}" if text else ""

    def _later_edits(self) -> list[Tool]:
        edits = []
        for call in self._waiting:
            if call.name == EditFile.tool_name:
                with contextlib.suppress(Refusal):
                    edits.append(self._parsed(call)[0])
        return edits

    def _parsed(self, call: ToolCall) -> tuple[Tool, str]:
        if call.fault:
            raise Refusal(call.fault)
        if call.name not in self._tools:
            exists = any(tool.tool_name == call.name and tool.changes_things for tool in self._turn.services.tools)
            why = (
                "Plan mode changes nothing"
                if exists and self._turn.settings.mode == "plan"
                else f"There is no tool {call.name}"
            )
            raise Refusal(f"{why}: use {', '.join(self._tools)}.")
        return read_call(self._tools[call.name], call.arguments)

    def _count(self, call: ToolCall, *, succeeded: bool) -> None:
        if call.name in self._tools or call in self._mcp_calls:
            self._turn.activity.tool_uses.append((call.name, succeeded))
