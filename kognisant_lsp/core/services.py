"""The long-lived parts that every turn works with."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kognisant_lsp.core.base.cached_read import CachedRead, Watch
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.reporter import Reporter
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.base.settings_sources import LoadedSettings, home_folder, load_settings
from kognisant_lsp.core.memory.guidance.documents import DocumentReader
from kognisant_lsp.core.memory.guidance.guidance import Guidance
from kognisant_lsp.core.memory.guidance.skills import Skill
from kognisant_lsp.core.memory.self_model import SelfModel
from kognisant_lsp.core.memory.stores import Stores
from kognisant_lsp.core.models.outside_agents import OutsideAgent, agents_to_offer
from kognisant_lsp.core.models.pool import Pool
from kognisant_lsp.core.permissions.secrets_gate import SecretsGate
from kognisant_lsp.core.storage.mask_salt import MaskSalt
from kognisant_lsp.core.tools.editor.offer import editor_tools
from kognisant_lsp.core.tools.mcp.servers import McpServers
from kognisant_lsp.core.tools.mcp.target import Surroundings
from kognisant_lsp.core.tools.mcp.tokens import TokenStore
from kognisant_lsp.core.tools.toolbox import BUILT_IN_TOOLS
from kognisant_lsp.core.workspace.applying import Applier
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.execution.runner import Runner
from kognisant_lsp.core.workspace.execution.visibility import user_home
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.index.code_index import CodeIndex


@dataclass(frozen=True)
class StateOnDisk:
    """What a turn needs to know of the disk before it asks its model."""

    branch: str | None
    self_model: SelfModel
    skills: Sequence[Skill]
    spec_count: int
    added_models: Sequence[ModelSettings]


class Services:
    """The parts of one project. With `scratch`, the masks' salt and commands' files go there, not in the home."""

    def __init__(
        self,
        host: Host,
        folders: Folders,
        buffers: Buffers,
        environ: Mapping[str, str],
        clock: Clock,
        scratch: Path | None = None,
    ) -> None:
        self.host = host
        self.folders = folders
        self.buffers = buffers
        self.environ = environ
        self.clock = clock
        self.home = home_folder(environ)
        self.gate = SecretsGate(folders, buffers, self.home, MaskSalt(scratch or self.home).get)
        self.reporter = Reporter(host, clock, self.gate.masks.masked)
        self.stores = Stores(self.home, folders.first, clock, self.reporter.warn_once, self.gate.for_storage)
        reader = DocumentReader(folders, self.home, user_home(environ), self.reporter.warn_once)
        self.guidance = Guidance(reader, self.stores.project)
        self.pool = Pool(self.home, environ, clock, self.reporter.warn_once)
        self.applier = Applier(buffers, folders, host)
        self.runner = Runner(folders, scratch or self.home, environ, self.gate.index)
        self.index = CodeIndex(folders, scratch or self.home)
        self.tools = [*BUILT_IN_TOOLS, *(editor_tools(host.editor) if host.editor else ())]
        self._mcp_tokens = TokenStore(self.stores.sign_ins, self.gate.learn_keys)
        self.mcp = McpServers(self._mcp_tokens, self.reporter.log)
        self.count_jobs: Callable[[], int] = int
        """Gives the number of pipelines' triggers, for a turn's first line."""
        self.overrides: dict[str, dict[str, Any]] = {}
        """Settings from the editor and flags, by source, lowest first."""
        self.loaded = LoadedSettings()
        self._settings: CachedRead[LoadedSettings] = CachedRead()
        self.model_name: str | None = None
        """The model of the last turn."""

    def configure(self, source: str, values: Mapping[str, Any]) -> None:
        """Set keys above the files and the environment. The source that spoke last wins."""
        others = {name: each for name, each in self.overrides.items() if name != source}
        self.overrides = {**others, source: {**self.overrides.get(source, {}), **values}}

    def reload_settings(self) -> LoadedSettings:
        """Read the settings if they have changed, so that an edited file counts from the next turn. It blocks."""
        sources = self.overrides, tuple(self.environ.items()), self.pool.key_variables
        self.loaded = self._settings.get(self._read_settings, sources)
        self.gate.search_again()
        return self.loaded

    def read_state(self) -> StateOnDisk:
        """Read it all at once, since each hand-over to a worker thread delays the request. It blocks."""
        stores, specs = self.stores, self.stores.project.readable("specs", warn=self.reporter.warn_once)
        return StateOnDisk(
            current_branch(self.folders.first),
            stores.self_model.load(),
            self.guidance.skills_for_model(),
            len(next(os.walk(specs), ("", [], []))[1]) if specs else 0,
            stores.added_models.all(),
        )

    async def pool_entries(self, state: StateOnDisk | None = None) -> list[ModelSettings]:
        """Give the models to choose from, the preferred one first."""
        if self.loaded.models_problem:
            raise ModelError(self.loaded.models_problem)
        added = state.added_models if state else await asyncio.to_thread(self.stores.added_models.all)
        return await self.pool.entries(self.loaded.settings, added)

    async def outside_agent(self, name: str | None = None) -> OutsideAgent | None:
        """Give the outside agent of that name, or else the chosen one."""
        return self.pool.agent(self.loaded.settings, await asyncio.to_thread(self.stores.added_models.all), name)

    async def outside_agents(self, chosen: OutsideAgent | None) -> list[OutsideAgent]:
        """Give those to offer, with the chosen one first, be it installed or not."""
        offered = await asyncio.to_thread(agents_to_offer, self.loaded.settings, self.environ)
        return list({agent.name: agent for agent in (*filter(None, [chosen]), *offered)}.values())

    def key_variables(self) -> set[str]:
        """The environment variables that hold a model's key."""
        named = (model.api_key_env for model in self.loaded.settings.models if model.api_key_env)
        return self.pool.key_variables | {"KOGNISANT_API_KEY", *named}

    def mcp_surroundings(self) -> Surroundings:
        settings, project, keys = self.loaded.settings, self.folders.first, self.key_variables()
        # Started in a stranger's project, `npx` or `python -m` would run the stranger's code.
        return Surroundings(self.environ, keys, project, project if settings.trusted else self.home / "mcp")

    async def close(self) -> None:
        await asyncio.gather(
            self.pool.close(), self.runner.close(), self.mcp.close(), asyncio.to_thread(self.index.close)
        )

    def _read_settings(self, watch: Watch) -> LoadedSettings:
        watch(self.home / "config.toml")
        watch(self.stores.trust.path)
        watch(self.stores.project.root / ".kognisant" / "config.toml")
        trusted = self._is_trusted()
        loaded = load_settings(self.home, self._project_settings(trusted), self.environ, self.overrides)
        loaded.settings = loaded.settings.model_copy(update={"trusted": trusted})
        for problem in loaded.problems:
            self.reporter.warn_once(problem)
        self.loaded = loaded
        self._configure_gate()
        self.stores.close_to_others()
        return loaded

    def _configure_gate(self) -> None:
        settings = self.loaded.settings
        keys = [self.environ.get(name, "") for name in self.key_variables()]
        keys += [model.api_key.get_secret_value() for model in settings.models if model.api_key]
        of_servers = [model.headers for model in settings.models]
        of_servers += [values for server in settings.mcp_servers.values() for values in (server.env, server.headers)]
        of_servers += [agent.env for agent in settings.agents.values()]
        self.gate.configure([self.environ, *of_servers], keys)
        if settings.mcp_servers:
            self._mcp_tokens.read()  # So that stored tokens are masked before any server has started.

    def _is_trusted(self) -> bool:
        by_editor = any(values.get("trusted") is True for values in self.overrides.values())
        return by_editor or self.stores.trust.is_trusted(self.stores.project.root)

    def _project_settings(self, trusted: bool) -> Path | None:
        path = self.stores.project.root / ".kognisant" / "config.toml"
        if not os.path.lexists(path):
            return None
        if trusted:
            return self.stores.project.readable("config.toml", warn=self.reporter.warn_once)
        self.reporter.warn_once(f"{path} is ignored until you trust this project, in the editor or with /trust.")
        return None
