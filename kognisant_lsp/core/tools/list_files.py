from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted, encodable
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.visible_files import list_entries

_MOST_ENTRIES, _MOST_FULL_ENTRIES = 300, 1000
_USUAL_NAME_CHARACTERS = 30


class ListFiles(BlockingTool):
    """List the files in a folder."""

    tool_name = "list_files"
    verb = "List"
    only_looks = True

    path: str | None = None

    @property
    def subject(self) -> str:
        return self.path or "."

    def work(self, context: ToolContext) -> ToolResult:
        folders = [context.readable(self.path)] if self.path else context.folders.roots
        most = _MOST_FULL_ENTRIES if context.is_full_profile else _MOST_ENTRIES
        limit = min(most, context.most_characters // _USUAL_NAME_CHARACTERS) // len(folders)
        names = []
        is_all = True
        for folder in folders:
            root = context.folders.root_of(folder) or folder
            entries, whole = list_entries(context.draft, root, folder, max(1, limit))
            if not entries and not folder.is_dir():
                raise Refusal(f"{self.subject} is not a folder.")
            prefix = "" if folder == context.folders.first else encodable(context.folders.name(folder)) + "/"
            names += [prefix + entry for entry in entries]
            is_all &= whole
        names = list(dict.fromkeys(names))  # One workspace folder may lie inside another.
        more = [] if is_all else ["[There is more: list a folder, or search.]"]
        return ToolResult("\n".join(names + more) or "[No files.]", counted(len(names), "name"))
