from pydantic import Field

from kognisant_lsp.core.base.events import Todo, TodosEvent
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult

_MOST_ITEMS, _MOST_CHARACTERS = 50, 200


class ShowTodos(Tool):
    """Show the user your to-do list. Give the whole list each time that it changes, beside your next call."""

    tool_name = "todo"
    verb = "Plan"
    needs_full_profile = True

    todos: list[Todo] = Field(max_length=_MOST_ITEMS)

    @property
    def subject(self) -> str:
        return "the steps"

    async def run(self, context: ToolContext) -> ToolResult:
        todos = [Todo(text=clipped(one_line(each.text), _MOST_CHARACTERS), state=each.state) for each in self.todos]
        if context.user:
            context.user.emit(TodosEvent(todos=todos))
        return ToolResult("Shown.", f"{sum(each.state == 'done' for each in todos)} of {len(todos)} done")
