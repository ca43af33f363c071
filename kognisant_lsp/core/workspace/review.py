"""A draft under review: its proposal, the user's decisions on it, and their undoing."""

import asyncio
import secrets
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.text.hunks import Hunk
from kognisant_lsp.core.workspace.applying import Applier
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.describe import describe_file, summary_line
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.evidence import Evidence
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.losses import Losses

MOST_UNDOS = 20
_MOST_NOTES = 16


@dataclass(frozen=True)
class Decided:
    """A hunk that the user accepted or rejected, and its file."""

    path: Path
    hunk: Hunk


@dataclass
class Acceptance:
    """What came of applying some hunks."""

    applied: list[Decided] = field(default_factory=list)
    conflicts: list[Decided] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """Why hunks that were in no conflict did not arrive."""
    withheld: list[Decided] = field(default_factory=list)
    """Those of `conflicts` that could have been applied, but were not permitted."""


@dataclass
class Remembered:
    """What memory took from a proposal's accepts, so that their undoing can make it forget."""

    change_notes: list[str] = field(default_factory=list)
    hunks_by_model: dict[str, int] = field(default_factory=dict)


@dataclass
class Undo:
    """The draft that takes back what was accepted of one proposal."""

    first_proposal_id: str
    files: list[FileDraft]
    studied: bool = False
    """Whether learning has looked at what the user changed in the accepted lines."""
    id: str = ""
    number: int = 0
    """The place of its last accept among all of the project's. It is 0 if an earlier release stored it."""
    remembered: Remembered = field(default_factory=Remembered)
    is_closed: bool = False
    """A message has been sent since. Later accepts do not join it, so that a rewind can take back only those."""

    @property
    def paths(self) -> set[Path]:
        return paths_of(self.files)


@dataclass(frozen=True)
class Notes:
    """What was proved of some hunks, or decided in placing them. It holds only while they are the whole proposal."""

    sentences: tuple[str, ...]
    hunk_ids: tuple[str, ...]


def paths_of(files: Iterable[FileDraft]) -> set[Path]:
    return {path for file in files for path in (file.path, file.to) if path}


def session_of(proposal_id: str) -> str:
    """Give the session that a proposal's id names, by which it is found after a restart."""
    return proposal_id.partition(".")[0]


class Review:
    """A session's draft on one git branch, and the undos of what was accepted from it."""

    def __init__(self, buffers: Buffers, folders: Folders, session_id: str, branch: str | None) -> None:
        self._session_id = session_id
        self._buffers = buffers
        self._folders = folders
        self.branch = branch
        self.draft = Draft(buffers)
        self.proposal_id = self._new_id()
        self.first_proposal_id = self.proposal_id
        """The id that the proposal had before any revision or amendment."""
        self.first_request = ""
        """The message that the proposal first answered."""
        self.incomplete = False
        self.undos: list[Undo] = []
        self.check: Check | None = None
        self.evidence: Evidence | None = None
        self.notes: Notes | None = None
        self._losses = Losses()

    def proposal(self) -> Proposal | None:
        changes = self.draft.changes()
        if not changes:
            return None
        checks = [self.check.described(self.draft)] if self.check else []
        is_current = self.evidence and self.evidence.check == self.check and checks[0].passed is not None
        labels = self.evidence.labels if self.evidence and is_current else {}
        files = [describe_file(change, self._folders, self._uri(change.path), labels) for change in changes]
        line = ", ".join([summary_line(files), *(check.line for check in checks)])
        if self.incomplete:
            line += " (incomplete)"
        return Proposal(
            id=self.proposal_id,
            session_id=self._session_id,
            files=files,
            line=line,
            incomplete=self.incomplete,
            checks=checks,
            notes=self._notes_on(changes),
            request=self.first_request,
        )

    def revise(self, fork: Draft, *, incomplete: bool = False, notes: tuple[str, ...] = ()) -> bool:
        """Take in a turn's work, and the `notes` on it. If there is any, the proposal gets a new id."""
        if not fork.has_changes():
            return False
        is_alone = not self.draft.files
        if is_alone:  # A new proposal: the last one's check has nothing to say of it.
            self.check = None
        is_new = not self._is_continued_by(fork)
        self.draft.absorb(fork)
        self.draft.prune()
        self.notes = Notes(notes, _ready_ids(self.draft.changes())) if notes and is_alone else None
        self.proposal_id, self.incomplete = self._new_id(), incomplete
        if is_new:
            self.first_proposal_id, self.first_request = self.proposal_id, ""
        return True

    def start_afresh(self, request: str) -> None:
        """Make the last revision a proposal of its own, for undoing and for memory."""
        self.first_proposal_id, self.first_request = self.proposal_id, request

    def renew_id(self) -> None:
        self.proposal_id = self._new_id()

    async def accept(
        self,
        applier: Applier,
        ids: Collection[str] | None,
        permitted: Set[str] | None = None,
        *,
        accepts_so_far: int = 0,
    ) -> Acceptance:
        """Apply the chosen hunks. Those that are not `permitted` wait as if they were in conflict.

        `accepts_so_far` is the highest number that an undo has anywhere in the project.
        """
        outcome, undoing = await _accept(self.draft, applier, ids, permitted)
        if undoing:
            await asyncio.to_thread(self._remember_undo, undoing, accepts_so_far)
        return outcome

    def reject(self, ids: Collection[str] | None) -> list[Decided]:
        self.draft.prune()
        rejected = [each for change in self.draft.changes() for each in _chosen(change, ids)]
        self.draft.reject({each.hunk.id for each in rejected})
        return rejected

    async def undo(self, applier: Applier) -> Acceptance:
        """Take back the last proposal that was applied. What cannot be taken back joins the proposal."""
        reversal = Draft(self._buffers, self.undos.pop().files)
        outcome, _ = await _accept(reversal, applier, None)
        await asyncio.to_thread(self.revise, Draft(self.draft, reversal.files))
        return outcome

    def _notes_on(self, changes: Sequence[FileDraft]) -> list[str]:
        losses = self._losses.of(changes)
        said = self.notes.sentences if self.notes and self.notes.hunk_ids == _ready_ids(changes) else ()
        notes = [
            sentence if len(changes) == 1 else f"{self._folders.name(change.path)}: {sentence}"
            for change, sentence in losses
        ]
        notes += [each for each in said if all(each != sentence for _, sentence in losses)]
        return notes if len(notes) <= _MOST_NOTES else [*notes[:_MOST_NOTES], f"And {len(notes) - _MOST_NOTES} more."]

    def _is_continued_by(self, fork: Draft) -> bool:
        """Tell whether work revises the pending proposal. Conflicts left in other files do not hold one open."""
        paths = fork.own_paths()
        return any(
            not hunk.conflict or change.path in paths for change in self.draft.changes() for hunk in change.all_hunks
        )

    def _remember_undo(self, undoing: list[FileDraft], accepts_so_far: int) -> None:
        undo = Undo(self.first_proposal_id, [], id=secrets.token_hex(6))
        last = self.undos[-1] if self.undos else None
        if (
            last
            and not last.is_closed
            and last.first_proposal_id == self.first_proposal_id
            and last.number >= accepts_so_far
        ):
            undo = self.undos.pop()
        reversal = Draft(self._buffers)
        for files in [*([file] for file in reversed(undoing)), undo.files]:
            reversal.absorb(Draft(reversal, files))
        undo = replace(undo, files=reversal.files, studied=False, number=accepts_so_far + 1)
        self.undos = [*self.undos, undo][-MOST_UNDOS:]

    def _new_id(self) -> str:
        return f"{self._session_id}.{secrets.token_hex(4)}"

    def _uri(self, path: Path) -> str:
        buffer = self._buffers.get(path)
        return buffer.uri if buffer else self._folders.uri(path)


async def _accept(
    draft: Draft, applier: Applier, ids: Collection[str] | None, permitted: Set[str] | None = None
) -> tuple[Acceptance, list[FileDraft]]:
    outcome = Acceptance()
    undoing = []
    await asyncio.to_thread(draft.prune)
    # Any other change may be where a deleted text goes. So deletions go last, and wait if one was not applied.
    is_whole = True
    for file in sorted(draft.files, key=lambda file: (file.kind == "delete", file.path)):
        # Placed only now: the user may have typed while the editor worked on the file before.
        change = await asyncio.to_thread(draft.change, file.path)
        if change is None:
            continue
        waiting = {each.hunk.id: each for each in _chosen(change, ids)}
        chosen = {key for key, each in waiting.items() if not each.hunk.conflict}
        if permitted is not None:
            outcome.withheld += [each for key, each in waiting.items() if key in chosen and key not in permitted]
            chosen &= permitted
        if chosen and change.kind == "delete" and not is_whole:
            if not outcome.refusals:  # Or this would cover the sentence that says what went wrong.
                outcome.refusals.append(
                    f"{change.path.name} is not deleted while another change waits: settle that, or accept it alone."
                )
            chosen = set()
        try:
            async for hunks, undo in applier.apply(change, chosen):
                draft.settle(change.path, {hunk.id for hunk in hunks})
                outcome.applied += [waiting.pop(hunk.id) for hunk in hunks]
                undoing.append(undo)
        except Refusal as refusal:
            outcome.refusals.append(str(refusal))
        outcome.conflicts += waiting.values()
        if waiting and change.kind != "delete":
            is_whole = False
    return outcome, undoing


def _ready_ids(changes: Iterable[FileDraft]) -> tuple[str, ...]:
    return tuple(sorted(hunk.id for change in changes for hunk in change.all_hunks if not hunk.conflict))


def _chosen(change: FileDraft, ids: Collection[str] | None) -> list[Decided]:
    wanted = set(ids or ())
    return [Decided(change.path, hunk) for hunk in change.all_hunks if ids is None or hunk.id in wanted]
