"""Decodes the server-sent events of an OpenAI-compatible chat completion."""

from collections.abc import Iterator
from typing import Any

from kognisant_lsp.core.base.messages import ReasoningDelta, TextDelta, Usage
from kognisant_lsp.core.models.decoding.events import (
    MAX_LINE_BYTES,
    ErrorReport,
    Finish,
    LineDecoder,
    PromptProgress,
    ReasoningDetails,
    StreamEvent,
    read_call,
    read_error_report,
)
from kognisant_lsp.core.models.decoding.loose_json import count, mapping, mappings, parse, string

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_CUT_OFF = ("length", "max_tokens", "model_length")


class ChatCompletionsDecoder(LineDecoder):
    def __init__(self) -> None:
        super().__init__()
        self._is_event_stream = False
        self._finished = False
        self._held: list[str] = []
        """An event's data that spans lines, or the whole body from a server that does not stream."""
        self._held_length = 0

    def _read_line(self, line: str, *, complete: bool) -> Iterator[StreamEvent]:
        if not line and not self._held:
            return
        field, _, value = line.partition(":")
        if field in ("data", "error"):
            self._is_event_stream = True
            yield from self._read_data(value.strip(), is_error=field == "error")
        elif line and not self._is_event_stream and field not in ("", "event", "id", "retry"):
            self._hold(line)
        if self._held_length > MAX_LINE_BYTES:
            yield self._unreadable(f"an event of more than {MAX_LINE_BYTES:,} characters")
        elif self._held and (not complete or (self._is_event_stream and not line)):
            yield from self._read_held(complete=complete)

    def _read_data(self, data: str, *, is_error: bool) -> Iterator[StreamEvent]:
        if data == "[DONE]":
            if self._held:
                yield from self._read_held(complete=True)
            if not self._finished and not self.ended:
                yield Finish()
            self.ended = True
        elif is_error:
            yield read_error_report(parse(data) or data)
        elif not self._held and isinstance(chunk := parse(data), dict):
            yield from self._read_chunk(chunk)
        elif data:
            self._hold(data)

    def _hold(self, text: str) -> None:
        self._held.append(text)
        self._held_length += len(text)

    def _read_held(self, *, complete: bool) -> Iterator[StreamEvent]:
        text, self._held, self._held_length = "\n".join(self._held), [], 0
        value = parse(text)
        chunk = next(iter(mappings(value)), mapping(value))
        if chunk and (self._is_event_stream or chunk.get("choices") or chunk.get("error")):
            yield from self._read_chunk(chunk)
            if not self._is_event_stream and not self._finished and not chunk.get("error"):
                yield Finish()
        elif complete or not self._is_event_stream:  # Half an event at the very end is a break, not a bad format.
            yield self._unreadable(text)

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
        yield ReasoningDetails(details)
    if text := string(delta.get("content")) or string(delta.get("refusal")):
        yield TextDelta(text)
    for part in mappings(delta.get("content")):  # Mistral
        thinking = part.get("thinking")
        if thought := string(thinking) or "".join(string(inner.get("text")) for inner in mappings(thinking)):
            yield ReasoningDelta(thought)
        elif text := string(part.get("text")):
            yield TextDelta(text)
    yield from map(read_call, mappings(delta.get("tool_calls")))
