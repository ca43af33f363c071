"""Our side of the Agent Client Protocol: greeting an agent, opening its session and prompting it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from pydantic import ValidationError

from kognisant_lsp import __version__
from kognisant_lsp.core.base.errors import KognisantError, Refusal, TurnFailure
from kognisant_lsp.core.base.json_rpc import ACP_VERSION, NO_SUCH_METHOD, SIGN_IN_NEEDED, Json, RpcError
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wire import first_fault
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.strategies.outside_agent.launch import AgentLaunch
from kognisant_lsp.core.strategies.outside_agent.messages import Greeting, NewSession, Stop
from kognisant_lsp.core.strategies.outside_agent.process import AgentProcess
from kognisant_lsp.core.workspace.draft import Draft


class Listener(Protocol):
    """Takes what the agent sends while it works on a prompt."""

    def hear(self, update: Json) -> None: ...

    async def answer(self, method: str, params: Json) -> Json | None:
        """Gives None for a method that it does not have."""


class AgentClient:
    """For one run of the agent's program."""

    greeting: Greeting
    session_id = ""
    has_its_history = False
    """The session is the earlier one, and not a new one."""

    def __init__(self, services: Services, launch: AgentLaunch) -> None:
        self.process = AgentProcess(services, launch, self._answer, self._hear)
        self._services, self._agent = services, launch.agent
        self._listener: Listener | None = None

    @contextlib.asynccontextmanager
    async def opened(
        self, settings: Settings, draft: Draft, earlier_id: str | None, *, keeps_writes: bool, takes_forms: bool = False
    ) -> AsyncIterator[None]:
        """Start the agent on `draft`, with its earlier session if it still has that. Every fault is one sentence."""
        name, seconds = self._agent.name, self._agent.settings.start_seconds
        async with self.process.running(settings, draft, keeps_writes=keeps_writes):
            try:
                async with asyncio.timeout(seconds):
                    await self._greet(takes_forms=takes_forms)
                    await self._open_session(earlier_id)
                yield
            except TimeoutError:
                raise TurnFailure(f"{name} did not start within {seconds:g} s (start_seconds).") from None
            except ValidationError as error:
                raise TurnFailure(f"{name} sent an answer that is not ACP, {first_fault(error)}.") from error
            except RpcError as error:
                if error.code == SIGN_IN_NEEDED:
                    raise Refusal(f"{name} wants a sign-in; {self._agent.sign_in}.") from error
                raise TurnFailure(f"{name} failed: {self.process.quoted(str(error))}.", detail=error.detail) from error

    async def prompt(self, blocks: Sequence[Json], listener: Listener) -> Stop:
        params, self._listener = {"sessionId": self.session_id, "prompt": blocks}, listener
        try:
            answer = await self.process.ask("session/prompt", params, self._agent.settings.silence_seconds)
        except (asyncio.CancelledError, KognisantError):
            self.process.peer.tell("session/cancel", {"sessionId": self.session_id})
            raise
        finally:
            self._listener = None
        return Stop.model_validate(answer)

    async def _greet(self, *, takes_forms: bool) -> None:
        # It gets no file calls: its own reads and writes already meet the draft.
        capabilities: Json = {"elicitation": {"form": {}}} if takes_forms else {}
        us = {"name": "kognisant-lsp", "version": __version__}
        params = {"protocolVersion": ACP_VERSION, "clientCapabilities": capabilities, "clientInfo": us}
        answer = await self.process.ask("initialize", params)
        if (version := answer.get("protocolVersion")) != ACP_VERSION:
            theirs = self.process.quoted(str(version))
            raise Refusal(f"{self._agent.name} speaks version {theirs} of ACP, and Kognisant only {ACP_VERSION}.")
        self.greeting = Greeting.model_validate(answer)

    async def _open_session(self, earlier_id: str | None) -> None:
        can = self.greeting.agent_capabilities
        first, *others = (str(self.process.place.place_of(root)) for root in self._services.folders.roots)
        params: Json = {"cwd": first, "mcpServers": []}
        if others and can.has("additionalDirectories"):
            params["additionalDirectories"] = others
        if earlier_id and (can.has("resume") or can.load_session):
            method = "session/resume" if can.has("resume") else "session/load"
            try:
                await self.process.ask(method, params | {"sessionId": earlier_id})
                self.session_id, self.has_its_history = earlier_id, True
            except RpcError as error:
                self._services.reporter.log(f"{self._agent.name} could not open its earlier session", error.detail)
        if not self.has_its_history:
            self.session_id = NewSession.model_validate(await self.process.ask("session/new", params)).session_id
        for option, value in self._agent.settings.options.items():
            choice = {"sessionId": self.session_id, "configId": option, "value": value}
            try:
                await self.process.ask("session/set_config_option", choice)
            except RpcError as error:
                why = self.process.quoted(str(error))
                raise TurnFailure(f"{self._agent.name} does not take {option} = {value}: {why}.") from error

    def _hear(self, method: str, params: Json) -> None:
        """Pass on the updates of the running prompt, and not those with which a session is replayed."""
        is_ours = method == "session/update" and params.get("sessionId") == self.session_id
        if self._listener and is_ours and isinstance(update := params.get("update"), dict):
            try:
                self._listener.hear(update)
            except ValidationError as error:
                self._services.reporter.log_once(f"{self._agent.name} sent a bad update, {first_fault(error)}")
            except Exception as error:
                self.process.peer.end(error)

    async def _answer(self, method: str, params: Json) -> Json:
        try:
            answer = await self._listener.answer(method, params) if self._listener else None
        except KognisantError as error:  # Nobody is there to ask, which ends the turn.
            self.process.peer.end(error)
            raise
        if answer is None:
            raise RpcError(NO_SUCH_METHOD, f"This client has no {method}.")
        return answer
