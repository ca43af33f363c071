"""What a slash command is."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.turn.turn_context import Turn


@dataclass(frozen=True)
class SlashCall:
    turn: Turn
    proposals: Proposals
    commands: Sequence["SlashCommand"]
    argument: str

    @property
    def services(self) -> Services:
        return self.turn.services


@dataclass(frozen=True)
class SlashCommand:
    name: str
    arguments: str
    summary: str
    run: Callable[[SlashCall], Awaitable[str | TurnResult]]
    choices: tuple[str, ...] = ()
    """First arguments to complete."""
    waits_its_turn: bool = False
    """It works on the conversation or the draft, so it cannot run beside a turn of the same session."""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.arguments}".strip()

    async def answer(self, invocation: SlashCall) -> TurnResult:
        output = await self.run(invocation)
        if isinstance(output, TurnResult):
            return output
        reviews = invocation.turn.session.reviews
        proposal = await invocation.proposals.announce(reviews[-1]) if reviews else None
        return invocation.turn.result("completed", output, proposal=proposal)


def bullets(items: Sequence[str], otherwise: str = "") -> str:
    return "\n".join(f"- {item}" for item in items) or otherwise


def numbered_list(items: Sequence[str], start: int = 1) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, start))
