"""Where the user is, from a client's URI and range."""

from pathlib import Path

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.turns import Focus
from kognisant_lsp.core.facade.editor_text import Folders, Position
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.protocol import FocusParams


class FocusReader:
    def __init__(self, documents: Documents, folders: Folders) -> None:
        self._documents = documents
        self._folders = folders

    def path(self, uri: str) -> Path:
        path = self._documents.path(uri)
        if path is None:
            raise UsageError("That buffer is not a file yet; save it first.")
        return self._folders.resolve(path)

    def focus(self, params: FocusParams) -> Focus:
        """Make a focus on the text as it was when the request came, since a range means nothing after a keystroke."""
        path = self.path(params.uri)
        if params.range is None:
            return Focus(path)
        lines = self._documents.lines_at_arrival(params.uri, path) or ()
        start, end = (Position(each.line, each.character) for each in (params.range.start, params.range.end))
        return Focus(path, lines, *self._documents.selection(lines, start, end))
