from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.text.line_numbers import refuse_numbered
from kognisant_lsp.core.text.placeholders import refuse_placeholders
from kognisant_lsp.core.text.splice import rewritten
from kognisant_lsp.core.tools.change_guard import losses_in_words, refuse_new_syntax_error, refuse_unasked_losses
from kognisant_lsp.core.tools.tool import FileTool, SeenLines, ToolContext, ToolResult, draftable


class WriteFile(FileTool):
    """Create a file, or replace all of one that you have read."""

    tool_name = "write_file"
    verb = "Write"
    changes_things = True

    content: str

    def work(self, context: ToolContext) -> ToolResult:
        path = context.visible(self.path)
        current = context.draft.read(path)
        seen_lines = context.seen.get(path)
        if current is None or not "".join(current).strip():
            context.refuse_unwritable(self.path)
            lines = draftable(rewritten("".join(current or ()), self.content))
            refuse_new_syntax_error(context, path, current, lines)
            context.draft.revise(path, current, lines)
        elif seen_lines is None:
            raise Refusal(f"{self.path} exists: read it first, or use edit_file.")
        elif not seen_lines.is_whole:
            raise Refusal(f"You have seen only part of {self.path}: use edit_file.")
        else:
            seen = "".join(seen_lines.lines)
            refuse_numbered(seen, self.content, 1)
            refuse_placeholders(seen, self.content)
            lines = draftable(rewritten(seen, self.content))
            refuse_new_syntax_error(context, path, seen_lines.lines, lines)
            refuse_unasked_losses(context, path, seen_lines.lines, lines)
            context.draft.revise(path, seen_lines.lines, lines)
        change = context.draft.change(path)
        if change is None:
            raise Refusal(f"{self.path} already holds that text.")
        in_conflict = any(hunk.conflict for hunk in change.hunks)
        warning = " The user has changed some of the same lines, and those stay: read it again." if in_conflict else ""
        warning += losses_in_words(path, seen_lines.lines if current and seen_lines else None, lines)
        return ToolResult(
            f"Wrote {self.path}.{warning}", counted(len(lines), "line"), {path: SeenLines.whole(lines)}, 0
        )
