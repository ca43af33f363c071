"""Turning a well-formed patch, such as `run` prints, into a draft."""

from itertools import islice
from pathlib import Path

from unidiff.patch import Hunk

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines, content, line_end, split_at_newlines, split_lines, usual_line_end
from kognisant_lsp.core.text.views import View
from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import same_text
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.patch_parsing import FilePatch, is_made_by_git, parse_patch
from kognisant_lsp.core.workspace.repository import repository_of

_Row = tuple[str, str]
"""A line of a section: its sign and its text."""


def draft_patch(patch: str, draft: Draft, folders: Folders) -> None:
    files = parse_patch(patch)
    names = [name for file in files for name in (file.source, file.target) if name]
    above = _path_from_repository_root(folders.first, names)
    if not above and is_made_by_git(patch):
        _refuse_below_the_top(folders.first)
    for file in files:
        resolve = folders.resolve if file.source == file.target else folders.resolve_entry
        source, target = (resolve(name.removeprefix(above)) if name else None for name in (file.source, file.target))
        before = () if source is None else draft.read(source)
        if before is None:
            raise Refusal(f"{file.source} is in the patch but does not exist.")
        if target is not None and target != source and draft.read(target) is not None:
            raise Refusal(f"{file.target} is new in the patch but already exists.")
        after = _patched(before, file)
        if target is not None:
            draft.write(source or target, after, mode=0o755 if file.is_new_program else None)
        elif after:
            raise Refusal(f"{file.source} has changed since the patch that deletes it was made.")
        if source is not None and source != target:
            if target is None:
                draft.delete(source)
            else:
                draft.move(source, target)


def _path_from_repository_root(folder: Path, names: list[str]) -> str:
    """The folder's path in its repository, if all the names start with it.

    Git names files from the repository's root, even in a patch made further down.
    """
    above = folder.relative_to(repository_root(folder) or folder).as_posix() + "/"
    return above if all(name.startswith(above) for name in names) else ""


def _refuse_below_the_top(folder: Path) -> None:
    """Refuse the patch in a folder below the repository's top.

    Names from the top cannot be told from those of `diff.relative`, and a namesake here would be changed.
    """
    if (repository := repository_of(folder)) and repository.top != folder:
        raise Refusal(
            f"To git, the patch names files outside this folder: apply it in {repository.top},"
            " or make it with --no-relative."
        )


def _patched(before: Lines, file: FilePatch) -> Lines:
    lines = split_at_newlines("".join(before))
    name, usual = file.source or str(file.target), usual_line_end(before)
    result: list[str] = []
    at = drift = 0
    for section in file.sections:
        rows = _without_bom(_rows(section), section, name) if file.source else _rows(section)
        old = [text for sign, text in rows if sign != "+"]
        if lines and not old:
            raise Refusal(f"The patch adds lines to {name} with no context to place them by: make it with -U3.")
        stated = section.source_start - bool(section.source_length)
        start = _find(lines, old, stated + drift)
        if start is None or start < at or _has_left_its_edge(rows, start, len(lines) - start - len(old)):
            raise Refusal(f"{name} no longer holds the text that the patch changes at line {section.source_start}.")
        result += lines[at:start]
        at, drift = start, start - stated
        keeps_line_ends = list(lines[start : start + len(old)]) == old
        for sign, text in rows:
            if sign == "+":
                result.append(text if keeps_line_ends or not line_end(text) else content(text) + usual)
            else:
                result += lines[at : at + (sign == " ")]
                at += 1
    result += lines[at:]
    if not all(line.endswith("\n") for line in result[:-1]):
        raise Refusal(f"The end of {name} has changed since the patch was made.")
    return split_lines("".join(result))


def _rows(section: Hunk) -> list[_Row]:
    rows: list[_Row] = []
    for line in section:
        if line.line_type == "\\" and rows:
            rows[-1] = rows[-1][0], rows[-1][1].removesuffix("\n")
        elif line.line_type in ("+", "-", " "):
            rows.append((line.line_type, line.value))
    return rows


def _without_bom(rows: list[_Row], section: Hunk, name: str) -> list[_Row]:
    """The rows without a leading BOM. A file's BOM is not part of its text here, and stays as it is."""
    if section.source_start > 1:
        return rows
    firsts = {next((index for index, row in enumerate(rows) if row[0] != other), None) for other in "+-"} - {None}
    if len({text.startswith("\ufeff") for index, (_, text) in enumerate(rows) if index in firsts}) > 1:
        raise Refusal(f"The patch adds or removes the byte order mark of {name}: use git apply.")
    bare = [(sign, text.removeprefix("\ufeff") if index in firsts else text) for index, (sign, text) in enumerate(rows)]
    return [row for row in bare if row[1]]


def _has_left_its_edge(rows: list[_Row], lines_above: int, lines_below: int) -> bool:
    """Whether an addition at the file's edge would now land inside it.

    Lines added at the top or bottom have context on one side only, which still matches once they are there.
    """
    signs = "".join(sign for sign, _ in rows)
    only_adds = " " in signs and "-" not in signs
    return only_adds and ((signs[0] == "+" and lines_above > 0) or (signs[-1] == "+" and lines_below > 0))


def _find(lines: Lines, old: Lines, stated: int) -> int | None:
    """Where the `old` lines are: where the patch says, or else the one other place that has them."""
    if 0 <= stated <= len(lines) and same_text(lines[stated : stated + len(old)], old):
        return stated
    view = View(("\n", *lines))
    places = list(islice(view.find("\n" + View(old).text), 2))
    return view.line_at(places[0]) if old and len(places) == 1 else None
