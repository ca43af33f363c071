"""Choosing a model that works, and another in place of one that fails."""

from collections.abc import Sequence

from kognisant_lsp.core.base.errors import ModelError, ServerFault
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.outside_agents import OutsideAgent
from kognisant_lsp.core.models.providers import is_local
from kognisant_lsp.core.permissions.actions import Confirm
from kognisant_lsp.core.turn.setup import TurnSetup

DOWNLOAD_QUESTION = "Download a model?"


class ModelChooser:
    """For one turn."""

    def __init__(self, setup: TurnSetup) -> None:
        self.self_model = setup.state.self_model
        self.entries: Sequence[ModelSettings] = ()
        self.name: str | None = None
        """Of the turn's model. It is known even if that could not be reached, so that the failure counts against it."""
        self._setup, self._pool = setup, setup.services.pool

    def choose_agent(self) -> OutsideAgent | None:
        """Give the outside agent that the user has chosen. Work that nobody watches goes to a model instead."""
        setup = self._setup
        agent = self._pool.agent(setup.settings, setup.state.added_models) if setup.is_users_own else None
        self.name = agent.name if agent else None
        return agent

    async def choose(self) -> Model:
        preferred, *others = self.entries = await self._setup.services.pool_entries(self._setup.state)
        model = None
        if others and self.is_resting(preferred):
            model = await self.stand_in_for(
                preferred, others, f"{preferred.name} keeps failing, so it rests for a while"
            )
        try:
            if model is None:
                model = self.use(await self._open(preferred))
                await self._prepare(model)
        except ServerFault as fault:
            self._setup.services.reporter.log_failure(fault)
            self._pool.search_again()
            if not self._setup.settings.models:  # The user named no model, so any that is running will do.
                others += [each for each in await self._pool.running(self._setup.settings) if each not in self.entries]
            if (model := await self.stand_in_for(preferred, others, fault.cause)) is None:
                raise
        return self.use(model)

    def use(self, model: Model) -> Model:
        """Make it the one that the turn is counted for."""
        self.name = model.name
        return model

    async def stand_in_for(self, failing: ModelSettings, others: Sequence[ModelSettings], reason: str) -> Model | None:
        """Give the most reliable of `others` that works. Code leaves the machine only if the user allows that."""
        may_leave = self._setup.settings.allow_cloud_failover or not is_local(failing)
        allowed = [entry for entry in others if (may_leave or is_local(entry)) and not self.is_resting(entry)]
        for entry in sorted(allowed, key=lambda each: -self.self_model.reliability(each.name)):
            try:
                model = await self.ready(entry)
            except ModelError as error:
                self._setup.services.reporter.log_failure(error)
                continue
            if may_leave or not model.is_hosted:  # A gateway at a local address may lead to a hosted model.
                switch = f"{model.name} (reliability {self.self_model.reliability(model.name):.2f})"
                self._setup.events.notice("warning", f"⚡ Switching → {switch}: {reason}.")
                return model
        return None

    def is_resting(self, entry: ModelSettings) -> bool:
        return self.self_model.is_open(self._pool.real_name(entry), self._setup.services.clock.now())

    async def ready(self, entry: ModelSettings) -> Model:
        model = await self._open(entry)
        await self._prepare(model)
        return model

    async def _open(self, entry: ModelSettings) -> Model:
        async def consent(question: str) -> bool:
            return await self._setup.approvals.allows(Confirm("question", DOWNLOAD_QUESTION, question))

        return await self._pool.open(entry, consent, self._setup.events.progress)

    async def _prepare(self, model: Model) -> None:
        await model.check_health()
        await model.prepare()
        if (remembered := self.self_model.capabilities(model.name).get("tool_protocol")) in ("text", "schema"):
            model.tool_protocol = remembered
