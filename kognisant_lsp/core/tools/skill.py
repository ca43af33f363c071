from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import size
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult


class UseSkill(BlockingTool):
    """Get a skill's instructions."""

    tool_name = "skill"
    verb = "Skill"
    only_looks = True

    name: str

    @property
    def subject(self) -> str:
        return self.name

    def work(self, context: ToolContext) -> ToolResult:
        skill = next((each for each in context.skills if each.name.lower() == self.name.strip().lower()), None)
        if skill is None:
            raise Refusal(f"There is no such skill, only: {', '.join(each.name for each in context.skills)}.")
        text = clipped(skill.text(context.folders), context.most_characters)
        return ToolResult(text, f"{size(len(text))} read")
