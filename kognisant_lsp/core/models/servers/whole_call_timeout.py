"""How long a model may be silent on a server that says nothing while a tool call is being written."""

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.messages import ChatRequest

_CHUNKS_TO_MEASURE = 8


class WholeCallTimeout:
    """The request's silence, plus the time that the longest possible call would take to write."""

    def __init__(self, request: ChatRequest, tokens_per_second: float | None, clock: Clock) -> None:
        self._request = request
        self._rate = tokens_per_second
        self._clock = clock
        self._chunks = -1  # The first question comes before any chunk.
        self._first_chunk_at = 0.0

    def __call__(self) -> float:
        silence, tokens = self._request.silence_seconds, self._request.max_tokens
        if self._rate:
            return silence + tokens / self._rate
        # Until a reply has ended and told the rate, this stream's own pace stands in: a chunk is about a token.
        self._chunks += 1
        if self._chunks == 1:
            self._first_chunk_at = self._clock.monotonic()
        if self._chunks < _CHUNKS_TO_MEASURE:
            return 2 * silence
        seconds_per_token = (self._clock.monotonic() - self._first_chunk_at) / (self._chunks - 1)
        return silence + max(silence, tokens * seconds_per_token)
