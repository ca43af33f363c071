"""What every chat API provides. Outside this folder, nothing asks which API is in use."""

import re
from abc import ABC, abstractmethod
from typing import Any

from kognisant_lsp.core.base.messages import ChatRequest, Message, OpaquePart
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import ErrorReport
from kognisant_lsp.core.models.decoding.lines import LineDecoder
from kognisant_lsp.core.models.decoding.loose_json import compact
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.dialect import Dialect
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.endpoint import bearer_header
from kognisant_lsp.core.models.servers.probe import ServerFacts, ServerProbe
from kognisant_lsp.core.models.tool_protocols.text import as_text

Json = dict[str, Any]

_STALE_SIGNATURE = re.compile(
    r"invalid .?signature|corrupted thought.signature|thinking.? blocks .*cannot be modified"
    r"|invalid_encrypted_content|item with id .* not found|provided without its required"
)


class ApiFormat(ABC):
    """Writes one model's requests and reads its replies, in one API. It remembers what the server has refused."""

    def __init__(self, settings: ModelSettings, address: Address) -> None:
        self.settings = settings
        self.address = address
        self.facts = ServerFacts(settled=False)
        self._dialect = Dialect()
        self._origin = f"{address.server}/{settings.name}"
        self._stale: set[int] = set()
        """Hashes of kept data that the provider no longer accepts, as after a cut in the messages before it."""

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
    def _learn_wording(self, report: ErrorReport, body: Json) -> None:
        """Change the fields that `report` objects to."""

    @abstractmethod
    def data_to_keep(self, message: Message, stream: ReplyBuilder) -> Json:
        """What the history must hold of a reply, beside its text and calls, for the server to go on from it."""

    @property
    def requested_window(self) -> int | None:
        """The window that every request asks for, if the API lets a request choose."""
        return None

    def headers(self, key: str) -> dict[str, str]:
        """The headers of every request, with the key where this API wants it. Empty values are not sent."""
        return {"api-key": key} if self.address.is_dated_azure else bearer_header(key)

    def learn(self, report: ErrorReport, request: ChatRequest, body: Json) -> None:
        """Change what `report` objects to in later bodies. No change is undone, so resending comes to an end."""
        if _STALE_SIGNATURE.search(f"{report.code} {report.message[:2000]}".lower()):
            self._stale |= {hash(compact(self._kept_data(message))) for message in request.messages}
        else:
            self._learn_wording(report, body)

    def with_opaque_part(self, message: Message, stream: ReplyBuilder) -> Message:
        """The reply's message, with what its provider will want back."""
        if data := self.data_to_keep(message, stream):
            return Message(message.role, [*message.parts, OpaquePart(self._origin, data)], message.calls)
        return message

    def _kept_data(self, message: Message) -> Json:
        """What `data_to_keep` gave for a message, if this model on this server wrote it."""
        own = (part for part in message.parts if isinstance(part, OpaquePart) and part.origin == self._origin)
        data = next((part.data for part in own), {})
        return {} if self._stale and hash(compact(data)) in self._stale else data

    def _history(self, request: ChatRequest) -> list[Message]:
        """The request's messages in a form that the server accepts."""
        if not request.tools and "no_calls_without_tools" in self._dialect.history_rules:
            return self._dialect.arranged(as_text(request.messages, ()))
        return self._dialect.arranged(request.messages)

    def _template_switches(self, request: ChatRequest) -> Json:
        """The field that has the chat template of llama.cpp or vLLM leave out reasoning, if that is wanted."""
        if request.skip_reasoning and self.facts.thinks is not False:
            return {"chat_template_kwargs": {"enable_thinking": False}}
        return {}
