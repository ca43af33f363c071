"""Finding the one-function fixes in a repository's history, and undoing one in a copy of its newest commit."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import run_limited
from kognisant_lsp.core.syntax.languages import language_of
from kognisant_lsp.core.syntax.outline import outline_of
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import split_lines

TEST_SECONDS = 60
_SPEAKS_OF_A_FIX = re.compile(r"fix|bug|correct|handle|crash|panic|prevent|avoid|regress|wrong|invalid|don't", re.I)
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?|__tests__)/|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$")
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".go")


@dataclass(frozen=True)
class Fix:
    repository: str
    """Its folder, with the dependencies of its tests installed."""
    command: str
    commit: str
    subject: str
    path: str
    function: str
    undone: str
    """The file's text without the fix."""
    telling_lines: list[str]
    """The function's first line, and those that the fix changes or, for an insertion, follows."""
    changed_lines: int

    @property
    def name(self) -> str:
        return f"{Path(self.repository).name}-{self.commit[:7]}"

    @property
    def language(self) -> str:
        return language_of(self.path).name


def is_test(name: str) -> bool:
    return bool(_TEST_FILE.search(name))


def git(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost"]
    done = subprocess.run(["git", *author, *arguments], cwd=folder, input=given, capture_output=True, check=False)
    return None if done.returncode else done.stdout


def lay_out(repository: Path, project: Path, texts: dict[str, str]) -> None:
    """Copy it with these files replaced, and with no history that could give the fix away."""
    shutil.copytree(repository, project, symlinks=True, ignore=shutil.ignore_patterns(".git", "node_modules"))
    if (repository / "node_modules").is_dir():
        subprocess.run(["cp", "-al", repository / "node_modules", project], check=True)
    for name, text in texts.items():
        (project / name).write_bytes(text.encode())
    for arguments in (["init"], ["add", "--all", "--", ":!node_modules"], ["commit", "--message", "All"]):
        git(project, *arguments)


def tests_pass(command: str, project: Path, log: Path) -> bool | None:
    """None if they do not end in time."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    status = run_limited(["bash", "-c", command], project, environment, TEST_SECONDS, log).status
    return None if status is None else status == 0


def fixes_in(repository: Path, command: str) -> Iterator[Fix]:
    """Newest first, those that came with a test, can still be undone, and then make `command` fail."""
    with tempfile.TemporaryDirectory() as scratch:
        project, log = Path(scratch, "project"), Path(scratch, "log")
        lay_out(repository, project, {})
        if not tests_pass(command, project, log):
            raise BenchmarkError(f"`{command}` fails in {repository} as it is:\n{log.read_text()[-2000:]}")
        for commit, subject, name in _commits_with_one_source(repository):
            if not (project / name).is_file():
                continue
            fixed = (project / name).read_bytes()
            patch = git(repository, "show", "--format=", commit, "--", name) or b""
            if git(project, "apply", "--reverse", "-C1", given=patch) is None:
                continue
            undone = (project / name).read_bytes().decode()
            found = _changed_function(name, undone, fixed.decode())
            is_noticed = found and tests_pass(command, project, log) is False
            (project / name).write_bytes(fixed)
            if found and is_noticed:
                yield Fix(str(repository), command, commit, subject, name, found[0], undone, *found[1:])


def _commits_with_one_source(repository: Path) -> Iterator[tuple[str, str, str]]:
    history = git(repository, "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%H %s") or b""
    for entry in history.decode(errors="replace").split("\0")[1:]:
        title, *names = entry.splitlines()
        commit, _, subject = title.partition(" ")
        sources = [name for name in names if name.endswith(_CODE_SUFFIXES) and not is_test(name)]
        if len(sources) == 1 and any(map(is_test, names)) and _SPEAKS_OF_A_FIX.search(subject):
            yield commit, subject, sources[0]


def _changed_function(name: str, undone: str, fixed: str) -> tuple[str, list[str], int] | None:
    before = outline_of(name, split_lines(undone))
    hunks = diff(before.lines, split_lines(fixed))
    for function in before.definitions if hunks else ():
        span = function.span
        if function.kind == "function" and all(span.start <= each.start and each.end <= span.stop for each in hunks):
            rows = []
            for hunk in hunks:
                changed = before.code_rows(range(hunk.start, hunk.end))
                rows += changed or ([] if hunk.old else before.code_rows(range(function.head, hunk.start))[-1:])
            lines = [before.texts[row].strip() for row in (function.head, *rows)]
            return function.qualified_name, lines, sum(max(len(each.old), len(each.new)) for each in hunks)
    return None
