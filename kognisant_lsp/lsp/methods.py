"""The `kognisant/` methods, which plugins speak."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from kognisant_lsp.core.base.completions import Completions
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.base.proposal import Applied
from kognisant_lsp.core.base.turns import Style, TurnRequest, TurnResult
from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.facade import answers
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.lsp import protocol
from kognisant_lsp.lsp.focus import FocusReader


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
            "kognisant/rewind": self.rewind,
            "kognisant/renameSession": self.rename_session,
            "kognisant/deleteSession": self.delete_session,
            "kognisant/place": self.place,
            "kognisant/models": self.models,
            "kognisant/complete": self.complete,
            "kognisant/inspector": self.inspector,
        }

    async def turn(self, params: protocol.TurnParams) -> TurnResult:
        return await self._turn(params, "chat")

    async def inline(self, params: protocol.TurnParams) -> TurnResult:
        return await self._turn(params, "inline")

    async def revise(self, params: protocol.ReviseParams) -> TurnResult:
        request = await self._runtime.review.revision(
            params.proposal_id, params.hunk_id, params.comment, params.turn_id
        )
        return await self._runtime.turn(request)

    async def cancel(self, params: protocol.CancelParams) -> None:
        self._runtime.cancel(params.turn_id)

    async def prefill(self, params: protocol.PrefillParams) -> None:
        with contextlib.suppress(KognisantError):  # The turn will say what is wrong with the focus.
            focus = self._reader.focus(params.focus) if params.focus else None
            style: Style = "inline" if params.inline else "chat"
            self._runtime.prefill(TurnRequest("", params.session_id, focus=focus, style=style))

    async def apply(self, params: protocol.ApplyParams) -> Applied:
        return await self._runtime.review.accept(params.proposal_id, params.hunk_ids, warns=params.warns)

    async def reject(self, params: protocol.DecideParams) -> None:
        await self._runtime.review.reject(params.proposal_id, params.hunk_ids)

    async def preview(self, params: protocol.PreviewParams) -> answers.Preview:
        return await self._runtime.review.preview(params.proposal_id, self._reader.path(params.uri))

    async def amend(self, params: protocol.AmendParams) -> protocol.Amended:
        path = self._reader.path(params.uri)
        proposal = await self._runtime.review.amend(params.proposal_id, path, params.text, params.base)
        return protocol.Amended(proposal=proposal)

    async def status(self, params: protocol.StatusParams) -> answers.Status:
        return await self._runtime.status(params.session_id)

    async def sessions(self, _: protocol.NoParams) -> answers.Sessions:
        return await self._runtime.stored_sessions.recent()

    async def session(self, params: protocol.SessionParams) -> answers.Transcript:
        return await self._runtime.stored_sessions.transcript(params.session_id)

    async def rewind(self, params: protocol.RewindParams) -> answers.Rewound:
        return await self._runtime.stored_sessions.rewind(params.session_id, params.turn_id, forks=params.fork)

    async def rename_session(self, params: protocol.RenameSessionParams) -> None:
        await self._runtime.stored_sessions.rename(params.session_id, params.title)

    async def delete_session(self, params: protocol.SessionParams) -> None:
        await self._runtime.stored_sessions.delete(params.session_id)

    async def place(self, params: protocol.PlaceParams) -> answers.Place:
        return await self._runtime.place(params.text)

    async def models(self, _: protocol.NoParams) -> answers.Models:
        return await self._runtime.models()

    async def complete(self, params: protocol.CompleteParams) -> Completions:
        return await self._runtime.complete(params.text)

    async def inspector(self, _: protocol.NoParams) -> protocol.Inspector:
        return protocol.Inspector(url=await self._runtime.inspector_address())

    async def _turn(self, params: protocol.TurnParams, style: Style) -> TurnResult:
        try:
            focus = self._reader.focus(params.focus) if params.focus else None
        except KognisantError as error:
            if style == "inline" or (params.focus and params.focus.range):
                return self._runtime.refusal(params.session_id, params.turn_id, error)
            focus = None  # A chat message is sent from wherever the user happens to be.
        images = tuple(ImagePart(each.media_type, each.data) for each in params.images)
        request = TurnRequest(
            params.message,
            params.session_id,
            params.turn_id,
            focus,
            style,
            images,
            attachments=tuple(params.attachments),
        )
        return await self._runtime.turn(request)
