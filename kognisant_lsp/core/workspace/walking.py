"""The project's files, under its ignore rules and as a draft has them."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterator
from itertools import takewhile
from pathlib import Path

import rignore

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.draft import Layer

ALWAYS_IGNORED = (".git", ".kognisant", "__pycache__", "node_modules", ".venv")
_NOT_PLAIN = re.compile(r"[^a-z0-9_.-]+")


def walk(folder: Path, *, depth: int | None = None, only: Callable[[Path], bool] | None = None) -> Iterator[Path]:
    """Files and folders below `folder` that are not ignored. Links are not followed."""
    return _entries(folder, depth, [], only)


def files_named(root: Path, names: Collection[str], *, depth: int | None, seconds: float) -> list[Path]:
    """Those that have one of `names`, as far as they are found in time."""
    deadline = time.monotonic() + seconds
    # Globs keep other files from reaching Python, but they also overrule an ignore file.
    globs = [*map(_glob_for, names)]
    if depth:  # The walker would read the ignore files of a folder at the last level for nothing.
        globs.append(f"!/{'*/' * depth}")
    entries = takewhile(lambda _: time.monotonic() < deadline, _entries(root, depth, globs, None))
    return sorted(not_ignored(root, [path for path in entries if any(has_name(path, name) for name in names)]))


def has_name(path: Path, name: str) -> bool:
    """In any letter case. `name` may begin with some of the path's folders."""
    return path.as_posix().lower().endswith(f"/{name.lower()}")


def _glob_for(name: str) -> str:
    plain = _NOT_PLAIN.sub("*", Path(name.lower()).name)
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", plain)


def _entries(folder: Path, depth: int | None, globs: list[str], only: Callable[[Path], bool] | None) -> Iterator[Path]:
    entries = rignore.walk(
        folder,
        ignore_hidden=False,
        require_git=False,
        max_depth=depth,
        additional_ignore_paths=[".rgignore"],  # So that a search finds the same with ripgrep and without.
        # Not `additional_ignores`, which has no effect in rignore.
        overrides=[*globs, *(f"!{name}" for name in ALWAYS_IGNORED)],
        should_exclude_entry=(lambda path: not only(path)) if only else None,
    )
    while True:
        try:
            entry = next(entries, None)
        except OSError:  # A folder that cannot be read hides only itself.
            continue
        if entry is None:
            return
        if entry != folder:
            yield entry


def not_ignored(root: Path, paths: Collection[Path]) -> set[Path]:
    """Those of `paths` that no rule ignores. One that is not on disk is judged by its nearest folder that is."""
    nearest = {path: next(each for each in (path, *path.parents) if os.path.lexists(each)) for path in paths}
    on_the_way = {step for path in nearest.values() for step in (path, *path.parents)}
    reached = {root, *walk(root, only=on_the_way.__contains__)} if paths else set()
    return {path for path in paths if nearest[path] in reached}


def exists_in(layer: Layer, path: Path) -> bool:
    try:
        return layer.read(path) is not None
    except Refusal:
        return True


def list_entries(layer: Layer, folder: Path, limit: int) -> tuple[list[str], bool]:
    """Names below `folder`, shallow ones first, and whether that is all. A folder that is not opened ends in `/`."""
    layered = {path for path in layer.paths() if path.is_relative_to(folder) and path != folder}
    gone = {path for path in layered if not exists_in(layer, path)}
    added = {path for path in layered - gone if not path.exists()}
    entries = added
    waiting = [folder] if folder.is_dir() else []
    whole = True
    for parent in waiting:
        if parent != folder and len(entries) > limit:
            whole = False
            break
        children = sorted(set(walk(parent, depth=1)) - gone)
        if parent != folder and len(entries) + len(children) > limit:
            whole = False
            continue
        entries = entries - {parent} | set(children)
        waiting += [child for child in children if child.is_dir() and not child.is_symlink()]
    names = sorted(path.relative_to(folder).as_posix() + "/" * path.is_dir() for path in entries)
    return names[:limit], whole and len(names) <= limit
