"""The project's files, under its ignore rules and as a draft has them."""

from collections.abc import Callable, Iterator
from pathlib import Path

import rignore

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.draft import Layer

ALWAYS_IGNORED = (".git", ".kognisant", "__pycache__", "node_modules", ".venv")


def walk(folder: Path, *, depth: int | None = None, only: Callable[[Path], bool] | None = None) -> Iterator[Path]:
    """Files and folders below `folder` that are not ignored. Links are not followed."""
    entries = rignore.walk(
        folder,
        ignore_hidden=False,
        require_git=False,
        max_depth=depth,
        additional_ignore_paths=[".rgignore"],  # So that a search finds the same with ripgrep and without.
        # Not `additional_ignores`, which has no effect in rignore.
        overrides=[f"!{name}" for name in ALWAYS_IGNORED],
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


def exists_in(layer: Layer, path: Path) -> bool:
    try:
        return layer.read(path) is not None
    except Refusal:
        return True
