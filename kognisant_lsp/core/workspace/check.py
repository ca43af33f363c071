"""The result of a check, which holds only for the very text that it ran on."""

import contextlib
import hashlib
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.proposal import ProposedCheck
from kognisant_lsp.core.text.lines import content
from kognisant_lsp.core.workspace.draft import Draft


@dataclass(frozen=True)
class Check:
    command: str
    passed: bool
    texts: dict[str, str]
    """A digest of each drafted file as the check saw it, by path."""
    failed_before: bool = False
    """It fails the same way without the draft."""
    edits_tests: bool = False
    doubt: str | None = None
    """Why the command may have tested something other than the draft. Its exit code then proves nothing."""

    def described(self, draft: Draft) -> ProposedCheck:
        paths = {*map(Path, self.texts), *(path for each in draft.changes() for path in (each.path, each.to) if path)}
        is_current = all(self.texts.get(str(path)) == _digest(draft, path) for path in paths)
        verdict = "check passed" if self.passed else "check failed" + " as it does without it" * self.failed_before
        line = (verdict if is_current else "check out of date") + ", edits the tests" * self.edits_tests
        return ProposedCheck(command=self.command, passed=self.passed if is_current else None, line=line)


def digests(draft: Draft) -> dict[str, str]:
    return {str(path): _digest(draft, path) for path in draft.drafted_paths()}


def _digest(draft: Draft, path: Path) -> str:
    with contextlib.suppress(Refusal):
        if (lines := draft.read(path)) is not None:
            return hashlib.sha256("\n".join(map(content, lines)).encode(errors="replace")).hexdigest()[:16]
    return "absent"
