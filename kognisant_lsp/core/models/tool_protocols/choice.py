"""Which way one model's tool calls travel, and when `auto` moves down to the next."""

from typing import Literal

from kognisant_lsp.core.base.messages import Reply
from kognisant_lsp.core.base.settings import ToolProtocol

ActiveToolProtocol = Literal["native", "text", "schema"]

MALFORMED_LIMIT = 3
SWALLOWED_LIMIT = 2
"""The limit for calls that the server threw away. It is lower, since the model is never told what was wrong."""


class ToolProtocolChoice:
    """Counts a model's malformed calls, and picks its protocol from them and the setting."""

    def __init__(self, setting: ToolProtocol) -> None:
        self.preferred: ActiveToolProtocol = "native"
        self.server_lacks_tools = False
        self.server_holds_to_schemas = False
        self._setting = setting
        self._malformed = 0

    @property
    def current(self) -> ActiveToolProtocol:
        if self._setting != "auto":
            return self._setting
        if self.preferred == "schema":
            return "schema" if self.server_holds_to_schemas else "text"
        return "text" if self.server_lacks_tools else self.preferred

    def observe(self, reply: Reply, *, server_swallows_calls: bool) -> None:
        """Take note of a reply to a request that offered tools."""
        calls = reply.message.calls
        if reply.cut_off or self.current == "schema":
            return
        if any(call.fault is None for call in calls):
            self._malformed = 0
        elif calls or (server_swallows_calls and _lost_its_output(reply)):
            self._malformed += 1
            if self._malformed >= (MALFORMED_LIMIT if calls else SWALLOWED_LIMIT):
                can_go_lower = self.current == "text" and self.server_holds_to_schemas
                self.preferred, self._malformed = "schema" if can_go_lower else "text", 0


def _lost_its_output(reply: Reply) -> bool:
    """Whether an empty reply took tokens to write. A model with nothing to say writes only its end token."""
    return not reply.message.content and (reply.usage is None or reply.usage.output_tokens > 2)
