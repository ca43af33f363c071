import contextlib
from collections.abc import Iterator
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import Lines, split_lines
from kognisant_lsp.core.text.locate import TooLong, replace_text
from kognisant_lsp.core.text.placeholders import refuse_placeholders
from kognisant_lsp.core.tools.change_guard import losses_in_words, refuse_new_syntax_error
from kognisant_lsp.core.tools.tool import TOO_LARGE, FileTool, SeenLines, ToolContext, ToolResult, draftable
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES


class EditFile(FileTool):
    """Replace old_text, which must match the file exactly once, with new_text."""

    tool_name = "edit_file"
    verb = "Edit"
    changes_things = True
    full_description = (
        "Replace old_text, which must match the file exactly once unless replace_all is set, with new_text. "
        "Leave out the line numbers that read_file shows. Several edits can go in one step."
    )

    old_text: str
    new_text: str
    replace_all: bool | None = None

    def work(self, context: ToolContext) -> ToolResult:
        path = context.visible(self.path)
        if not self.old_text and not context.draft.read(path):
            raise Refusal(f"{self.path} has no text to replace: use write_file.")
        before = context.existing(path)
        refuse_placeholders(self.old_text, self.new_text)
        after = draftable(self.applied_to("".join(before)))
        hunks = diff(before, after)
        if not hunks:
            raise Refusal("The edit changes nothing: new_text must differ from old_text.")
        refuse_new_syntax_error(context, path, before, after, after_later_edits(context, path, after))
        context.draft.revise(path, before, after)
        seen = {}
        if (seen_lines := context.seen.get(path)) and seen_lines.is_whole:
            # The model knows its own edit, but not what the user has typed since it read the file.
            with contextlib.suppress(Refusal):
                seen[path] = SeenLines.whole(split_lines(self.applied_to("".join(seen_lines.lines))))
        detail = f"+{sum(len(hunk.new) for hunk in hunks)} -{sum(len(hunk.old) for hunk in hunks)}"
        return ToolResult(
            f"Edited {self.path} at line {hunks[0].start + 1}.{losses_in_words(path, before, after)}",
            detail,
            seen,
            hunks[0].start,
        )

    def applied_to(self, text: str) -> str:
        everywhere = bool(self.replace_all)
        try:
            return replace_text(text, self.old_text, self.new_text, everywhere=everywhere, longest=MOST_FILE_BYTES)
        except TooLong as error:
            raise Refusal(TOO_LARGE) from error


def after_later_edits(context: ToolContext, path: Path, lines: Lines) -> Iterator[Lines]:
    """Give the file as it will be after each edit of it that follows in this step."""
    for call in context.later_calls:
        with contextlib.suppress(Refusal):
            if isinstance(call, EditFile) and context.visible(call.path) == path:
                refuse_placeholders(call.old_text, call.new_text)
                lines = draftable(call.applied_to("".join(lines)))
                yield lines
