"""The core's front door for an editor with no plugin: progress, messages, shown files and code actions."""

import asyncio
import secrets
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.base.events import (
    Event,
    Level,
    NoticeEvent,
    PhaseEvent,
    ProposalClosedEvent,
    ProposalEvent,
    ThoughtEvent,
)
from kognisant_lsp.core.base.host import Approval, Decision, Host
from kognisant_lsp.core.base.markdown import fenced, inert
from kognisant_lsp.core.base.operations import Operation
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.base.wording import one_line, printable
from kognisant_lsp.core.facade.editor_text import clipped
from kognisant_lsp.core.facade.pipelines import is_from_the_background
from kognisant_lsp.lsp.client import Client
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.edits import EditSender
from kognisant_lsp.lsp.plain.diff_page import DiffPage
from kognisant_lsp.lsp.plain.progress import Progress
from kognisant_lsp.lsp.plain.shown_files import ShownFiles

_MESSAGE_TYPES = {
    "info": types.MessageType.Info,
    "warning": types.MessageType.Warning,
    "error": types.MessageType.Error,
}
_MOST_PAGES_KEPT = 20
# What fits on the message line of an 80-column Neovim, after the name of the server.
_NEOVIM_MESSAGE_CHARACTERS = 52


def choices_of(approval: Approval) -> dict[Decision, str]:
    """The labels of the code actions that answer it. The first never accepts, since a habit picks the first."""
    if approval.accept:
        return {"deny": "Run without the edits", "accept": f"{approval.accept} the edits first"}
    always: dict[Decision, str] = {"always": f"Always allow {one_line(approval.always)}"} if approval.always else {}
    return {"once": "Allow", **always, "deny": "Deny"}


class PlainDoor(Host):
    def __init__(self, connection: Connection, client: Client, edits: EditSender, project: Path) -> None:
        self._connection = connection
        self._client = client
        self._edits = edits
        self._progress: dict[str | None, Progress] = {}
        self._thoughts: dict[str | None, list[ThoughtEvent]] = {}
        self._rewrites: set[str | None] = set()
        """The turns whose answer is only the new code, which the diff shows."""
        self._on_screen: dict[str, Path] = {}
        self._said_to_wait: set[str | None] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self.files = ShownFiles(connection, edits.documents, project)
        self.diff_pages: dict[Path, DiffPage] = {}
        self.questions: dict[str, tuple[Approval, asyncio.Future[Decision]]] = {}
        self.unopened_questions: dict[str, asyncio.Event] = {}
        """The questions about a pipeline, which come while the user types and so wait to be asked for."""

    def emit(self, event: Event) -> None:
        if isinstance(event, NoticeEvent):
            self.say(event.level, event.text, is_unasked=is_from_the_background(event))
        elif isinstance(event, ProposalEvent) and event.proposal.pipeline:
            if event.session_id not in self._said_to_wait:
                self._said_to_wait.add(event.session_id)
                self.say("info", f"A proposal waits in code actions: {event.proposal.pipeline}")
        elif isinstance(event, ThoughtEvent) and event.turn_id in self._thoughts and not event.worker_id:
            self._thoughts[event.turn_id].append(event)
        elif isinstance(event, PhaseEvent) and event.phase == "plan" and event.turn_id in self._thoughts:
            (self._rewrites.add if event.rewrite else self._rewrites.discard)(event.turn_id)
        elif isinstance(event, ProposalClosedEvent):
            self._said_to_wait.discard(event.session_id)
            self._close(f"proposal {event.session_id}")
        if progress := self._progress.get(event.turn_id):
            progress.show(event)

    async def approve(self, approval: Approval) -> Decision:
        key = secrets.token_hex(4)
        if approval.turn_id is None and approval.kind == "command":
            await self._until_asked_for(key)
        answer: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self.questions[key] = approval, answer
        labels = "".join(f"\n- {inert(label)}" for label in choices_of(approval).values())
        how = f"Answer with a code action:\n{labels}"
        detail = fenced(printable(approval.detail), "diff" if approval.kind in ("edit", "accept") else "")
        try:
            await self._show(key, "question.md", f"# {inert(one_line(approval.title))}\n\n{detail}\n\n{how}\n")
            verbs = "answer" if approval.accept else "Allow or Deny"
            self.say("warning", f"Waiting for you: {verbs} with a code action.")
            return await answer
        finally:
            del self.questions[key]
            self._close(key)

    async def apply(self, operation: Operation) -> None:
        await self._edits.apply(operation)

    def say(self, level: Level, text: str, *, is_unasked: bool = False) -> None:
        line = one_line(text)
        if (level == "info" or is_unasked) and self._client.is_neovim:
            # A longer one stops it at "Press ENTER", which holds up the proposal and swallows a keystroke.
            line = clipped(line, _NEOVIM_MESSAGE_CHARACTERS)
        self._connection.tell(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(_MESSAGE_TYPES[level], line))

    def begin_turn(self, turn_id: str) -> None:
        self._thoughts[turn_id] = []
        self.say("info", "Working…")  # Neovim and Helix show no progress until they are set to.
        if self._client.shows_progress:
            self._progress[turn_id] = Progress(self._connection, turn_id)

    async def end_turn(self, turn_id: str, result: TurnResult | None, earlier_proposals: set[str]) -> None:
        thoughts, is_rewrite = self._thoughts.pop(turn_id), turn_id in self._rewrites
        self._rewrites.discard(turn_id)
        proposal = (
            result.proposal if result and result.proposal and result.proposal.id not in earlier_proposals else None
        )
        if progress := self._progress.pop(turn_id, None):
            outcome = proposal.line if proposal else result.status if result else "failed"
            progress.end(f"{outcome} · {result.cost_line}" if result and result.cost_line else outcome)
        if result is None:
            return
        if result.error:
            self.say("error", result.error)
        elif proposal:
            self.say("info", "Accept or reject with a code action.")
        else:
            self.say("info", "Done." if result.status == "completed" else "Stopped.")
        if result.not_sent:
            texts = "\n\n".join(fenced(printable(each)) for each in result.not_sent)
            await self._show("not sent", "message.md", f"# Not sent\n\n{texts}\n")
        reasoning = [
            f"{each.line}\n\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(each.steps, 1)) for each in thoughts
        ]
        if result.status == "completed" and (reasoning or (result.text.strip() and not proposal)):
            await self._show("answer", "answer.md", inert("\n".join([*reasoning, result.text.strip()])) + "\n")
        if proposal:
            await self.show_proposal(proposal, "" if is_rewrite else result.text.strip())

    async def show_proposal(self, proposal: Proposal, answer: str = "") -> None:
        page = await asyncio.to_thread(DiffPage.of, proposal, answer)
        await self._show(f"proposal {proposal.session_id}", "proposal.diff", page.text, page)

    async def _until_asked_for(self, key: str) -> None:
        self.unopened_questions[key] = opened = asyncio.Event()
        self.say("info", "A changed pipeline waits in code actions.")
        try:
            await opened.wait()
        finally:
            del self.unopened_questions[key]

    async def _show(self, slot: str, name: str, text: str, page: DiffPage | None = None) -> None:
        """Show a text as a file, in place of what was last shown in `slot`."""
        stem, suffix = Path(name).stem, Path(name).suffix
        try:
            path = await self.files.write(stem, suffix, text)
        except OSError as error:
            self.say("error", f"The {stem} cannot be shown: {error.strerror}.")
            return
        if page:
            self.diff_pages = dict([*self.diff_pages.items(), (path, page)][-_MOST_PAGES_KEPT:])
        self._close(slot)
        self._on_screen[slot] = path
        if not await self.files.show(path):
            self.say("warning", f"The {stem} is in {path}")

    def _close(self, slot: str) -> None:
        if (path := self._on_screen.pop(slot, None)) and self._client.is_neovim:
            task = asyncio.create_task(self.files.close(path))
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
