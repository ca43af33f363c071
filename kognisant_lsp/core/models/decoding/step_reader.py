"""Reads a reply that was written under the schema tool protocol."""

import json
import re

from kognisant_lsp.core.base.messages import TextDelta
from kognisant_lsp.core.models.decoding.events import CallFragment, StreamEvent

ANSWER_TOOL = "answer"
_CALL_OPENING = re.compile(r'\s*\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"arguments"\s*:\s*(?=\{)')
_ANSWER_OPENING = re.compile(r'\{\s*"text"\s*:\s*"')
_WHOLE_CHARACTERS = re.compile(r'(?:[^"\\]|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+')
_LONGEST_OPENING = 300


class StepReader:
    """Turns a step's JSON, as it streams, into the events of an ordinary reply. Any other text passes through."""

    def __init__(self) -> None:
        self._held = ""
        self._read = self._read_opening

    def feed(self, event: StreamEvent) -> list[StreamEvent]:
        if not isinstance(event, TextDelta):
            return [event]
        self._held += event.text
        return self._read()

    def flush(self) -> list[StreamEvent]:
        """What never became a step is given as a text call, which is read or refused as any other."""
        is_undecided = self._read in (self._read_opening, self._read_answer_opening)
        return [TextDelta(f"<tool_call>{self._held}")] if is_undecided and self._held.strip() else []

    def _read_opening(self) -> list[StreamEvent]:
        if self._held.strip() and not self._held.lstrip().startswith("{"):  # The server ignored the schema.
            self._read = self._pass_through
            return self._read()
        if not (opening := _CALL_OPENING.match(self._held, 0, _LONGEST_OPENING)):
            return []
        self._held = self._held[opening.end() :]
        is_answer = opening[1] == ANSWER_TOOL
        self._read = self._read_answer_opening if is_answer else self._read_arguments
        return self._read() if is_answer else [CallFragment(0, "", opening[1], ""), *self._read()]

    def _read_arguments(self) -> list[StreamEvent]:
        # The last brace so far may be the one that closes the whole step.
        ready = self._held.rstrip().removesuffix("}")
        self._held = self._held[len(ready) :]
        return [CallFragment(0, "", "", ready)] if ready else []

    def _read_answer_opening(self) -> list[StreamEvent]:
        if not (opening := _ANSWER_OPENING.match(self._held)):
            return []
        self._held, self._read = self._held[opening.end() :], self._read_answer
        return self._read()

    def _read_answer(self) -> list[StreamEvent]:
        whole = _WHOLE_CHARACTERS.match(self._held)
        ready = whole[0] if whole else ""
        self._held = self._held[len(ready) :]
        return [TextDelta(json.loads(f'"{ready}"', strict=False))] if ready else []

    def _pass_through(self) -> list[StreamEvent]:
        text, self._held = self._held, ""
        return [TextDelta(text)]
