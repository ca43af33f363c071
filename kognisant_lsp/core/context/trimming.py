"""Cutting a conversation down to a window. Pure: it works on a copy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kognisant_lsp.core.base.messages import Message, ToolCall
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.storage.history import exchanges

# Cutting breaks the server's cached prefix, so it goes deep enough that many steps fit before the next.
_TARGET_SHARE = 1 / 3
_SUPERSEDED = "[Outdated: the file was read or changed again later.]"
_RESULT_LENGTHS = (2000, 600, 120)
_MOST_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Removal:
    """What curation did to one message."""

    fate: Literal["dropped", "shortened", "outdated"]
    role: str
    about: str
    """The calls that it made, or the one that it answered."""
    tokens_before: int
    tokens_after: int
    excerpt: str
    """How it began."""


def curate(messages: Sequence[Message], current: Sequence[Message], room: int) -> list[Message]:
    """The conversation in well under `room` tokens, if that can be done. The `current` request stays."""
    target = int(room * _TARGET_SHARE)
    groups = _without_superseded(exchanges(messages))
    sizes = [message_tokens(group) for group in groups]
    excess = sum(sizes) - target
    for length in _RESULT_LENGTHS:
        for index, group in enumerate(groups[:-1]):
            if excess > 0:
                groups[index] = _shortened(group, length)
                excess += message_tokens(groups[index]) - sizes[index]
                sizes[index] = message_tokens(groups[index])
    kept: list[list[Message]] = []
    for group, size in zip(groups, sizes, strict=True):
        is_needed = group is groups[-1] or any(group[0] is message for message in current)
        # A conversation must open with the user, so a turn whose question went goes whole.
        if is_needed or (excess <= 0 and (kept or group[0].role == "user")):
            kept.append(group)
        else:
            excess -= size
    for length in (8000, *_RESULT_LENGTHS):
        if sum(map(message_tokens, kept)) > room:
            kept[-1] = _shortened(kept[-1], length)
    return [message for group in kept for message in group]


def removals(before: Sequence[Message], after: Sequence[Message]) -> list[Removal]:
    """What `curate` did to make `after` of `before`."""
    found: list[Removal] = []
    remaining = exchanges(after)[::-1]
    for group in exchanges(before):
        is_kept = remaining and _is_same_exchange(group[0], remaining[-1][0])
        calls = {call.id: _described(call) for call in group[0].calls}
        for old, new in zip(group, remaining.pop() if is_kept else [None] * len(group), strict=True):
            if old != new:
                found.append(_removal(old, new, calls.get(old.call_id or "") or ", ".join(calls.values())))
    return found


def _is_same_exchange(old: Message, new: Message) -> bool:
    return old is new or (bool(old.calls) and [call.id for call in old.calls] == [call.id for call in new.calls])


def _described(call: ToolCall) -> str:
    subject = next((value for value in call.arguments.values() if isinstance(value, str)), "")
    return f"{call.name} {call.arguments.get('path', subject)}".strip()[:100]


def _removal(old: Message, new: Message | None, about: str) -> Removal:
    return Removal(
        "dropped" if new is None else "outdated" if new.content == _SUPERSEDED else "shortened",
        old.role,
        about,
        message_tokens([old]),
        message_tokens([new] if new else []),
        old.content[:_MOST_EXCERPT_CHARACTERS],
    )


def _without_superseded(groups: list[list[Message]]) -> list[list[Message]]:
    read_later: set[tuple[str, str]] = set()
    replaced_later: set[str] = set()
    result = []
    for first, *results in reversed(groups):
        outdated = {call.id for call in first.calls if _is_superseded(call, read_later, replaced_later)}
        result.append(
            [first, *(each.with_content(_SUPERSEDED) if each.call_id in outdated else each for each in results)]
        )
        read_later |= {_page(call) for call in first.calls if call.name == "read_file"}
        replaced_later |= {_page(call)[0] for call in first.calls if call.name in ("write_file", "delete_file")}
    return result[::-1]


def _is_superseded(call: ToolCall, read_later: set[tuple[str, str]], replaced_later: set[str]) -> bool:
    return call.name == "read_file" and (_page(call) in read_later or _page(call)[0] in replaced_later)


def _page(call: ToolCall) -> tuple[str, str]:
    return str(call.arguments.get("path")), str((call.arguments.get("offset"), call.arguments.get("limit")))


def _shortened(group: list[Message], length: int) -> list[Message]:
    first, *results = group
    if not first.calls:
        return group
    calls = tuple(
        replace(
            call,
            arguments={
                key: _cut(value, max(length, 300)) if isinstance(value, str) else value
                for key, value in call.arguments.items()
            },
        )
        for call in first.calls
    )
    return [replace(first, calls=calls), *(_shortened_result(each, length) for each in results)]


def _shortened_result(result: Message, length: int) -> Message:
    text = f"{result.content}\n[The image was cut to save room.]" if result.images else result.content
    return Message(result.role, _cut(text, length), call_id=result.call_id)


def _cut(text: str, length: int) -> str:
    mark = "\n[Cut to save room.]"
    return text if len(text) <= length + len(mark) else text[:length] + mark
