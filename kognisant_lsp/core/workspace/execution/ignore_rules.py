"""Whether the project's ignore rules would pass files that do not exist there."""

import contextlib
import tempfile
from collections.abc import Collection
from pathlib import Path

from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.core.workspace.walking import walk

_RULE_FILES = (".gitignore", ".ignore")


def would_be_kept(root: Path, paths: Collection[Path]) -> set[Path]:
    """The walker judges only what exists, so it gets empty stand-ins under copies of the rules.

    A level at a time: an ignored build folder then costs one stand-in, not thousands.
    """
    top = repository_root(root) or root
    undecided = {path.relative_to(top).parts for path in paths if path.is_relative_to(root) and path != root}
    kept: set[Path] = set()
    with tempfile.TemporaryDirectory() as temporary:
        model = real_path(Path(temporary))
        _copy_rules(top / ".git" / "info" / "exclude", model / ".rgignore")
        depth = 0
        while undecided:
            depth += 1
            steps = {Path(*parts[:depth]): len(parts) > depth for parts in undecided}
            passed = _passed(top, model, steps)
            passed |= {step for step in steps if root.is_relative_to(top / step) or ".kognisant" in step.parts}
            undecided = {parts for parts in undecided if Path(*parts[:depth]) in passed}
            kept |= {top.joinpath(*parts) for parts in undecided if len(parts) == depth}
            undecided = {parts for parts in undecided if len(parts) > depth}
    return kept


def _passed(top: Path, model: Path, steps: dict[Path, bool]) -> set[Path]:
    """`steps` says of each whether it is a folder."""
    for step, is_folder in steps.items():
        with contextlib.suppress(OSError):
            if is_folder:
                (model / step).mkdir()
            else:
                (model / step).touch()
    passed = set()
    for folder in {step.parent for step in steps}:
        for name in _RULE_FILES:
            _copy_rules(top / folder / name, model / folder / name)
        passed |= {path.relative_to(model) for path in walk(model / folder, depth=1)}
    return passed


def _copy_rules(source: Path, target: Path) -> None:
    with contextlib.suppress(OSError):
        if source.is_file():
            target.write_bytes(source.read_bytes())
