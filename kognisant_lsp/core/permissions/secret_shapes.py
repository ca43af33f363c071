"""Secrets that a text gives away by itself: well-known tokens, private keys, and diffs of secrets files."""

import re
from collections.abc import Iterator
from pathlib import Path

from kognisant_lsp.core.base.key_names import SECRET_WORD
from kognisant_lsp.core.workspace.secret_files import is_secret

# Each begins with plain letters, which a search skips to many times faster than it tries one pattern for all.
_TOKENS = {
    "sk-": r"(?=[\w-]{0,200}?[A-Za-z\d]{16})[\w-]{20,}",
    "sk_": r"(?:live|test)_[A-Za-z\d]{16,}",
    "rk_": r"live_[A-Za-z\d]{16,}",
    "whsec_": r"[A-Za-z\d]{24,}",
    "gsk_": r"[A-Za-z\d]{40,}",
    "gh": r"[pousr]_[A-Za-z\d]{30,}",
    "github_pat_": r"\w{40,}",
    "glpat-": r"[\w-]{20,}",
    "xox": r"[abeprs]-\d[A-Za-z\d-]{16,}",
    "AKIA": r"[A-Z\d]{16}\b",
    "AIza": r"[\w-]{35}(?![\w+/-])",
    "hf_": r"[A-Za-z\d]{30,}",
    "npm_": r"[A-Za-z\d]{36,}",
    "pypi-": r"AgE[\w-]{40,}",
    "SG.": r"[\w-]{20,}+\.[\w-]{20,}",
    "eyJ": r"(?<![_-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{16,}",
}
_TOKEN_PATTERNS = [
    re.compile(rf"{re.escape(start)}(?<![A-Za-z\d]{re.escape(start)}){rest}", re.ASCII)
    for start, rest in _TOKENS.items()
]
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(r"""[\s"'+-]{0,80}(?:\d+\|[\s"']*+)?([A-Za-z\d+/]{16,}+=*)[\s"',+\\]*""")
_LINE_BREAK = re.compile(r"\r?\n|(?:\\r)?\\n")
_MOST_KEY_CHARACTERS = 20_000
_DIFF_OF_A_FILE = re.compile(r'diff --git "?\w/(.{1,400}?)"? "?\w/(.{1,400}?)"?\r?\n')
_FILE_AT_A_REVISION = re.compile(r"""\bgit\b.*?:([^\s"';|&]+)""")
_IN_PROSE = re.compile(
    rf"""(?P<lead>{SECRET_WORD}["'`]?(?: ?[:=] ?| is )|--[\w-]{{0,20}}{SECRET_WORD} |\bbearer )"""
    r"""(?:"[^"]*"|'[^']*'|\S+)"""
    r"|(?<=://)[^\s/]+(?=@)"
    r"|-----BEGIN .*"
    # A long run of letters and digits, with the prefix and the other parts of its token.
    r"|(?<![\w+-])[\w+-]*?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}[\w+/=.-]*",
    re.IGNORECASE,
)


def tokens_in(text: str) -> set[str]:
    """The well-known tokens in `text`, and the lines of its private keys."""
    return {*(token for pattern in _TOKEN_PATTERNS for token in pattern.findall(text)), *_private_key_lines(text)}


def secrets_files_in_diff(text: str) -> Iterator[str]:
    """The old and new lines of each secrets file in git's output. They may hold values that no file has any more."""
    pieces = _DIFF_OF_A_FILE.split(text)
    for old, new, patch in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if is_secret(Path(old)) or is_secret(Path(new)):
            hunks = patch.partition("\n@@")[2].partition("\ncommit ")[0].splitlines()[1:]
            yield "\n".join(line[1:] for line in hunks if line.startswith(("+", "-", " ")))


def prints_secrets_file(command: str) -> bool:
    """Whether it is like `git show HEAD~3:.env`, whose output does not say which file it is."""
    return any(is_secret(Path(name)) for name in _FILE_AT_A_REVISION.findall(command[:2000]))


def without_likely_keys(line: str, stand_in: str) -> str:
    """`line` with `stand_in` for whatever looks like a key. It is for prose, where a false alarm costs only a word."""
    return _IN_PROSE.sub(lambda found: (found["lead"] or "") + stand_in, line)


def _private_key_lines(text: str) -> Iterator[str]:
    for marker in _PRIVATE_KEY.finditer(text):
        if "-----BEGIN" in text[max(0, marker.start() - 24) : marker.start()]:
            body = text[marker.end() : marker.end() + _MOST_KEY_CHARACTERS].partition("-----")[0]
            lines = (found[1] for line in _LINE_BREAK.split(body) if (found := _KEY_LINE.fullmatch(line[:4000])))
            yield from (line for line in lines if not line.isalpha() or len(line) >= 60)
