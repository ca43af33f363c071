"""Which git branch a folder is on, without starting git."""

from pathlib import Path


def repository_root(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def current_branch(folder: Path) -> str | None:
    """The name of the folder's git branch.

    None outside a repository and on a detached head, which a rebase or bisect passes through.
    """
    if (root := repository_root(folder)) is None:
        return None
    git = root / ".git"
    try:
        if git.is_file():  # A worktree or submodule points at its real folder.
            git = root / git.read_text("utf-8").removeprefix("gitdir:").strip()
        head = (git / "HEAD").read_text("utf-8").strip()
    except (OSError, ValueError):
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else None
