"""One model on one server: what is known about it, and a request seen through to a reply."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.base.messages import ChatRequest, Delta, Message, Reply, Retract, Waiting
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.bodies import ollama_body, openai_body
from kognisant_lsp.core.models.formats.chat_completions import ChatCompletionsDecoder
from kognisant_lsp.core.models.formats.dialect import Dialect, says_it_lacks_tools
from kognisant_lsp.core.models.formats.echoes import Echoes
from kognisant_lsp.core.models.formats.ollama import OllamaDecoder
from kognisant_lsp.core.models.servers import failures
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.models.servers.endpoint import Endpoint
from kognisant_lsp.core.models.servers.exchange import RequestRejected, exchange
from kognisant_lsp.core.models.servers.probe import ServerFacts, probe
from kognisant_lsp.core.models.servers.whole_call_timeout import WholeCallTimeout
from kognisant_lsp.core.models.tool_protocols.choice import ActiveToolProtocol, ToolProtocolChoice
from kognisant_lsp.core.models.tool_protocols.schema import as_json_steps, step_schema
from kognisant_lsp.core.models.tool_protocols.text import as_text

OLLAMA_WINDOW = 16_384
ASSUMED_LOCAL_WINDOW, ASSUMED_HOSTED_WINDOW = 8_192, 32_768
HOSTED_SLOTS = 4
HEALTH_SECONDS, HEALTHY_FOR_SECONDS = 2.0, 30.0
LOCAL_RETRY_SECONDS, LONGEST_WAIT_SECONDS = 0.25, 60.0

OnDelta = Callable[[Delta], None]

request_gate: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar("request_gate", default=None)
"""Awaited before every request of the task that set it, and of the tasks that it starts. It may wait, or raise."""


class Model:
    def __init__(self, settings: ModelSettings, connections: ServerConnections, *, local: bool | None = None) -> None:
        if settings.base_url is None:
            raise ModelError(f"The model {settings.name} has no server; give it a base_url.")
        self.name = settings.name
        self.base_url = settings.base_url
        self._address = Address(settings.base_url)
        self.is_local = self._address.is_local if local is None else local
        self._settings = settings
        self._connections = connections
        self._clock = connections.clock
        self._queue = connections.queue(self._address)
        self._facts = ServerFacts(settled=False)
        self._probing = asyncio.Lock()
        self._protocol = ToolProtocolChoice(settings.tool_protocol)
        self._dialect = Dialect.expected_at(self._address)
        self._echoes = Echoes(f"{self._address.server}/{self.name}", self._dialect)
        self._ollama_window: int | None = None
        """Set once if the native API is in use: Ollama reloads a model whose window changes."""
        self._overflowed_window: int | None = None
        self._tokens_per_second: float | None = None

    @property
    def window(self) -> int:
        chosen = self._ollama_window or self._settings.context_tokens or self._facts.likely_window
        known = filter(None, [chosen, self._facts.window, self._overflowed_window])
        return min(known, default=ASSUMED_LOCAL_WINDOW if self.is_local else ASSUMED_HOSTED_WINDOW)

    @property
    def slots(self) -> int:
        """Requests that its server takes at once."""
        return self._queue.slots

    @property
    def server(self) -> str:
        """The same for all models that share those slots."""
        return self._address.server

    @property
    def parameters(self) -> int | None:
        """How large the model is, if its server says."""
        return self._facts.parameters

    @property
    def caches_prompts(self) -> bool:
        """It is known to run on the user's own server. An unknown one may be a gateway to a provider that charges."""
        return self.is_local and self._facts.kind != "other" and not self._facts.is_relayed

    @property
    def chooses_tool_protocol(self) -> bool:
        """The user left it to the runtime."""
        return self._settings.tool_protocol == "auto"

    @property
    def tool_protocol(self) -> ActiveToolProtocol:
        """What is assigned yields to an explicit setting, and to a server that has no tools."""
        return self._protocol.current

    @tool_protocol.setter
    def tool_protocol(self, protocol: ActiveToolProtocol) -> None:
        self._protocol.preferred = protocol

    async def prepare(self) -> None:
        settings = self._settings
        async with self._probing:
            if self._facts.settled:
                return
            self._facts = facts = await probe(self._endpoint(), self.name, settings.api)
        if facts.kind == "ollama" and settings.api != "openai" and self._ollama_window is None:
            wanted = settings.context_tokens or OLLAMA_WINDOW
            self._ollama_window = min(wanted, facts.window or wanted)
        self._protocol.server_lacks_tools |= facts.calls_tools is False
        self._protocol.server_holds_to_schemas = facts.kind != "other"
        slots = settings.slots or facts.slots or (1 if self.is_local else HOSTED_SLOTS)
        self._queue.resize(slots, chosen_by_user=settings.slots is not None)

    async def check_health(self) -> None:
        answered_at = self._connections.answered_at.get(self._address.server)
        if self.is_local and (answered_at is None or self._clock.monotonic() - answered_at >= HEALTHY_FOR_SECONDS):
            # Not `/health`, at which a LiteLLM gateway runs every model that it has.
            await Endpoint(self._connections, self._address).ask(self._address.openai("/models"), HEALTH_SECONDS)

    async def check_access(self) -> None:
        """Ask for one token. Nothing less shows that the key and the model's name are right."""
        request = ChatRequest([Message("user", "hi")], max_tokens=1, silence_seconds=120, skip_reasoning=True)
        await self.complete(request, lambda _: None, attempts=1)

    async def complete(
        self, request: ChatRequest, on_delta: OnDelta, *, attempts: int = 3, on_send: Callable[[], None] = lambda: None
    ) -> Reply:
        """`on_send` is called as each attempt leaves the queue."""
        if gate := request_gate.get():
            await gate()
        attempt = 1
        while True:
            rejection = None
            try:
                return replace(await self._attempt(request, on_delta, on_send), attempts=attempt)
            except RequestRejected as rejected:
                rejection, error = rejected, self._explain(rejected)
            except ServerFault as fault:
                error = fault
            if attempt >= attempts or not isinstance(error, ServerFault):
                raise error
            seconds = self._pause_after(attempt, rejection, error)
            on_delta(Retract(retry=error.cause))
            if seconds >= 1:
                on_delta(Waiting(f"Trying {self.name} again in {seconds:.0f} s"))
            await self._clock.sleep(seconds)
            if rejection and failures.is_loading(rejection.report):
                await self._wait_until_loaded(request.silence_seconds, on_delta)
            attempt += 1

    async def _attempt(self, request: ChatRequest, on_delta: OnDelta, on_send: Callable[[], None]) -> Reply:
        """Sends the request, and again for as long as each refusal teaches how to word it better."""
        await self.prepare()

        def show_wait(ahead: int) -> None:
            on_delta(Waiting(f"Waiting for {self.name}: {ahead} request{'s' * (ahead != 1)} ahead"))

        async with self._queue.slot(request.priority, show_wait):
            on_send()
            while True:
                body = self._body(request)
                taken_ids = (call.id for message in request.messages for call in message.calls)
                builder = ReplyBuilder(
                    on_delta, taken_ids, is_json_step=self._is_json_step(request), is_afterword=request.is_afterword
                )
                try:
                    return await self._stream(request, body, builder)
                except RequestRejected as rejected:
                    if builder.has_output or failures.is_overflow(rejected.report):
                        raise
                    self._protocol.server_lacks_tools |= says_it_lacks_tools(rejected.report)
                    self._dialect.learn(rejected.report, body)
                    if self._body(request) == body and rejected.report.status in (400, 422):
                        request = replace(request, answer_schema=None)  # Servers refuse one in many words.
                    if self._body(request) == body:
                        raise

    def _is_json_step(self, request: ChatRequest) -> bool:
        return self.tool_protocol == "schema" and bool(request.tools)

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        schema = step_schema(request.tools) if self._is_json_step(request) else request.answer_schema
        # A grammar leaves a model no room to reason, or lets it only on some servers.
        request = replace(request, skip_reasoning=(request.skip_reasoning or bool(schema)) and self.is_local)
        if self.tool_protocol != "native":
            render = as_json_steps if self._is_json_step(request) else as_text
            request = replace(request, messages=render(request.messages, request.tools), tools=())
        if self._ollama_window:
            return ollama_body(self.name, request, self._facts, self._dialect, self._ollama_window, schema)
        return openai_body(self.name, request, self._facts, self._dialect, self._echoes, schema)

    async def _stream(self, request: ChatRequest, body: dict[str, Any], builder: ReplyBuilder) -> Reply:
        if self._ollama_window:
            url = self._address.native("/api/chat")
        else:
            url = self._address.openai("/chat/completions", add_version=self._facts.add_version)
        decoder = OllamaDecoder() if self._ollama_window else ChatCompletionsDecoder()
        await exchange(self._endpoint(), url, body, decoder, builder, self._silence_limit(request, body))
        reply = builder.build()
        if builder.finish and builder.finish.tokens_per_second:
            self._tokens_per_second = builder.finish.tokens_per_second
        if request.tools and request.max_tokens > 1:  # One token shows nothing of how a model calls tools.
            self._protocol.observe(reply, server_swallows_calls=self._facts.kind == "ollama" and "tools" in body)
        return replace(reply, message=replace(reply.message, echo=self._echoes.keep(reply.message, builder)))

    def _silence_limit(self, request: ChatRequest, body: dict[str, Any]) -> Callable[[], float]:
        if self._facts.kind == "ollama" and "tools" in body:
            return WholeCallTimeout(request, self._tokens_per_second, self._clock)
        return lambda: request.silence_seconds

    def _explain(self, rejected: RequestRejected) -> ModelError:
        error = failures.explain(rejected.report, self._endpoint(), self.name, is_ollama=self._facts.kind == "ollama")
        if isinstance(error, ContextOverflow):
            self._overflowed_window = error.window or self._overflowed_window
            return failures.overflow(self.name, error.window or self._ollama_window, error.detail)
        if self.tool_protocol == "native" and says_it_lacks_tools(rejected.report):
            sentence = f'{self.name} has no native tool calls on its server; set its tool_protocol to "auto" or "text".'
            return ModelError(sentence, detail=error.detail)
        return error

    def _pause_after(self, attempt: int, rejection: RequestRejected | None, fault: ServerFault) -> float:
        asked = failures.seconds_to_wait(rejection.retry_after, self._clock.now()) if rejection else None
        if asked is None:
            return LOCAL_RETRY_SECONDS if self.is_local else min(2.0 ** (attempt - 1), LONGEST_WAIT_SECONDS)
        if asked > LONGEST_WAIT_SECONDS:
            raise ServerFault(
                f"The server at {self._address.shown} asks for a pause of {asked:,.0f} s; try then, or switch model.",
                detail=fault.detail,
            )
        return asked

    async def _wait_until_loaded(self, seconds: float, on_delta: OnDelta) -> None:
        """llama.cpp answers 503 to everything while it loads, which takes far longer than three attempts do."""
        on_delta(Waiting(f"Waiting for {self.name} to load"))
        deadline = self._clock.monotonic() + seconds
        while self._clock.monotonic() < deadline:
            if (await self._endpoint().ask(self._address.openai("/models"), HEALTH_SECONDS)).status != 503:
                return
            await self._clock.sleep(1)

    def _endpoint(self) -> Endpoint:
        key, variable = self._settings.api_key, self._settings.api_key_env
        if key and key.get_secret_value():
            return Endpoint(self._connections, self._address, key.get_secret_value())
        if variable and not os.environ.get(variable):
            # A key pasted in place of its variable's name must not be shown.
            shown = variable if variable.isidentifier() and variable.isupper() else "that api_key_env names"
            raise ModelError(
                f"The environment variable {shown} is not set, so {self.name} has no API key; "
                "set it where the editor or command starts."
            )
        return Endpoint(self._connections, self._address, os.environ[variable] if variable else None)
