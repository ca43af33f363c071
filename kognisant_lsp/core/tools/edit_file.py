import contextlib

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.text.locate import TooLong, replace_text
from kognisant_lsp.core.text.placeholders import refuse_placeholders
from kognisant_lsp.core.tools.tool import (
    TOO_LARGE,
    FileTool,
    SeenLines,
    ToolContext,
    ToolResult,
    draftable,
    syntax_warning,
)
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES


class EditFile(FileTool):
    """Replace old_text, which must match the file exactly once, with new_text."""

    tool_name = "edit_file"
    verb = "Edit"
    changes_things = True

    old_text: str
    new_text: str
    replace_all: bool | None = None

    def work(self, context: ToolContext) -> ToolResult:
        path = context.visible(self.path)
        if not self.old_text and not context.draft.read(path):
            raise Refusal(f"{self.path} has no text to replace: use write_file.")
        before = context.existing(path)
        refuse_placeholders(self.old_text, self.new_text)
        after = draftable(self._edited("".join(before)))
        hunks = diff(before, after)
        if not hunks:
            raise Refusal("The edit changes nothing: new_text must differ from old_text.")
        context.draft.revise(path, before, after)
        seen = {}
        if (seen_lines := context.seen.get(path)) and seen_lines.is_whole:
            # The model knows its own edit, but not what the user has typed since it read the file.
            with contextlib.suppress(Refusal):
                seen[path] = SeenLines.whole(split_lines(self._edited("".join(seen_lines.lines))))
        detail = f"+{sum(len(hunk.new) for hunk in hunks)} -{sum(len(hunk.old) for hunk in hunks)}"
        return ToolResult(
            f"Edited {self.path} at line {hunks[0].start + 1}.{syntax_warning(path, before, after)}",
            detail,
            seen,
            hunks[0].start,
        )

    def _edited(self, text: str) -> str:
        everywhere = bool(self.replace_all)
        try:
            return replace_text(text, self.old_text, self.new_text, everywhere=everywhere, longest=MOST_FILE_BYTES)
        except TooLong as error:
            raise Refusal(TOO_LARGE) from error
