"""A session's conversation on disk: a header, then a line for each message. It is only ever appended to."""

import contextlib
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from kognisant_lsp.core.base.messages import ImagePart, Message, OpaquePart, ToolCall
from kognisant_lsp.core.base.turns import Cost
from kognisant_lsp.core.storage.files import Json, ProjectState, Warn, append_lines, read_lines, with_texts_changed

VERSION = 1
NoteKind = Literal["request", "not_sent", "stopped", "error", "denial"]
"""A message that led to no exchange, one that the model never got, an answer that was cut short, and so on."""


class HistoryLine(BaseModel):
    model_config = ConfigDict(defer_build=True)

    role: Literal["user", "assistant", "tool", "reset", "note"]
    """After a `reset`, which `/clear` and `/compact` leave, earlier lines are no longer sent to a model."""
    content: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    extra_parts: tuple[ImagePart | OpaquePart, ...] = ()
    echo: OpaquePart | None = None
    """Where earlier releases stored an opaque part. It is only read."""
    turn_id: str = ""
    typed: str | None = None
    """What the user wrote, without what was attached."""
    internal: bool = False
    """Said by the runtime or in answer to it, so no transcript shows it."""
    classification: str | None = None
    cost: Cost | None = None
    """On the last line of a turn."""
    note: NoteKind | None = None
    """What a `note` is. Only a transcript shows notes, and no model gets them."""

    @classmethod
    def of(cls, message: Message, **marks: object) -> "HistoryLine":
        return cls.model_construct(None, **message.text_fields(), extra_parts=message.extra_parts, **marks)


@dataclass(frozen=True)
class SessionSummary:
    id: str
    title: str
    updated_at: datetime


class SessionHistory:
    def __init__(self, state: ProjectState, warn: Warn) -> None:
        self._state = state
        self._warn = warn

    def append(self, session_id: str, title: str, lines: Sequence[HistoryLine], now: datetime) -> None:
        title = self._state.mask(title)
        header = {"version": VERSION, "session_id": session_id, "created_at": now.isoformat(), "title": title}
        records = [{**self._masked(line), "time": now.isoformat()} for line in lines]
        append_lines(self._state.writable("history", f"session_{session_id}.jsonl"), records, header=header)

    def _masked(self, line: HistoryLine) -> Json:
        record = line.model_dump(exclude_defaults=True)
        masked = with_texts_changed(record, self._state.mask)
        if masked.get("echo") != record.get("echo"):
            del masked["echo"]  # A provider may have signed it, and would refuse it changed.
        return masked

    def lines(self, session_id: str) -> list[HistoryLine]:
        path = self._state.readable("history", f"session_{session_id}.jsonl", warn=self._warn)
        lines = []
        for record in read_lines(path, self._warn):
            try:
                lines += [] if "version" in record else [HistoryLine.model_validate(record)]
            except ValidationError:
                self._warn(f"{path} has a line that is no message, which is skipped.")
        return lines

    def recent(self, limit: int, is_left_out: Callable[[str], object] = lambda _: False) -> list[SessionSummary]:
        """List the stored sessions, newest first."""
        folder = self._state.readable("history", warn=self._warn)
        found = []
        for path in folder.glob("session_*.jsonl") if folder else ():
            with contextlib.suppress(OSError):
                if not path.is_symlink() and not is_left_out(path.stem.removeprefix("session_")):
                    found.append((path.stat().st_mtime, path))
        summaries = []
        for modified, path in sorted(found, reverse=True)[:limit]:
            title = ""
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
                title = str(json.loads(file.readline(10_000))["title"])
            updated_at = datetime.fromtimestamp(modified).astimezone()
            summaries.append(SessionSummary(path.stem.removeprefix("session_"), title, updated_at))
        return summaries


def since_reset(lines: Sequence[HistoryLine]) -> list[HistoryLine]:
    return list(itertools.takewhile(lambda line: line.role != "reset", reversed(lines)))[::-1]


def conversation(lines: Sequence[HistoryLine]) -> list[Message]:
    """Give the messages as every provider accepts them, even if a kill or a hand took lines away."""
    messages = [
        Message(line.role, [line.content, *line.extra_parts, line.echo or ""], line.calls, line.call_id)
        for line in lines
        if line.role != "reset" and line.role != "note"
    ]
    sound = (message for exchange in exchanges(messages) for message in _mended(exchange))
    return list(itertools.dropwhile(lambda message: message.role != "user", sound))


def exchanges(messages: Sequence[Message]) -> list[list[Message]]:
    """Group each message with the tool results that follow it, which stay or go together."""
    groups: list[list[Message]] = []
    for message in messages:
        if message.role == "tool" and groups:
            groups[-1].append(message)
        else:
            groups.append([message])
    return groups


def _mended(exchange: Sequence[Message]) -> Iterator[Message]:
    first, *results = exchange
    if first.role != "tool":
        yield first
        by_call = {result.call_id: result for result in results}
        yield from (
            by_call.get(call.id, Message("tool", "[The result was lost.]", call_id=call.id)) for call in first.calls
        )
