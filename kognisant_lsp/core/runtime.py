"""The facade: one project's agent, as a front door calls it."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kognisant_lsp import __version__
from kognisant_lsp.core.automation.engine import AutomationEngine
from kognisant_lsp.core.automation.jobs_command import jobs_command
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.completions import Completions
from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.events import Level
from kognisant_lsp.core.base.host import Approval, Host
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import TurnRequest, TurnResult
from kognisant_lsp.core.context.mentions import place_named
from kognisant_lsp.core.facade import answers
from kognisant_lsp.core.facade.findings import Findings
from kognisant_lsp.core.facade.pipelines import Pipelines
from kognisant_lsp.core.facade.review import ProposalDecisions
from kognisant_lsp.core.facade.stored_sessions import StoredSessions
from kognisant_lsp.core.models.providers import completed
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.slash.command import SlashCall, SlashCommand
from kognisant_lsp.core.slash.completion import complete
from kognisant_lsp.core.slash.models import model_choices, provider_choices
from kognisant_lsp.core.slash.table import SlashCommands, parse_command
from kognisant_lsp.core.strategies.prefill import Prefiller
from kognisant_lsp.core.turn.model_choice import DOWNLOAD_QUESTION
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret

if TYPE_CHECKING:
    from kognisant_lsp.core.facade.traces.reader import TraceReader


def command_in(message: str) -> str | None:
    """Give the name of the slash command that a message is, if it is one."""
    parsed = parse_command(message)
    return parsed[0] if parsed else None


def asks_to_download(approval: Approval) -> bool:
    """Whether a question is the one about fetching the embedded model."""
    return approval.title == DOWNLOAD_QUESTION


class Runtime:
    """The agent of one project, which is the first of `folders`. Make it on the event loop that it will run on.

    A front door uses the methods, `review`, `stored_sessions`, `findings`, `pipelines` and `traces`. The parts behind
    them are open only to tests.
    """

    def __init__(
        self,
        host: Host,
        folders: Folders,
        buffers: Buffers | None = None,
        *,
        environ: Mapping[str, str] = os.environ,
        clock: Clock | None = None,
    ) -> None:
        self.folders, self.buffers, self.environ = folders, buffers or Buffers(), environ
        watchers_of_others = list(self.buffers.watchers)
        self.services = Services(host, folders, self.buffers, environ, clock or Clock())
        self.sessions = Sessions(self.services)
        self.commands = SlashCommands(self.services)
        self.proposals = Proposals(self.services, self.sessions)
        self.scheduler = TurnScheduler(self.services, self.sessions, self.proposals, self.commands)
        self.prefiller = Prefiller(self.services, self.sessions, lambda: bool(self.scheduler.running))
        self.automation = AutomationEngine(self.services, self.sessions, self.proposals, self.scheduler)
        self.commands.own.append(jobs_command(self.automation))
        self.review = ProposalDecisions(self.proposals, self.sessions, folders)
        self.stored_sessions = StoredSessions(self.services, self.sessions, self.proposals, self.scheduler)
        self.findings = Findings(self.services)
        self.pipelines = Pipelines(self.automation)
        self.closers: list[Callable[[], Awaitable[None]]] = []
        """What a front door has started on it, to be ended with it."""
        self.serve_inspector: Callable[[], Awaitable[str]] | None = None
        """Starts the inspector and gives its address. The web's front door sets it, for an editor's to call."""
        self._own_watchers = [each for each in self.buffers.watchers if each not in watchers_of_others]
        self._resuming: asyncio.Task[None] | None = None

    async def close(self) -> None:
        """Stop all that runs. The buffers are left to the editor, which may give them to another runtime."""
        self.buffers.watchers[:] = [each for each in self.buffers.watchers if each not in self._own_watchers]
        own = self.automation.close, self.scheduler.close, self.prefiller.close
        await asyncio.gather(*(close() for close in (*own, *self.closers)))
        await self.services.close()

    # Settings and models

    @property
    def settings(self) -> Settings:
        """The project's settings, before any session's choices."""
        return self.services.loaded.settings

    async def configure(self, source: str, values: Mapping[str, Any]) -> None:
        """Set keys above the files and the environment, and read the settings afresh."""
        before = self.settings.model, self.settings.models
        self.override(source, values)
        await asyncio.to_thread(self.services.reload_settings)
        if before != (self.settings.model, self.settings.models):  # What /model picked may be gone from the pool.
            self.services.model_name = self.services.pool.chosen = None

    def override(self, source: str, values: Mapping[str, Any]) -> None:
        """Set keys above the files and the environment, which count from the next turn."""
        self.services.configure(source, values)

    async def models(self) -> answers.Models:
        """List the pool, after looking for local servers again."""
        self.services.pool.search_again()
        return answers.Models(models=await model_choices(self.services), providers=provider_choices(self.environ))

    # Turns

    @property
    def running_turns(self) -> list[str]:
        """The ids of the user's running turns, without the pipelines'."""
        return [turn.id for turn in self.scheduler.running]

    async def turn(self, request: TurnRequest) -> answers.TurnReport:
        """Run a turn or a slash command to its end. Cancelling the call cancels the turn."""
        return (await self.turn_with_error(request))[0]

    async def turn_with_error(self, request: TurnRequest) -> tuple[answers.TurnReport, KognisantError | None]:
        """Run a turn, and also give the error that it failed with."""
        command = command_in(request.message)
        reviews = self.sessions.get(request.session_id).reviews if command == "check" and request.session_id else []
        earlier_checks = [review.check for review in reviews]
        ending = await self.scheduler.submit(request)
        result, check = ending.result, None
        if command == "check" and result.proposal and result.proposal.checks:
            latest = self.sessions.get(result.session_id).reviews[-1].check
            if all(latest is not each for each in earlier_checks):
                check = result.proposal.checks[0]
        return self._report(result, command=command, check=check), ending.error

    def refusal(self, session_id: str | None, turn_id: str | None, error: KognisantError) -> answers.TurnReport:
        """Make the result of a turn that could not start."""
        session_id = self.open_session(session_id)
        return self._report(TurnResult(turn_id=turn_id or "", session_id=session_id, status="failed", error=str(error)))

    def cancel(self, turn_id: str) -> None:
        self.scheduler.cancel(turn_id)

    def prefill(self, request: TurnRequest) -> None:
        """Have a local model read what will go with the user's next message."""
        self.prefiller.start(request)

    async def settled_proposal(self, session_id: str) -> Proposal | None:
        """Give a session's proposal once the evidence for its hunks is in, or the time for that is up."""
        await self.scheduler.evidence.settle()
        return next((each for each in self.proposals.pending if each.session_id == session_id), None)

    def may_attach_unasked(self, path: Path) -> bool:
        """Whether a file may go with a message only because the user was last in it."""
        return not self.folders.is_ours(path) and not is_secret(path)

    # Sessions

    def open_session(self, session_id: str | None, *, choices_from: str | None = None) -> str:
        """Give the id of a session, which is a new one for None. A new one can take over another's mode and tier."""
        session = self.sessions.get(session_id)
        if session_id is None and choices_from:
            session.choices.update(self.sessions.get(choices_from).choices)
        return session.id

    def settings_of(self, session_id: str | None) -> Settings:
        """Give the settings as they hold in a session, with its own mode and autonomy."""
        return self.sessions.get(session_id).settings(self.settings) if session_id else self.settings

    async def resume_proposals(self) -> None:
        """Announce, once, the proposals that were pending when the last server ended."""
        self._resuming = self._resuming or asyncio.create_task(self._resume())
        await asyncio.shield(self._resuming)

    # Slash commands

    def add_command(
        self, name: str, arguments: str, summary: str, answer: Callable[[str], Awaitable[str]], choices: Sequence[str]
    ) -> None:
        """Add a front door's own slash command. `answer` takes its argument and gives its output."""

        async def run(call: SlashCall) -> str:
            return await answer(call.argument)

        self.commands.own.append(SlashCommand(name, arguments, summary, run, tuple(choices)))

    async def slash_commands(self) -> list[tuple[str, str, str]]:
        """Give each command's name, arguments and summary."""
        return [(each.name, each.arguments, each.summary) for each in await asyncio.to_thread(self.commands.all)]

    async def complete(self, text: str) -> Completions:
        """Complete the slash command, `@file` or `@symbol` at the end of a prompt."""
        return await asyncio.to_thread(lambda: complete(text, self.commands.all(), self.services))

    async def place(self, text: str) -> answers.Place:
        """Find the file and line that a text such as `shop/cart.py:16` names."""
        drafts = [review.draft for session in self.sessions for review in session.reviews if review.draft.files]
        found = await asyncio.to_thread(place_named, text, [Draft(self.buffers), *drafts], self.folders)
        return answers.Place(uri=self.folders.uri(found[0]), line=found[1]) if found else answers.Place()

    # What it tells of itself

    async def status(self, session_id: str | None = None) -> answers.Status:
        """Give what a status bar shows, and the pending proposals as they are now."""
        await self.resume_proposals()
        await self.proposals.announce_all()
        record = await asyncio.to_thread(self.services.stores.self_model.load)
        settings = self.settings_of(session_id)
        first_name = completed(settings.models[0]).name if settings.models else None
        return answers.Status(
            model=self.services.model_name or settings.model or first_name,
            valence=round(record.valence),
            metrics=self.pipelines.metrics(),
            mode=settings.mode,
            autonomy=settings.autonomy,
            trusted=settings.trusted,
            log_count=len(self.services.reporter.entries),
            running_turns=self.running_turns,
            proposals=self.proposals.pending,
            version=__version__,
        )

    @cached_property
    def traces(self) -> "TraceReader":
        """What the inspector reads. No turn needs it, so it is loaded on first use."""
        from kognisant_lsp.core.facade.traces.reader import TraceReader

        return TraceReader(self.services, self.scheduler)

    async def inspector_address(self) -> str:
        if self.serve_inspector is None:
            raise UsageError("This server has no inspector.")
        return await self.serve_inspector()

    def notice(self, level: Level, text: str) -> None:
        """Tell the user something, through the event stream."""
        self.services.reporter.notice(level, text)

    def log(self, text: str, detail: str = "") -> None:
        """Add an entry to the event log, with its secrets masked."""
        self.services.reporter.log(text, detail)

    def _report(self, result: TurnResult, **fields: Any) -> answers.TurnReport:
        settings = self.settings_of(result.session_id)
        return answers.TurnReport(**dict(result), mode=settings.mode, autonomy=settings.autonomy, **fields)

    async def _resume(self) -> None:
        await self.sessions.resume_pending()
        for session in self.sessions:
            for review in session.reviews:
                await self.proposals.announce(review)
