"""`workspace/executeCommand`. Each command returns at once, since Helix and eglot time out, and works behind."""

import asyncio
import contextlib
import logging
import re
import secrets
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError, validate_call

from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.events import Level
from kognisant_lsp.core.base.host import Decision
from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.base.wire import first_fault
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.facade.code_actions import COMMENT_ACTION, action_request
from kognisant_lsp.core.runtime import Runtime, command_in
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.focus import FocusReader
from kognisant_lsp.lsp.plain.door import PlainDoor
from kognisant_lsp.lsp.protocol import FocusParams, TurnStarted

logger = logging.getLogger(__name__)
# Eglot sends the typing in other buffers after half a second of rest, and applies a stale edit until then.
# It also drops an edit that needs its prompt if that comes just as the command returns.
_EGLOT_PAUSE_SECONDS = 0.7
_PLACE = re.compile(r"(.+):(\d{1,9})-(\d{1,9})")


class Commands:
    def __init__(
        self,
        connection: Connection,
        runtime: Runtime,
        documents: Documents,
        reader: FocusReader,
        plain: PlainDoor | None,
    ) -> None:
        self._connection = connection
        self._runtime = runtime
        self._documents = documents
        self._reader = reader
        self._plain = plain
        self._tasks: set[asyncio.Task[None]] = set()
        self.session_in_use: str | None = None
        self._handlers: dict[str, Callable[..., None]] = {
            names.ASK: self._ask,
            names.ASK_AT: self._ask_at,
            names.ACT: self._act,
            names.ACCEPT: self._accept,
            names.REJECT: self._reject,
            names.REDO: self._redo,
            names.SHOW: self._show,
            names.DECIDE: self._decide,
            names.STOP: self._stop,
        }

    def execute(self, command: str, arguments: Sequence[Any]) -> None:
        if command not in self._handlers:
            raise UsageError(f"There is no command {command}.")
        try:
            validate_call(self._handlers[command])(*arguments)
        except ValidationError as error:
            raise UsageError(f"The arguments of {command} are not valid, {first_fault(error)}.") from error

    def _ask(self, message: str, focus: FocusParams | None = None) -> None:
        """Send free text, in the session in use, so that it can revise a proposal or be a slash command."""
        if focus and self._plain and (path := self._documents.path(focus.uri)) and self._plain.files.holds(path):
            focus = None  # Asked from inside a shown diff or answer, it is about the project all the same.
        where = self._reader.focus(focus) if focus else self._file_in_use()
        if command_in(message) or not (focus and focus.range):
            self._start(TurnRequest(message, self.session_in_use, focus=where))
        else:
            self._start(TurnRequest(message, self._session_with_proposal_for(focus.uri), focus=where, style="inline"))

    def _ask_at(self, place: str, message: str) -> None:
        self._start(TurnRequest(message, self.session_in_use, focus=self._focus_at(place)))

    def _act(self, action_id: str, place: FocusParams, *problems: str) -> None:
        request = action_request(self._runtime.settings, action_id, self._reader.focus(place), problems)
        if action_id == COMMENT_ACTION:
            is_command = command_in(request.message) is not None
            session_id = self.session_in_use if is_command else self._session_with_proposal_for(place.uri)
            request = replace(request, session_id=session_id)
        self._start(request)

    def _accept(self, proposal_id: str | None = None, hunk_ids: list[str] | None = None) -> None:
        async def accept(chosen: str) -> None:
            if self._documents.client.is_eglot:
                await asyncio.sleep(_EGLOT_PAUSE_SECONDS)
            outcome = await self._runtime.review.accept(chosen, hunk_ids, warns=True)
            applied = f"Applied {counted(len(outcome.applied), 'hunk')}"
            # A hunk that failed for another reason has had its own warning, which a later message would cover.
            if outcome.conflicts and set(outcome.conflicts) <= self._conflicts_in(chosen):
                self._notice("warning", f"{applied}; {len(outcome.conflicts)} in conflict: redo or reject.")
            elif outcome.applied and not outcome.conflicts:
                self._notice("info", f"{applied}.")

        self._behind(accept(proposal_id or self._newest_proposal()))

    def _reject(self, proposal_id: str | None = None, hunk_ids: list[str] | None = None) -> None:
        async def reject(chosen: str) -> None:
            was_pending = any(proposal.id == chosen for proposal in self._runtime.review.pending)
            await self._runtime.review.reject(chosen, hunk_ids)
            if was_pending:
                self._notice("info", f"Rejected {counted(len(hunk_ids), 'hunk') if hunk_ids else 'the proposal'}.")

        self._behind(reject(proposal_id or self._newest_proposal()))

    def _redo(self, proposal_id: str, hunk_id: str) -> None:
        async def redo() -> None:
            self._start(await self._runtime.review.revision(proposal_id, hunk_id))

        self._behind(redo())

    def _show(self, proposal_id: str | None = None) -> None:
        chosen = proposal_id or self._newest_proposal()
        for proposal in self._runtime.review.pending:
            if self._plain and proposal.id == chosen:
                self._behind(self._plain.show_proposal(proposal))

    def _decide(self, key: str, decision: Decision | Literal["show"]) -> None:
        if decision == "show":
            if self._plain and (opened := self._plain.unopened_questions.get(key)):
                opened.set()
        elif self._plain and (question := self._plain.questions.get(key)) and not question[1].done():
            question[1].set_result(decision)

    def _stop(self) -> None:
        for turn_id in self._runtime.running_turns:
            self._runtime.cancel(turn_id)

    def _start(self, request: TurnRequest) -> None:
        turn_id = secrets.token_hex(6)
        # With no plugin the user cannot see a session start, so the mode that they chose must not end with one.
        earlier = self.session_in_use if self._plain else None
        self.session_in_use = self._runtime.open_session(request.session_id, choices_from=earlier)
        request = replace(request, turn_id=turn_id, session_id=self.session_in_use)
        self._behind(
            self._run_plain(self._plain, request, turn_id) if self._plain else self._run_for_plugin(request, turn_id)
        )

    async def _run_plain(self, plain: PlainDoor, request: TurnRequest, turn_id: str) -> None:
        earlier = {proposal.id for proposal in self._runtime.review.pending}
        plain.begin_turn(turn_id)
        result = None
        try:
            result = await self._runtime.turn(request)
        finally:
            # A message that joined another turn leaves the showing to that one.
            await plain.end_turn(turn_id, result if result and result.turn_id == turn_id else None, earlier)

    async def _run_for_plugin(self, request: TurnRequest, turn_id: str) -> None:
        uri = self._runtime.folders.uri(request.focus.path) if request.focus else None
        span = request.focus.span if request.focus else None
        started = TurnStarted(
            turn_id=turn_id,
            session_id=request.session_id or "",
            message=request.message,
            uri=uri,
            line=None if span is None else span.start,
        )
        self._connection.tell(names.TURN_STARTED, started.to_wire())
        try:
            result = await self._runtime.turn(request)
        except KognisantError as error:
            result = self._runtime.refusal(request.session_id, turn_id, error)
        self._connection.tell(names.TURN_ENDED, result.to_wire())

    def _behind(self, work: Coroutine[Any, Any, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if isinstance(error, KognisantError):
                self._notice("error", str(error))
            elif error:
                logger.error("A command failed", exc_info=error)
                self._notice("error", "The command failed with an internal error, which is in the server's log.")

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(done)

    def _notice(self, level: Level, text: str) -> None:
        self._runtime.notice(level, text)

    def _newest_proposal(self) -> str:
        if not self._runtime.review.pending:
            raise UsageError("No proposal is pending.")
        return self._runtime.review.pending[0].id

    def _conflicts_in(self, proposal_id: str) -> set[str]:
        files = (file for each in self._runtime.review.pending if each.id == proposal_id for file in each.files)
        return {hunk.id for file in files for hunk in file.hunks if hunk.conflict}

    def _session_with_proposal_for(self, uri: str) -> str | None:
        pending = (each for each in self._runtime.review.pending if not each.pipeline)
        return next((each.session_id for each in pending if any(file.uri == uri for file in each.files)), None)

    def _focus_at(self, place: str) -> Focus | None:
        """Read `FILE:FIRST-LAST`, which is all that a key in Helix can say. One line stands for the cursor."""
        if not (found := _PLACE.fullmatch(place)):
            raise UsageError(f"The place must be written as FILE:FIRST-LAST, which {place[:100]} is not.")
        first, last = sorted(max(int(each), 1) - 1 for each in (found[2], found[3]))
        name = Path(found[1]).expanduser()  # Helix counts from its own folder, and the server starts in the root.
        for uri in reversed(self._documents.recently_used):
            path = self._documents.path(uri)
            is_named = path and path.parts[-len(name.parts) :] == name.parts
            if path and is_named and self._runtime.folders.root_of(path) and self._runtime.may_attach_unasked(path):
                lines = self._documents.lines_at_arrival(uri, path)
                return Focus(path, lines, range(first, last + (last > first)))
        return self._file_in_use()

    def _file_in_use(self) -> Focus | None:
        for uri in reversed(self._documents.recently_used):
            with contextlib.suppress(KognisantError):
                if self._runtime.may_attach_unasked(path := self._reader.path(uri)):
                    return Focus(path)
        return None
