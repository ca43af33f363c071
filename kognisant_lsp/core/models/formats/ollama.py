"""Ollama's own API, `/api/chat`. Unlike its OpenAI-style one, it can set the window and refuses what does not fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kognisant_lsp.core.base.messages import ChatRequest, Message, ReasoningDelta, TextDelta, Usage
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import ErrorReport, Finish, StreamEvent, read_call, read_error_report
from kognisant_lsp.core.models.decoding.lines import LineDecoder
from kognisant_lsp.core.models.decoding.loose_json import count, mapping, mappings, parse, string
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.interface import ApiFormat, Json
from kognisant_lsp.core.models.formats.recent_reasoning import RecentReasoning
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.probe import ServerFacts, ServerProbe, loaded_window, probe_ollama

DEFAULT_WINDOW = 16_384


class OllamaFormat(ApiFormat):
    def __init__(self, settings: ModelSettings, address: Address) -> None:
        super().__init__(settings, address)
        self._recent_reasoning = RecentReasoning()

    async def probe(self, server_probe: ServerProbe) -> ServerFacts:
        facts = await probe_ollama(server_probe, self.settings.name)
        # A larger window that the user gave the model, in its Modelfile or in Ollama's settings, is known to fit.
        loaded = await loaded_window(server_probe, self.settings.name)
        usual = None if facts.is_relayed else max(DEFAULT_WINDOW, facts.likely_window or 0, loaded or 0)
        return replace(facts, likely_window=usual)

    @property
    def requested_window(self) -> int | None:
        """The same window for every request, since Ollama reloads a model whose window changes."""
        if self.facts.is_relayed:
            return None
        wanted = self.settings.context_tokens or self.facts.likely_window or DEFAULT_WINDOW
        return min(wanted, self.facts.window or wanted)

    def url(self) -> str:
        return self.address.native("/api/chat")

    def decoder(self) -> "OllamaDecoder":
        return OllamaDecoder()

    def body(self, request: ChatRequest) -> Json:
        options = {
            "num_ctx": self.requested_window,
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
        }
        body = {
            "model": self.settings.name,
            "messages": self._entries(self._history(request)),
            "options": self._dialect.accepted(options),
            # Left to itself, Ollama makes room by dropping the start of the conversation, before or while it answers.
            "truncate": False,
            "shift": False,
            "format": request.answer_schema,
            "think": self._think(request),
            "tools": [{"type": "function", "function": vars(tool)} for tool in request.tools] or None,
        }
        return self._dialect.accepted(body)

    def _learn_wording(self, report: ErrorReport, body: Json) -> None:
        self._dialect.learn(report, body, [] if body.get("think") else ["think"])

    def data_to_keep(self, message: Message, stream: ReplyBuilder) -> Json:
        self._recent_reasoning.add(message, "".join(stream.reasoning_field))
        return {}

    def _think(self, request: ChatRequest) -> bool | str | None:
        if request.skip_reasoning or self.settings.effort == "none":
            return None if self.facts.thinks is False else False
        return self.settings.effort

    def _entries(self, messages: Sequence[Message]) -> list[Json]:
        names = {call.id: call.name for message in messages for call in message.calls}
        entries = []
        asked_at = max((place for place, message in enumerate(messages) if message.role == "user"), default=-1)
        for place, message in enumerate(messages):
            entry: Json = {"role": message.role, "content": message.content}
            # Within a tool loop, a thinking model goes on from its own reasoning.
            if place > asked_at and (thinking := self._recent_reasoning.behind(message)):
                entry["thinking"] = thinking
            if message.images:
                entry["images"] = [image.data for image in message.images]
            if message.call_id is not None:
                entry |= {"tool_call_id": message.call_id, "tool_name": names.get(message.call_id, "")}
            if message.calls:
                entry["tool_calls"] = [
                    {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
                    for call in message.calls
                ]
            entries.append(entry)
        return entries


class OllamaDecoder(LineDecoder):
    def _read_line(self, line: str, *, complete: bool) -> Iterator[StreamEvent]:
        chunk = parse(line)
        if not isinstance(chunk, dict):
            # Half an object at the very end is a break, not a bad format.
            if line and (complete or not line.startswith("{")):
                yield self._unreadable(line)
            return
        if chunk.get("error"):
            yield read_error_report(chunk)
            return
        message = mapping(chunk.get("message"))
        if thinking := string(message.get("thinking")):
            yield ReasoningDelta(thinking)
        if text := string(message.get("content")):
            yield TextDelta(text)
        for call in mappings(message.get("tool_calls")):
            yield replace(read_call(call), whole=True)
        if chunk.get("done"):
            self.ended = True
            written, nanoseconds = count(chunk.get("eval_count")), count(chunk.get("eval_duration"))
            rate = written / nanoseconds * 1e9 if written and nanoseconds else None
            yield Finish(cut_off=chunk.get("done_reason") == "length", tokens_per_second=rate)
            if written is not None:
                yield Usage(count(chunk.get("prompt_eval_count")) or 0, written)
