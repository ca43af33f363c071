"""Which commands one rule or one "always" covers."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

# Whatever could start a second command, redirect, or expand to other words, in bash or in cmd.exe.
_SHELL_SYNTAX = re.compile(r"[;&|<>`$()\n\r{}\\%!^]")
_PYTHON = re.compile(r"py|(?:python|pypy)[\d.]*")
_SCRIPT = re.compile(r"\w[\w./-]*\.(?:py|sh|[cm]?[jt]s|rb|pl|php)|\./[\w./-]+\.(?:py|sh|[cm]?[jt]s|rb|pl|php)")
_NAME = re.compile(r"\w[\w:.-]*")

# Only what is listed has a family. A list of the programs that run other programs could never be complete.
_PROGRAMS = frozenset(
    {"pytest", "unittest", "mypy", "pyright", "ruff", "black", "isort", "flake8", "pylint", "py_compile"}
    | {"jest", "vitest", "mocha", "tsc", "eslint", "prettier", "gofmt", "rspec", "rubocop", "phpunit", "ctest"}
    | {"ls", "cat", "head", "tail", "wc", "grep", "diff"}
)
_SUBCOMMANDS = {
    "git": {"diff", "status", "log", "show", "blame", "ls-files"},
    "cargo": {"test", "build", "check", "clippy", "fmt"},
    "go": {"test", "build", "vet", "fmt"},
    "dotnet": {"test", "build"},
    "swift": {"test", "build"},
    "deno": {"test", "check", "lint", "fmt"},
    "mix": {"test", "compile", "format"},
    "node": {"--test"},
    **{name: {"test"} for name in ("npm", "pnpm", "yarn", "bun")},
}
_SCRIPT_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_LAUNCHERS = (("uv", "run"), ("poetry", "run"), ("pdm", "run"), ("bundle", "exec"), ("pnpm", "exec"), ("npx",))
_INTERPRETERS = frozenset({"python", "node", "ruby", "perl", "php", "sh", "bash"})
_MOST_FAMILY_WORDS = 8


def matches_rule(command: str, rules: Iterable[str]) -> bool:
    """Whether a rule allows the command. A rule allows itself, and itself with more plain arguments."""
    words = _plain_words(command)
    for rule in rules:
        wanted = _plain_words(rule)
        if command == rule.strip() or (wanted and words[: len(wanted)] == wanted):
            return True
    return False


def family_of(command: str) -> str | None:
    """The rule for the command's family, such as `git diff`, or None if only the very command may be covered."""
    words = _plain_words(command)[:_MOST_FAMILY_WORDS]
    return shlex.join(words[:length]) if (length := _family_length(words)) else None


def _family_length(words: Sequence[str]) -> int:
    """How many of the first words name the job, or 0 if it is not known."""
    if not words or "=" in words[0]:
        return 0
    program = PurePosixPath(words[0]).name.removesuffix(".exe")
    program = "python" if _PYTHON.fullmatch(program) else program
    second, third = [*words[1:3], "", ""][:2]
    for launcher in (*_LAUNCHERS, ("python", "-m")):
        if (program, second)[: len(launcher)] == launcher:
            launched = _family_length(words[len(launcher) :])
            return len(launcher) + launched if launched else 0
    if program in _PROGRAMS or _SCRIPT.fullmatch(words[0]):
        return 1
    if second in _SUBCOMMANDS.get(program, ()) or (program in _INTERPRETERS and _SCRIPT.fullmatch(second)):
        return 2
    return 3 if program in _SCRIPT_RUNNERS and second == "run" and _NAME.fullmatch(third) else 0


def _plain_words(command: str) -> list[str]:
    try:
        return [] if _SHELL_SYNTAX.search(command) else shlex.split(command)
    except ValueError:
        return []
