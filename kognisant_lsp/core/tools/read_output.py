"""Results that are too long for the window: how they are clipped, and the tool that reads the rest."""

import secrets
from collections.abc import MutableMapping

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import size
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult

MOST_KEPT_CHARACTERS = 1_000_000
_MOST_KEPT_RESULTS = 8


class ReadOutput(BlockingTool):
    """Read the part of an earlier result that was left out."""

    tool_name = "read_output"
    verb = "Read output"
    only_looks = True
    needs_full_profile = True

    id: str
    offset: int = 0

    @property
    def subject(self) -> str:
        return self.id

    def work(self, context: ToolContext) -> ToolResult:
        if (whole := context.clipped_results.get(self.id)) is None:
            raise Refusal("That result is no longer kept: make the call again.")
        start = max(0, self.offset)
        text = _first_lines(whole[start:], context.most_characters)
        end = start + len(text)
        more = f"\n[Read on with offset {end}, of {len(whole)}.]" if end < len(whole) else ""
        return ToolResult(text + more or "[That is past its end.]", f"{size(len(text))} read")


def clipped_and_kept(whole: str, most_characters: int, kept: MutableMapping[str, str]) -> str:
    """Give the start and the end of a result, and keep all of it for `read_output`."""
    name = secrets.token_hex(3)
    kept[name] = whole
    for old in list(kept)[:-_MOST_KEPT_RESULTS]:
        del kept[old]
    head = _first_lines(whole, most_characters // 3)
    tail = _first_lines(whole[::-1], most_characters - len(head))[::-1]
    left_out = len(whole) - len(head) - len(tail)
    way = f"read_output has them, with id {name} and offset {len(head)}"
    return f"{head}\n[{left_out:,} characters left out: {way}.]\n{tail}"


def _first_lines(text: str, most_characters: int) -> str:
    """Cut between lines where there are any, since half of a secret's value would not be recognised and masked."""
    if len(text) <= most_characters:
        return text
    return text[:most_characters].rpartition("\n")[0] or text[:most_characters]
