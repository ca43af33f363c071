"""Anthropic's Messages API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from kognisant_lsp.core.base.messages import (
    ChatRequest,
    ImagePart,
    Message,
    ReasoningDelta,
    TextDelta,
    TextPart,
    ToolCall,
    Usage,
)
from kognisant_lsp.core.models.decoding.events import (
    CallFragment,
    ErrorReport,
    Finish,
    OpaqueItems,
    SignOfLife,
    StreamEvent,
    declined,
    read_error_report,
)
from kognisant_lsp.core.models.decoding.lines import EventStreamDecoder
from kognisant_lsp.core.models.decoding.loose_json import compact, count, mapping, mappings, string
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.decoding.surrogates import mend
from kognisant_lsp.core.models.formats.interface import ApiFormat, Json
from kognisant_lsp.core.models.formats.replay import in_written_order, plain_name
from kognisant_lsp.core.models.servers.endpoint import bearer_header
from kognisant_lsp.core.models.servers.probe import ServerFacts, ServerProbe, probe_any_server, with_loaded_window

VERSION = "2026-10-21"
BINDING_BETA = "thinking-binding-controls-2026-08-01"
_CACHE_MARK = {"type": "ephemeral"}
_THINKING_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 6144}
_LARGEST_THINKING_BUDGET = 12_288
_OPTIONAL_INNER_FIELDS = ("block_binding", "display", "eager_input_streaming", "cache_control")
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")
_STATUSES = {"invalid_request_error": 400, "authentication_error": 401, "billing_error": 402, "rate_limit_error": 429}


class AnthropicFormat(ApiFormat):
    _thinks_on_a_budget = False
    """Whether the model is an older one, which takes a number of tokens to think in and no effort."""

    async def probe(self, server_probe: ServerProbe) -> ServerFacts:
        name = self.settings.name
        described = await server_probe.get(self.address.versioned(f"/models/{quote(name, safe='')}"))
        if "max_input_tokens" not in described and not self.settings.provider:
            return await with_loaded_window(server_probe, name, await probe_any_server(server_probe, name))
        capabilities = mapping(described.get("capabilities"))
        thinking = mapping(capabilities.get("thinking"))
        self._thinks_on_a_budget = mapping(mapping(thinking.get("types")).get("adaptive")).get("supported") is False
        return ServerFacts(
            window=count(described.get("max_input_tokens")),
            output_limit=count(described.get("max_tokens")),
            thinks=thinking.get("supported"),
            sees_images=mapping(capabilities.get("image_input")).get("supported"),
        )

    def url(self) -> str:
        return self.address.versioned("/messages")

    def headers(self, key: str) -> dict[str, str]:
        headers = {"x-api-key": key, "anthropic-version": VERSION}
        if self.facts.settled and "block_binding" in self._adaptive_thinking():
            headers["anthropic-beta"] = BINDING_BETA
        # Other servers that speak this API are divided on which of the two headers holds the key.
        return headers if self.settings.provider == "anthropic" else headers | bearer_header(key)

    def decoder(self) -> "AnthropicDecoder":
        return AnthropicDecoder()

    def body(self, request: ChatRequest) -> Json:
        messages, limit = self._history(request), self._dialect.limited(request.max_tokens)
        system = [block for message in messages if message.role == "system" for block in _blocks(message)]
        entries = self._entries([message for message in messages if message.role != "system"])
        if "cache_control" not in self._dialect.refused_fields:
            # The system prompt's mark outlasts cuts. That of the step before is found however many calls came since.
            asked = [entry["content"] for entry in entries if entry["role"] == "user"]
            for blocks in filter(None, [system, *asked[-2:]]):
                blocks[-1]["cache_control"] = _CACHE_MARK
        tools = [
            # Without eager streaming, a long call arrives in one piece after a long silence.
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            | self._dialect.accepted({"eager_input_streaming": True})
            for tool in request.tools
        ]
        body = {
            "model": self.settings.name,
            "max_tokens": limit,
            "stream": True,
            "system": system or None,
            "messages": entries,
            "tools": tools or None,
            "thinking": self._budgeted_thinking(limit) or self._adaptive_thinking() or None,
            "output_config": self._output_config(request) or None,
            # This version of the API refuses a temperature, but local servers that imitate it do not.
            "temperature": request.temperature if self.facts.runs_models_itself else None,
        }
        return self._dialect.accepted(body | self._template_switches(request))

    def data_to_keep(self, message: Message, stream: ReplyBuilder) -> Json:
        return {"items": stream.opaque_items} if any("signed" in item for item in stream.opaque_items) else {}

    def _learn_wording(self, report: ErrorReport, body: Json) -> None:
        said = report.message.lower().replace("anthropic-beta", "block_binding").replace("beta flag", "block_binding")
        if report.is_bad_request and (inner := {name for name in _OPTIONAL_INNER_FIELDS if name in said}):
            self._dialect.refused_fields |= inner
        elif report.is_bad_request and "adaptive" in said:
            self._thinks_on_a_budget = True
        elif report.is_bad_request and "max_tokens" in said:
            self._dialect.learn_output_limit(report, body["max_tokens"])
        else:
            # The user's own effort is never dropped in silence.
            optional = ["temperature", "chat_template_kwargs"]
            self._dialect.learn(report, body, optional if self.settings.effort else [*optional, "thinking"])

    def _adaptive_thinking(self) -> Json:
        if self._thinks_on_a_budget or self.facts.thinks is False or self.facts.runs_models_itself:
            return {}
        if self.settings.effort == "none":
            return {"type": "disabled"}
        # Newer models tie each thinking block to all before it. This has them drop those that our cuts outdated.
        binding = {"prefix_mismatch_behavior": "drop_block"}
        return self._dialect.accepted({"type": "adaptive", "display": "summarized", "block_binding": binding})

    def _budgeted_thinking(self, limit: int) -> Json:
        effort = self.settings.effort
        if not self._thinks_on_a_budget or effort is None or effort == "none":
            return {}
        budget = min(_THINKING_BUDGETS.get(effort, _LARGEST_THINKING_BUDGET), limit * 3 // 4)
        return {"type": "enabled", "budget_tokens": budget} if budget >= _THINKING_BUDGETS["minimal"] else {}

    def _output_config(self, request: ChatRequest) -> Json:
        config: Json = {}
        if self.settings.effort not in (None, "none") and not self._thinks_on_a_budget:
            config["effort"] = "low" if self.settings.effort == "minimal" else self.settings.effort
        if request.answer_schema:
            config["format"] = {"type": "json_schema", "schema": request.answer_schema}
        return config

    def _entries(self, messages: Sequence[Message]) -> list[Json]:
        """The messages as turns that alternate. Results are blocks of the user's turn."""
        entries: list[Json] = []
        for message in messages:
            if message.role == "assistant":
                role, blocks = "assistant", list(self._assistant_blocks(message))
            elif message.role == "tool":
                result = {"type": "tool_result", "tool_use_id": plain_name(message.call_id or "")}
                role, blocks = "user", [result | {"content": _blocks(message)}]
            else:
                role, blocks = "user", _blocks(message)
            if entries and entries[-1]["role"] == role:
                entries[-1]["content"] += blocks
            else:
                entries.append({"role": role, "content": blocks})
        return entries

    def _assistant_blocks(self, message: Message) -> Iterator[Json]:
        for item, value in in_written_order(message, mappings(self._kept_data(message).get("items"))):
            if isinstance(value, ToolCall):
                yield {
                    "type": "tool_use",
                    "id": plain_name(value.id),
                    "name": plain_name(value.name),
                    "input": value.arguments,
                }
            else:
                yield item["signed"] if value is None else {"type": "text", "text": value}


def _blocks(message: Message) -> list[Json]:
    """The text and images of a message. The API refuses blank text, and a message with no blocks."""
    blocks: list[Json] = []
    for part in message.parts:
        if isinstance(part, ImagePart):
            source = {"type": "base64", "media_type": part.media_type, "data": part.data}
            blocks.append({"type": "image", "source": source})
        elif isinstance(part, TextPart) and part.text.strip():
            blocks.append({"type": "text", "text": part.text})
    return blocks or [{"type": "text", "text": "(empty)"}]


@dataclass
class _OpenBlock:
    start: Json
    pieces: list[str] = field(default_factory=list)
    signature: str = ""


class AnthropicDecoder(EventStreamDecoder):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, _OpenBlock] = {}
        self._counts: dict[str, int] = {}

    def _read_chunk(self, chunk: Json) -> Iterator[StreamEvent]:
        index = count(chunk.get("index")) or 0
        match chunk.get("type"):
            case "content_block_delta":
                yield self._read_delta(index, mapping(chunk.get("delta")))
            case "content_block_start":
                yield self._open_block(index, mapping(chunk.get("content_block")))
            case "content_block_stop" if index in self._blocks:
                yield from _close_block(index, self._blocks.pop(index))
            case "message_start":
                self._add_counts(mapping(chunk.get("message")))
                yield SignOfLife()
            case "message_delta":
                yield from self._read_ending(chunk)
            case "message_stop":
                self.ended = True
            case _ if chunk.get("error"):
                report = read_error_report(chunk)
                yield replace(report, status=report.status or _STATUSES.get(report.code))
            case _:
                yield SignOfLife()

    def _open_block(self, index: int, start: Json) -> StreamEvent:
        self._blocks[index] = _OpenBlock(start, signature=string(start.get("signature")))
        if start.get("type") == "tool_use":
            return CallFragment(index, string(start.get("id")), string(start.get("name")), "")
        return self._read_delta(index, start)

    def _read_delta(self, index: int, delta: Json) -> StreamEvent:
        block = self._blocks.get(index) or _OpenBlock({})
        if text := string(delta.get("text")):
            block.pieces.append(text)
            return TextDelta(text)
        if text := string(delta.get("thinking")):
            block.pieces.append(text)
            return ReasoningDelta(text)
        if block.start.get("type") == "tool_use" and (text := string(delta.get("partial_json"))):
            block.pieces.append(text)
            return CallFragment(index, "", "", text)
        if delta.get("type") == "signature_delta":
            block.signature = string(delta.get("signature"))
        return SignOfLife()

    def _add_counts(self, holder: Json) -> None:
        self._counts |= {name: value for name, value in mapping(holder.get("usage")).items() if count(value)}

    def _read_ending(self, chunk: Json) -> Iterator[StreamEvent]:
        self._add_counts(chunk)
        delta = mapping(chunk.get("delta"))
        if delta.get("stop_reason") == "refusal":
            yield declined(string(mapping(delta.get("stop_details")).get("explanation")) or "a safeguard stopped it")
        elif reason := delta.get("stop_reason"):
            self._finished = True
            yield Finish(cut_off=reason in _CUT_OFF)
        read, written = (self._counts.get(f"cache_{kind}_input_tokens", 0) for kind in ("read", "creation"))
        if prompt := self._counts.get("input_tokens", 0) + read + written:
            yield Usage(prompt, self._counts.get("output_tokens", 0), read, written)


def _close_block(index: int, block: _OpenBlock) -> Iterator[StreamEvent]:
    text = mend("".join(block.pieces))
    match block.start.get("type"):
        case "thinking" if block.signature:
            yield OpaqueItems([{"signed": {"type": "thinking", "thinking": text, "signature": block.signature}}])
        case "redacted_thinking":
            yield OpaqueItems([{"signed": block.start}])
        case "text":
            yield OpaqueItems([{"length": len(text)}])
        case "tool_use":
            if not text and block.start.get("input"):  # Some gateways send the arguments with the block's start.
                yield CallFragment(index, "", "", compact(block.start["input"]))
            yield OpaqueItems([{}])
