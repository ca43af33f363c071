"""OpenAI's Responses API. Nothing is stored at the provider, so each request carries the whole conversation."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kognisant_lsp.core.base.messages import (
    ChatRequest,
    ImagePart,
    Message,
    OpaquePart,
    ReasoningDelta,
    TextDelta,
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
from kognisant_lsp.core.models.formats.interface import ApiFormat, Json
from kognisant_lsp.core.models.formats.replay import in_written_order, plain_name
from kognisant_lsp.core.models.servers.probe import (
    ServerFacts,
    ServerProbe,
    probe_any_server,
    probe_model_list,
    with_loaded_window,
)

_LEAST_OUTPUT_TOKENS = 16
_OPTIONAL_FIELDS = ("include", "temperature", "prompt_cache_key", "chat_template_kwargs")
_PASSING_FAULTS = ("", "error", "server_error", "server_is_overloaded", "rate_limit_exceeded", "too_many_requests")


class ResponsesFormat(ApiFormat):
    async def probe(self, server_probe: ServerProbe) -> ServerFacts:
        name = self.settings.name
        if self.settings.provider:
            return await probe_model_list(server_probe, name)
        return await with_loaded_window(server_probe, name, await probe_any_server(server_probe, name))

    def url(self) -> str:
        return self.address.versioned("/responses", add_version=self.facts.add_version)

    def decoder(self) -> "ResponsesDecoder":
        return ResponsesDecoder()

    def body(self, request: ChatRequest) -> Json:
        reasoning = self._dialect.accepted({"effort": self.settings.effort, "summary": "auto"})
        body = {
            "model": self.settings.name,
            "input": [item for message in self._history(request) for item in self._items(message)],
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "reasoning": reasoning or None,
            "max_output_tokens": max(self._dialect.limited(request.max_tokens), _LEAST_OUTPUT_TOKENS),
            "prompt_cache_key": _cache_key(request.messages),
            "temperature": request.temperature,
            # Strict mode, the default here, would make every optional argument compulsory.
            "tools": [{"type": "function", **vars(tool), "strict": False} for tool in request.tools] or None,
        }
        if schema := request.answer_schema:
            body["text"] = {"format": {"type": "json_schema", "name": "step", "schema": schema, "strict": False}}
        return self._dialect.accepted(body | self._template_switches(request))

    def data_to_keep(self, message: Message, stream: ReplyBuilder) -> Json:
        items = stream.opaque_items
        if any("signed" in item for item in items):
            return {"items": items}
        # An item's id is accepted only together with the reasoning that led to it.
        return {"items": [item | {"id": None} for item in items]} if any(item.get("phase") for item in items) else {}

    def _learn_wording(self, report: ErrorReport, body: Json) -> None:
        self._dialect.learn(report, body, _OPTIONAL_FIELDS)
        if not report.is_bad_request:
            return
        said = f"{report.field} {report.message}".lower()
        # Older models do not reason, and an organisation that is not verified gets no summaries.
        if "reasoning" in said and ("effort" not in said or not self.settings.effort):
            self._dialect.refused_fields.add("summary")
        if "max_output_tokens" in said:
            self._dialect.learn_output_limit(report, body["max_output_tokens"])

    def _items(self, message: Message) -> Iterator[Json]:
        if message.role == "assistant":
            for item, value in in_written_order(message, mappings(self._kept_data(message).get("items"))):
                yield _assistant_item(item, value)
        elif message.role == "tool":
            call_id = plain_name(message.call_id or "")
            yield {"type": "function_call_output", "call_id": call_id, "output": _content(message)}
        else:
            # The `instructions` field would land after the input, where it is never cached.
            is_developer = message.role == "system" and not self.facts.runs_models_itself
            yield {"role": "developer" if is_developer else message.role, "content": _content(message)}


def _assistant_item(item: Json, value: str | ToolCall | None) -> Json:
    if value is None:
        return mapping(item["signed"])
    marks = {name: item[name] for name in ("id", "phase") if item.get(name)}
    if isinstance(value, ToolCall):
        call = {"call_id": plain_name(value.id), "name": plain_name(value.name), "arguments": compact(value.arguments)}
        return {"type": "function_call", **call, **marks}
    if "id" not in marks:
        return {"type": "message", "role": "assistant", "content": value, **marks}
    content = [{"type": "output_text", "text": value, "annotations": []}]
    return {"type": "message", "role": "assistant", "status": "completed", "content": content, **marks}


def _content(message: Message) -> str | list[Json]:
    if not message.images:
        return message.content
    return [
        {"type": "input_image", "image_url": part.data_url, "detail": "auto"}
        if isinstance(part, ImagePart)
        else {"type": "input_text", "text": part.text}
        for part in message.parts
        if not isinstance(part, OpaquePart)
    ]


def _cache_key(messages: Sequence[Message]) -> str:
    """A key that is the same for a whole conversation, so that its requests reach the machine that has it cached."""
    opening = next((message.content for message in messages if message.role == "user"), "")
    return hashlib.sha256(opening.encode(errors="replace")).hexdigest()[:32]


class ResponsesDecoder(EventStreamDecoder):
    def __init__(self) -> None:
        super().__init__()
        self._call_ids: list[str] = []
        self._call_at: dict[int | None, int] = {}
        """The number of the latest call at each place in the output. llama.cpp gives no places."""
        self._streamed_calls: set[int] = set()
        self._text_length = 0
        self._has_text = False

    def _read_chunk(self, chunk: Json) -> Iterator[StreamEvent]:
        text, place = string(chunk.get("delta")), count(chunk.get("output_index"))
        match string(chunk.get("type")).removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                yield self._text(text)
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                yield ReasoningDelta(text)
            case "reasoning_summary_text.done":
                yield ReasoningDelta("\n\n")
            case "function_call_arguments.delta" if text and place in self._call_at:
                self._streamed_calls.add(self._call_at[place])
                yield CallFragment(self._call_at[place], "", "", text)
            case "output_item.added" if mapping(chunk.get("item")).get("type") == "function_call":
                yield self._open_call(place, chunk["item"])
            case "output_item.done":
                yield from self._close_item(place, mapping(chunk.get("item")))
            case "completed" | "incomplete" | "failed":
                self.ended = True
                yield from _read_ending(mapping(chunk.get("response")), has_failed=chunk["type"].endswith("failed"))
            case kind if kind == "error" or chunk.get("error"):
                yield _read_failure(chunk)
            case _:
                yield SignOfLife()

    def _text(self, text: str) -> TextDelta:
        if self._has_text and not self._text_length and text:  # Each message of a reply is a paragraph of its own.
            text = f"\n\n{text}"
        self._text_length += len(text)
        self._has_text |= bool(text)
        return TextDelta(text)

    def _open_call(self, place: int | None, item: Json) -> CallFragment:
        self._call_at[place] = len(self._call_ids)
        self._call_ids.append(string(item.get("call_id")))
        return CallFragment(self._call_at[place], self._call_ids[-1], string(item.get("name")), "")

    def _close_item(self, place: int | None, item: Json) -> Iterator[StreamEvent]:
        match item.get("type"):
            case "reasoning" if item.get("encrypted_content"):
                signed = {name: item.get(name) for name in ("type", "id", "encrypted_content")}
                yield OpaqueItems([{"signed": signed | {"summary": mappings(item.get("summary"))}}])
            case "message":
                if not self._text_length:  # Some gateways send no deltas.
                    yield self._text("".join(string(part.get("text")) for part in mappings(item.get("content"))))
                yield OpaqueItems([{"length": self._text_length, "id": item.get("id"), "phase": item.get("phase")}])
                self._text_length = 0
            case "function_call":
                if (call_id := string(item.get("call_id"))) not in self._call_ids:
                    yield self._open_call(place, item)
                if (number := self._call_ids.index(call_id)) not in self._streamed_calls:
                    yield CallFragment(number, "", "", string(item.get("arguments")))
                yield OpaqueItems([{"id": item.get("id")}])
            case _:
                yield SignOfLife()


def _read_ending(response: Json, *, has_failed: bool) -> Iterator[StreamEvent]:
    reason = mapping(response.get("incomplete_details")).get("reason")
    if has_failed:
        yield _read_failure(mapping(response.get("error")) or {"message": "the reply failed"})
    elif reason == "content_filter":
        yield declined("its content filter stopped the reply")
    else:
        yield Finish(cut_off=bool(reason) or response.get("status") == "incomplete")
    usage = mapping(response.get("usage"))
    if prompt := count(usage.get("input_tokens")):
        details = mapping(usage.get("input_tokens_details"))
        read, written = (count(details.get(name)) or 0 for name in ("cached_tokens", "cache_write_tokens"))
        yield Usage(prompt, count(usage.get("output_tokens")) or 0, read, written)


def _read_failure(error: Json) -> ErrorReport:
    """Read an error inside a stream. It has no status, so its code tells whether trying again may help."""
    report = read_error_report(error)
    if report.status or report.code.partition(" ")[0] in _PASSING_FAULTS:
        return report
    return replace(report, status=400)
