"""How a turn's tools reach the user."""

from kognisant_lsp.core.turn.setup import TurnSetup


class ToolUser:
    """The `UserChannel` of a turn's tools."""

    def __init__(self, turn: TurnSetup) -> None:
        self.emit, self.allows, self.next_message = turn.events.emit, turn.approvals.allows, turn.inbox.wait_for_one
        self.can_answer = turn.inbox.is_open and turn.is_users_own
