"""Asking git a question, without changing the repository or running a program that its settings name."""

import os
import subprocess
from pathlib import Path

from kognisant_lsp.core.base.programs import find_program

_MOST_SECONDS = 60
# Git's other variables, which a hook or `git commit` hands to an editor, speak of another repository or index.
_USERS_VARIABLES = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "GIT_EXEC_PATH")
_OUR_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_FLUSH": "0",
    # A partial clone would fetch a missing `.gitignore`, through a program that its settings name.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
_NO_MONITOR = ("-c", "core.fsmonitor=")  # Not "false", which git before 2.36 takes for a program's name.


def ask_git(folder: Path, *arguments: str, given: str = "", success: tuple[int, ...] = (0,)) -> str | None:
    """What git prints when run in `folder`, or None if it is missing or refuses."""
    if (git := find_program("git", os.environ.get("PATH"))) is None:
        return None
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_USERS_VARIABLES)
    }
    try:
        done = subprocess.run(
            [git, *_NO_MONITOR, *arguments],
            cwd=folder,
            env=inherited | _OUR_VARIABLES,
            input=os.fsencode(given),
            capture_output=True,
            timeout=_MOST_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout) if done.returncode in success else None


def git_names(folder: Path, *arguments: str, given: str = "", success: tuple[int, ...] = (0,)) -> list[str] | None:
    """The names that a git command prints, each ended by a NUL. It is None where `ask_git` is."""
    output = ask_git(folder, *arguments, given=given, success=success)
    return None if output is None else output.split("\0")[:-1]
