"""A draft as it is offered for review."""

from typing import Literal

from kognisant_lsp.core.base.wire import WireModel

ChangeKind = Literal["edit", "create", "delete", "move"]


class HunkEvidence(WireModel):
    kind: Literal["needed", "unnoticed", "test_fails_without", "test_passes_without"]
    """The first two say how the check goes without this hunk. The others are for a test, without the other files."""
    line: str
    """To show at the hunk, such as `Needed by test_total`."""


class ProposedHunk(WireModel):
    id: str
    change: ChangeKind
    """A moved file has one `move` hunk, then an `edit` hunk for each change to its text."""
    start_line: int
    """The first line replaced, from 0, in the file as it is now."""
    end_line: int
    """The line after the last one replaced. It equals `startLine` for an insertion."""
    old_lines: list[str]
    """Without line ends."""
    new_lines: list[str]
    conflict: bool
    """The user changed these lines since. Accepting it applies nothing."""
    task: str | None = None
    """The goal of the swarm's task that made it."""
    evidence: HunkEvidence | None = None
    """It comes after the proposal, in another `proposal` event, and goes when the check is out of date."""


class ProposedFile(WireModel):
    uri: str
    path: str
    """Relative to the first workspace folder, or absolute."""
    change: ChangeKind
    new_uri: str | None = None
    """Where a moved file goes."""
    new_path: str | None = None
    diff: str
    """A git-style patch of the hunks that are not in conflict."""
    added: int
    removed: int
    hunks: list[ProposedHunk]


class ProposedCheck(WireModel):
    command: str
    passed: bool | None
    """Null once the draft is no longer what it ran on. `/check` runs it again."""
    line: str


class Proposal(WireModel):
    id: str
    session_id: str
    files: list[ProposedFile]
    line: str
    """A summary to show, such as `2 files, +10 -3, 1 conflict`."""
    incomplete: bool = False
    """It holds the work of a turn that was stopped."""
    checks: list[ProposedCheck] = []
    """The last check, if one ran. The proposal's `line` ends with its own."""
    notes: list[str] = []
    """Sentences to show with it: each definition, body or decorator that goes, and what a refactor proved."""
    request: str = ""
    """The start of the message that it first answered."""
    pipeline: str | None = None
    """The pipeline that drafted it in the background. Show that it waits, and take no focus."""

    def acceptable_ids(self) -> set[str]:
        return {hunk.id for file in self.files for hunk in file.hunks if not hunk.conflict}


class Applied(WireModel):
    applied: list[str] = []
    conflicts: list[str] = []
    """Hunks that were not applied and are still in the proposal."""
