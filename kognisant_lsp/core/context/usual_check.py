"""The command that a project of some kind is usually tested with."""

import re
from pathlib import Path


def usual_check(root: Path) -> str | None:
    """The usual test command for the project at `root`, if its kind is known. It blocks on the disk."""
    names_pytest = "pytest" in _text_of(root / "pyproject.toml") or (root / "pytest.ini").exists()
    if names_pytest or any(root.glob("tests/test_*.py")):
        return "pytest -q"
    if re.search(r'"test"\s*:\s*"(?!echo )', _text_of(root / "package.json")):
        return "npm test"
    if _text_of(root / "Cargo.toml"):
        return "cargo test"
    return "go test ./..." if _text_of(root / "go.mod") else None


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig") if path.is_file() else ""
    except (OSError, ValueError):
        return ""
