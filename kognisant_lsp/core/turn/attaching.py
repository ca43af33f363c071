"""Gathering what a message attaches with `@`, before any strategy sees it, and telling the user what goes along."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import AttachedEvent
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.turns import Attachment, TurnRequest
from kognisant_lsp.core.base.wording import counted, listed, listed_so_far, one_line, printable, without_middle
from kognisant_lsp.core.context.mentions import marked_names, mentioned_files, mentioned_symbols
from kognisant_lsp.core.text.fences import without_blocks
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.editor.diagnostics import Diagnostics
from kognisant_lsp.core.tools.fetch_url import Fetch
from kognisant_lsp.core.tools.tool import Tool, ToolContext
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.tool_user import ToolUser
from kognisant_lsp.core.turn.turn_context import AgentTurn, TurnContext
from kognisant_lsp.core.turn.user_messages import MOST_ATTACHED_CHARACTERS, attachments_of
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.uncommitted import uncommitted
from kognisant_lsp.core.workspace.visible_files import list_entries

MOST_ATTACHMENTS = 10
_URL = re.compile(r"(?<!\S)@(https?://[^\s<>\"]+)")
_MOST_FOLDER_ENTRIES, _MOST_NAME_CHARACTERS, _MOST_NAMED = 200, 100, 10
Source = Callable[[int], Awaitable[str]]
"""Gives a text of about so many characters, or raises `Refusal`."""


async def with_attachments_gathered(turn: TurnContext | AgentTurn, request: TurnRequest) -> TurnRequest:
    """Give the request with every text that it attaches. Files and symbols are left to the strategy."""
    if not turn.is_users_own or not ("@" in request.message or request.images or request.attachments):
        return request
    if request.is_retry and request.strategy == "tool_loop" and turn.conversation.is_open:
        return request  # The conversation still holds the message, with all that went along.
    sources: list[tuple[str, Source]] = [(each.name, partial(_given, each.text)) for each in request.attachments]
    given = {name for name, _ in sources}
    names, named_sources = await asyncio.to_thread(_named_in, turn, request.message)
    sources += [each for each in named_sources if each[0] not in given]
    room = attachments_of(turn).room if isinstance(turn, TurnContext) else MOST_ATTACHED_CHARACTERS
    room //= max(1, len(sources[:MOST_ATTACHMENTS]))
    attachments = []
    for number, (long_name, source) in enumerate(sources):
        name = clipped(one_line(long_name), _MOST_NAME_CHARACTERS)
        try:
            if number == MOST_ATTACHMENTS:
                turn.events.notice("warning", f"{name} and the rest are not attached: a message takes {number}.")
                break
            text = await source(room)
        except Refusal as refusal:
            turn.events.notice("warning", f"{name} is not attached. {refusal}")
            continue
        attachments.append(Attachment(name=name, text=text))
    images = sum(isinstance(turn, AgentTurn) or not turn.model.image_fault(each) for each in request.images)
    if names := [*names, *(each.name for each in attachments), *([counted(images, "image")] if images else [])]:
        turn.events.emit(AttachedEvent(names=names))
        if not request.is_retry:
            turn.conversation.note("attached", "\n".join(names))
    return replace(request, attachments=tuple(attachments))


def files_and_symbols_in(turn: TurnSetup, message: str) -> tuple[list[str], list[str]]:
    """Give the names of the files and symbols that a message attaches, and of the files that are missing. It blocks."""
    folders = turn.services.folders
    turn.services.gate.refresh()  # It learns which files the links named like secrets files lead to.
    files = [each for each in mentioned_files(message, turn.draft, folders) if each.is_explicit]
    symbols = mentioned_symbols(message, turn.draft, folders, turn.services.index)
    names = [folders.name(each.path) for each in files if each.exists]
    names += [f"{each.symbol} in {folders.name(each.path)}" for each in symbols]
    return names, [folders.name(each.path) for each in files if not each.exists]


def _named_in(turn: TurnSetup, message: str) -> tuple[list[str], list[tuple[str, Source]]]:
    """Give the names of the message's files and symbols, and the sources of all else that it names. It blocks."""
    names, missing = files_and_symbols_in(turn, message)
    sources: list[tuple[str, Source]] = [(name, _no_file) for name in missing]
    keywords: dict[str, Source] = {
        "diff": _in_a_thread(partial(_diff, turn)),
        "problems": partial(_problems, turn),
        "terminal": _no_terminal,
    }
    for name in marked_names(_URL.sub("", message)):
        if name in keywords:
            sources.append((name, keywords[name]))
        elif name.endswith("/") or (name and _is_folder(turn, name)):
            sources.append((f"{name.rstrip('/')}/", _in_a_thread(partial(_folder, turn, name))))
    for url in dict.fromkeys(each.rstrip(".,;:!?)") for each in _URL.findall(without_blocks(message))):
        sources.append((url, partial(_from_tool, turn, Fetch(url=url))))
    return names, sources


def _in_a_thread(read: Callable[[int], str]) -> Source:
    return lambda room: asyncio.to_thread(read, room)


def _is_folder(turn: TurnSetup, name: str) -> bool:
    try:
        return turn.services.folders.resolve(name).is_dir()
    except (Refusal, OSError):
        return False


def _fitted(text: str, room: int, language: str = "") -> str:
    return fenced(without_middle(text, room // 3, room - room // 3).strip("\n"), language)


async def _given(text: str, room: int) -> str:
    if not text.strip():
        raise Refusal("It is empty.")
    return _fitted(printable(text), room)


async def _no_file(_: int) -> str:
    raise Refusal("There is no such file.")


async def _no_terminal(_: int) -> str:
    raise Refusal("The editor has no output from a terminal to give.")


async def _problems(turn: TurnSetup, room: int) -> str:
    if not (editor := turn.services.host.editor) or "diagnostics" not in editor.abilities:
        raise Refusal("Only the plugins for VS Code and Neovim can give them.")
    return await _from_tool(turn, Diagnostics(), room)


async def _from_tool(turn: TurnSetup, tool: Tool, room: int) -> str:
    services = turn.services
    context = ToolContext(turn.draft, services.folders, {}, room, editor=services.host.editor, user=ToolUser(turn))
    result = await tool.run(context)
    if result.went_badly or result.images:
        raise Refusal(
            "It is an image: save it and attach the file." if result.images else f"The answer was {result.detail}."
        )
    return _fitted(result.text, room)


def _diff(turn: TurnSetup, room: int) -> str:
    changes = uncommitted(turn.services.buffers, turn.services.folders)
    if not changes.files:
        raise Refusal("There are no uncommitted changes that a model may read.")
    others = f"\nAlso changed: {listed(changes.left_out, _MOST_NAMED)}." if changes.left_out else ""
    return _fitted("".join(file.patch for file in changes.files), room, "diff") + others


def _folder(turn: TurnSetup, name: str, room: int) -> str:
    """Give a folder's names, and then its files whole, the shallowest and shortest first, as far as they fit."""
    folders = turn.services.folders
    folder = folders.resolve(name)
    if not (root := folders.root_of(folder)) or not _is_folder(turn, name):
        raise Refusal("There is no such folder.")
    entries, is_whole = list_entries(turn.draft, root, folder, _MOST_FOLDER_ENTRIES)
    if not entries:
        raise Refusal("It holds nothing that a model may read.")
    parts = [clipped(listed_so_far(entries, is_whole=is_whole), room // 2)]
    texts = {entry: text for entry in entries if (text := _text_of(turn, folder / entry))}
    for entry in sorted(texts, key=lambda each: (each.count("/"), len(texts[each]))):
        shown = f"{folders.name(folder / entry)}:\n{fenced(texts[entry].rstrip(), Path(entry).suffix.lstrip('.'))}"
        if sum(map(len, parts)) + len(shown) <= room:
            parts.append(shown)
    return "\n\n".join(parts)


def _text_of(turn: TurnSetup, path: Path) -> str:
    try:
        is_plain = turn.services.folders.resolve(path) == path and not is_secret(path) and not path.is_dir()
        return "".join(turn.draft.read(path) or ()) if is_plain else ""
    except (Refusal, OSError):
        return ""
