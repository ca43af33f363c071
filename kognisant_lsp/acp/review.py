"""A proposal as one call that the user is asked about, as a whole or hunk by hunk."""

import secrets
from collections.abc import Collection
from pathlib import Path

from kognisant_lsp.acp.channel import Options, SessionChannel, as_content
from kognisant_lsp.acp.door import ClientDoor
from kognisant_lsp.core.base.json_rpc import Json
from kognisant_lsp.core.base.markdown import fenced, inert
from kognisant_lsp.core.base.proposal import Proposal, ProposedFile, ProposedHunk
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.runtime import Runtime

_ACCEPT, _REJECT, _LATER = ("Accept", "allow_once"), ("Reject", "reject_once"), ("Not now", "reject_once")
_OF_A_HUNK: Options = {"accept": _ACCEPT, "reject": _REJECT, "later": _LATER}
_HUNK_BY_HUNK: Options = {
    "accept": _ACCEPT,
    "each": ("Go hunk by hunk", "allow_once"),
    "reject": _REJECT,
    "later": _LATER,
}
HOW_TO_GO_ON = "A message revises it, and /proposal asks again."
_MOST_MERGES = 3


class ClientReview:
    def __init__(self, runtime: Runtime, channel: SessionChannel, door: ClientDoor) -> None:
        self._runtime, self._channel, self._door = runtime, channel, door

    async def pending(self) -> Proposal | None:
        """Give the session's proposal, placed on the editor's text as it is now."""
        self._door.buffers.outdate()
        return await self._runtime.review.current(self._channel.session_id)

    async def ask_about(self, proposal: Proposal) -> None:
        updates, key, shown = self._door.updates, f"proposal-{secrets.token_hex(4)}", proposal.acceptable_ids()
        diffs = [await self._diff_of(proposal, file) for file in proposal.files if file.diff]

        def described(now: Proposal) -> Json:
            return {"title": f"Proposal: {now.line}", "content": [*map(as_content, _remarks_on(now)), *diffs]}

        def show_evidence(now: Proposal) -> None:
            if (now.id, now.acceptable_ids()) == (proposal.id, shown):
                updates.call(key, **described(now))

        locations = [{"path": self._spelled(file)} for file in proposal.files]
        call = updates.call(key, kind="edit", status="pending", locations=locations, **described(proposal))
        options = _HUNK_BY_HUNK if len(shown) > 1 else _OF_A_HUNK if shown else {"reject": _REJECT, "later": _LATER}
        self._door.on_proposal = show_evidence
        try:
            choice = await self._channel.choice(call, options)
        finally:
            self._door.on_proposal = None
        all_ids = [hunk.id for file in proposal.files for hunk in file.hunks]
        accepted, rejected = shown if choice == "accept" else set(), all_ids if choice == "reject" else []
        if choice == "each":
            accepted, rejected = await self._ask_about_each(proposal)
        applied = await self._accept(proposal, accepted) if accepted else 0
        if accepted and not applied:
            rejected = []  # The user may have taken the whole choice back, on hearing that the check would fail.
        if rejected:
            await self._runtime.review.reject(proposal.id, rejected)
        updates.call(key, status="completed" if applied else "failed")
        said = [
            f"{verb} {counted(count, 'hunk')}."
            for verb, count in (("Applied", applied), ("Rejected", len(rejected)))
            if count
        ]
        if left := await self.pending():
            has_conflicts = any(hunk.conflict for file in left.files for hunk in file.hunks)
            why = " What meets your own changes is never written." if has_conflicts else ""
            said.append(f"Still proposed: {left.line}.{why} {HOW_TO_GO_ON}")
        updates.say(" ".join(said))

    async def _accept(self, proposal: Proposal, ids: Collection[str]) -> int:
        """Merge the hunks into what the editor holds by now. Typing that overtakes a write only costs another merge."""
        waiting = set(ids)
        for attempt in range(_MOST_MERGES):
            await self.pending()
            overtaken = self._door.writer.overtaken
            outcome = await self._runtime.review.accept(proposal.id, waiting, warns=not attempt)
            waiting -= set(outcome.applied)
            if not waiting or self._door.writer.overtaken == overtaken:
                break
        return len(ids) - len(waiting)

    async def _ask_about_each(self, proposal: Proposal) -> tuple[set[str], list[str]]:
        choices: dict[str, str] = {}
        for file, hunk in [(each, its) for each in proposal.files for its in each.hunks]:
            key, title = f"hunk-{secrets.token_hex(4)}", f"{file.path}:{hunk.start_line + 1}"
            labelled = (each for now in self._runtime.review.pending for f in now.files for each in f.hunks)
            content = _content_of(file, next((each for each in labelled if each.id == hunk.id), hunk))
            place = {"path": self._spelled(file), "line": hunk.start_line + 1}
            call = self._door.updates.call(
                key, title=title, kind="edit", status="pending", content=content, locations=[place]
            )
            options = {name: each for name, each in _OF_A_HUNK.items() if not (hunk.conflict and name == "accept")}
            choice = await self._channel.choice(call, options)
            self._door.updates.call(key, status="completed" if choice == "accept" else "failed")
            if choice is None:
                return set(), []
            choices[hunk.id] = choice
        return {key for key in choices if choices[key] == "accept"}, [
            key for key in choices if choices[key] == "reject"
        ]

    async def _diff_of(self, proposal: Proposal, file: ProposedFile) -> Json:
        sides = await self._runtime.review.preview(proposal.id, self._path(file))
        return {"type": "diff", "path": self._spelled(file), "oldText": sides.current, "newText": sides.proposed or ""}

    def _path(self, file: ProposedFile) -> Path:
        return self._runtime.folders.first / file.path

    def _spelled(self, file: ProposedFile) -> str:
        return str(self._runtime.folders.as_spelled(self._path(file)))


def _remarks_on(proposal: Proposal) -> list[str]:
    """Say what the diffs cannot show."""
    rows = [*(f"{check.line}: {check.command}" for check in proposal.checks), *proposal.notes]
    rows += [remark for file in proposal.files for hunk in file.hunks if (remark := _remark_on(file, hunk))]
    return [inert("\n".join(f"- {row}" for row in rows))] if rows else []


def _remark_on(file: ProposedFile, hunk: ProposedHunk) -> str:
    whole = {"delete": "is deleted", "move": f"moves to {file.new_path}"}.get(hunk.change)
    facts = [whole, "meets your own change" if hunk.conflict else None, hunk.evidence.line if hunk.evidence else None]
    return f"{file.path}:{hunk.start_line + 1} {'; '.join(filter(None, facts))}" if any(facts) else ""


def _content_of(file: ProposedFile, hunk: ProposedHunk) -> list[Json]:
    """A hunk is shown as text, since some editors take a diff's two sides for the whole file."""
    rows = [*(f"-{line}" for line in hunk.old_lines), *(f"+{line}" for line in hunk.new_lines)]
    parts = [inert(_remark_on(file, hunk)), fenced("\n".join(rows), "diff") if rows else ""]
    return [as_content(part) for part in parts if part]
