"""The editor's side of the protocol: its requests, the server's edits, and the checks on both."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.faults.editor import Editor, name_of
from benchmarks.faults.link import Json, Link
from benchmarks.faults.modes import USUAL
from benchmarks.faults.oracle import Oracle, Permit, Violation

_INTERNAL_ERROR, _CANCELLED = -32603, -32800
_BATCHING_SECONDS = 0.05


@dataclass
class Request:
    key: int
    method: str
    params: Json
    answer: Json | None = None


@dataclass
class Question:
    """A request of the server's, on its way to the editor."""

    message: Json
    unguarded: set[str] = field(default_factory=set)
    """The files that it changes while the server knows of no buffer. LSP has no way to guard those."""

    @property
    def steps(self) -> list[Json]:
        return self.message["params"].get("edit", {}).get("documentChanges", [])


class Client:
    """It lasts for one life of the server."""

    def __init__(self, editor: Editor, oracle: Oracle, pass_on: Callable[[Json | Question], None]) -> None:
        self._editor, self._oracle, self._pass_on = editor, oracle, pass_on
        self.link = Link(self._hear)
        self.waiting: dict[int, Request] = {}
        self.questions: list[Question] = []
        self.proposal: Json | None = None
        self.announced: set[str] = set()
        self._flushing: asyncio.Task[None] | None = None

    def request(self, method: str, params: Json, permit: Permit | None = None) -> Request:
        self.flush()
        request = Request(self.link.next_key(), method, params)
        self.waiting[request.key] = request
        if permit:
            self.look_at_disk()
            self._oracle.permits[request.key] = permit
        self.link.send(id=request.key, method=method, params=params)
        return request

    def flush(self) -> None:
        while self._editor.unsent:
            message = self._editor.unsent.pop(0)
            name = name_of(message["params"]["textDocument"]["uri"])
            (self.announced.discard if message["method"].endswith("didClose") else self.announced.add)(name)
            self.link.send(**message)

    def flush_soon(self) -> None:
        async def flush() -> None:
            await asyncio.sleep(_BATCHING_SECONDS)
            self.flush()

        self._flushing = asyncio.create_task(flush())

    def take_answer(self, message: Json) -> Request:
        if (request := self.waiting.pop(message["id"], None)) is None:
            raise Violation(f"an answer to no request, or a second answer: {message}")
        request.answer = message
        code = message.get("error", {}).get("code")
        if code == _INTERNAL_ERROR:
            raise Violation(f"an internal error: {message}")
        self.look_at_disk()
        if code != _CANCELLED:  # An accept is seen through even then.
            self._oracle.withdraw(request.key)
        return request

    def answer(self, question: Question, *, tells_first: bool) -> bool:
        """Gives whether the editor did as it was asked."""
        self.look_at_disk()
        self.questions.remove(question)
        before = self._editor.files()
        is_stale = any(map(self._editor.is_stale, question.steps))
        if not is_stale:
            try:
                for step in question.steps:
                    self._editor.carry_out(step)
            except (LookupError, UnicodeDecodeError) as error:
                raise Violation(f"an edit that does not fit the editor's files: {question.steps}") from error
            self._oracle.judge(before, self._editor.files())
        # An editor sends a buffer's last changes before it closes the buffer.
        if tells_first or any(step.get("kind") in ("delete", "rename") for step in question.steps):
            self.flush()
        else:
            self.flush_soon()
        applied = not is_stale or self._editor.habits.says_yes_to_stale_edits
        result = {"applied": applied} if question.steps else {"outcome": "answered"}
        if question.message["method"] == "kognisant/approve":
            result = {"decision": "once" if question.message["params"]["kind"] == "command" else "deny"}
        self.link.send(id=question.message["id"], result=result)
        return not is_stale

    def look_at_disk(self) -> None:
        editor = self._editor
        if (disk := editor.really_on_disk()) == editor.disk:
            return
        # LSP cannot ask for a mode, so the server itself creates a program or a private file.
        created = {name for name, mode in editor.modes().items() if name not in editor.disk and mode != USUAL}
        if editor.habits.changes_files_itself and {name: disk[name] for name in disk.keys() - created} != editor.disk:
            raise Violation(f"the server wrote to the disk, which had {editor.disk} and has {disk}")
        before = editor.files()
        for name in editor.disk.keys() - disk.keys():
            editor.close(name)
        editor.disk = disk
        self._oracle.judge(before, editor.files())
        self.flush()

    def _hear(self, message: Json) -> None:
        if "method" in message and "id" in message:
            self.questions.append(question := Question(message))
            parts = (part for step in question.steps for part in (step, step.get("textDocument", {})))
            names = {name_of(part[key]) for part in parts for key in ("uri", "oldUri", "newUri") if key in part}
            question.unguarded = names - self.announced
            self._pass_on(question)
            return
        event = message["params"] if message.get("method") == "kognisant/event" else {"type": ""}
        if event["type"] in ("proposal", "proposalClosed"):
            self.proposal = event.get("proposal")
            if self.proposal:
                self._oracle.note_proposal(self.proposal)
        elif "id" in message or (event.get("name"), event.get("state")) == ("delete_file", "done"):
            self._pass_on(message)
