"""A turn of an outside agent: it works on the turn's draft, and a failed check goes back to it."""

import asyncio
from collections.abc import Sequence
from typing import Any

from kognisant_lsp.core.base.errors import Refusal, TurnFailure
from kognisant_lsp.core.base.json_rpc import Json
from kognisant_lsp.core.base.messages import ImagePart, Message, Reply, Usage
from kognisant_lsp.core.base.turns import Classification, TurnRequest
from kognisant_lsp.core.base.wording import listed, paragraphs
from kognisant_lsp.core.context.budget import Budget
from kognisant_lsp.core.context.prompts import NO_CHANGE
from kognisant_lsp.core.storage.agent_sessions import AgentSession
from kognisant_lsp.core.storage.files import warning_if_unsaved
from kognisant_lsp.core.strategies.change_review import review_changes
from kognisant_lsp.core.strategies.commit_message import commit_message
from kognisant_lsp.core.strategies.outside_agent.briefing import CHANGES_NOTHING, GO_ON, Briefing, not_kept
from kognisant_lsp.core.strategies.outside_agent.client import AgentClient
from kognisant_lsp.core.strategies.outside_agent.display import AgentDisplay
from kognisant_lsp.core.strategies.outside_agent.launch import AgentLaunch, confined_launch
from kognisant_lsp.core.strategies.outside_agent.questions import AgentQuestions, can_take_forms
from kognisant_lsp.core.strategies.respondent import Respondent
from kognisant_lsp.core.strategies.tool_loop import remove_instruction_comment
from kognisant_lsp.core.turn.attaching import with_attachments_gathered
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.sampling import checked_with_corrections, require_approval
from kognisant_lsp.core.turn.turn_context import AgentTurn, Outcome
from kognisant_lsp.core.workspace.execution.harvest import Harvest

_JOBS_ON_CHANGES = {"review_changes": review_changes, "commit_message": commit_message}
_ONLY_FOR_MODELS = {"swarm": "/agent", "spec": "/spec", "compact": "/compact"}
_STOPS = {"max_tokens": "reached its token limit", "max_turn_requests": "reached its step limit", "refusal": "refused"}
_ASSUMED_WINDOW, _MOST_NAMED = 128_000, 10


async def work_as_agent(turn: AgentTurn) -> Outcome:
    name, strategy = turn.agent.name, turn.request.strategy or ""
    if strategy in _ONLY_FOR_MODELS:
        raise Refusal(f"{_ONLY_FOR_MODELS[strategy]} needs a model, and {name} is an outside agent; /model switches.")
    launch = await confined_launch(turn.services, turn.settings, turn.agent)
    if not await turn.approvals.allows(launch.consent):
        raise Refusal(f"{name} was not started, and nothing was sent; /model switches.")
    if job := _JOBS_ON_CHANGES.get(strategy):
        return await job(turn, _as_respondent(turn, launch))
    turn.events.plan(Classification.COMPLEX, f"{name}, on the draft", is_rewrite=False)
    return await _Exchange(turn, launch, await with_attachments_gathered(turn, turn.request)).run()


def _as_respondent(turn: AgentTurn, launch: AgentLaunch) -> Respondent:
    """Each question gets a session of its own, which changes nothing."""

    async def send(messages: list[Message], _: dict[str, Any]) -> Reply:
        client = AgentClient(turn.services, launch)
        async with client.opened(turn.settings, turn.draft, None, keeps_writes=False):
            display = await _prompt(turn, client, [each.content for each in messages], hides_text=True)
        return Reply(Message("assistant", display.answer))

    return Respondent(turn.agent.name, "full", Budget(_ASSUMED_WINDOW, is_full_profile=True), send)


class _Exchange:
    """The user's message, and what follows from it. The program is run anew for each prompt, on the draft as it is."""

    def __init__(self, turn: AgentTurn, launch: AgentLaunch, request: TurnRequest) -> None:
        self._turn, self._launch, self._request = turn, launch, request
        self._keeps_writes = turn.settings.mode == "execute" and request.style != "answer"
        self._news = list(turn.session.news)
        self._display: AgentDisplay | None = None
        self._session_id: str | None = None
        self._is_incomplete = False

    async def run(self) -> Outcome:
        turn, request = self._turn, self._request
        self._briefing = await asyncio.to_thread(Briefing.of, turn, request, self._news)
        await self._work(None)
        await remove_instruction_comment(turn)

        async def correct(result: CheckResult | None) -> None:
            if result and not result.check.passed:
                await self._work(result.for_model)

        result = await checked_with_corrections(turn, correct)
        answer = self._display.answer if self._display else ""
        if not (answer or turn.draft.files or turn.activity.tool_uses):
            raise TurnFailure(f"{turn.agent.name} gave an empty reply; /retry asks again, and /model switches.")
        await require_approval(turn, turn.draft, f"Take the edits of {turn.agent.name}")
        turn.conversation.say(Message("assistant", answer or "Done."), internal=not answer)
        if self._keeps_writes and request.style in ("rewrite", "task") and not turn.draft.files:
            turn.events.notice("warning", NO_CHANGE)
        return Outcome(answer, result, had_to_pass=request.strategy == "fix_tests", is_incomplete=self._is_incomplete)

    async def _work(self, follow_up: str | None) -> None:
        """Have it answer the message or, if there is one, a follow-up. What was lost of its work is asked for once."""
        files = await self._run_once(follow_up)
        if again := not_kept(files, self._turn.services.folders):
            self._turn.events.notice("info", f"{self._turn.agent.name} is told: {again}")
            unusable = set(files.unusable).difference(files.overtaken)
            files = await self._run_once(again)
            files.unusable = sorted(unusable.union(files.unusable))
        self._report(files)

    async def _run_once(self, follow_up: str | None) -> Harvest:
        turn, briefing, client = self._turn, self._briefing, AgentClient(self._turn.services, self._launch)
        if self._display:
            self._display.end_remark()
        turn.events.progress(f"Starting {turn.agent.name}")
        earlier_id, forms = self._session_id or briefing.earlier_id, can_take_forms(turn)
        async with client.opened(
            turn.settings, turn.draft, earlier_id, keeps_writes=self._keeps_writes, takes_forms=forms
        ):
            told = briefing.for_earlier_session if client.has_its_history else briefing.for_new_session
            told = "\n".join(filter(None, [told, "" if self._keeps_writes else CHANGES_NOTHING]))
            texts, images = [f"({told})" if told else "", self._request.with_attachments], self._request.images
            if follow_up:
                texts, images = ([follow_up], ()) if client.has_its_history else ([*texts, GO_ON, follow_up], images)
            else:
                self._open_exchange()
            await self._remember(client.session_id)
            turn.events.progress(f"{turn.agent.name} is working")
            self._display = await _prompt(turn, client, texts, images)
        return client.process.files

    def _open_exchange(self) -> None:
        """Keep the message in our own conversation too, for the transcript and for whichever model comes next."""
        conversation, request = self._turn.conversation, self._request
        conversation.rise_to(Classification.COMPLEX)
        conversation.news_told += self._news
        if not (request.is_retry and conversation.is_open):
            conversation.say_typed(request.message, Message("user", [request.with_attachments, *request.images]))

    async def _remember(self, session_id: str) -> None:
        turn, self._session_id = self._turn, session_id
        known = AgentSession(id=session_id, heard=self._briefing.heard)
        with warning_if_unsaved(turn.events.could_not_save):
            await asyncio.to_thread(turn.services.stores.agent_sessions.put, turn.session.id, turn.agent.name, known)

    def _report(self, files: Harvest) -> None:
        turn, name = self._turn, self._turn.agent.name
        if files.refusal:
            raise TurnFailure(f"None of the changes of {name} is kept, because {files.refusal}.")
        turn.conversation.unsee(files.taken)
        if files.has_committed:
            turn.events.notice("info", f"What {name} did to git's branches is not kept, only its changes to the files.")
        for paths, sentence in (
            (files.unusable, "Not kept, being binary, too large, a link, a secrets file, a mode, or saved meanwhile"),
            (files.not_deleted, "Not deleted, since what may hold them now is not kept"),
        ):
            if paths:
                self._is_incomplete = True
                names = listed([*map(turn.services.folders.name, paths)], _MOST_NAMED)
                turn.events.notice("warning", f"{sentence}: {names}.")


async def _prompt(
    turn: AgentTurn,
    client: AgentClient,
    texts: Sequence[str],
    images: Sequence[ImagePart] = (),
    *,
    hides_text: bool = False,
) -> AgentDisplay:
    """Send one prompt through the gate for secrets, and show what comes of it."""
    name, text = (
        turn.agent.name,
        await asyncio.to_thread(turn.services.gate.for_storage, paragraphs(*texts)),
    )
    blocks: list[Json] = [{"type": "text", "text": text}]
    if images and not client.greeting.agent_capabilities.has("image"):
        turn.events.notice("warning", f"{name} takes no images, so the message goes without them.")
    else:
        blocks += [{"type": "image", "mimeType": each.media_type, "data": each.data} for each in images]
    display = AgentDisplay(turn, client.process.place.restored, hides_text=hides_text)
    try:
        stop = await client.prompt(blocks, AgentQuestions(turn, display))
    except BaseException:
        display.close("failed")
        raise
    display.close("done" if stop.stop_reason == "end_turn" else "failed")
    if used := stop.usage:
        cached = used.cached_read_tokens or 0
        usage = Usage(used.input_tokens + cached + (used.cached_write_tokens or 0), used.output_tokens, cached)
        turn.activity.spending.add(usage, None, is_estimate=False)
    # Some agents take a no for a cancel.
    if stop.stop_reason != "end_turn" and not (stop.stop_reason == "cancelled" and turn.activity.denials):
        why = _STOPS.get(stop.stop_reason, "stopped before it had finished")
        raise TurnFailure(f"{name} {why}; /retry goes on, and /keep proposes the edits so far.")
    return display
