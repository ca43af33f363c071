"""The result of a check, which holds only for the very project that it ran on."""

import contextlib
import hashlib
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.proposal import ProposedCheck
from kognisant_lsp.core.text.lines import content
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft, Layer
from kognisant_lsp.core.workspace.project_files import project_files


@dataclass(frozen=True)
class Check:
    """The result of a check, with digests of the texts that it ran on."""

    command: str
    passed: bool
    """Whether its exit code was 0."""
    texts: dict[str, str]
    """A digest of each drafted or open file as the check saw it, by path."""
    failed_before: bool = False
    """It fails the same way without the draft."""
    edits_tests: bool = False
    doubt: str | None = None
    """Why the command may have tested something other than the draft. Its exit code then proves nothing."""
    other_files: dict[str, str] = field(default_factory=dict)
    """A digest of the names, sizes and times of the project's other files, by workspace folder."""

    def described(self, draft: Draft) -> ProposedCheck:
        """Say how it stands for `draft` now. It blocks on the disk."""
        passed: bool | None
        if not self.is_current(draft):
            passed, line = None, "check out of date"
        elif self.passed:
            passed, line = (None, f"check proves nothing: {self.doubt}") if self.doubt else (True, "check passed")
        else:
            passed, line = False, "check failed as it does without it" if self.failed_before else "check failed"
        return ProposedCheck(
            command=self.command, passed=passed, line=f"{line}, edits the tests" if self.edits_tests else line
        )

    def is_current(self, draft: Draft) -> bool:
        """Whether `draft` is the very project that it ran on. It blocks on the disk."""
        roots = [*map(Path, self.other_files)]
        opened_since = (path for path in _layered(draft, roots) if str(path) not in self.texts)
        return (
            bool(roots)
            and all(digest == _digest(draft, Path(name)) for name, digest in self.texts.items())
            and all(_digest(draft, path) == _digest(Buffers(), path) for path in opened_since)
            and self.other_files == digests_of_others(roots, self.texts)
        )


def digests_of_texts(draft: Draft, roots: Collection[Path]) -> dict[str, str]:
    """A digest of each drafted or open file, by path.

    Open files go by their text, so that saving one changes nothing.
    """
    return {str(path): _digest(draft, path) for path in _layered(draft, roots)}


def digests_of_others(roots: Iterable[Path], known: Collection[str]) -> dict[str, str]:
    digests = {}
    for root in roots:
        digest = hashlib.sha256()
        for name in project_files(root):
            if (path := f"{root}{os.sep}{name.replace('/', os.sep)}") not in known and ".kognisant/" not in name:
                with contextlib.suppress(OSError):
                    status = os.lstat(path)
                    digest.update(os.fsencode(f"{name}\0{status.st_size} {status.st_mtime_ns}\0"))
        digests[str(root)] = digest.hexdigest()[:16]
    return digests


def _layered(draft: Draft, roots: Collection[Path]) -> set[Path]:
    inside = (path for path in draft.paths() if any(map(path.is_relative_to, roots)))
    return {path for path in inside if ".kognisant" not in path.parts} | draft.drafted_paths()


def _digest(layer: Layer, path: Path) -> str:
    with contextlib.suppress(Refusal):
        if (lines := layer.read(path)) is not None:
            return hashlib.sha256("\n".join(map(content, lines)).encode(errors="replace")).hexdigest()[:16]
    return "absent"
