"""A short map for a conversation's first message: the definitions that its words lead to, then the top folder."""

from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.wording import encodable, listed_so_far
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.index.terms import query_of
from kognisant_lsp.core.workspace.visible_files import list_entries

_TITLE = "Project map:\n"
_CHARACTERS, _FULL_CHARACTERS = 360, 1400
_SHARE_FOR_DEFINITIONS, _SHARE_OF_THE_BEST_SCORE = 0.6, 0.3
_SECONDS_TO_READ, _MOST_QUERY_CHARACTERS, _CHARACTERS_A_NAME = 0.05, 2000, 18


def has_map(messages: Sequence[Message]) -> bool:
    return any(each.role == "user" and _TITLE in each.content for each in messages)


def project_map(services: Services, draft: Draft, message: str, *, is_full_profile: bool) -> str:
    """It goes with the message, since the prefix is read before the message is known. It blocks on the disk."""
    room, folders = _FULL_CHARACTERS if is_full_profile else _CHARACTERS, services.folders
    hits = services.index.search(draft, query_of((message[:_MOST_QUERY_CHARACTERS], 1)), _SECONDS_TO_READ)
    by_file: dict[Path, list[str]] = {}
    left = room * _SHARE_FOR_DEFINITIONS
    for hit in (each for each in hits if each.score > hits[0].score * _SHARE_OF_THE_BEST_SCORE):
        label = f"{hit.entry.name}:{hit.entry.head + 1}"
        if (left := left - len(label) - 2 - (0 if hit.path in by_file else len(folders.name(hit.path)))) < 0:
            break
        by_file.setdefault(hit.path, []).append(label)
    lines = [f"{folders.name(path)}: {', '.join(labels)}" for path, labels in by_file.items()]
    room -= sum(map(len, lines))
    names, is_whole = list_entries(draft, folders.first, folders.first, room // _CHARACTERS_A_NAME)
    others = [name for name in names if not name.startswith(".") and folders.first / name not in by_file]
    if others:
        lines.append(clipped(listed_so_far(others, is_whole=is_whole), room))
    return encodable(_TITLE + "\n".join(lines)) if lines else ""
