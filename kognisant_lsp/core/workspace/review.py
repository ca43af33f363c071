"""A draft under review: its proposal, the user's decisions on it, and their undoing."""

import asyncio
import secrets
from collections.abc import Collection, Set
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.text.hunks import Hunk
from kognisant_lsp.core.workspace.applying import Applier
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.describe import describe_file, summary_line
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders

MOST_UNDOS = 20


@dataclass(frozen=True)
class Decided:
    path: Path
    hunk: Hunk


@dataclass
class Acceptance:
    applied: list[Decided] = field(default_factory=list)
    conflicts: list[Decided] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """Why hunks that were in no conflict did not arrive."""
    withheld: list[Decided] = field(default_factory=list)
    """Those of `conflicts` that could have been applied, but were not permitted."""


@dataclass
class Undo:
    """The draft that takes back what was accepted of one proposal."""

    proposal_id: str
    files: list[FileDraft]
    studied: bool = False
    """Whether learning has looked at what the user changed in the accepted lines."""


def session_of(proposal_id: str) -> str:
    """A proposal's id names its session, so that it can be accepted after a restart."""
    return proposal_id.partition(".")[0]


class Review:
    def __init__(self, buffers: Buffers, folders: Folders, session_id: str, branch: str | None) -> None:
        self._session_id = session_id
        self._buffers = buffers
        self._folders = folders
        self.branch = branch
        self.draft = Draft(buffers)
        self.proposal_id = self._new_id()
        self.incomplete = False
        self.undos: list[Undo] = []
        self.check: Check | None = None

    def proposal(self) -> Proposal | None:
        files = [describe_file(change, self._folders, self._uri(change.path)) for change in self.draft.changes()]
        if not files:
            return None
        checks = [self.check.described(self.draft)] if self.check else []
        line = ", ".join([summary_line(files), *(check.line for check in checks)]) + " (incomplete)" * self.incomplete
        return Proposal(
            id=self.proposal_id,
            session_id=self._session_id,
            files=files,
            line=line,
            incomplete=self.incomplete,
            checks=checks,
        )

    def revise(self, fork: Draft, *, incomplete: bool = False) -> bool:
        """Take in a turn's work. If there is any, the proposal gets a new id."""
        if not fork.has_changes():
            return False
        if not self.draft.files:  # A new proposal: the last one's check has nothing to say of it.
            self.check = None
        self.draft.absorb(fork)
        self.draft.prune()
        self.proposal_id, self.incomplete = self._new_id(), incomplete
        return True

    def renew_id(self) -> None:
        self.proposal_id = self._new_id()

    async def accept(
        self, applier: Applier, ids: Collection[str] | None, permitted: Set[str] | None = None
    ) -> Acceptance:
        """Of the chosen hunks, those that are not `permitted` wait as if they were in conflict."""
        outcome, undoing = await _accept(self.draft, applier, ids, permitted)
        if undoing:
            await asyncio.to_thread(self._remember_undo, undoing)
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

    def _remember_undo(self, undoing: list[FileDraft]) -> None:
        steps = [[file] for file in reversed(undoing)]
        if self.undos and self.undos[-1].proposal_id == self.proposal_id:
            steps.append(self.undos.pop().files)
        reversal = Draft(self._buffers)
        for files in steps:
            reversal.absorb(Draft(reversal, files))
        self.undos = [*self.undos, Undo(self.proposal_id, reversal.files)][-MOST_UNDOS:]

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


def _chosen(change: FileDraft, ids: Collection[str] | None) -> list[Decided]:
    wanted = set(ids or ())
    return [Decided(change.path, hunk) for hunk in change.all_hunks if ids is None or hunk.id in wanted]
