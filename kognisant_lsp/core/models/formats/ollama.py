"""Decodes the lines of JSON that Ollama's `/api/chat` streams."""

from collections.abc import Iterator
from dataclasses import replace

from kognisant_lsp.core.base.messages import ReasoningDelta, TextDelta, Usage
from kognisant_lsp.core.models.decoding.events import Finish, LineDecoder, StreamEvent, read_call, read_error_report
from kognisant_lsp.core.models.decoding.loose_json import count, mapping, mappings, parse, string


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
