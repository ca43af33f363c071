"""An agent's requests for permission and its forms, put to the user as our approvals and questions."""

import asyncio
import contextlib
import json
from dataclasses import dataclass

from kognisant_lsp.core.base.events import StepEvent
from kognisant_lsp.core.base.json_rpc import Json
from kognisant_lsp.core.base.wording import paragraphs, without_middle
from kognisant_lsp.core.permissions.actions import AgentAsks
from kognisant_lsp.core.strategies.outside_agent.display import AgentDisplay
from kognisant_lsp.core.strategies.outside_agent.messages import FormField, FormRequest, PermissionRequest, ToolCall
from kognisant_lsp.core.tools.ask_user import show_question
from kognisant_lsp.core.turn.turn_context import AgentTurn

_ON_FILES = ("read", "edit", "delete", "move", "search")
_MOST_FIELDS, _MOST_SHOWN_CHARACTERS = 16, 20_000


def can_take_forms(turn: AgentTurn) -> bool:
    return turn.inbox.is_open and turn.services.host.has_chat


class AgentQuestions:
    """The listener for one prompt. It asks one question at a time."""

    def __init__(self, turn: AgentTurn, display: AgentDisplay) -> None:
        self.hear = display.hear
        self._turn, self._display = turn, display
        self._asking = asyncio.Lock()

    async def answer(self, method: str, params: Json) -> Json | None:
        async with self._asking:
            if method == "session/request_permission":
                return {"outcome": await self._permit(PermissionRequest.model_validate(params))}
            if method == "elicitation/create" and can_take_forms(self._turn) and params.get("mode") == "form":
                return await self._fill_in(FormRequest.model_validate(params))
        return None

    async def _permit(self, request: PermissionRequest) -> Json:
        call = self._display.show_call(request.tool_call)
        stays_in_draft = (
            call.kind in _ON_FILES and bool(call.paths) and all(map(self._display.path_in_project, call.paths))
        )
        subject = _subject_of(call)
        is_readable = stays_in_draft or len(subject) <= _MOST_SHOWN_CHARACTERS
        is_allowed = is_readable and await self._turn.approvals.allows(
            AgentAsks(self._turn.agent.name, subject, stays_in_draft)
        )
        # Its own "always" would be stored in its settings, and hold outside the sandbox too.
        wanted = "allow_once" if is_allowed else "reject_once"
        chosen = next((each.option_id for each in request.options if each.kind == wanted), None)
        return {"outcome": "cancelled"} if chosen is None else {"outcome": "selected", "optionId": chosen}

    async def _fill_in(self, request: FormRequest) -> Json:
        """Ask for each field. An optional text after a choice takes an answer that was not among the choices."""
        fields, required = request.requested_schema.properties, request.requested_schema.required or ()
        if len(fields) > _MOST_FIELDS:
            return {"action": "decline"}
        values: Json = {}
        opening, other_answer, follows_a_choice = request.message, None, False
        for name, field in (fields or {"": FormField(type="boolean")}).items():
            if follows_a_choice and field.type == "string" and not field.choices and name not in required:
                values |= {name: other_answer} if other_answer else {}
                other_answer, follows_a_choice = None, False
                continue
            if other_answer:
                break
            question = paragraphs(opening, field.description or ("" if opening else field.title or name))
            answer, opening, follows_a_choice = await self._ask(question, field), "", bool(field.choices)
            value, other_answer = (answer, None) if not isinstance(answer, _Unfit) else (None, answer.text)
            values |= {} if value is None else {name: value}
        if other_answer or values.get("") is False:
            return {"action": "decline"}
        return {"action": "accept", "content": values if fields else {}}

    async def _ask(self, question: str, field: FormField) -> object:
        turn, half = self._turn, _MOST_SHOWN_CHARACTERS // 2
        self._display.end_remark()
        earlier, question = len(turn.inbox.unread), without_middle(question, half, half)
        offered = show_question(turn.events.emit, question, list(field.choices))
        await turn.inbox.wait_for_one(after=earlier)
        text = turn.inbox.unread.pop(earlier).message.strip()
        turn.conversation.note("remark", question)
        turn.conversation.note("request", text)
        turn.events.emit(StepEvent())
        text = await asyncio.to_thread(turn.services.gate.for_storage, text)
        if field.choices:
            chosen = (field.choices[title] for shown, title in offered.items() if shown.lower() == text.lower())
            return next(chosen, _Unfit(text))
        with contextlib.suppress(ValueError):
            return int(text) if field.type == "integer" else float(text) if field.type == "number" else text
        return _Unfit(text)


@dataclass(frozen=True)
class _Unfit:
    """An answer that its field cannot hold."""

    text: str


def _subject_of(call: ToolCall) -> str:
    """Say all that the call would do: a title is the agent's own summary, and may leave the command out."""
    given = call.raw_input
    command = given.get("command") if isinstance(given, dict) and call.kind == "execute" else None
    exact = command if isinstance(command, str) else json.dumps(given, ensure_ascii=False) if given else ""
    said = [each.content.text for each in call.content or () if each.content and not exact]
    return "\n".join(dict.fromkeys(filter(None, [call.title or call.kind, exact, *said, *call.paths])))
