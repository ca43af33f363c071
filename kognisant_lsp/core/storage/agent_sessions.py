"""Which session of each outside agent goes with one of ours. It is kept where no repository can plant one."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from kognisant_lsp.core.storage.files import Warn, delete_if_there, read_json, update_json
from kognisant_lsp.core.storage.trust import project_digest

VERSION = 1


class AgentSession(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str
    """The agent's own."""
    heard: list[tuple[str, str]]
    """The turns that it knows of, each by its id and the start of its message."""


class AgentSessions:
    def __init__(self, home: Path, root: Path, warn: Warn) -> None:
        self._folder = home / "agent_sessions" / project_digest(root)
        self._warn = warn

    def get(self, session_id: str, agent_name: str) -> AgentSession | None:
        try:
            return AgentSession.model_validate(read_json(self._path(session_id), self._warn).get(f"of {agent_name}"))
        except ValidationError:
            return None

    def put(self, session_id: str, agent_name: str, session: AgentSession) -> None:
        entry = {f"of {agent_name}": session.model_dump()}
        update_json(self._path(session_id), lambda document: document | entry, self._warn, version=VERSION)

    def delete(self, session_id: str) -> None:
        delete_if_there(self._path(session_id))

    def _path(self, session_id: str) -> Path:
        return self._folder / f"{session_id}.json"
