"""Searching the project as a draft has it."""

import math
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.text.lines import content
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES
from kognisant_lsp.core.workspace.draft import Layer
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.walking import ALWAYS_IGNORED, not_ignored, walk

MOST_SECONDS = 15.0
_MOST_PATTERN_CHARACTERS = 2000
_MOST_REPEATS = 100_000
_REPEAT_COUNT = re.compile(r"\{(\d+)")
_READ_OTHERWISE_BY_RIPGREP = re.compile(r"\\[<>Az]|\\b\{|\[[^\]]*(?:\[|&&|--|~~)|\(\?[a-zA-Z]*[xU]")


class Match(NamedTuple):
    path: Path
    line_number: int
    text: str
    column: int


def search(layer: Layer, root: Path, start: Path, pattern: str, seconds: float = MOST_SECONDS) -> Iterator[Match]:
    """Matching lines at or below `start`, by file name. Ignored, secret and binary files are left out."""
    expression = _compiled(pattern)
    if not not_ignored(root, [start]):
        raise Refusal(f"{start.name} is ignored, so it is not searched.")
    deadline = time.monotonic() + seconds
    layered = not_ignored(root, [path for path in layer.paths() if path.is_relative_to(start)])
    try:
        for path in sorted({*layered, *_candidates(start, pattern, seconds)}):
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


def _candidates(start: Path, pattern: str, seconds: float) -> list[Path]:
    """Files on disk that may match. ripgrep narrows them down, where it is installed and knows the syntax."""
    if not start.is_dir():
        return [start]
    ripgrep = find_program("rg", os.environ.get("PATH"))
    if ripgrep and pattern.isprintable() and not _READ_OTHERWISE_BY_RIPGREP.search(pattern):
        options = ["--no-config", "--files-with-matches", "--null", "--hidden", "--no-require-git", "--crlf"]
        options += [f"--max-filesize={MOST_FILE_BYTES}", *(f"--glob=!{name}" for name in ALWAYS_IGNORED)]
        command = [ripgrep, *options, f"--regexp={pattern}", "--", str(start)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False)
        if done.returncode in (0, 1):
            return [Path(os.fsdecode(name)) for name in done.stdout.split(b"\0") if name]
    return list(walk(start))
