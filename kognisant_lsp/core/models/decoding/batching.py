"""Joins the deltas that arrive together, so that a fast stream costs less for each token and a slow one no time."""

import asyncio
from collections.abc import Callable

from kognisant_lsp.core.base.messages import Delta, ReasoningDelta, TextDelta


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
