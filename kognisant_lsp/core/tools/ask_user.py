from collections.abc import Callable, Sequence

from pydantic import Field

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import Event, ProgressEvent, QuestionEvent, StepEvent, TextEvent
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult

_MOST_CHOICES, _MOST_CHOICE_CHARACTERS = 8, 200


class AskUser(Tool):
    """Ask the user one question, and wait for the answer. Give short choices if there are some."""

    tool_name = "ask_user"
    verb = "Ask"
    needs_full_profile = True

    question: str = Field(min_length=1, max_length=4000)
    choices: list[str] | None = Field(None, max_length=_MOST_CHOICES)

    @property
    def subject(self) -> str:
        return self.question

    async def run(self, context: ToolContext) -> ToolResult:
        user = context.user
        if user is None or not user.can_answer:
            raise Refusal("No answer can come now: decide, and say what you assumed, or end your answer with this.")
        show_question(user.emit, self.question, self.choices or ())
        await user.next_message()
        return ToolResult("The user's message follows.", "answered")


def show_question(emit: Callable[[Event], None], question: str, choices: Sequence[str]) -> dict[str, str]:
    """Show that the turn waits for an answer. Gives each choice by the text that it is offered as."""
    # A choice is sent as the user's own message, where a slash would make it a command and an @ would attach.
    texts = ((one_line(each).lstrip("/ ").replace("@", ""), each) for each in choices[:_MOST_CHOICES])
    offered = {clipped(text, _MOST_CHOICE_CHARACTERS): choice for text, choice in texts if text}
    emit(StepEvent())
    emit(TextEvent(delta=question))
    emit(QuestionEvent(choices=list(offered)))
    emit(ProgressEvent(line="Waiting for your answer"))
    return offered
