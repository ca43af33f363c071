from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult

_MOST_CHARACTERS = 400


class Remember(BlockingTool):
    """Keep a lasting fact about the project."""

    tool_name = "remember"
    verb = "Remember"
    changes_things = True

    fact: str

    @property
    def subject(self) -> str:
        return self.fact

    def work(self, context: ToolContext) -> ToolResult:
        fact = one_line(self.fact)
        if not 0 < len(fact) <= _MOST_CHARACTERS:
            raise Refusal(f"A fact is one sentence of at most {_MOST_CHARACTERS} characters.")
        return ToolResult("Remembered.", "kept when the turn completes", fact=fact)
