"""Keeping state out of git's sight where a repository has shipped its own `.kognisant/.gitignore`, or state files."""

import os
import subprocess
from pathlib import Path

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.base.programs import find_program

_GIT_SECONDS = 10


def tracked_state(root: Path) -> set[Path]:
    """List the files under `.kognisant/` that git tracks, and which no rule can therefore hide."""
    listed = _git(root, "ls-files", "-z", "--", ".kognisant")
    return {root / os.fsdecode(name) for name in listed.stdout.split(b"\0") if name} if listed else set()


def hide_from_git(root: Path, path: Path) -> bool:
    """Have git ignore a file under `.kognisant/`, changing no tracked file. Gives whether git now does."""
    if not _would_be_added(root, path):
        return True
    name, *below = path.relative_to(root / ".kognisant").parts
    if below:
        if not os.path.lexists(ignore_file := root / ".kognisant" / name / ".gitignore"):
            write_whole(ignore_file, b"*\n")
    elif found := _git(root, "rev-parse", "--git-path", "info/exclude"):
        exclude_file, rule = root / os.fsdecode(found.stdout.strip()), f"\n**/.kognisant/{name}*\n".encode()
        rules = exclude_file.read_bytes() if exclude_file.exists() else b""
        if rule not in rules:
            write_whole(exclude_file.resolve(), rules + rule)
    return not _would_be_added(root, path)


def _would_be_added(root: Path, path: Path) -> bool:
    answer = _git(root, "check-ignore", "--quiet", "--no-index", "--", path.relative_to(root).as_posix())
    return answer is not None and answer.returncode == 1


def _git(root: Path, *words: str) -> subprocess.CompletedProcess[bytes] | None:
    """Run git in the project. Gives None outside a repository, or without git."""
    git = find_program("git", os.environ.get("PATH"))
    if git is None:
        return None
    command = [git, "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done if done.returncode in (0, 1) else None
