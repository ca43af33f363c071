"""The shell and the variables that a command gets: the user's own, without keys, and with the project's Python."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from kognisant_lsp.core.base.key_names import is_api_key_variable
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.workspace.execution.visibility import user_home
from kognisant_lsp.core.workspace.project_files import tracked_among

_QUIET = {
    **dict.fromkeys(("PAGER", "GIT_PAGER"), "cat"),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    # Output is read as UTF-8, and on Windows Python would write to a pipe in a code page.
    **({"PYTHONIOENCODING": "utf-8"} if sys.platform == "win32" else {}),
}
# Whoever started the server from a git hook would lead git to the real repository.
_LEADING_GIT_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_LEADING_INTO_HOME = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR")
_ALSO_LEADING_OUT = ("BASH_ENV", "SSH_AUTH_SOCK", "GOCACHE", "GIT_CONFIG_GLOBAL", "KOGNISANT_HOME")
_ENVIRONMENT_NAMES = (".venv", "venv", ".env", "env")
_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
_HARMLESS_GIT_SETTINGS = r"^(user\.(name|email)|core\.(autocrlf|eol|excludesfile)|init\.defaultbranch|filter\.lfs\..*)$"


def shell_arguments(command: str, environ: Mapping[str, str]) -> list[str]:
    """Use bash wherever there is one, since models write for it."""
    own = Path(environ.get("SHELL", ""))
    bash = find_program(own, None) if own.name == "bash" else None
    return [bash or find_program("bash", environ.get("PATH")) or "/bin/sh", "-c", command]


def command_environ(environ: Mapping[str, str], withheld: Collection[str], folders: Sequence[Path]) -> dict[str, str]:
    """`folders` may hold the project's virtual environment, which counts unless the user has one active."""
    keys = {name.upper() for name in (*withheld, *_LEADING_GIT_ELSEWHERE)}  # On Windows their case does not count.
    names = (name for name in environ if name.upper() not in keys and not is_api_key_variable(name))
    variables = {name: environ[name] for name in names} | _QUIET
    if not variables.get("VIRTUAL_ENV") and (found := virtual_environment(folders)):
        search_path = os.pathsep.join([str(found / _PROGRAMS), variables.get("PATH", os.defpath)])
        variables |= {"VIRTUAL_ENV": str(found), "PATH": search_path}
    return variables


def virtual_environment(folders: Iterable[Path]) -> Path | None:
    """One that git tracks is passed over: it came with the repository, and could stand in for any program."""
    for folder in folders:
        for name in _ENVIRONMENT_NAMES:
            mark = folder / name / "pyvenv.cfg"
            if os.access(mark, os.F_OK) and not tracked_among(folder, [mark]):
                return mark.parent
    return None


def without_home(variables: Mapping[str, str]) -> dict[str, str]:
    """Leave out those that name places that a confined command cannot use."""
    return {name: value for name, value in variables.items() if name not in (*_LEADING_INTO_HOME, *_ALSO_LEADING_OUT)}


def furnish_home(home: Path, environ: Mapping[str, str]) -> None:
    """Give a command's new home folder those of the user's git settings that change what git shows."""
    (folder := home / ".config" / "git").mkdir(parents=True)
    ignore_file = Path(environ.get("XDG_CONFIG_HOME") or user_home(environ) / ".config", "git", "ignore")
    lines = []
    for key, value in _git_settings(frozenset(environ.items())):
        section, _, name = key.rpartition(".")
        if key == "core.excludesfile":
            ignore_file = user_home(environ) / value.removeprefix("~/")
        elif "\n" not in value:
            escaped = value.replace("\\", "\\\\").replace('"', '\\"')
            lines.append(f'[{section}]\n\t{name} = "{escaped}"\n')
    (folder / "config").write_text("".join(lines), errors="surrogateescape")
    with contextlib.suppress(OSError):
        shutil.copyfile(ignore_file, folder / "ignore")


@cache
def _git_settings(variables: frozenset[tuple[str, str]]) -> list[tuple[str, str]]:
    environ = dict(variables)
    if (git := find_program("git", environ.get("PATH"))) is None:
        return []
    arguments = [git, "config", "--global", "--includes", "--null", "--get-regexp", _HARMLESS_GIT_SETTINGS]
    done = subprocess.run(
        arguments, cwd=os.sep, env=environ, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    entries = (entry.partition("\n") for entry in os.fsdecode(done.stdout).split("\0") if entry)
    return [(key, value) for key, _, value in entries]
