"""An agent's updates, turned into the turn's events and the transcript's lines."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal, TurnFailure
from kognisant_lsp.core.base.events import StepEvent, TextEvent, Todo, TodosEvent, ToolEvent, ToolState
from kognisant_lsp.core.base.json_rpc import Json
from kognisant_lsp.core.base.wording import duration, one_line, printable, without_middle
from kognisant_lsp.core.strategies.outside_agent.messages import Chunk, Plan, ToolCall, ToolContent
from kognisant_lsp.core.text.fences import fence_at
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import clipped, split_lines
from kognisant_lsp.core.text.patches import patch_body, patch_header
from kognisant_lsp.core.turn.thoughts import Thoughts
from kognisant_lsp.core.turn.turn_context import AgentTurn
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_CALLS, MOST_CHARACTERS = 5000, 4_000_000
_MOST_TITLE_CHARACTERS, _MOST_SHOWN_CHARACTERS, _MOST_DIFFED_CHARACTERS, _MOST_TODOS = 100, 4000, 200_000, 50
_ENDS: dict[str | None, ToolState] = {"completed": "done", "failed": "failed"}


@dataclass
class _Box:
    id: str
    """Our own, since an agent may use its ids again in its next run."""
    call: ToolCall
    began: float
    shown: ToolEvent | None = None
    has_ended: bool = False


class AgentDisplay:
    """For one prompt. `restored` puts the project's real path in place of its copy's."""

    def __init__(self, turn: AgentTurn, restored: Callable[[str], str], *, hides_text: bool = False) -> None:
        self._turn, self._restored, self._hides_text = turn, restored, hides_text
        self._thoughts = Thoughts(turn)
        self._boxes: dict[str, _Box] = {}
        self._text: list[str] = []
        self._message_id: str | None = None
        self._characters = self._calls = 0

    @property
    def answer(self) -> str:
        """What it has said since its last call."""
        return self._restored("".join(self._text)).strip()

    def hear(self, update: Json) -> None:
        match update.get("sessionUpdate"):
            case "agent_message_chunk":
                self._show_text(Chunk.model_validate(update))
            case "agent_thought_chunk":
                self._thoughts.add(self._counted(Chunk.model_validate(update)), self._turn.services.clock.monotonic())
            case "tool_call" | "tool_call_update":
                self.show_call(ToolCall.model_validate(update))
            case "plan":
                self._count_call()
                states = {"in_progress": "doing", "completed": "done"}
                todos = [
                    Todo.model_validate({"text": _title(each.content), "state": states.get(each.status, "pending")})
                    for each in Plan.model_validate(update).entries[:_MOST_TODOS]
                ]
                self._turn.events.emit(TodosEvent(todos=todos))

    def show_call(self, update: ToolCall) -> ToolCall:
        """Open or change its box, and give all that is known of the call."""
        if (box := self._boxes.get(update.tool_call_id)) is None:
            self._count_call()
            self.end_remark()
            box = self._boxes[update.tool_call_id] = _Box(secrets.token_hex(5), update, self._turn.working_time())
        box.call = update.after(box.call)
        if not box.has_ended:
            self._show(box, _ENDS.get(box.call.status, "running"))
        return box.call

    def end_remark(self) -> None:
        """Let the text so far stand, since something other than the answer follows."""
        self._thoughts.end()
        if self.answer and not self._hides_text:
            self._turn.conversation.note("remark", self.answer)
            self._turn.events.emit(StepEvent())
        self._text = []

    def close(self, state: ToolState) -> None:
        """End whatever is still shown as going on."""
        self._thoughts.end()
        for box in (each for each in self._boxes.values() if not each.has_ended):
            self._show(box, state)

    def path_in_project(self, name: str) -> Path | None:
        try:
            return self._turn.services.folders.resolve(self._restored(name))
        except Refusal:
            return None

    def _count_call(self) -> None:
        self._calls += 1
        if self._calls > MOST_CALLS:
            raise TurnFailure(f"{self._turn.agent.name} sent over {MOST_CALLS:,} calls and plans, so it was stopped.")

    def _counted(self, chunk: Chunk) -> str:
        self._characters += len(chunk.content.text)
        if self._characters > MOST_CHARACTERS:
            raise TurnFailure(f"{self._turn.agent.name} wrote over {MOST_CHARACTERS:,} characters, so it was stopped.")
        return chunk.content.text

    def _show_text(self, chunk: Chunk) -> None:
        text = self._counted(chunk)
        is_new_message = self._message_id and chunk.message_id not in (None, self._message_id)
        self._message_id = chunk.message_id
        if text := (f"\n\n{text}" if is_new_message else text) if self._text else text.lstrip():
            self._thoughts.end()
            self._text.append(text)
            if not self._hides_text:
                self._turn.events.emit(TextEvent(delta=self._restored(text)))

    def _show(self, box: _Box, state: ToolState) -> None:
        turn, call, folders = self._turn, box.call, self._turn.services.folders
        title = self._restored(call.title or call.kind or "Tool call").replace(f"{folders.first}/", "")
        path = self.path_in_project(call.paths[0]) if call.paths else None
        event = ToolEvent(
            call_id=box.id,
            name=_title(call.kind or "other"),
            state=state,
            title=_title(turn.services.gate.masks.masked(title)),
            detail="",
            uri=folders.uri(path) if path else None,
        )
        if state != "running":
            box.has_ended = True
            event = event.model_copy(update=self._results_of(box, state))
            turn.activity.tool_uses.append((f"{turn.agent.name} {event.name}", state == "done"))
            turn.conversation.note("tool", f"{event.title} (failed)" if state == "failed" else event.title)
        if event != box.shown:
            box.shown = event
            turn.events.emit(event)

    def _results_of(self, box: _Box, state: ToolState) -> Json:
        call, masked = box.call, self._turn.services.gate.masks.masked
        contents = call.content or ()
        said = "\n".join(_unfenced(each.content.text) for each in contents if each.content)
        shows_output = said and (state == "failed" or call.kind == "execute")
        half = _MOST_SHOWN_CHARACTERS // 2
        line = next((each.line for each in call.locations or () if each.line), None)
        elapsed = duration(max(0, self._turn.working_time() - box.began))
        return {
            "detail": elapsed if state == "done" else f"{elapsed} | {'failed' if call.status in _ENDS else 'stopped'}",
            "output": printable(without_middle(masked(self._restored(said)), half, half)) if shows_output else None,
            "diff": clipped(masked("".join(map(self._patch_of, contents))), _MOST_SHOWN_CHARACTERS) or None,
            "line": max(line - 1, 0) if line else None,
        }

    def _patch_of(self, change: ToolContent) -> str:
        """Its texts may be only the changed part of the file, so the line numbers may be too low."""
        path = self.path_in_project(change.path) if change.path else None
        if not path or is_secret(path) or len(change.new_text) + len(change.old_text or "") > _MOST_DIFFED_CHARACTERS:
            return ""
        before, after = (
            split_lines(text.removesuffix("\n") + "\n" if text else "") for text in (change.old_text, change.new_text)
        )
        name, body = self._turn.services.folders.name(path), patch_body(before, diff(before, after))
        return patch_header(name, name, has_hunks=True) + body if body else ""


def _title(text: str) -> str:
    return clipped(one_line(text[: 10 * _MOST_TITLE_CHARACTERS]), _MOST_TITLE_CHARACTERS)


def _unfenced(text: str) -> str:
    """Some put a command's output in a fence, for clients that render it as Markdown."""
    lines = text.splitlines()
    return "\n".join(lines[1:-1]) if lines[1:] and fence_at(lines[0]) and fence_at(lines[-1]) else text
