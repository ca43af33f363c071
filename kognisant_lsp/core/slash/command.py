"""What a slash command is."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.turn.running_turn import RunningTurn
from kognisant_lsp.core.turn.setup import TurnSetup, set_up


@dataclass(frozen=True)
class SlashCall:
    """One use of a slash command: its argument, and what it may work with."""

    argument: str
    running: RunningTurn
    services: Services
    proposals: Proposals
    all_commands: Callable[[], Sequence["SlashCommand"]]
    cancel_turn: Callable[[str], None]

    @property
    def session(self) -> Session:
        return self.running.session

    @property
    def settings(self) -> Settings:
        return self.session.settings(self.services.loaded.settings)

    async def set_up(self, **changes: Any) -> TurnSetup:
        """Fork the session's draft, for this request with some of its fields changed."""
        return await set_up(self.running, replace(self.running.request, **changes), self.services, self.proposals)


@dataclass(frozen=True)
class SlashCommand:
    """A slash command's name, help and function."""

    name: str
    arguments: str
    summary: str
    run: Callable[[SlashCall], Awaitable[str | TurnSetup]]
    """Gives the command's output, or a turn to run."""
    choices: tuple[str, ...] = ()
    """First arguments to complete."""
    waits_its_turn: bool = False
    """It works on the conversation or the draft, so it cannot run beside a turn of the same session."""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.arguments}".strip()


def bullets(items: Sequence[str], otherwise: str = "") -> str:
    return "\n".join(f"- {item}" for item in items) or otherwise


def numbered_list(items: Sequence[str], start: int = 1) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, start))
