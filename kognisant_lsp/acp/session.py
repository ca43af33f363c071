"""One session of an ACP client: its runtime, and a prompt from its blocks to the user's decision."""

import asyncio
import secrets
from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.acp.channel import SessionChannel, text_block
from kognisant_lsp.acp.door import ClientDoor
from kognisant_lsp.acp.messages import Block, Greeting
from kognisant_lsp.acp.options import SessionOptions
from kognisant_lsp.acp.prompts import request_of
from kognisant_lsp.acp.review import HOW_TO_GO_ON, ClientReview
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.json_rpc import Json, Peer
from kognisant_lsp.core.facade.answers import TurnReport
from kognisant_lsp.core.facade.editor_text import Folders
from kognisant_lsp.core.runtime import Runtime

_ASKING_AGAIN = ("proposal", "check")


class ClientSession:
    def __init__(self, peer: Peer, greeting: Greeting, paths: Sequence[Path], session_id: str | None) -> None:
        folders, self._channel = Folders(paths), SessionChannel(peer)
        self._door = ClientDoor(self._channel, folders, greeting)
        self.runtime = Runtime(self._door, folders, self._door.buffers)
        self.id = self._channel.session_id = self.runtime.open_session(session_id)
        self.options = SessionOptions(self.runtime, self._channel)
        self._review = ClientReview(self.runtime, self._channel, self._door)
        self._turn_id: str | None = None
        self._is_cancelled = False
        self._asked_about: str | None = None
        self.runtime.add_command(
            "proposal", "", "Show the pending proposal, and ask about it.", self._say_if_none_is_pending, ()
        )

    @property
    def is_busy(self) -> bool:
        return self._turn_id is not None

    async def close(self) -> None:
        self.cancel()
        await self.runtime.close()

    async def is_stored(self) -> bool:
        transcript = await self.runtime.stored_sessions.transcript(self.id)
        recent = (await self.runtime.stored_sessions.recent()).sessions
        return bool(transcript.entries or transcript.proposal) or any(each.id == self.id for each in recent)

    async def introduction(self) -> Json:
        """Give the answer to the request that opened it. Its commands follow that answer, as clients expect."""
        commands = [
            {"name": name, "description": summary} | ({"input": {"hint": arguments}} if arguments else {})
            for name, arguments, summary in await self.runtime.slash_commands()
        ]
        answer = await self.options.introduction()
        asyncio.get_running_loop().call_soon(
            lambda: self._channel.update("available_commands_update", availableCommands=commands)
        )
        return answer

    async def replay(self) -> None:
        updates = self._door.updates
        transcript = await self.runtime.stored_sessions.transcript(self.id)
        updates.open()
        for number, row in enumerate(transcript.entries):
            if row.role == "user":
                updates.open()
                self._channel.update("user_message_chunk", content=text_block(row.text))
            elif row.role == "tool":
                updates.call(f"earlier-{number}", title=row.text, kind="other", status="completed")
            else:
                label = {"error": "⚠ ", "denial": "Not allowed: ", "notSent": "Not sent: "}.get(row.role, "")
                updates.say(label + row.text)
        if transcript.proposal:
            self._asked_about = transcript.proposal.id
            updates.say(f"Still proposed: {transcript.proposal.line}. {HOW_TO_GO_ON}")
        updates.close()

    def cancel(self) -> None:
        if self._turn_id:
            self._is_cancelled = True
            self._channel.withdraw_questions()
            self.runtime.cancel(self._turn_id)

    async def prompt(self, blocks: Sequence[Block]) -> str:
        """Give the reason why it stopped. A turn that failed raises its sentence."""
        self._turn_id = turn_id = secrets.token_hex(6)
        self._is_cancelled = False
        self._channel.allow_questions()
        self._door.updates.open()
        try:
            with self._door.buffers.asking():
                request = await asyncio.to_thread(request_of, blocks, self.runtime.folders, self.id, turn_id)
                report = None if self._is_cancelled else await self.runtime.turn(request)
                if report and report.status == "completed":
                    await self._finish(report)
                elif report and report.status == "failed" and not self._is_cancelled:
                    raise KognisantError(report.error or "The turn failed.")
            return "end_turn" if report and report.status == "completed" and not self._is_cancelled else "cancelled"
        finally:
            self._turn_id = None
            self._door.updates.close()

    async def _finish(self, report: TurnReport) -> None:
        updates = self._door.updates
        if report.text and not updates.has_answered:
            updates.say(report.text)
        if report.command == "model":
            await self.options.look_for_models()
        self.options.announce_changes()
        proposal = await self._review.pending() if report.proposal else None
        if proposal and (proposal.id != self._asked_about or report.command in _ASKING_AGAIN):
            self._asked_about = proposal.id
            await self._review.ask_about(proposal)

    async def _say_if_none_is_pending(self, _: str) -> str:
        return "" if await self._review.pending() else "No proposal is pending."
