"""A turn's events as the updates of a session."""

import secrets
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kognisant_lsp.acp.channel import SessionChannel, as_content, text_block
from kognisant_lsp.core.base import events
from kognisant_lsp.core.base.json_rpc import Json
from kognisant_lsp.core.base.markdown import InertStream, fenced, inert

_KINDS = {
    **dict.fromkeys(("read_file", "read_output", "outline", "skill"), "read"),
    **dict.fromkeys(("edit_file", "write_file"), "edit"),
    **dict.fromkeys(("search", "list_files"), "search"),
    **dict.fromkeys(("run_command", "process", "check"), "execute"),
    "delete_file": "delete",
    "move_file": "move",
    "fetch_url": "fetch",
    # An outside agent's calls are named by their kinds.
    **{kind: kind for kind in ("read", "edit", "delete", "move", "execute", "think", "fetch")},
}
_STATUSES = {
    **dict.fromkeys(("pending", "waiting", "writing"), "pending"),
    **dict.fromkeys(("running", "doing"), "in_progress"),
    **dict.fromkeys(("failed", "skipped"), "failed"),
    "done": "completed",
}
_MOST_OUTPUT_CHARACTERS = 4000


class Updates:
    """It sends nothing outside a prompt, since a client would not know where to show it. Notices wait for the next."""

    def __init__(self, channel: SessionChannel) -> None:
        self.has_answered = False
        self._channel = channel
        self._is_open = False
        self._waiting: list[events.NoticeEvent] = []
        self._text, self._reasoning = InertStream(), InertStream()
        self._gap = ""
        self._is_mid_text = False
        self._outputs: dict[str, str] = {}
        """The calls that the client knows of, each with the end of its output."""
        self._prefix = ""
        self._progress_id: str | None = None

    def open(self) -> None:
        self._is_open, self.has_answered, self._outputs, self._prefix = True, False, {}, secrets.token_hex(4)
        self._gap, self._is_mid_text = "", False
        while self._waiting:
            self.show(self._waiting.pop(0))

    def close(self) -> None:
        self.settle()
        self._is_open = False

    def settle(self) -> None:
        """Send what is held back, and end the line that says what the turn waits for."""
        self._end_progress()
        self._chunk("agent_thought_chunk", self._reasoning.close())
        self._write(self._text.close())
        self._gap = "\n\n" if self._is_mid_text else ""

    def say(self, markdown: str) -> None:
        """Add a paragraph of our own to the answer."""
        self.settle()
        self._write(inert(markdown))
        self._gap = "\n\n"

    def show(self, event: events.Event) -> None:
        if not self._is_open:
            self._waiting += [event] if isinstance(event, events.NoticeEvent) else []
            return
        match event:
            case events.WorkerEvent():
                fields = {"title": event.goal, "content": [as_content(inert(event.detail))]}
                self.call(f"worker-{event.id}", kind="other", status=_STATUSES[event.state], **fields)
            case events.BaseEvent(worker_id=str()):
                pass
            case events.TextEvent(delta=delta):
                self._end_progress()
                self.has_answered = True
                self._write(self._text.feed(delta))
            case events.ReasoningEvent(delta=delta):
                self._end_progress()
                self._chunk("agent_thought_chunk", self._reasoning.feed(delta))
            case events.ThoughtEvent():
                self._chunk("agent_thought_chunk", self._reasoning.close())
            case events.StepEvent():
                self.settle()
            case events.RetractEvent() if self.has_answered:
                self.has_answered = False
                self.say("*The text above is withdrawn.*")
            case events.ToolEvent() if event.name != "todo":
                self._show_tool(event)
            case events.TodosEvent(todos=todos):
                entries = [{"content": x.text, "priority": "medium", "status": _STATUSES[x.state]} for x in todos]
                self._channel.update("plan", entries=entries)
            case events.ProgressEvent(line=line):
                self._progress_id = self._progress_id or f"progress-{secrets.token_hex(4)}"
                self._send_call(self._progress_id, {"title": line, "kind": "other", "status": "in_progress"})
            case events.NoticeEvent(level=level, text=text):
                self.say(text if level == "info" else f"⚠ {text}")

    def call(self, key: str, **fields: object) -> Json:
        """Show a call, or change it. Gives it as a question about it must name it."""
        self.settle()
        return self._send_call(key, fields)

    def _send_call(self, key: str, fields: Json) -> Json:
        call = {"toolCallId": f"{self._prefix}-{key}", **fields}  # A model may use an id again in its next turn.
        self._channel.update("tool_call_update" if key in self._outputs else "tool_call", **call)
        self._outputs.setdefault(key, "")
        return call

    def _show_tool(self, event: events.ToolEvent) -> None:
        output = (self._outputs.get(event.call_id, "") + (event.output or ""))[-_MOST_OUTPUT_CHARACTERS:]
        parts = [
            fenced(event.diff, "diff") if event.diff else "",
            fenced(output) if output else "",
            "" if output and event.state == "running" else inert(event.detail),
        ]
        place = {"path": url2pathname(urlsplit(event.uri).path)} if event.uri else None
        self.call(
            event.call_id,
            title=event.title,
            kind=_KINDS.get(event.name, "other"),
            status=_STATUSES[event.state],
            content=[as_content(part) for part in parts if part],
            locations=[place | ({} if event.line is None else {"line": event.line + 1})] if place else [],
        )
        self._outputs[event.call_id] = output

    def _end_progress(self) -> None:
        if key := self._progress_id:
            self._progress_id = None
            self._send_call(key, {"status": "completed"})

    def _write(self, text: str) -> None:
        if text:
            self._chunk("agent_message_chunk", self._gap + text)
            self._gap, self._is_mid_text = "", True

    def _chunk(self, kind: str, text: str) -> None:
        if text:
            self._channel.update(kind, content=text_block(text))
