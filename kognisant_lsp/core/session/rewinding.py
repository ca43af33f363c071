"""Going back to an earlier message, in the same session or in a fork of it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.host import user_agrees
from kognisant_lsp.core.base.turns import Cost
from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.announcer import Announcer, warn_of
from kognisant_lsp.core.session.checkpoints import earlier_drafts
from kognisant_lsp.core.session.feedback import turn_tag
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.session.transcript import typed_in
from kognisant_lsp.core.session.undoing import take_back, undoing_in_words
from kognisant_lsp.core.storage.drafts import StoppedTurn, StoredFile, StoredReview
from kognisant_lsp.core.storage.history import Checkpoint, HistoryLine, start_of_turn
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.review import Review, Undo

_ACCEPTS_STAY = "The files hold changes that were accepted after this point of the conversation."


class Rewound(WireModel):
    session_id: str
    """The session to show now, which for a fork is a new one."""
    message: str
    """The message that was gone back to. It is no longer in the conversation, so offer it for editing."""
    text: str
    """What was done, in a sentence or three."""


@dataclass(frozen=True)
class Rewinder:
    services: Services
    sessions: Sessions
    announcer: Announcer

    async def rewind(self, session: Session, turn_id: str, *, forks: bool) -> Rewound:
        """Go back to just before a turn. The caller holds the session's `turn_lock`."""
        services = self.services
        lines = await asyncio.to_thread(services.stores.history.lines, session.id)
        start = start_of_turn(lines, turn_id)
        message = None if start is None else next(filter(None, map(typed_in, lines[start:])), None)
        if start is None or message is None:
            raise UsageError("That message is not in this session's conversation.")
        checkpoint, branch = lines[start].checkpoint, await asyncio.to_thread(current_branch, services.folders.first)
        if checkpoint and branch and checkpoint.branch not in (None, branch):
            raise UsageError(f"That message was sent on the branch {checkpoint.branch}; check it out first.")
        earlier = await asyncio.to_thread(self._proposal_at, checkpoint)
        await session.refresh()
        review = session.review_on(branch)
        accepts = _accepted_since(review, checkpoint)
        undoes = bool(accepts) and await self._agrees_to_undo(accepts)
        accepts_stay = bool(accepts) and not undoes
        target = self.sessions.get(None) if forks else session
        said = ["This is a fork, from just before that message." if forks else "Went back to before that message."]
        async with session.changing():
            if undoes and [*map(_id, _accepted_since(review, checkpoint))] != [*map(_id, accepts)]:
                raise UsageError("More was accepted or undone meanwhile, so nothing was changed; rewind again.")
            # The conversation goes first: if that cannot be stored, nothing has changed.
            await asyncio.to_thread(self._store_conversation, session, target, lines, start)
            if earlier and not forks:
                said += self._drop_proposal(session, review, earlier, message)
            if undoes:
                outcome = await take_back(services, self.sessions, session, review, len(accepts))
                warn_of(services, outcome.refusals)
                said.append(undoing_in_words(services, outcome))
            if not forks:
                await asyncio.to_thread(_go_back, session, review, earlier, accepts_stay=accepts_stay)
        if forks:
            target.choices.update(session.choices)
            async with target.changing():
                own = target.review_on(branch)
                await asyncio.to_thread(_go_back, target, own, earlier, accepts_stay=accepts_stay)
            await self.announcer.announce(own)
        if earlier is None:
            said.append("The proposal of that time is not kept, so only the conversation went back.")
        await self.sessions.reload(target)
        await self.announcer.announce(review)
        return Rewound(session_id=target.id, message=message, text=" ".join(said))

    def _proposal_at(self, checkpoint: Checkpoint | None) -> StoredReview | None:
        """Give one without files if none was pending, and None if that is not known."""
        if checkpoint and checkpoint.draft_id is None:
            return StoredReview(branch=checkpoint.branch, proposal_id="")
        return earlier_drafts(self.services).get(checkpoint.draft_id) if checkpoint and checkpoint.draft_id else None

    async def _agrees_to_undo(self, accepts: Sequence[Undo]) -> bool:
        names = sorted({self.services.folders.name(path) for undo in accepts for path in undo.paths})
        title = "Also undo what you accepted since that message?"
        detail = f"That changed {', '.join(names)}. What you typed yourself is kept."
        return await user_agrees(self.services.host, title, detail)

    def _store_conversation(self, session: Session, target: Session, lines: list[HistoryLine], start: int) -> None:
        stores, now = self.services.stores, self.services.clock.now()
        if target is not session:
            kept = [line.model_copy(update={"cost": None}) for line in lines[:start] if line.role != "rewind"]
            if kept:
                stores.history.append(target.id, f"Fork of: {stores.history.title(session.id)}", kept, now)
            return
        cost = sum((line.cost for line in lines[start:] if line.cost), Cost())
        mark = HistoryLine(role="rewind", content=lines[start].turn_id, internal=True, cost=cost)
        stores.history.append(session.id, "", [mark], now)
        for turn_id in {line.turn_id for line in lines[start:] if line.turn_id}:
            stores.journal.forget_tagged(turn_tag(session.id, turn_id))

    def _drop_proposal(self, session: Session, review: Review, earlier: StoredReview, message: str) -> list[str]:
        """Empty the draft. What is new in it may hold the user's own amendments, so it is left for `/keep`."""
        files = [*map(StoredFile.of, review.draft.files)]
        is_new = not review.draft.hunk_ids() <= earlier.hunk_ids()
        if is_new:
            session.keep_aside(StoppedTurn(message=message, style="chat", branch=review.branch, files=files))
        review.draft.restore(())
        return ["/keep brings back the proposal that was dropped."] if is_new else []


def _id(undo: Undo) -> tuple[str, int]:
    return undo.id, undo.number


def _accepted_since(review: Review, checkpoint: Checkpoint | None) -> list[Undo]:
    return [undo for undo in review.undos if undo.id not in checkpoint.undo_ids] if checkpoint else []


def _go_back(session: Session, review: Review, earlier: StoredReview | None, *, accepts_stay: bool) -> None:
    session.news = [_ACCEPTS_STAY] if accepts_stay else []
    session.stopped = [each for each in session.stopped if each.files]
    if earlier is None:
        return
    not_undone, undos = review.draft.files, review.undos
    earlier.restore_into(review, "")
    review.undos = undos
    review.renew_id()
    review.first_proposal_id = review.proposal_id
    session.request = earlier.first_request
    review.draft.absorb(Draft(review.draft, not_undone))
    review.draft.prune()
