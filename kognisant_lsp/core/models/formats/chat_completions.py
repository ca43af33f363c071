"""OpenAI's chat completions API, which most servers speak."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from kognisant_lsp.core.base.messages import (
    ChatRequest,
    ImagePart,
    Message,
    OpaquePart,
    ReasoningDelta,
    TextDelta,
    Usage,
)
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import (
    ErrorReport,
    Finish,
    OpaqueItems,
    PromptProgress,
    StreamEvent,
    read_call,
    read_error_report,
)
from kognisant_lsp.core.models.decoding.lines import EventStreamDecoder
from kognisant_lsp.core.models.decoding.loose_json import compact, count, mapping, mappings, string
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.interface import ApiFormat, Json
from kognisant_lsp.core.models.formats.recent_reasoning import RecentReasoning
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.probe import ServerFacts, ServerProbe, probe_any_server, with_loaded_window

_OPTIONAL_FIELDS = (
    "stream_options",
    "return_progress",
    "chat_template_kwargs",
    "reasoning_effort",
    "temperature",
    "response_format",
)
_RETURNED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_CUT_OFF = ("length", "max_tokens", "model_length")


class ChatCompletionsFormat(ApiFormat):
    def __init__(self, settings: ModelSettings, address: Address) -> None:
        super().__init__(settings, address)
        self._recent_reasoning = RecentReasoning()
        # A head start for well-known hosts. Behind a gateway, the same is learnt from the refusals.
        domain = ".".join(address.host.split(".")[-2:])
        self._limit_field = "max_completion_tokens" if domain == "openai.com" else "max_tokens"
        self._wants_reasoning_back = domain in ("deepseek.com", "moonshot.ai", "moonshot.cn", "kimi.com")
        if domain == "mistral.ai":
            self._dialect.history_rules |= {"short_ids", "no_user_after_tool"}

    async def probe(self, server_probe: ServerProbe) -> ServerFacts:
        facts = await probe_any_server(server_probe, self.settings.name)
        return await with_loaded_window(server_probe, self.settings.name, facts)

    def url(self) -> str:
        return self.address.versioned("/chat/completions", add_version=self.facts.add_version)

    def decoder(self) -> "ChatCompletionsDecoder":
        return ChatCompletionsDecoder()

    def body(self, request: ChatRequest) -> Json:
        messages = self._dialect.arranged(_with_images_after_results(request.messages))
        body: Json = {
            "model": self.settings.name,
            "messages": [self._entry(message) for message in messages],
            "stream": True,
            "stream_options": {"include_usage": True},
            self._limit_field: self._dialect.limited(request.max_tokens),
            "temperature": request.temperature,
            "tools": [{"type": "function", "function": vars(tool)} for tool in request.tools] or None,
        }
        if schema := request.answer_schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "step", "schema": schema}}
        if self.facts.kind == "llama.cpp":
            body["return_progress"] = True  # A long prompt on a CPU would otherwise look like silence.
        return self._dialect.accepted(body | self._reasoning_fields(request))

    def learn(self, report: ErrorReport, body: Json) -> None:
        self._dialect.learn(report, body, _OPTIONAL_FIELDS)
        if not report.is_bad_request:
            return
        said = report.message.lower()
        if "include_usage" in said:
            self._dialect.refused_fields.add("stream_options")
        for name in _RETURNED_FIELDS:
            if name not in said:
                continue
            if name == "reasoning_content" and not self._wants_reasoning_back:
                self._wants_reasoning_back = True
            elif not re.search(r"missing|must be passed|required", said):
                self._dialect.refused_fields.add(name)
        if self._limit_field in body and self._limit_field in said:
            states_limit = self._dialect.learn_output_limit(report, body[self._limit_field])
            if not states_limit and re.search(
                r"max_completion_tokens|support|unknown|unrecognized|not permitted", said
            ):
                self._limit_field = "max_completion_tokens"

    def data_to_keep(self, message: Message, stream: ReplyBuilder) -> Json:
        if not message.calls:
            return {}
        data: Json = {
            "reasoning_details": _joined(stream.opaque_items),
            "extra_content": stream.native_calls.extra_content,
        }
        reasoning = "".join(stream.reasoning_field)
        if self._wants_reasoning_back:
            data["reasoning_content"] = reasoning
        else:  # It stays out of the history unless the provider proves to want it.
            self._recent_reasoning.add(message, reasoning)
        return {name: value for name, value in data.items() if value}

    def _reasoning_fields(self, request: ChatRequest) -> Json:
        if not request.skip_reasoning or self.facts.thinks is False:
            return {}
        if self.facts.kind == "ollama":
            return {"reasoning_effort": "none"}
        return {"chat_template_kwargs": {"enable_thinking": False}}

    def _entry(self, message: Message) -> Json:
        entry: Json = {"role": message.role, "content": _content(message)}
        if message.call_id is not None:
            entry["tool_call_id"] = self._wire_id(message.call_id)
        if message.calls:
            entry |= self._fields_to_return(message)
            extra_content = mapping(entry.pop("extra_content", None))
            entry["tool_calls"] = [
                {
                    "id": self._wire_id(call.id),
                    "type": "function",
                    "function": {"name": call.name, "arguments": compact(call.arguments)},
                    **({"extra_content": extra_content[call.id]} if call.id in extra_content else {}),
                }
                for call in message.calls
            ]
        return entry

    def _fields_to_return(self, message: Message) -> Json:
        """The fields that the provider wants back with a message that made calls."""
        kept = self._kept_data(message)
        data = {name: kept.get(name) for name in ("reasoning_details", "extra_content")}
        if self._wants_reasoning_back:
            # A call that another model made has none, yet the field may not be empty.
            data["reasoning_content"] = kept.get("reasoning_content") or self._recent_reasoning.behind(message) or " "
        return self._dialect.accepted(data)

    def _wire_id(self, call_id: str) -> str:
        if "short_ids" not in self._dialect.history_rules or re.fullmatch(r"[A-Za-z0-9]{9}", call_id):
            return call_id
        # Derived and not drawn, so that a call has the same id in every request.
        return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]


def _content(message: Message) -> str | list[Json]:
    if not message.images:
        return message.content
    return [
        {"type": "image_url", "image_url": {"url": part.data_url}}
        if isinstance(part, ImagePart)
        else {"type": "text", "text": part.text}
        for part in message.parts
        if not isinstance(part, OpaquePart)
    ]


def _with_images_after_results(messages: Sequence[Message]) -> list[Message]:
    """Move the images of each step's results to a user message after them, since a result may hold only text."""
    moved: list[Message] = []
    images: list[ImagePart] = []
    for position, message in enumerate(messages, 1):
        if message.role == "tool" and message.images:
            images += message.images
            message = Message("tool", message.content or "The image follows.", call_id=message.call_id)
        moved.append(message)
        if images and (position == len(messages) or messages[position].role != "tool"):
            moved.append(Message("user", ["The images from those results:", *images]))
            images = []
    return moved


def _joined(fragments: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join reasoning blocks that OpenRouter streamed in fragments, since it checks a signature against the whole."""
    runs: list[list[dict[str, Any]]] = []
    for fragment in fragments:
        continues = runs and all(runs[-1][0].get(key) == fragment.get(key) for key in ("type", "index"))
        if continues and "data" not in fragment:
            runs[-1].append(fragment)
        else:
            runs.append([fragment])
    blocks = []
    for run in runs:
        block = {key: value for fragment in run for key, value in fragment.items() if value not in (None, "")}
        for key in block.keys() & {"text", "summary"}:
            block[key] = "".join(string(fragment.get(key)) for fragment in run)
        blocks.append(block)
    return blocks


class ChatCompletionsDecoder(EventStreamDecoder):
    def _is_whole_reply(self, body: Json) -> bool:
        return bool(body.get("choices"))

    def _read_chunk(self, chunk: dict[str, Any]) -> Iterator[StreamEvent]:
        if chunk.get("error") or chunk.get("object") == "error":
            yield read_error_report(chunk)
            return
        progress = mapping(chunk.get("prompt_progress"))
        if total := count(progress.get("total")):
            yield PromptProgress(count(progress.get("processed")) or 0, total)
        for choice in mappings(chunk.get("choices"))[:1]:
            yield from _read_delta(mapping(choice.get("delta") or choice.get("message")))
            reason = string(choice.get("finish_reason"))
            if choice.get("error"):
                yield read_error_report(choice)
            elif reason in ("error", "insufficient_system_resource"):
                yield ErrorReport(None, f"the reply ended with {reason}")
            elif reason == "content_filter":
                yield ErrorReport(400, "its content filter stopped the reply")
            elif reason:
                self._finished = True
                yield Finish(cut_off=reason in _CUT_OFF)
        usage = mapping(chunk.get("usage") or mapping(chunk.get("x_groq")).get("usage"))
        if prompt_tokens := count(usage.get("prompt_tokens")):
            yield Usage(prompt_tokens, count(usage.get("completion_tokens")) or 0)


def _read_delta(delta: dict[str, Any]) -> Iterator[StreamEvent]:
    if len(delta) == 1 and (text := string(delta.get("content"))):  # Nearly every chunk.
        yield TextDelta(text)
        return
    # Only the first that has text: some hosts send the same reasoning under two names.
    if reasoning := next(filter(None, (string(delta.get(name)) for name in _REASONING_FIELDS)), ""):
        yield ReasoningDelta(reasoning)
    if details := mappings(delta.get("reasoning_details")):
        yield OpaqueItems(details)
    if text := string(delta.get("content")) or string(delta.get("refusal")):
        yield TextDelta(text)
    for part in mappings(delta.get("content")):  # Mistral
        thinking = part.get("thinking")
        if thought := string(thinking) or "".join(string(inner.get("text")) for inner in mappings(thinking)):
            yield ReasoningDelta(thought)
        elif text := string(part.get("text")):
            yield TextDelta(text)
    yield from map(read_call, mappings(delta.get("tool_calls")))
