"""One model on one server: what is known about it, and a request seen through to a reply."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.base.messages import ChatRequest, Delta, ImagePart, Reply, Retract, Usage, Waiting
from kognisant_lsp.core.base.settings import ModelSettings, Profile
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.models import limits, providers
from kognisant_lsp.core.models.decoding.events import DECLINED, ErrorReport
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.selection import first_format, format_after_refusal, probed_format
from kognisant_lsp.core.models.images import ImageFilter
from kognisant_lsp.core.models.prices import PriceListing, find_listing
from kognisant_lsp.core.models.profile import choose_profile, runs_at_a_provider, strong_model_name
from kognisant_lsp.core.models.servers import failures
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.models.servers.credentials import read_credentials
from kognisant_lsp.core.models.servers.endpoint import Endpoint
from kognisant_lsp.core.models.servers.exchange import RequestRejected, exchange
from kognisant_lsp.core.models.servers.whole_call_timeout import WholeCallTimeout
from kognisant_lsp.core.models.tool_protocols.choice import ActiveToolProtocol, ToolProtocolChoice
from kognisant_lsp.core.models.tool_protocols.schema import as_json_steps, step_schema
from kognisant_lsp.core.models.tool_protocols.text import as_text

HOSTED_SLOTS = 4
HEALTH_SECONDS, HEALTHY_FOR_SECONDS = 2.0, 30.0
LOCAL_RETRY_SECONDS, LONGEST_WAIT_SECONDS = 0.25, 60.0
UNSEEN_REASONING_FACTOR = 5
"""How many times longer a hosted model may be silent while it may be reasoning, which it does out of sight."""

OnDelta = Callable[[Delta], None]


class Model:
    """A model that can be asked. It queues, retries and rewords requests, whichever API they travel in."""

    def __init__(self, settings: ModelSettings, connections: ServerConnections, *, local: bool | None = None) -> None:
        settings = providers.completed(settings)
        if settings.base_url is None:
            raise ModelError(f"The model {settings.name} has no server; give it a base_url.")
        self.name = settings.name
        self.base_url = settings.base_url
        self._address = Address(settings.base_url)
        self.is_local = providers.is_local(settings) if local is None else local
        """Whether requests stay on the user's own machines. It decides privacy, and `profile` decides skill."""
        self._settings = settings
        self._connections = connections
        self._clock = connections.clock
        self._queue = connections.queue(self._address)
        self._format = first_format(settings, self._address)
        self._probing = asyncio.Lock()
        self._protocol = ToolProtocolChoice(settings.tool_protocol)
        self._images = ImageFilter(self.name)
        self._listing: PriceListing | None = None
        self._refused_window: int | None = None
        """The most tokens that a refusal has said a request may have."""
        self._tokens_per_second: float | None = None

    @property
    def window(self) -> int:
        """The most tokens that a request and its reply may have together."""
        facts, listed = self._format.facts, self._listing.window if self._listing else None
        usual = limits.default_window(self._settings, facts, listed, is_hosted=self.is_hosted)
        chosen = self._format.requested_window or self._settings.context_tokens or usual
        return min(filter(None, [chosen, facts.window, self._refused_window]))

    @property
    def output_limit(self) -> int:
        """The most tokens that a reply may have. A request that asks for more gets this."""
        return limits.output_limit(self._settings, self._format.facts)

    @property
    def is_hosted(self) -> bool:
        """Whether a provider runs the model, perhaps behind a local gateway. It decides timing, never privacy."""
        return runs_at_a_provider(self.name, self._format.facts, is_local=self.is_local)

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
    def continues_replies(self) -> bool:
        """Whether it goes on from a last message that is its own, as llama.cpp's server has it do."""
        return self.is_local and self._format.facts.kind == "llama.cpp"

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

    def image_fault(self, image: ImagePart) -> str | None:
        """Why the model cannot be shown an image, as a sentence. A request has a note in place of such an image."""
        return self._images.fault(image)

    def dollars(self, usage: Usage) -> float | None:
        """What one request cost at list prices, or None for a model that has no known price."""
        return self._listing.dollars(usage, self._clock.now()) if self._listing else None

    async def prepare(self) -> None:
        """Ask the server about the model, unless all that it can tell is known."""
        settings = self._settings
        async with self._probing:
            if self._format.facts.settled:
                return
            self._format = await probed_format(self._format, self._endpoint())
            facts = self._format.facts
            if self.is_hosted and not facts.is_relayed and not facts.runs_models_itself:
                self._listing = await asyncio.to_thread(find_listing, settings)
        self._images.model_is_blind = facts.sees_images is False
        self._protocol.server_lacks_tools |= facts.calls_tools is False
        self._protocol.server_holds_to_schemas = facts.enforces_schemas
        slots = settings.slots or facts.slots or (HOSTED_SLOTS if self.is_hosted else 1)
        self._queue.resize(slots, chosen_by_user=settings.slots is not None)

    async def check_health(self) -> None:
        """Raise if a local server that has been quiet for a while no longer answers."""
        answered_at = self._connections.answered_at.get(self._address.server)
        if self.is_local and (answered_at is None or self._clock.monotonic() - answered_at >= HEALTHY_FOR_SECONDS):
            # Not `/health`, at which a LiteLLM gateway runs every model that it has.
            await Endpoint(self._connections, self._address).ask(self._address.versioned("/models"), HEALTH_SECONDS)

    async def complete(
        self, request: ChatRequest, on_delta: OnDelta, *, attempts: int = 3, on_send: Callable[[], None] = lambda: None
    ) -> Reply:
        """Send a request until it is answered, or `attempts` have failed.

        `on_send` is called as each attempt leaves the queue.
        """
        attempt = 1
        while True:
            rejection = None
            try:
                return replace(await self._attempt(request, on_delta, on_send), attempts=attempt)
            except RequestRejected as rejected:
                rejection, error = rejected, self._explain(rejected.report, request)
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
        """Send the request, and again for as long as each refusal teaches how to word it better."""
        await self.prepare()

        def show_wait(ahead: int) -> None:
            on_delta(Waiting(f"Waiting for {self.name}: {counted(ahead, 'request')} ahead"))

        async with self._queue.slot(request.priority, show_wait):
            on_send()
            may_change_api = True
            while True:
                body, builder = self._body(request), self._builder(request, on_delta)
                try:
                    return await self._stream(request, body, builder)
                except RequestRejected as rejected:
                    report = rejected.report
                    if builder.has_output or failures.is_overflow(report) or DECLINED in report.code:
                        raise
                    if may_change_api and (other := format_after_refusal(self._format, report)):
                        self._format, may_change_api = other, False
                        continue
                    self._protocol.server_lacks_tools |= failures.says_it_lacks_tools(report)
                    self._format.learn(report, request, body)
                    if self._body(request) == body and report.is_bad_request:
                        request = replace(request, answer_schema=None)  # Servers refuse one in many words.
                    if self._body(request) == body:
                        raise

    @property
    def _may_reason_unseen(self) -> bool:
        thinks = self._format.facts.thinks
        if thinks is None:
            return self.is_hosted and bool(self._settings.provider or strong_model_name(self.name))
        return self.is_hosted and thinks and not self._format.facts.runs_models_itself

    def _is_json_step(self, request: ChatRequest) -> bool:
        return self.tool_protocol == "schema" and bool(request.tools)

    def _builder(self, request: ChatRequest, on_delta: OnDelta) -> ReplyBuilder:
        return ReplyBuilder(
            on_delta,
            (call.id for message in request.messages for call in message.calls),
            tools=request.tools,
            is_json_step=self._is_json_step(request),
            # Where reasoning has fields of its own, a `</think>` in the answer is only being talked about.
            expects_lone_end=not self._may_reason_unseen,
            is_afterword=None if self.is_hosted else request.is_afterword,
        )

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        is_json_step, settings = self._is_json_step(request), self._settings
        schema = step_schema(request.tools) if is_json_step else request.answer_schema
        messages, tools = self._images.usable(request.messages), request.tools
        if self.tool_protocol != "native":
            render = as_json_steps if is_json_step else as_text
            messages, tools = render(messages, tools), ()
        tokens = request.max_tokens
        if self._may_reason_unseen:
            tokens = limits.with_room_to_reason(request, settings, self.window)
        temperature = settings.temperature
        if temperature is None and not self._may_reason_unseen:
            temperature = request.temperature
        fitted = replace(
            request,
            messages=messages,
            tools=tools,
            answer_schema=schema,
            max_tokens=min(tokens, self.output_limit),
            temperature=temperature,
            # A grammar leaves a model no room to reason, or lets it only on some servers.
            skip_reasoning=(request.skip_reasoning or bool(schema)) and not self.is_hosted,
        )
        return self._format.body(fitted)

    async def _stream(self, request: ChatRequest, body: dict[str, Any], builder: ReplyBuilder) -> Reply:
        api = self._format
        await exchange(self._endpoint(), api.url(), body, api.decoder(), builder, self._silence_limit(request, builder))
        reply = builder.build()
        if builder.finish and builder.finish.tokens_per_second:
            self._tokens_per_second = builder.finish.tokens_per_second
        if request.tools and request.max_tokens > 1:  # One token shows nothing of how a model calls tools.
            self._protocol.observe(reply, server_swallows_calls=self._holds_back_calls(request))
        return replace(reply, message=api.with_opaque_part(reply.message, builder))

    def _holds_back_calls(self, request: ChatRequest) -> bool:
        return self._format.facts.holds_back_calls and self.tool_protocol == "native" and bool(request.tools)

    def _silence_limit(self, request: ChatRequest, builder: ReplyBuilder) -> Callable[[], float]:
        if self._holds_back_calls(request):
            return WholeCallTimeout(request, self._tokens_per_second, self._clock)
        if self._may_reason_unseen:
            return lambda: request.silence_seconds * (1 if builder.is_answering else UNSEEN_REASONING_FACTOR)
        return lambda: request.silence_seconds

    def _explain(self, report: ErrorReport, request: ChatRequest) -> ModelError:
        """The error for a refusal. What it says of the window or of images holds for later requests."""
        error = failures.explain(report, self._endpoint(), self.name, is_ollama=self._format.facts.kind == "ollama")
        if failures.objects_to_an_image(report) and self._images.note_refusal(request.messages):
            sentence = f"{self.name} cannot take the image ({failures.quoted(report, self._endpoint())})"
            return ModelError(f"{sentence}; retry to go on without it, or switch model.", detail=error.detail)
        cap = failures.exceeded_minute_cap(report)
        if cap and limits.could_be_cut_to(request, cap):
            self._refused_window = cap  # No larger request can ever pass, so the cap is in effect the window.
            return ContextOverflow(str(error), window=cap, detail=error.detail)
        if isinstance(error, ContextOverflow):
            self._refused_window = error.window or self._refused_window
            return failures.overflow(self.name, error.window or self._format.requested_window, error.detail)
        if self.tool_protocol == "native" and failures.says_it_lacks_tools(report):
            sentence = f'{self.name} has no native tool calls on its server; set its tool_protocol to "auto" or "text".'
            return ModelError(sentence, detail=error.detail)
        return error

    def _pause_after(self, attempt: int, rejection: RequestRejected | None, fault: ServerFault) -> float:
        asked = (
            failures.seconds_to_wait(rejection.report, rejection.retry_after, self._clock.now()) if rejection else None
        )
        if asked is None:
            return min(2.0 ** (attempt - 1), LONGEST_WAIT_SECONDS) if self.is_hosted else LOCAL_RETRY_SECONDS
        if asked > LONGEST_WAIT_SECONDS:
            raise ServerFault(
                f"{fault.cause} and asks for a pause of {asked:,.0f} s; try then, or switch model.",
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
        credentials = read_credentials(self._settings, os.environ)
        return Endpoint(self._connections, self._address, credentials, self._format.headers)
