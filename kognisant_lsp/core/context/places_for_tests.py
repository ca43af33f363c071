"""Where a source file's tests are, or would be."""

from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.text.file_kinds import is_test_file, tested_stem
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.visible_files import VisibleFiles, can_be_named

_MOST_WALK_SECONDS = 0.5


def place_for_tests(source: Path, root: Path) -> Path | None:
    """The existing file that is named after `source`, or else the usual place in languages that have one."""
    if is_test_file(source):
        return source
    visible = VisibleFiles(root, _MOST_WALK_SECONDS)
    similar = (name for name in visible.project.files() if name.endswith(source.suffix) and source.stem in name)
    for name in sorted(filter(can_be_named, similar), key=lambda name: (name.count("/"), name)):
        path = root / name
        if path.suffix == source.suffix and tested_stem(path) == source.stem and visible.shows(name):
            return path
    if source.suffix == ".py":
        return root / ("test" if (root / "test").is_dir() else "tests") / f"test_{source.name}"
    if source.suffix in (".js", ".jsx", ".ts", ".tsx"):
        return source.with_stem(f"{source.stem}.test")
    return source.with_stem(f"{source.stem}_test") if source.suffix == ".go" else None


def with_place_for_tests(request: TurnRequest, folders: Folders) -> TurnRequest:
    """Name the file for the tests, which attaches it. A small model otherwise imagines the existing ones."""
    place = request.focus and place_for_tests(request.focus.path, folders.root_of(request.focus.path) or folders.first)
    where = f" Add them to {folders.name(place)}." if place else " Follow the project's style and place for tests."
    return replace(request, message=request.message + where, wants_tests=False)
