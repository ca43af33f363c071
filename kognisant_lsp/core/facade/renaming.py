"""Another language server's workspace edit, checked and turned into texts. It is believed only as far as it renames."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Literal

from kognisant_lsp.core.base.editor import NothingThere, Renaming, Spot
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines, content, line_end, split_lines
from kognisant_lsp.core.text.positions import Encoding, Position, index_in_line
from kognisant_lsp.core.text.renames import only_renames
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.disk import has_bom, signature
from kognisant_lsp.core.workspace.file_draft import same_text
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.project_files import belonging_among
from kognisant_lsp.core.workspace.secret_files import is_secret

_BOM = "\ufeff"
_MOST_STEPS = 2000


@dataclass(frozen=True)
class RangeEdit:
    start: Position
    end: Position
    new_text: str


@dataclass(frozen=True)
class WorkspaceStep:
    """One step of a workspace edit. A path is spelled as the editor did, and is None for what is no local file."""

    kind: Literal["edit", "rename", "create", "delete"]
    path: Path | None
    edits: Sequence[RangeEdit]
    new_path: Path | None


@dataclass(frozen=True)
class WorkspaceEdit:
    steps: Sequence[WorkspaceStep]
    encoding: Encoding


class _Changed(Exception):
    """A file changed while the editor was answering."""


async def rename_on_still_text(
    ask: Callable[[], Awaitable[WorkspaceEdit]], spot: Spot, old: str, new: str, buffers: Buffers, folders: Folders
) -> Renaming | None:
    """Ask for a rename and check it. Gives None if a file changed meanwhile, as its positions are then in doubt."""
    held: dict[Path, list[Lines]] = {}
    started = time.time_ns()

    def note(path: Path) -> None:
        if buffer := buffers.get(path):
            held.setdefault(path, []).append(buffer.lines)

    def read(path: Path) -> Lines | None:
        lines, saved = buffers.read(path), signature(path)
        was_saved = not buffers.get(path) and saved and started <= saved[0] <= time.time_ns()
        if was_saved or not all(same_text(lines, each) for each in held.get(path, ())):
            raise _Changed
        return lines

    def checked(answer: WorkspaceEdit) -> Renaming:
        if not "".join((read(spot.path) or ())[spot.line : spot.line + 1]).startswith(spot.before + old):
            raise _Changed
        try:
            return _renaming_of(answer, old, new, folders, read)
        except Refusal as refusal:
            raise Refusal(f"The language server's rename was not used: {str(refusal).rstrip('.')}.") from refusal

    for path in buffers.paths():
        note(path)
    buffers.watchers.append(note)
    try:
        renaming = await asyncio.to_thread(checked, await ask())
    except _Changed:
        return None
    finally:
        buffers.watchers.remove(note)
    if not renaming.texts and not renaming.moves:
        raise NothingThere(f"The language server cannot rename {old} there.")
    return renaming


def path_for_the_model(spelled: Path, real: Path, folders: Folders) -> Path | None:
    """Give the file that an editor named, or None for a secrets file. Raises `Refusal` for one of git's own.

    The model may hear that a file outside the workspace exists.
    """
    if is_secret(spelled) or is_secret(real):
        return None
    return folders.resolve(real) if folders.root_of(real) else real


def _renaming_of(
    answer: WorkspaceEdit, old: str, new: str, folders: Folders, read: Callable[[Path], Lines | None]
) -> Renaming:
    """Work out the renamed texts. It blocks on the disk. A `Refusal` holds a clause, for the caller's sentence."""
    if len(answer.steps) > _MOST_STEPS:
        raise Refusal(f"it would change over {_MOST_STEPS:,} files")
    texts: dict[Path, tuple[Lines, Lines]] = {}
    moves: dict[Path, Path] = {}
    for step in answer.steps:
        if step.kind == "edit" and not step.edits:
            continue
        path = _allowed(step.path, folders)
        name = folders.name(path)
        origin = next((source for source, target in moves.items() if target == path), path)
        if step.kind not in ("edit", "rename"):
            raise Refusal(f"it would {step.kind} {name}")
        if origin.is_dir():
            raise Refusal(f"it would change the folder {name}")
        before, current = texts.get(origin) or (read(origin),) * 2
        if before is None or current is None or moves.get(origin, path) != path:
            raise Refusal(f"it would change {name}, which does not exist")
        if step.kind == "edit":
            texts[origin] = before, _renamed(current, step.edits, answer.encoding, old, new, origin)
            continue
        target = _allowed(step.new_path, folders)
        if (step.path or path).is_symlink():
            raise Refusal(f"it would move the link {name}")
        if os.path.lexists(target) or target in moves.values():
            raise Refusal(f"{folders.name(target)} already exists")
        moves[origin] = target
    touched = {*texts, *moves, *moves.values()}
    for root in folders.roots:
        within = {path for path in touched if folders.root_of(path) == root}
        if ignored := within - belonging_among(root, [path for path in within if not folders.is_ours(path)], {}):
            raise Refusal(f"it would change {folders.name(min(ignored))}, which is ignored")
    return Renaming({path: sides for path, sides in texts.items() if sides[0] != sides[1]}, moves)


def _allowed(spelled: Path | None, folders: Folders) -> Path:
    try:
        path = folders.resolve(spelled) if spelled else None
    except (Refusal, ValueError):
        spelled = path = None
    if spelled is None or path is None:
        raise Refusal("it would change something outside the workspace, or in .git")
    if is_secret(path) or is_secret(spelled):
        raise Refusal("it would change a secrets file")
    if ignore_file := hidden_by(folders, path):
        raise Refusal(f"it would change a file that {ignore_file} hides")
    return path


def _renamed(lines: Lines, edits: Sequence[RangeEdit], encoding: Encoding, old: str, new: str, path: Path) -> Lines:
    # A server that read the file from the disk may or may not have counted its BOM.
    for mark in ("", _BOM) if lines and has_bom(path) else ("",):
        counted = (mark + lines[0], *lines[1:]) if mark else lines
        result = split_lines(_edited(counted, edits, encoding, path).removeprefix(_BOM))
        if len(result) == len(lines):
            # Some send the whole file, with line ends of their own.
            result = tuple(content(after) + line_end(line) for line, after in zip(lines, result, strict=True))
            if all(
                one == other or only_renames(one, other, old, new) for one, other in zip(lines, result, strict=True)
            ):
                return result
    raise Refusal(f"its edit of {path.name} changes more than the name, or counts in older text")


def _edited(lines: Lines, edits: Sequence[RangeEdit], encoding: Encoding, path: Path) -> str:
    starts = [0, *accumulate(map(len, lines))]

    def offset(position: Position) -> int:
        if position.line >= len(lines):
            return starts[-1]
        return starts[position.line] + index_in_line(lines[position.line], position.character, encoding)

    splices = dict.fromkeys((offset(edit.start), offset(edit.end), edit.new_text) for edit in edits)
    whole, pieces, done = "".join(lines), [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        if not done <= start <= end:
            raise Refusal(f"its edits of {path.name} overlap")
        pieces += [whole[done:start], text]
        done = end
    return "".join(pieces) + whole[done:]
