"""OpenAI's chat completions API, which most servers speak."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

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
    declined,
    read_call,
    read_error_report,
)
from kognisant_lsp.core.models.decoding.lines import EventStreamDecoder
from kognisant_lsp.core.models.decoding.loose_json import compact, count, mapping, mappings, string
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.interface import ApiFormat, Json
from kognisant_lsp.core.models.formats.recent_reasoning import RecentReasoning
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.probe import (
    ServerFacts,
    ServerProbe,
    probe_any_server,
    probe_model_list,
    with_loaded_window,
)

_OPTIONAL_FIELDS = (
    "stream_options",
    "return_progress",
    "chat_template_kwargs",
    "extra_body",
    "temperature",
    "response_format",
)
_RETURNED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_STAND_IN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_CUT_OFF = ("length", "max_tokens", "model_length")


class ChatCompletionsFormat(ApiFormat):
    def __init__(self, settings: ModelSettings, address: Address) -> None:
        super().__init__(settings, address)
        self._recent_reasoning = RecentReasoning()
        # A head start for known providers. Behind a gateway, the same is learnt from the refusals.
        provider = settings.provider
        self._limit_field = "max_completion_tokens" if provider in ("openai", "azure") else "max_tokens"
        self._wants_reasoning_back = provider in ("deepseek", "moonshot")
        self._wants_signed_calls = provider == "gemini"
        if provider == "mistral":
            self._dialect.history_rules |= {"short_ids", "no_user_after_tool"}

    async def probe(self, server_probe: ServerProbe) -> ServerFacts:
        name = self.settings.name
        if self.settings.provider == "gemini":
            return await self._probe_gemini(server_probe)
        if self.settings.provider:
            return await probe_model_list(server_probe, name)
        return await with_loaded_window(server_probe, name, await probe_any_server(server_probe, name))

    def url(self) -> str:
        return self.address.versioned("/chat/completions", add_version=self.facts.add_version)

    def decoder(self) -> "ChatCompletionsDecoder":
        return ChatCompletionsDecoder()

    def body(self, request: ChatRequest) -> Json:
        messages = self._history(replace(request, messages=_with_images_after_results(request.messages)))
        entries = [self._entry(message) for message in messages]
        if self._needs_cache_marks():
            _mark_for_caching(entries)
        body: Json = {
            "model": self.settings.name,
            "messages": entries,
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

    def _learn_wording(self, report: ErrorReport, body: Json) -> None:
        # The user's own effort is never dropped in silence.
        optional = _OPTIONAL_FIELDS if self.settings.effort else (*_OPTIONAL_FIELDS, "reasoning_effort")
        self._dialect.learn(report, body, optional)
        if not report.is_bad_request:
            return
        said = report.message.lower()
        if "include_usage" in said:
            self._dialect.refused_fields.add("stream_options")
        if "cache_control" in said or re.search(r"content.{0,40}(must|should) be a (valid )?string", said):
            self._dialect.refused_fields.add("cache_control")
        if "include_thoughts" in said or "thinking_config" in said:
            self._dialect.refused_fields.add("extra_body")
        self._wants_signed_calls |= "thought_signature" in said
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

    async def _probe_gemini(self, server_probe: ServerProbe) -> ServerFacts:
        """Ask Gemini's own API, since its OpenAI-style list gives no limits."""
        native = ServerProbe(server_probe.endpoint.with_api_headers(lambda key: {"x-goog-api-key": key}))
        name = quote(self.settings.name.removeprefix("models/"), safe="")
        described = await native.get(self.address.versioned(f"/models/{name}").replace("/openai/models/", "/models/"))
        window, limit = count(described.get("inputTokenLimit")), count(described.get("outputTokenLimit"))
        return native.conclude(ServerFacts(window=window, output_limit=limit, thinks=described.get("thinking")))

    def _reasoning_fields(self, request: ChatRequest) -> Json:
        if switches := self._template_switches(request):
            # Ollama and LM Studio ignore a template's switches, and obey an effort.
            return {"reasoning_effort": "none"} if self.facts.kind in ("ollama", "lmstudio") else switches
        if effort := self.settings.effort:
            is_openrouter = self.settings.provider == "openrouter"
            return {"reasoning": {"effort": effort}} if is_openrouter else {"reasoning_effort": effort}
        if self.settings.provider == "gemini" and self.facts.thinks:  # It refuses this together with an effort.
            return {"extra_body": {"google": {"thinking_config": {"include_thoughts": True}}}}
        return {}

    def _needs_cache_marks(self) -> bool:
        """Whether the model's prompts are cached only on request, as Claude's and Alibaba's are."""
        if self.facts.runs_models_itself or "cache_control" in self._dialect.refused_fields:
            return False
        name = self.settings.name.lower()
        return "claude-" in name or (self.settings.provider == "openrouter" and name.startswith("qwen/"))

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
        if self._wants_signed_calls:  # Gemini wants the first call of a step signed, even if another model made it.
            data["extra_content"] = {message.calls[0].id: _STAND_IN_SIGNATURE} | mapping(data["extra_content"])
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


def _mark_for_caching(entries: list[Json]) -> None:
    """Mark the system prompt, which outlasts cuts, and the end of the conversation."""
    markable = [entry for entry in entries if entry["role"] != "assistant" and entry["content"]]
    for entry in [*markable[:1], *markable[-1:]]:
        if isinstance(entry["content"], str):
            entry["content"] = [{"type": "text", "text": entry["content"]}]
        entry["content"][-1]["cache_control"] = {"type": "ephemeral"}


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
    _is_in_thought = False

    def _is_whole_reply(self, body: Json) -> bool:
        return bool(body.get("choices"))

    def _read_chunk(self, chunk: dict[str, Any]) -> Iterator[StreamEvent]:
        if not self._is_in_thought and (text := _text_alone(chunk)):
            yield TextDelta(text)
            return
        if chunk.get("error") or chunk.get("object") == "error":
            yield read_error_report(chunk)
            return
        progress = mapping(chunk.get("prompt_progress"))
        if total := count(progress.get("total")):
            yield PromptProgress(count(progress.get("processed")) or 0, total)
        for choice in mappings(chunk.get("choices"))[:1]:
            yield from _read_delta(self._without_thought_tags(mapping(choice.get("delta") or choice.get("message"))))
            reason = string(choice.get("finish_reason"))
            if choice.get("error"):
                yield read_error_report(choice)
            elif reason in ("error", "insufficient_system_resource"):
                yield ErrorReport(None, f"the reply ended with {reason}")
            elif reason.startswith("content_filter"):
                yield declined("its content filter stopped the reply")
            elif reason:
                self._finished = True
                yield Finish(cut_off=reason in _CUT_OFF)
        usage = mapping(chunk.get("usage") or mapping(chunk.get("x_groq")).get("usage"))
        if prompt_tokens := count(usage.get("prompt_tokens")):
            details = mapping(usage.get("prompt_tokens_details"))
            # Gemini and xAI count reasoning only in the total.
            output = max(
                count(usage.get("completion_tokens")) or 0, (count(usage.get("total_tokens")) or 0) - prompt_tokens
            )
            cached = count(details.get("cached_tokens")) or count(usage.get("prompt_cache_hit_tokens")) or 0
            yield Usage(prompt_tokens, output, cached, count(details.get("cache_write_tokens")) or 0)

    def _without_thought_tags(self, delta: Json) -> Json:
        """The delta with Gemini's thoughts, which it sends as flagged content in tags, moved to `reasoning`."""
        if "extra_content" in delta and mapping(mapping(delta["extra_content"]).get("google")).get("thought") is True:
            thought, end, answer = string(delta.get("content")).removeprefix("<thought>").partition("</thought>")
            self._is_in_thought = not end
            return delta | {"reasoning": thought, "content": answer}
        if self._is_in_thought and (text := string(delta.get("content"))):
            self._is_in_thought = False
            return delta | {"content": text.removeprefix("</thought>")}
        return delta


def _text_alone(chunk: Json) -> str:
    """The text of a chunk that says nothing else, as nearly every chunk does."""
    try:
        (choice,) = chunk["choices"]
        text = choice["delta"]["content"]
    except (KeyError, TypeError, ValueError):
        return ""
    has_more = len(choice["delta"]) > 1 or choice.get("finish_reason") or choice.get("error")
    return "" if has_more or chunk.get("usage") or chunk.get("error") or "x_groq" in chunk else string(text)


def _read_delta(delta: dict[str, Any]) -> Iterator[StreamEvent]:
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
