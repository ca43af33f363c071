"""Completion in a chat prompt: slash commands, their first argument, and all that `@` attaches."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath

from kognisant_lsp.core.base.completions import CompletionItem, Completions
from kognisant_lsp.core.context.mentions import KEYWORDS
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.command import SlashCommand
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.visible_files import VisibleFiles, can_be_named

_COMMAND_NAME = re.compile(r"/([\w-]*)")
_FIRST_ARGUMENT = re.compile(r"/(\w+) +(\S*)")
_MENTION = re.compile(r"(?:^|\s)@(\S*)\Z")
_MOST_ITEMS, _MOST_FOLDERS, _MOST_WALK_SECONDS = 50, 3, 0.5
_FEWEST_LETTERS_OF_A_SYMBOL, _SECONDS_FOR_SYMBOLS = 3, 0.1


def complete(text: str, commands: Sequence[SlashCommand], services: Services) -> Completions:
    """Complete `text`, which is the prompt up to the cursor. It may block on the disk."""
    if found := _COMMAND_NAME.fullmatch(text):
        fitting = [command for command in commands if command.name.startswith(found[1].lower())]
        return Completions(
            replaces=text, items=[CompletionItem(text=f"/{each.name}", detail=each.summary) for each in fitting]
        )
    if found := _MENTION.search(text[-400:]):
        names = _files_like(found[1].lower(), services.folders)
        items = [CompletionItem(text=f'@"{name}"' if " " in name else f"@{name}") for name in names]
        items += _symbols_like(found[1], services)
        words = [
            CompletionItem(text=f"@{word}", detail=what) for word, what in KEYWORDS.items() if word.startswith(found[1])
        ]
        return Completions(replaces=f"@{found[1]}", items=[*items[: _MOST_ITEMS - len(words)], *words])
    if found := _FIRST_ARGUMENT.fullmatch(text):
        choices = [choice for command in commands if command.name == found[1].lower() for choice in command.choices]
        return Completions(
            replaces=found[2], items=[CompletionItem(text=each) for each in choices if each.startswith(found[2])]
        )
    return Completions()


def _files_like(typed: str, folders: Folders) -> list[str]:
    found: list[tuple[str, str, VisibleFiles]] = []
    for root in folders.roots:
        visible = VisibleFiles(root, _MOST_WALK_SECONDS)
        prefix = "" if root == folders.first else f"{folders.name(root)}/"
        found += [(full, name, visible) for name in visible.project.files() if typed in (full := prefix + name).lower()]
    found.sort(key=lambda each: (not each[0].rpartition("/")[2].lower().startswith(typed), len(each[0]), each[0]))
    shown = (full for full, name, visible in found if visible.shows(name) and can_be_named(full))
    files = list(dict.fromkeys(islice((full for full in shown if (folders.first / full).is_file()), _MOST_ITEMS)))
    parents = (f"{parent}/" for full in files for parent in PurePosixPath(full).parents[:-1])
    named = sorted({each for each in parents if typed and f"/{typed}" in f"/{each}".lower()}, key=len)
    return [*named[:_MOST_FOLDERS], *files]


def _symbols_like(typed: str, services: Services) -> list[CompletionItem]:
    if len(typed) < _FEWEST_LETTERS_OF_A_SYMBOL or not typed.replace(".", "_").isidentifier():
        return []
    return [
        CompletionItem(text=f"@{hit.entry.name}", detail=f"{services.folders.name(hit.path)}:{hit.entry.head + 1}")
        for hit in services.index.starting_with(services.buffers, typed, _SECONDS_FOR_SYMBOLS)
    ]
