"""One model on one server: what is known about it, and a request seen through to a reply."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.base.messages import ChatRequest, Delta, Message, Reply, Retract, Waiting
from kognisant_lsp.core.base.settings import ModelSettings, Profile
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.selection import first_format, probed_format
from kognisant_lsp.core.models.profile import choose_profile
from kognisant_lsp.core.models.servers import failures
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.models.servers.endpoint import Endpoint
from kognisant_lsp.core.models.servers.exchange import RequestRejected, exchange
from kognisant_lsp.core.models.servers.whole_call_timeout import WholeCallTimeout
from kognisant_lsp.core.models.tool_protocols.choice import ActiveToolProtocol, ToolProtocolChoice
from kognisant_lsp.core.models.tool_protocols.schema import as_json_steps, step_schema
from kognisant_lsp.core.models.tool_protocols.text import as_text

ASSUMED_LOCAL_WINDOW, ASSUMED_HOSTED_WINDOW = 8_192, 32_768
HOSTED_SLOTS = 4
HEALTH_SECONDS, HEALTHY_FOR_SECONDS = 2.0, 30.0
LOCAL_RETRY_SECONDS, LONGEST_WAIT_SECONDS = 0.25, 60.0

OnDelta = Callable[[Delta], None]

request_gate: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar("request_gate", default=None)
"""A check that runs before each request of the task that set it, and of that task's own. It may wait, or raise."""


class Model:
    """A model that can be asked. It queues, retries and rewords requests, whichever API they travel in."""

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
        self._format = first_format(settings, self._address)
        self._probing = asyncio.Lock()
        self._protocol = ToolProtocolChoice(settings.tool_protocol)
        self._overflowed_window: int | None = None
        self._tokens_per_second: float | None = None

    @property
    def window(self) -> int:
        chosen = self._format.requested_window or self._settings.context_tokens or self._format.facts.likely_window
        known = filter(None, [chosen, self._format.facts.window, self._overflowed_window])
        return min(known, default=ASSUMED_LOCAL_WINDOW if self.is_local else ASSUMED_HOSTED_WINDOW)

    @property
    def slots(self) -> int:
        """The number of requests that its server takes at once."""
        return self._queue.slots

    @property
    def server(self) -> str:
        """The key of its server, which all models that share its slots have in common."""
        return self._address.server

    @property
    def profile(self) -> Profile:
        """How much the model can take on. It is final once `prepare` has run."""
        return choose_profile(self._settings.profile, self.name, self._format.facts, is_local=self.is_local)

    @property
    def caches_prompts(self) -> bool:
        """Whether its prompts can be sent ahead at no cost, because the user's own server is known to run it."""
        return self.is_local and self._format.facts.runs_models_itself

    @property
    def chooses_tool_protocol(self) -> bool:
        """Whether the user has left the tool protocol to the runtime."""
        return self._settings.tool_protocol == "auto"

    @property
    def tool_protocol(self) -> ActiveToolProtocol:
        """How its tool calls travel now. An assigned value yields to the setting, and to a server with no tools."""
        return self._protocol.current

    @tool_protocol.setter
    def tool_protocol(self, protocol: ActiveToolProtocol) -> None:
        self._protocol.preferred = protocol

    async def prepare(self) -> None:
        """Ask the server about the model, unless all that it can tell is known."""
        settings = self._settings
        async with self._probing:
            if self._format.facts.settled:
                return
            self._format = await probed_format(self._format, self._endpoint())
        facts = self._format.facts
        self._protocol.server_lacks_tools |= facts.calls_tools is False
        self._protocol.server_holds_to_schemas = facts.enforces_schemas
        slots = settings.slots or facts.slots or (1 if self.is_local else HOSTED_SLOTS)
        self._queue.resize(slots, chosen_by_user=settings.slots is not None)

    async def check_health(self) -> None:
        """Raise if a local server that has been quiet for a while no longer answers."""
        answered_at = self._connections.answered_at.get(self._address.server)
        if self.is_local and (answered_at is None or self._clock.monotonic() - answered_at >= HEALTHY_FOR_SECONDS):
            # Not `/health`, at which a LiteLLM gateway runs every model that it has.
            await Endpoint(self._connections, self._address).ask(self._address.versioned("/models"), HEALTH_SECONDS)

    async def check_access(self) -> None:
        """Ask for one token. Nothing less shows that the key and the model's name are right."""
        request = ChatRequest([Message("user", "hi")], max_tokens=1, silence_seconds=120, skip_reasoning=True)
        await self.complete(request, lambda _: None, attempts=1)

    async def complete(
        self, request: ChatRequest, on_delta: OnDelta, *, attempts: int = 3, on_send: Callable[[], None] = lambda: None
    ) -> Reply:
        """Send a request until it is answered, or `attempts` have failed.

        `on_send` is called as each attempt leaves the queue.
        """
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
            on_delta(Waiting(f"Waiting for {self.name}: {counted(ahead, 'request')} ahead"))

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
                    self._protocol.server_lacks_tools |= failures.says_it_lacks_tools(rejected.report)
                    self._format.learn(rejected.report, body)
                    if self._body(request) == body and rejected.report.is_bad_request:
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
        return self._format.body(replace(request, answer_schema=schema))

    async def _stream(self, request: ChatRequest, body: dict[str, Any], builder: ReplyBuilder) -> Reply:
        url, decoder = self._format.url(), self._format.decoder()
        await exchange(self._endpoint(), url, body, decoder, builder, self._silence_limit(request))
        reply = builder.build()
        if builder.finish and builder.finish.tokens_per_second:
            self._tokens_per_second = builder.finish.tokens_per_second
        if request.tools and request.max_tokens > 1:  # One token shows nothing of how a model calls tools.
            self._protocol.observe(reply, server_swallows_calls=self._holds_back_calls(request))
        return replace(reply, message=self._format.with_opaque_part(reply.message, builder))

    def _holds_back_calls(self, request: ChatRequest) -> bool:
        return self._format.facts.holds_back_calls and self.tool_protocol == "native" and bool(request.tools)

    def _silence_limit(self, request: ChatRequest) -> Callable[[], float]:
        if self._holds_back_calls(request):
            return WholeCallTimeout(request, self._tokens_per_second, self._clock)
        return lambda: request.silence_seconds

    def _explain(self, rejected: RequestRejected) -> ModelError:
        error = failures.explain(
            rejected.report, self._endpoint(), self.name, is_ollama=self._format.facts.kind == "ollama"
        )
        if isinstance(error, ContextOverflow):
            self._overflowed_window = error.window or self._overflowed_window
            return failures.overflow(self.name, error.window or self._format.requested_window, error.detail)
        if self.tool_protocol == "native" and failures.says_it_lacks_tools(rejected.report):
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
        """Wait until llama.cpp stops answering 503. Loading a model takes far longer than three attempts do."""
        on_delta(Waiting(f"Waiting for {self.name} to load"))
        deadline = self._clock.monotonic() + seconds
        while self._clock.monotonic() < deadline:
            if (await self._endpoint().ask(self._address.versioned("/models"), HEALTH_SECONDS)).status != 503:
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
