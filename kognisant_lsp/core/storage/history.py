"""A session's conversation on disk: a header with its title, then a line for each message. No message is rewritten."""

import contextlib
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.base.messages import ImagePart, Message, OpaquePart, ToolCall
from kognisant_lsp.core.base.turns import Cost
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.storage.files import (
    Json,
    ProjectState,
    StorageError,
    Warn,
    append_lines,
    delete_if_there,
    encode_json,
    locked,
    read_lines,
    refuse_newer,
    with_texts_changed,
)
from kognisant_lsp.core.text.lines import clipped

VERSION = 1
_MOST_TITLE_CHARACTERS = 80
NoteKind = Literal["request", "not_sent", "stopped", "error", "denial", "attached", "tool", "remark"]
"""A message that led to no exchange, one that the model never got, an answer that was cut short, and so on.

The last two are an outside agent's calls, and what it said between them.
"""


class Checkpoint(BaseModel):
    """How a session stood as a turn began."""

    model_config = ConfigDict(defer_build=True)

    branch: str | None
    undo_ids: list[str]
    """The accepts that had been made."""
    draft_id: str | None
    """Where `EarlierDrafts` has the proposal, if one was pending."""


class HistoryLine(BaseModel):
    model_config = ConfigDict(defer_build=True)

    role: Literal["user", "assistant", "tool", "reset", "note", "rewind"]
    """After a `reset`, which `/clear` and `/compact` leave, earlier lines are no longer sent to a model.

    A `rewind` takes back the turn that its content names, and all after it. It carries their cost.
    """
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
    checkpoint: Checkpoint | None = None
    """On the first line of a turn."""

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
        """Give a session's lines, without those that were rewound."""
        path = self._state.readable("history", f"session_{session_id}.jsonl", warn=self._warn)
        lines: list[HistoryLine] = []
        for record in (each for each in read_lines(path, self._warn) if "version" not in each):
            try:
                line = HistoryLine.model_validate(record)
            except ValidationError:
                self._warn(f"{path} has a line that is no message, which is skipped.")
                continue
            if line.role == "rewind" and (start := start_of_turn(lines, line.content)) is not None:
                del lines[start:]
            lines.append(line)
        return lines

    def title(self, session_id: str) -> str:
        return _title_in(self._state.path("history", f"session_{session_id}.jsonl"))

    def rename(self, session_id: str, title: str) -> None:
        with locked(path := self._state.writable("history", f"session_{session_id}.jsonl")):
            header, _, messages = path.read_bytes().partition(b"\n")
            try:
                fields = json.loads(header)
                refuse_newer(path, fields["version"], VERSION)
            except (ValueError, LookupError, TypeError) as error:
                raise StorageError(f"{path} is left as it is, because its first line is damaged.") from error
            write_whole(path, encode_json(fields | {"title": self._state.mask(title)}) + messages, private=True)

    def delete(self, session_id: str) -> None:
        delete_if_there(self._state.path("history", f"session_{session_id}.jsonl"))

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
            updated_at = datetime.fromtimestamp(modified).astimezone()
            summaries.append(SessionSummary(path.stem.removeprefix("session_"), _title_in(path), updated_at))
        return summaries


def as_title(text: str) -> str:
    return clipped(one_line(text), _MOST_TITLE_CHARACTERS)


def _title_in(path: Path) -> str:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        return str(json.loads(file.readline(10_000))["title"])
    return ""


def start_of_turn(lines: Sequence[HistoryLine], turn_id: str) -> int | None:
    """Give the index of a turn's first line. A client may use an id again, and then means the last such turn."""
    for index in reversed(range(len(lines))):
        is_first = index == 0 or lines[index].checkpoint or lines[index - 1].turn_id != turn_id
        if turn_id and lines[index].turn_id == turn_id and is_first:
            return index
    return None


def since_reset(lines: Sequence[HistoryLine]) -> list[HistoryLine]:
    return list(itertools.takewhile(lambda line: line.role != "reset", reversed(lines)))[::-1]


def conversation(lines: Sequence[HistoryLine]) -> list[Message]:
    """Give the messages as every provider accepts them, even if a kill or a hand took lines away."""
    messages = [
        Message(line.role, [line.content, *line.extra_parts, line.echo or ""], line.calls, line.call_id)
        for line in lines
        if line.role != "reset" and line.role != "note" and line.role != "rewind"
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
