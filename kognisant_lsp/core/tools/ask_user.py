from pydantic import Field

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import ProgressEvent, QuestionEvent, StepEvent, TextEvent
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
        # A choice is sent as the user's own message, where a slash would make it a command and an @ would attach.
        texts = (one_line(each).lstrip("/ ").replace("@", "") for each in self.choices or ())
        choices = [clipped(text, _MOST_CHOICE_CHARACTERS) for text in texts if text]
        user.emit(StepEvent())
        user.emit(TextEvent(delta=self.question))
        user.emit(QuestionEvent(choices=choices))
        user.emit(ProgressEvent(line="Waiting for your answer"))
        await user.next_message()
        return ToolResult("The user's message follows.", "answered")
