"""Tool calls while they stream in, and what they come to when the reply ends."""

import secrets
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kognisant_lsp.core.base.messages import CallDelta, ToolCall
from kognisant_lsp.core.models.decoding import call_parsing
from kognisant_lsp.core.models.decoding.dialects.openings import tool_name
from kognisant_lsp.core.models.decoding.dialects.written_calls import WrittenCall
from kognisant_lsp.core.models.decoding.events import CallFragment
from kognisant_lsp.core.models.decoding.loose_json import parse
from kognisant_lsp.core.models.decoding.surrogates import mend

_NAME_WITHIN = 300


class CallIds:
    """Hands out ids that are unique in a conversation. Some servers send none, and others restart at `call_0`."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def claim(self, wanted: str = "") -> str:
        while not wanted or wanted in self._taken:
            # Nine letters or digits is the one form that every provider accepts.
            wanted = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))
        self._taken.add(wanted)
        return wanted


@dataclass
class TextCall:
    """A call that the model is writing in its text."""

    id: str
    in_reasoning: bool
    closed: bool = False
    parts: list[str] = field(default_factory=list)
    name: str = ""
    written: Sequence[WrittenCall] = ()
    """What it came to, if it is in the model's own markup."""
    _head: str = ""

    def add(self, text: str) -> CallDelta:
        self.parts.append(text)
        if not self.name and len(self._head) < _NAME_WITHIN:
            self._head += text[: _NAME_WITHIN - len(self._head)]
            self.name = call_parsing.sniff_name(self._head)
        return CallDelta(self.id, self.name, text)

    def finish(self, ids: CallIds, *, cut_off: bool) -> list[ToolCall]:
        if self.written:
            return [_finished(ids.claim() if n else self.id, call, cut_off) for n, call in enumerate(self.written)]
        if cut_off and not self.closed:
            return [_faulty(self.id, self.name, call_parsing.CUT_OFF)]
        calls = call_parsing.read_text_calls("".join(self.parts))
        if not calls:
            return [_faulty(self.id, self.name, call_parsing.NOT_A_CALL)]
        return [_checked(ids.claim() if n else self.id, *call) for n, call in enumerate(calls)]


@dataclass
class _NativeCall:
    id: str
    index: int | None
    server_id: str
    name: str = ""
    parts: list[str] = field(default_factory=list)
    whole: bool = False


class NativeCalls:
    """Assembles calls from the fragments in an API's own fields."""

    def __init__(self, ids: CallIds) -> None:
        self.extra_content: dict[str, Any] = {}
        self._ids = ids
        self._calls: list[_NativeCall] = []

    def add(self, fragment: CallFragment) -> CallDelta | None:
        call = self._continued_by(fragment)
        if call is None:
            if not (fragment.id or fragment.name or fragment.arguments):
                return None
            call = _NativeCall(self._ids.claim(fragment.id), fragment.index, fragment.id)
            self._calls.append(call)
        call.server_id = call.server_id or fragment.id
        if fragment.name != call.name:
            call.name += fragment.name
        if fragment.arguments:
            call.parts.append(fragment.arguments)
        call.whole = call.whole or fragment.whole
        if fragment.extra_content is not None:
            self.extra_content[call.id] = fragment.extra_content
        return CallDelta(call.id, tool_name(call.name), mend(fragment.arguments))

    def finish(self, *, cut_off: bool) -> list[ToolCall]:
        finished = []
        for call in self._calls:
            arguments = call_parsing.read_arguments(mend("".join(call.parts)))
            # A server may close the JSON of a call that it cut, so the last one is not believed even if it parses.
            if cut_off and not call.whole and (arguments is None or call is self._calls[-1]):
                finished.append(_faulty(call.id, tool_name(call.name), call_parsing.CUT_OFF))
            else:
                finished.append(_checked(call.id, call.name, arguments))
        return finished

    def _continued_by(self, fragment: CallFragment) -> _NativeCall | None:
        for call in reversed(self._calls):
            same_index = fragment.index is None or call.index is None or fragment.index == call.index
            same_id = not fragment.id or not call.server_id or fragment.id == call.server_id
            if same_index and same_id:
                return None if _starts_another(call, fragment) else call
        return None


def _starts_another(call: _NativeCall, fragment: CallFragment) -> bool:
    """Whether a fragment begins a new call.

    With neither a new id nor a new index, only a name after finished arguments shows that a call is new.
    """
    if not (fragment.name and call.name and call.parts):
        return False
    if fragment.name != call.name or call.whole:
        return True
    could_follow = fragment.arguments.startswith("{")
    return could_follow and call.parts[-1].rstrip().endswith("}") and parse("".join(call.parts)) is not None


def _finished(call_id: str, call: WrittenCall, cut_off: bool) -> ToolCall:
    fault = call_parsing.CUT_OFF if cut_off and not call.is_closed else call.fault
    return _faulty(call_id, call.name, fault) if fault else _checked(call_id, call.name, call.arguments)


def _checked(call_id: str, name: str, arguments: dict[str, Any] | None) -> ToolCall:
    if not (name := tool_name(name)):
        return _faulty(call_id, name, call_parsing.NO_NAME)
    if arguments is None:
        return _faulty(call_id, name, call_parsing.NOT_JSON)
    return ToolCall(call_id, mend(name), arguments)


def _faulty(call_id: str, name: str, fault: str) -> ToolCall:
    # The call stays in the history, where providers refuse an empty name.
    return ToolCall(call_id, mend(name) or "unknown", {}, fault)
