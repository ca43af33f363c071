"""The tools that a turn may offer. A later layer adds one by appending to a runtime's copy of this list."""

from kognisant_lsp.core.tools.ask_user import AskUser
from kognisant_lsp.core.tools.delete_file import DeleteFile
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.tools.fetch_url import Fetch
from kognisant_lsp.core.tools.list_files import ListFiles
from kognisant_lsp.core.tools.move_file import MoveFile
from kognisant_lsp.core.tools.outline import Outline
from kognisant_lsp.core.tools.process import Process
from kognisant_lsp.core.tools.read_file import ReadFile
from kognisant_lsp.core.tools.read_output import ReadOutput
from kognisant_lsp.core.tools.remember import Remember
from kognisant_lsp.core.tools.run_command import RunCommand
from kognisant_lsp.core.tools.search import Search
from kognisant_lsp.core.tools.skill import UseSkill
from kognisant_lsp.core.tools.todo import ShowTodos
from kognisant_lsp.core.tools.tool import Tool
from kognisant_lsp.core.tools.write_file import WriteFile

BUILT_IN_TOOLS: tuple[type[Tool], ...] = (
    ReadFile,
    ListFiles,
    Search,
    Outline,
    EditFile,
    WriteFile,
    MoveFile,
    DeleteFile,
    RunCommand,
    Process,
    Remember,
    UseSkill,
    ReadOutput,
    ShowTodos,
    AskUser,
    Fetch,
)
