"""Hunks from a git repository's history, each with the file that it was made on."""

import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_MOST_FROM_A_COMMIT = 3
_MOST_FILE_BYTES, _MOST_HUNK_LINES = 200_000, 200
_FILE = re.compile(rb"^index (\w+)\.\.(\w+).*\n--- \"?a/(.*?)\"?\t?\n", re.MULTILINE)
_RANGES = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class Change:
    """The file is `above + old + below`. `old` and `new` include the lines of context."""

    origin: str
    name: str
    above: str
    old: str
    new: str
    below: str


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True).stdout


def changes_in(repository: Path, seed: int) -> Iterator[Change]:
    """From commits all over the history, and few from each, so that no reformatting outweighs the rest."""
    choose = random.Random(seed)
    commits = git(repository, "rev-list", "--no-merges", "HEAD").decode().split()
    for commit in choose.sample(commits, len(commits)):
        patch = git(repository, "diff-tree", "-p", "-U0", "--full-index", "--diff-filter=M", commit)
        parts = _FILE.split(patch)[1:]
        files = zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
        hunks = [(file, ranges) for *file, body in files for ranges in _RANGES.findall(body)]
        for (*blobs, name), ranges in choose.sample(hunks, min(len(hunks), _MOST_FROM_A_COMMIT)):
            before, after = (_lines(repository, blob.decode()) for blob in blobs)
            removed, added = _span(*ranges[:2]), _span(*ranges[2:])
            if before and after and max(len(removed), len(added)) <= _MOST_HUNK_LINES:
                context = choose.randint(not removed, 3)
                start, end = max(0, removed.start - context), removed.stop + context
                new = [*before[start : removed.start], *after[added.start : added.stop], *before[removed.stop : end]]
                texts = map("".join, (before[:start], before[start:end], new, before[end:]))
                name = name.decode(errors="replace")
                yield Change(f"{commit[:10]} {name}:{start + 1}", Path(name).name, *texts)


def _span(first: bytes, length: bytes) -> range:
    start = int(first) - (length != b"0")
    return range(start, start + int(length or 1))


def _lines(repository: Path, blob: str) -> list[str]:
    """Empty for a submodule, and for a file that is long or not UTF-8."""
    try:
        data = git(repository, "cat-file", "blob", blob)
        return lines_of(data.decode("utf-8-sig")) if len(data) <= _MOST_FILE_BYTES else []
    except (subprocess.CalledProcessError, UnicodeDecodeError):
        return []
