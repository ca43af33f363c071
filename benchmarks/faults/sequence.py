"""One seed's sequence: the user's steps, and what interrupts the server while it works on each."""

import asyncio
import contextlib
import queue
import random
import time
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.faults.actions import DURING_A_COMMAND, INTERRUPTIONS, OPENINGS, STEPS, STEPS_WITH_COMMANDS, Actions
from benchmarks.faults.bystanders import Bystanders
from benchmarks.faults.client import Client, Question
from benchmarks.faults.editor import Editor, Habits, name_of
from benchmarks.faults.link import Json
from benchmarks.faults.loop import Job, SteeredLoop
from benchmarks.faults.model import FAULTS, Model
from benchmarks.faults.modes import EXECUTABLE, PRIVATE, USUAL, ModeOracle
from benchmarks.faults.oracle import Oracle, Permit, Violation
from benchmarks.faults.record import Record
from benchmarks.faults.user import User
from benchmarks.faults.words import Words
from tests.support.model_server import ModelServer

METHODS = ("overlay", "bound_copy", "restricted_copy", "bare_copy")
PATIENCE_SECONDS = 20.0
_SILENCE_SECONDS, _CONFIRM_SECONDS = 600, 3
_ODDS_OF_A_FAULT = 0.15


@dataclass
class ModelRequest:
    body: Json
    reply: queue.SimpleQueue[object] = field(default_factory=queue.SimpleQueue)


class RunningCommand:
    """One of the model's commands has just started, or pauses between two of its steps."""


Happening = Job | ModelRequest | RunningCommand | Question | Json
_ODDS_OF_INTERRUPTION = {Job: 0.06, ModelRequest: 0.5, RunningCommand: 0.6, Question: 0.3, dict: 0.0}


def method_for(seed: int) -> str | None:
    """How the seed's commands run. The odd seeds have none, and so keep their time for the merge and the review."""
    return None if seed % 2 else METHODS[seed // 2 % len(METHODS)]


class Sequence:
    def __init__(self, record: Record, root: Path, server: ModelServer, loop: SteeredLoop) -> None:
        self._record, self._server, self._loop = record, server, loop
        self.happenings: asyncio.Queue[Happening] = asyncio.Queue()
        self._choose = random.Random(record.seed)
        self._editor, self._oracle, words = Editor(root, Habits.chosen(self._choose)), Oracle(), Words()
        self._bystanders, self._modes, self._method = Bystanders(root), ModeOracle(), method_for(record.seed)
        self._user = User(self._editor, words)
        self._model = Model(self._editor, words, self._oracle, self._modes, record)
        self._model.runs_commands = self._method is not None
        self._actions = Actions(self._editor, self._user, self._model, self._oracle, self._modes, record)
        self._actions.applies_unreviewed = self._choose.random() < 0.1
        self._is_shutting_down = self._has_accepted = False
        self._jumps: list[asyncio.TimerHandle] = []

    async def run(self) -> None:
        self._record.log += [str(self._editor.habits), self._user.start_project(self._choose)]
        self._furnish_project()
        try:
            await self._start_server()
            for number in range(self._choose.randint(6, 12)):
                # Its own dice, so that one step's timing does not change the rest.
                self._choose = random.Random(f"{self._record.seed} {number}")
                self._record.log.append(f"-- step {number + 1}")
                steps = STEPS_WITH_COMMANDS if self._method else STEPS
                action = self._actions.take(steps if number else OPENINGS, self._client, self._choose)
                if action == "restart" or not await self._settle(is_disturbed=True):
                    await self._restart()
            self._cancel_jumps()
            await self._accept_the_rest()
        finally:
            self._cancel_jumps()
            await self._kill_server()
        self._judge_at_rest()

    def _furnish_project(self) -> None:
        choose = random.Random(f"{self._record.seed} project")
        for name in self._editor.disk:
            self._modes.allow(name, mode := choose.choice([USUAL, EXECUTABLE, PRIVATE]))
            (self._editor.root / name).chmod(mode)
        if self._method:
            self._bystanders.create(in_repository=choose.random() < 0.5)
            self._editor.bystanders = self._bystanders.names
        modes = {name: f"{mode:o}" for name, mode in self._editor.modes().items()}
        self._record.log.append(f"the modes are {modes}, and the method for commands is {self._method}")

    def _judge_at_rest(self) -> None:
        self._client.look_at_disk()
        self._bystanders.judge()
        if self._client.proposal:
            self._oracle.judge_proposal(self._client.proposal)
        self._modes.judge(self._editor.modes(), after_accept=self._has_accepted)
        self._has_accepted = False

    def note_start_of_command(self, command: str) -> None:
        """The probe's own commands are none of the model's, and are passed over."""
        if (deleted := self._model.commands.deletions.get(command)) is not None:
            for name in deleted:  # `rm` takes the file as it is at this moment, and nothing that is typed later.
                self._model.note_deletion(name)
            self.note_running_command()

    def note_running_command(self) -> None:
        self.happenings.put_nowait(RunningCommand())

    def _cancel_jumps(self) -> None:
        """A late jump of the clock would make the editor seem seconds slow, when nothing is meant to disturb."""
        while self._jumps:
            self._jumps.pop().cancel()

    async def _settle(self, *, is_disturbed: bool = False) -> bool:
        """Until every request has its answer. False if the user restarts the server before that."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while happening := await self._next_happening(deadline):
            self._has_accepted |= bool(self._oracle.permits)
            if is_disturbed and self._choose.random() < _ODDS_OF_INTERRUPTION[type(happening)]:
                self.happenings.put_nowait(happening)  # It may now be overtaken.
                is_command = isinstance(happening, RunningCommand)
                action = self._actions.take(
                    DURING_A_COMMAND if is_command else INTERRUPTIONS, self._client, self._choose
                )
                if is_command:
                    self._record.tally[f"{action} during a command"] += 1
                if action == "restart" and not self._oracle.owed:
                    return False
            else:
                self._let_happen(happening, is_disturbed=is_disturbed)
        self._judge_at_rest()
        return True

    async def _next_happening(self, deadline: float) -> Happening | None:
        while self.happenings.empty() and self._client.waiting and time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    return await self.happenings.get()
        if self._client.waiting and time.monotonic() >= deadline:
            raise Violation(f"no answer came to {[each.method for each in self._client.waiting.values()]}")
        for _ in range(2):  # An accept that was cancelled goes on until the server is idle.
            if self.happenings.empty() and self._oracle.permits:
                self._loop.skip(_CONFIRM_SECONDS)
                await asyncio.sleep(0.25)
        if not self.happenings.empty():
            return self.happenings.get_nowait()
        for key in list(self._oracle.permits):
            self._oracle.withdraw(key)
        return None

    def _let_happen(self, happening: Happening, *, is_disturbed: bool) -> None:
        match happening:
            case Job():
                happening.run()
                if self._oracle.permits:
                    self._client.look_at_disk()
            case ModelRequest():
                self._reply_as_model(happening, is_faulty=is_disturbed and self._choose.random() < _ODDS_OF_A_FAULT)
            case RunningCommand():
                pass
            case Question():
                self._answer_as_editor(happening)
            case {"id": _}:
                self._take_answer(happening)
            case _:
                self._model.note_deletion(name_of(happening["params"]["uri"]))

    def _reply_as_model(self, request: ModelRequest, *, is_faulty: bool) -> None:
        self._client.flush()  # The faked model reads the editor's files, and must know no more than the server.
        if not is_faulty:
            request.reply.put(self._model.reply(request.body, self._choose))
            return
        fault = self._choose.choice(FAULTS)
        self._record.note(f"stream fault: {fault}")
        request.reply.put(self._model.faulty_reply(fault, self._server))
        if fault == "silence":
            self._loop.skip(_SILENCE_SECONDS)

    def _answer_as_editor(self, question: Question) -> None:
        is_done = self._client.answer(question, tells_first=self._choose.random() < 0.7)
        if question.steps:
            kind = "edit applied" if is_done else "edit crossed by typing"
            self._record.note(kind, f"{kind}, leaving {self._editor.files()}")
            self._record.tally["deletion crossed by typing"] += bool(self._oracle.owed)
        if not is_done or self._is_shutting_down:  # The server now waits in vain to see its edit arrive.
            self._jumps.append(self._loop.call_later(0.2, self._loop.skip, _CONFIRM_SECONDS))

    def _take_answer(self, message: Json) -> None:
        method, result = self._client.take_answer(message).method, message.get("result") or {}
        self._record.tally["request answered"] += 1
        if status := result.get("status"):
            self._record.note(f"turn {status}", f"{method} {status}: {result['error'] or result['text']}")
            self._actions.has_stopped_turn |= status != "completed"
        elif method == "kognisant/apply":
            counts = {f"hunks in {kind}": len(ids) for kind, ids in result.items()}
            self._record.tally.update(counts)
            self._record.log.append(f"{method}: {counts or 'cancelled'}")

    async def _ask(self, method: str, params: Json, permit: Permit | None = None) -> Json:
        request = self._client.request(method, params, permit)
        await self._settle()
        if "result" not in request.answer:
            raise Violation(f"{method} was refused: {request.answer}")
        return request.answer["result"]

    async def _accept_the_rest(self) -> None:
        """With nothing in its way, an accept must give exactly the files that the previews show."""
        self._record.log.append("-- the rest is accepted undisturbed")
        for name in sorted(self._editor.buffers.keys() - self._editor.disk.keys()):
            self._editor.save(name)  # Moving or deleting a file that is only a buffer may be refused.
        if not (proposal := (await self._ask("kognisant/session", {"sessionId": "s"}))["proposal"]):
            return
        self._oracle.note_proposal(proposal)
        expected = self._editor.files()
        for file in proposal["files"]:
            sides = await self._ask("kognisant/preview", {"proposalId": proposal["id"], "uri": file["uri"]})
            if sides["current"] != expected.pop(file["path"], None):
                raise Violation(f"the server takes {file['path']} to hold {sides['current']!r}")
            if sides["proposed"] is not None:
                is_moved = file["change"] == "move" and not file["hunks"][0]["conflict"]
                expected[file["newPath" if is_moved else "path"]] = sides["proposed"]
        await self._ask("kognisant/apply", {"proposalId": proposal["id"]}, Permit.for_hunks(proposal, None))
        hunks = [hunk for file in proposal["files"] for hunk in file["hunks"]]
        ids = [hunk["id"] for hunk in hunks if hunk["change"] == "delete" and not hunk["conflict"]]
        # While another change is in conflict, a deletion waits until it is accepted alone.
        if ids and any(hunk["conflict"] and hunk["change"] != "delete" for hunk in hunks):
            alone = {"proposalId": proposal["id"], "hunkIds": ids}
            await self._ask("kognisant/apply", alone, Permit.for_hunks(proposal, ids))
        if self._editor.files() != expected:
            raise Violation(f"the accept gave {self._editor.files()}, but the previews showed {expected}")

    async def _start_server(self) -> None:
        self._loop.take_job = self.happenings.put_nowait
        self._client = Client(self._editor, self._oracle, self.happenings.put_nowait)
        model = {"name": f"seed-{self._record.seed}", "base_url": self._server.url, "tool_protocol": "native"}
        settings = {"models": [{**model, "context_tokens": 100_000}], "discover": [], "max_retries": 2}
        settings |= {
            "autonomy": "full" if self._actions.applies_unreviewed else "draft",
            "sandbox": self._method or "auto",
        }
        self._editor.unsent.clear()
        self._record.log.append(f"the server starts with autonomy {settings['autonomy']}")
        start = {"rootUri": self._editor.root.as_uri(), "processId": None, "initializationOptions": settings}
        await self._ask("initialize", {**start, "capabilities": self._editor.habits.capabilities()})
        self._editor.announce_all()
        await self._ask("kognisant/status", {})

    async def _restart(self) -> None:
        is_killed = self._choose.random() < 0.5
        self._record.note(("kill" if is_killed else "shutdown") + " while busy" * bool(self._client.waiting))
        if not is_killed:
            self._is_shutting_down = True
            await self._ask("shutdown", {})
            self._is_shutting_down = False
        await self._kill_server()
        self._client.look_at_disk()
        for key in list(self._oracle.permits):
            self._oracle.withdraw(key)
        await self._start_server()

    async def _kill_server(self) -> None:
        self._loop.take_job = lambda job: job.future.cancel()
        await self._client.link.kill()
        while not self.happenings.empty():
            if isinstance(happening := self.happenings.get_nowait(), ModelRequest):
                happening.reply.put(500)
            elif isinstance(happening, dict) and "method" in happening:
                self._model.note_deletion(name_of(happening["params"]["uri"]))
