"""Ignore files that git is not asked about, read through a tree of folders.

A name is a POSIX path relative to the tree's root. A folder's name ends in `/`, and the root's is empty.
"""

import codecs
import os
import stat
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from kognisant_lsp.core.text.ignore_patterns import IgnorePatterns

GITIGNORE = ".gitignore"
_MOST_RULE_BYTES = 1_000_000


class RuleTree:
    """The rules of one kind of ignore file. Each folder's file is read once, when it is first needed."""

    def __init__(self, read_in: Callable[[str], bytes | None], *, ignore_case: bool = False) -> None:
        self._ignore_case = ignore_case
        self._read_in = read_in
        self._in_force: dict[str, list[tuple[int, IgnorePatterns]]] = {}
        self._ignored_folders = {"": False}

    def ignores(self, name: str) -> bool:
        folder = folder_of(name)
        if folder not in self._ignored_folders:
            self._ignored_folders[folder] = self.ignores(folder)
        if self._ignored_folders[folder]:
            return True
        for start, patterns in self._patterns_in(folder):
            if (verdict := patterns.verdict(name[start:])) is not None:
                return verdict
        return False

    def _patterns_in(self, folder: str) -> list[tuple[int, IgnorePatterns]]:
        """The patterns that hold in a folder: the nearest file first, each with the length of its folder's name."""
        if folder not in self._in_force:
            above = self._patterns_in(folder_of(folder)) if folder else []
            rules = self._read_in(folder)
            self._in_force[folder] = [(len(folder), _patterns(rules, self._ignore_case)), *above] if rules else above
        return self._in_force[folder]


@lru_cache(maxsize=256)
def _patterns(rules: bytes, ignore_case: bool) -> IgnorePatterns:
    is_wide = rules.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # As PowerShell's `>` writes it.
    text = rules.decode("utf-16", "replace") if is_wide else rules.decode(errors="surrogateescape")
    return IgnorePatterns(text, ignore_case=ignore_case)


def read_rule_file(path: str | Path, *, follow_link: bool = False) -> bytes | None:
    """An ignore file's bytes, or None unless it is a plain file. Git follows no link to a `.gitignore`."""
    try:
        if not stat.S_ISREG(os.stat(path, follow_symlinks=follow_link).st_mode):  # noqa: PTH116 - for speed.
            return None
        with Path(path).open("rb") as file:
            return file.read(_MOST_RULE_BYTES)
    except OSError:
        return None


def folder_of(name: str) -> str:
    return name[: name.rfind("/", 0, -1) + 1]


def folders_above(names: Iterable[str]) -> set[str]:
    """Every folder on the way to these names, with the root and with those of the names that are folders."""
    found = {""}
    for nearest in {name[: name.rfind("/") + 1] for name in names}:
        folder = nearest
        while folder not in found:
            found.add(folder)
            folder = folder_of(folder)
    return found
