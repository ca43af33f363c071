"""The `kognisant/` methods, which plugins speak."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from kognisant_lsp import __version__
from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.proposal import Applied
from kognisant_lsp.core.base.turns import Style, TurnRequest, TurnResult
from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.session.proposals import OUTDATED
from kognisant_lsp.core.session.revision import revision_request
from kognisant_lsp.core.session.transcript import transcript
from kognisant_lsp.core.slash.completion import Completions, complete
from kognisant_lsp.core.slash.models import model_choices
from kognisant_lsp.lsp import protocol
from kognisant_lsp.lsp.focus import FocusReader

_MOST_SESSIONS = 50


class Methods:
    def __init__(self, runtime: Runtime, reader: FocusReader) -> None:
        self._runtime = runtime
        self._reader = reader
        self.by_name: dict[str, Callable[[Any], Awaitable[WireModel | None]]] = {
            "kognisant/turn": self.turn,
            "kognisant/inline": self.inline,
            "kognisant/revise": self.revise,
            "kognisant/cancel": self.cancel,
            "kognisant/prefill": self.prefill,
            "kognisant/apply": self.apply,
            "kognisant/reject": self.reject,
            "kognisant/preview": self.preview,
            "kognisant/amend": self.amend,
            "kognisant/status": self.status,
            "kognisant/sessions": self.sessions,
            "kognisant/session": self.session,
            "kognisant/models": self.models,
            "kognisant/complete": self.complete,
        }

    async def turn(self, params: protocol.TurnParams) -> TurnResult:
        return await self._turn(params, "chat")

    async def inline(self, params: protocol.TurnParams) -> TurnResult:
        return await self._turn(params, "inline")

    async def revise(self, params: protocol.ReviseParams) -> TurnResult:
        request = await revision_request(
            self._runtime.proposals, params.proposal_id, params.hunk_id, params.comment, params.turn_id
        )
        return await self._runtime.turn(request)

    async def cancel(self, params: protocol.CancelParams) -> None:
        self._runtime.scheduler.cancel(params.turn_id)

    async def prefill(self, params: protocol.PrefillParams) -> None:
        with contextlib.suppress(KognisantError):  # The turn will say what is wrong with the focus.
            focus = self._reader.focus(params.focus) if params.focus else None
            style: Style = "inline" if params.inline else "chat"
            self._runtime.prefiller.start(TurnRequest("", params.session_id, focus=focus, style=style))

    async def apply(self, params: protocol.DecideParams) -> Applied:
        # Shielded: an edit that has been sent must be seen through, or it could be sent again.
        return await asyncio.shield(self._runtime.proposals.accept(params.proposal_id, params.hunk_ids))

    async def reject(self, params: protocol.DecideParams) -> None:
        await asyncio.shield(self._runtime.proposals.reject(params.proposal_id, params.hunk_ids))

    async def preview(self, params: protocol.PreviewParams) -> protocol.Preview:
        found = await self._runtime.proposals.find(params.proposal_id)
        if found is None:
            raise UsageError(OUTDATED)
        change = await asyncio.to_thread(found[1].draft.change, self._reader.path(params.uri))
        if change is None:
            raise UsageError("That file is no longer in the proposal.")
        shown = self._runtime.proposals.shown_ids(found[1])
        if shown is not None and any(not hunk.conflict and hunk.id not in shown for hunk in change.all_hunks):
            await self._runtime.proposals.announce(found[1])
        current, proposed = (None if lines is None else "".join(lines) for lines in (change.base, change.text))
        return protocol.Preview(current=current, proposed=proposed)

    async def amend(self, params: protocol.AmendParams) -> protocol.Amended:
        amending = self._runtime.proposals.amend(
            params.proposal_id, self._reader.path(params.uri), params.text, params.base
        )
        return protocol.Amended(proposal=await asyncio.shield(amending))

    async def status(self, _: protocol.NoParams) -> protocol.Status:
        runtime, parts = self._runtime, self._runtime.services
        await runtime.resume_proposals()
        await runtime.proposals.announce_all()
        record = await asyncio.to_thread(parts.stores.self_model.load)
        settings = runtime.settings
        return protocol.Status(
            model=parts.model_name or settings.model or next((model.name for model in settings.models), None),
            valence=round(record.valence),
            metrics=runtime.metrics(),
            mode=settings.mode,
            autonomy=settings.autonomy,
            trusted=settings.trusted,
            log_count=len(parts.reporter.entries),
            running_turns=[turn.id for turn in runtime.scheduler.running],
            proposals=runtime.proposals.pending,
            version=__version__,
        )

    async def sessions(self, _: protocol.NoParams) -> protocol.Sessions:
        recent = await asyncio.to_thread(self._runtime.services.stores.history.recent, _MOST_SESSIONS, pipeline_of)
        found = [
            protocol.SessionInfo(id=each.id, title=each.title, updated_at=each.updated_at.isoformat())
            for each in recent
        ]
        return protocol.Sessions(sessions=found)

    async def session(self, params: protocol.SessionParams) -> protocol.Transcript:
        runtime = self._runtime
        rows = await asyncio.to_thread(transcript, runtime.services, params.session_id)
        session = runtime.sessions.get(params.session_id)
        await session.refresh()
        proposal = await runtime.proposals.announce(session.reviews[-1]) if session.reviews else None
        entries = [protocol.TranscriptEntry(role=role, text=text) for role, text in rows]
        return protocol.Transcript(entries=entries, proposal=proposal)

    async def models(self, _: protocol.NoParams) -> protocol.Models:
        self._runtime.services.pool.search_again()
        return protocol.Models(models=await model_choices(self._runtime.services))

    async def complete(self, params: protocol.CompleteParams) -> Completions:
        return await asyncio.to_thread(
            complete, params.text, self._runtime.commands.all, self._runtime.services.folders
        )

    async def _turn(self, params: protocol.TurnParams, style: Style) -> TurnResult:
        try:
            focus = self._reader.focus(params.focus) if params.focus else None
        except KognisantError as error:
            if style == "inline" or (params.focus and params.focus.range):
                return self._runtime.refusal(params.session_id, params.turn_id, error)
            focus = None  # A chat message is sent from wherever the user happens to be.
        return await self._runtime.turn(TurnRequest(params.message, params.session_id, params.turn_id, focus, style))
