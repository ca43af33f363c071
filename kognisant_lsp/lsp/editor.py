from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents


def editor_of(connection: Connection, documents: Documents, buffers: Buffers, folders: Folders) -> Editor | None:
    return None
