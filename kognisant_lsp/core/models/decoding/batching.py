"""Joins the deltas that arrive together, so that a fast stream costs less for each token and a slow one no time."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import groupby

from kognisant_lsp.core.base.messages import Delta, ReasoningDelta, TextDelta
from kognisant_lsp.core.models.decoding.events import StreamEvent

_MOST_JOINED_CHARACTERS = 500
"""Well below the size of piece that the guard against repetition takes for finished text."""


def with_texts_joined(events: list[StreamEvent]) -> Iterator[StreamEvent]:
    """The events, with neighbouring pieces of the answer, or of the reasoning, joined."""
    for kind, run in groupby(events, type):
        if kind is not TextDelta and kind is not ReasoningDelta:
            yield from run
            continue
        text = ""
        for event in run:
            piece: str = event.text  # type: ignore[union-attr]
            if text and len(text) + len(piece) > _MOST_JOINED_CHARACTERS:
                yield kind(text)
                text = ""
            text += piece
        yield kind(text)


class DeltaBatcher:
    """Passes the first delta on at once, and the rest when the event loop is next free. `flush` ends a stream."""

    def __init__(self, on_delta: Callable[[Delta], None]) -> None:
        self._on_delta = on_delta
        self._kind: type[TextDelta | ReasoningDelta] = TextDelta
        self._texts: list[str] = []
        self._is_holding = False

    def add(self, delta: Delta) -> None:
        if not isinstance(delta, self._kind):
            self.flush()
        if self._is_holding and isinstance(delta, self._kind):
            self._texts.append(delta.text)
            return
        self._on_delta(delta)
        if isinstance(delta, TextDelta | ReasoningDelta):
            self._kind, self._is_holding = type(delta), True
            asyncio.get_running_loop().call_soon(self.flush)

    def flush(self) -> None:
        self._is_holding = False
        if self._texts:
            text, self._texts = "".join(self._texts), []
            self._on_delta(self._kind(text))
