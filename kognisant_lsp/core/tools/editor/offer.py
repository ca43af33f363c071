"""Which of these tools an editor makes possible."""

from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.tools.editor.asking import EditorTool
from kognisant_lsp.core.tools.editor.diagnostics import Diagnostics
from kognisant_lsp.core.tools.editor.places import Definition, References
from kognisant_lsp.core.tools.editor.rename import RenameSymbol
from kognisant_lsp.core.tools.editor.symbols import Symbols
from kognisant_lsp.core.tools.tool import Tool

_TOOLS: tuple[type[EditorTool], ...] = (Diagnostics, Definition, References, Symbols, RenameSymbol)


def editor_tools(editor: Editor) -> tuple[type[Tool], ...]:
    return tuple(tool for tool in _TOOLS if tool.ability in editor.abilities)
