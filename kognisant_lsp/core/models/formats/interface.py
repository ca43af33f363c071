"""What every chat API provides. Outside this folder, nothing asks which API is in use."""

from abc import ABC, abstractmethod
from typing import Any

from kognisant_lsp.core.base.messages import ChatRequest, Message, OpaquePart
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import ErrorReport
from kognisant_lsp.core.models.decoding.lines import LineDecoder
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.dialect import Dialect
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.probe import ServerFacts, ServerProbe

Json = dict[str, Any]


class ApiFormat(ABC):
    """Writes one model's requests and reads its replies, in one API. It remembers what the server has refused."""

    def __init__(self, settings: ModelSettings, address: Address) -> None:
        self.settings = settings
        self.address = address
        self.facts = ServerFacts(settled=False)
        self._dialect = Dialect()
        self._origin = f"{address.server}/{settings.name}"

    @abstractmethod
    async def probe(self, server_probe: ServerProbe) -> ServerFacts:
        """Ask the server about the model."""

    @abstractmethod
    def url(self) -> str:
        """The address that chat requests go to."""

    @abstractmethod
    def body(self, request: ChatRequest) -> Json:
        """The request as this API takes it."""

    @abstractmethod
    def decoder(self) -> LineDecoder:
        """A new decoder for one reply."""

    @abstractmethod
    def learn(self, report: ErrorReport, body: Json) -> None:
        """Change what `report` objects to in later bodies. No change is undone, so resending comes to an end."""

    @abstractmethod
    def data_to_keep(self, message: Message, stream: ReplyBuilder) -> Json:
        """What the history must hold of a reply, beside its text and calls, for the server to go on from it."""

    @property
    def requested_window(self) -> int | None:
        """The window that every request asks for, if the API lets a request choose."""
        return None

    def with_opaque_part(self, message: Message, stream: ReplyBuilder) -> Message:
        """The reply's message, with what its provider will want back."""
        if data := self.data_to_keep(message, stream):
            return Message(message.role, [*message.parts, OpaquePart(self._origin, data)], message.calls)
        return message

    def _kept_data(self, message: Message) -> Json:
        """What `data_to_keep` gave for a message, if this model on this server wrote it."""
        own = (part for part in message.parts if isinstance(part, OpaquePart) and part.origin == self._origin)
        return next((dict(part.data) for part in own), {})
