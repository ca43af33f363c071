"""Another language server's workspace edit, checked and turned into texts. It is believed only as far as it renames."""

import os
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

from kognisant_lsp.core.base.editor import Renaming
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines, content, line_end, split_lines
from kognisant_lsp.core.text.positions import Encoding, index_in_line
from kognisant_lsp.core.text.renames import only_renames
from kognisant_lsp.core.workspace.disk import has_bom
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.project_files import belonging_among
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.lsp.client import path_of
from kognisant_lsp.lsp.protocol import LookedUp, Position, TextEdit

_BOM = "\ufeff"
_MOST_STEPS = 2000


def renaming_of(
    answer: LookedUp, old: str, new: str, folders: Folders, read: Callable[[Path], Lines | None]
) -> Renaming:
    """It blocks on the disk. A `Refusal` holds a clause, which the caller makes a sentence of."""
    if len(answer.steps) > _MOST_STEPS:
        raise Refusal(f"it would change over {_MOST_STEPS:,} files")
    texts: dict[Path, tuple[Lines, Lines]] = {}
    moves: dict[Path, Path] = {}
    for step in answer.steps:
        if step.kind == "edit" and not step.edits:
            continue
        path = _allowed(step.uri, folders)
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
        target = _allowed(step.new_uri or "", folders)
        if (path_of(step.uri) or path).is_symlink():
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


def _allowed(uri: str, folders: Folders) -> Path:
    try:
        spelled = path_of(uri)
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


def _renamed(lines: Lines, edits: Sequence[TextEdit], encoding: Encoding, old: str, new: str, path: Path) -> Lines:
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


def _edited(lines: Lines, edits: Sequence[TextEdit], encoding: Encoding, path: Path) -> str:
    starts = [0, *accumulate(map(len, lines))]

    def offset(position: Position) -> int:
        if position.line >= len(lines):
            return starts[-1]
        return starts[position.line] + index_in_line(lines[position.line], position.character, encoding)

    splices = dict.fromkeys((offset(edit.range.start), offset(edit.range.end), edit.new_text) for edit in edits)
    whole, pieces, done = "".join(lines), [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        if not done <= start <= end:
            raise Refusal(f"its edits of {path.name} overlap")
        pieces += [whole[done:start], text]
        done = end
    return "".join(pieces) + whole[done:]
