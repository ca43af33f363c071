from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.tools.tool import Tool


def editor_tools(editor: Editor) -> tuple[type[Tool], ...]:
    return ()
