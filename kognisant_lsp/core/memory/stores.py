"""Every store of one project and one home folder."""

from pathlib import Path

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.files import close_to_others
from kognisant_lsp.core.memory.facts import Facts
from kognisant_lsp.core.memory.journal import Journal
from kognisant_lsp.core.memory.learning import Learning
from kognisant_lsp.core.memory.notes import ProjectNotes
from kognisant_lsp.core.memory.self_model import SelfModelStore
from kognisant_lsp.core.storage.added_models import AddedModels
from kognisant_lsp.core.storage.agent_sessions import AgentSessions
from kognisant_lsp.core.storage.drafts import drafts_folder
from kognisant_lsp.core.storage.files import Mask, ProjectState, Warn
from kognisant_lsp.core.storage.history import SessionHistory
from kognisant_lsp.core.storage.permits import Permits
from kognisant_lsp.core.storage.sign_ins import SignIns
from kognisant_lsp.core.storage.thinking import ThinkingRecords
from kognisant_lsp.core.storage.traces import Traces
from kognisant_lsp.core.storage.trust import TrustStore

_PRIVATE_IN_HOME = ("traces", "drafts", "permits", "sign_ins", "automation", "logs", "agent_sessions")
_PRIVATE_IN_PROJECT = ("history", "learning", "review", "journal.db*", "memory.md*")


class Stores:
    def __init__(self, home: Path, root: Path, clock: Clock, warn: Warn, mask: Mask = str) -> None:
        self._home = home
        self.project = ProjectState(root, mask)
        self.history = SessionHistory(self.project, warn)
        self.thinking = ThinkingRecords(self.project, clock, warn)
        self.facts = Facts(self.project, warn)
        self.notes = ProjectNotes(self.project, clock, warn)
        self.learning = Learning(self.project, clock, warn)
        self.journal = Journal(self.project, clock, warn)
        self.self_model = SelfModelStore(home, clock, warn)
        self.added_models = AddedModels(home, warn)
        self.trust = TrustStore(home, warn)
        self.permits = Permits(home, root, warn)
        self.sign_ins = SignIns(home, root, clock, warn)
        self.agent_sessions = AgentSessions(home, root, warn)
        self.traces = Traces(home, root, warn, mask)
        self.drafts_folder = drafts_folder(home, root)

    def close_to_others(self) -> None:
        """Leave what is already stored, by any release, to its owner alone."""
        for name in _PRIVATE_IN_HOME:
            close_to_others(self._home / name)
        if folder := self.project.readable(warn=lambda _: None):
            for path in (path for pattern in _PRIVATE_IN_PROJECT for path in folder.glob(pattern)):
                close_to_others(path)
