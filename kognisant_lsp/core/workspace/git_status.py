"""What has changed in a repository since its last commit. It blocks."""

from pathlib import Path

from kognisant_lsp.core.workspace.git import ask_git, git_names


def changed_files(root: Path) -> list[tuple[str, str]] | None:
    """Give git's two letters and the name of each change below `root`, or None if git cannot say."""
    # Comparing a file would run the filter that the repository's own settings name for it.
    filters = git_names(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", success=(0, 1))
    prefix = ask_git(root, "rev-parse", "--show-prefix")
    if filters is None or prefix is None or any("=" in name for name in filters):
        return None
    switches = [word for name in filters for word in ("-c", f"{name}=")]
    rows = git_names(root, *switches, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", ".")
    return None if rows is None else [(row[:2], row[3:].removeprefix(prefix.rstrip("\n"))) for row in rows]
