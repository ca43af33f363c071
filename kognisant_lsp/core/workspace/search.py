"""Searching the project as a draft has it."""

import math
import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.text.globs import Globs
from kognisant_lsp.core.text.lines import content
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES
from kognisant_lsp.core.workspace.draft import Layer
from kognisant_lsp.core.workspace.project_files import names_of
from kognisant_lsp.core.workspace.rule_files import folder_of
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import VisibleFiles

MOST_SECONDS = 15.0
_MOST_PATTERN_CHARACTERS = 2000
_MOST_REPEATS = 100_000
_MOST_ARGUMENT_CHARACTERS = 24_000
"""Windows takes 32,767 for a whole command."""
_REPEAT_COUNT = re.compile(r"\{(\d+)")
_READ_OTHERWISE_BY_RIPGREP = re.compile(r"\\[<>Az]|\\b\{|\[[^\]]*(?:\[|&&|--|~~)|\(\?[a-zA-Z]*[xU]")


class Match(NamedTuple):
    """A line that a search found."""

    path: Path
    line_number: int
    text: str
    column: int


def search(
    layer: Layer, root: Path, start: Path, pattern: str, seconds: float = MOST_SECONDS, *, globs: Globs | None = None
) -> Iterator[Match]:
    """Matching lines at or below `start`, by file name. Ignored, hidden, secret and binary files are left out."""
    expression = _compiled(pattern)
    deadline = time.monotonic() + seconds
    visible = VisibleFiles(root, seconds)
    name = "" if start == root else start.relative_to(root).as_posix()
    layered = names_of(root, [path for path in layer.paths() if path.is_relative_to(start)])
    is_folder = start.is_dir() or any(each != name for each in layered)
    if name and is_folder:
        name += "/"
    if name and (not visible.among([name]) or visible.hidden.is_unsearched(name)):
        raise Refusal(f"{start.name} is ignored, so it is not searched.")

    def wanted(names: Iterable[str]) -> list[str]:
        """Models write a glob from the project's top, or from the folder that they search."""
        return [each for each in names if not globs or globs.match(each) or globs.match(each.removeprefix(name))]

    try:
        on_disk = _candidates(root, wanted(visible.project.files(name)), pattern, deadline) if is_folder else [name]
        for candidate in sorted({*visible.among(wanted(layered)), *on_disk}, key=lambda each: each.replace("/", "\0")):
            if not visible.shows(candidate) or visible.hidden.is_unsearched(candidate):
                continue
            path = root / candidate
            for number, line in enumerate(_searchable_lines(layer, path), 1):
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if found := expression.search(line, timeout=left, concurrent=True):
                    yield Match(path, number, line, found.start())
    except (TimeoutError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"The search took over {seconds:g} s: give a simpler pattern or a path.") from error


def _compiled(pattern: str) -> "regex.Pattern[str]":
    # Compiling has no time limit, and it writes every counted repeat out.
    repeats = (max(1, int(count)) for count in _REPEAT_COUNT.findall(pattern))
    if len(pattern) > _MOST_PATTERN_CHARACTERS or math.prod(repeats) > _MOST_REPEATS:
        raise Refusal("The pattern is too long, or its counts too large: give a simpler one.")
    try:
        # Not `re`: it cannot be stopped, and one bad pattern would hold the interpreter for good.
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise Refusal(f"The pattern is not a valid regular expression: {error}.") from error


def _searchable_lines(layer: Layer, path: Path) -> Iterator[str]:
    try:
        return map(content, () if is_secret(path) or path.is_symlink() else layer.read(path) or ())
    except Refusal:
        return iter(())


def _candidates(root: Path, names: list[str], pattern: str, deadline: float) -> list[str]:
    """Those files that may match. ripgrep narrows them down, where it is installed and knows the syntax."""
    if time.monotonic() > deadline:  # The walk was cut short.
        raise TimeoutError
    ripgrep = find_program("rg", os.environ.get("PATH"))
    if not ripgrep or not pattern.isprintable() or _READ_OTHERWISE_BY_RIPGREP.search(pattern):
        return names
    # It is given each folder, and none of its own ignore rules, which are not quite git's.
    options = ["--no-config", "--files-with-matches", "--null", "--hidden", "--no-ignore", "--max-depth=1", "--crlf"]
    options += ["--path-separator=/", f"--max-filesize={MOST_FILE_BYTES}", f"--regexp={pattern}"]
    matching: set[str] = set()
    for folders in _in_batches(f"./{folder}" for folder in set(map(folder_of, names))):
        done = subprocess.run(
            [ripgrep, *options, "--", *folders],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=deadline - time.monotonic(),
            check=False,
        )
        if done.returncode not in (0, 1):
            return names
        matching.update(name.removeprefix("./") for name in os.fsdecode(done.stdout).split("\0"))
    return [name for name in names if name in matching]


def _in_batches(arguments: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for argument in arguments:
        if batch and length + len(argument) > _MOST_ARGUMENT_CHARACTERS:
            yield batch
            batch, length = [], 0
        batch.append(argument)
        length += len(argument) + len(' ""')
    if batch:
        yield batch
