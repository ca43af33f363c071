"""What a tool is. Its fields are its arguments, and its docstring is what the model is told."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict

from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import Event
from kognisant_lsp.core.base.messages import ImagePart, ToolSchema
from kognisant_lsp.core.memory.guidance.skills import Skill
from kognisant_lsp.core.permissions.actions import Action
from kognisant_lsp.core.text.lines import Lines, split_lines
from kognisant_lsp.core.tools.shell_requests import ShellRequest
from kognisant_lsp.core.workspace.dependencies import Dependencies
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES
from kognisant_lsp.core.workspace.draft import Draft, exists_in
from kognisant_lsp.core.workspace.folders import Folders, real_path
from kognisant_lsp.core.workspace.hidden_files import refuse_hidden
from kognisant_lsp.core.workspace.index.code_index import CodeIndex
from kognisant_lsp.core.workspace.spelling import is_valid

TOO_LARGE = f"The file would be larger than the limit of {MOST_FILE_BYTES // 1_000_000} MB."
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class SeenLines:
    """What the model has been shown of a file."""

    lines: Lines
    shown: frozenset[int]

    @classmethod
    def whole(cls, lines: Lines) -> "SeenLines":
        return cls(lines, frozenset(range(len(lines))))

    @property
    def is_whole(self) -> bool:
        return len(self.shown) == len(self.lines)

    def after(self, earlier: "SeenLines | None") -> "SeenLines":
        return SeenLines(self.lines, self.shown | earlier.shown) if earlier and earlier.lines == self.lines else self


class UserChannel(Protocol):
    """How a tool reaches the user."""

    def emit(self, event: Event) -> None: ...

    async def allows(self, action: Action) -> bool: ...

    async def next_message(self) -> None:
        """Wait until the user has sent one. It joins the conversation after this step's results."""

    @property
    def can_answer(self) -> bool: ...


@dataclass(frozen=True)
class ToolContext:
    """What one call works with. The draft is a fork that is thrown away unless the call succeeds."""

    draft: Draft
    folders: Folders
    seen: Mapping[Path, SeenLines]
    most_characters: int
    skills: Sequence[Skill] = ()
    shell: "Callable[[ToolContext, ShellRequest], Awaitable[ToolResult]] | None" = None
    """Runs a command, once it is allowed, or tends a long-running process."""
    editor: Editor | None = None
    is_full_profile: bool = False
    user: UserChannel | None = None
    dependencies: Dependencies | None = None
    index: CodeIndex | None = None
    clipped_results: Mapping[str, str] = field(default_factory=dict)
    """The whole of recent results that were too long, by their ids."""
    request: str = ""
    """The user's words, which may ask for code to go."""
    later_calls: "Sequence[Tool]" = ()
    """Those that follow in the same step."""
    doubted_texts: set[tuple[Path, int]] | None = None
    """The hashes of the texts that were refused in this turn and may be insisted on. None if the model may not."""

    def visible(self, name: str) -> Path:
        """The real path of a name that the model gave, unless an ignore file hides it from the model."""
        refuse_hidden(self.folders, name)
        return self.folders.resolve(name)

    def readable(self, name: str) -> Path:
        """As `visible`, but outside the workspace a dependency's source or a skill's own file may be read too."""
        given = self.folders.first / name
        if is_valid(given) and given.drive == self.folders.first.drive:
            path = real_path(given)
            if not self.folders.root_of(path) and ".git" not in path.parts and self.is_foreign(path):
                return path
        return self.visible(name)

    def is_foreign(self, path: Path) -> bool:
        """Whether a path belongs to a dependency or a skill."""
        is_a_skills = any(skill.folder and path.is_relative_to(skill.folder) for skill in self.skills)
        return is_a_skills or bool(self.dependencies and self.dependencies.hold(path))

    def visible_entry(self, name: str) -> Path:
        """The path of a name to move or delete, checked as in `visible`."""
        refuse_hidden(self.folders, name)
        return self.folders.resolve_entry(name)

    def existing(self, path: Path) -> Lines:
        lines = self.draft.read(path)
        if lines is None:
            raise Refusal(f"{self.folders.name(path)} does not exist: find the right path with list_files or search.")
        return lines

    def refuse_unwritable(self, name: str) -> None:
        """Refuse a new file that could not be made: one below another file, or where the draft has a folder."""
        if name.endswith("/"):
            raise Refusal(f"{name} names a folder: add the file's name.")
        path = self.visible(name)
        related = (each for each in self.draft.paths() - {path} if each.is_relative_to(path) or each in path.parents)
        below_file = any(parent.exists() and not parent.is_dir() for parent in path.parents)
        if below_file or any(exists_in(self.draft, each) for each in related):
            raise Refusal(f"{name} cannot be made: a file and a folder would share a name.")


@dataclass(frozen=True)
class ToolResult:
    """What a call gives the model and shows the user."""

    text: str
    """For the model. If it is longer than a result may be, its middle is kept for `read_output`."""
    detail: str
    """For the user, in the tool's box."""
    seen: Mapping[Path, SeenLines] = field(default_factory=dict)
    line: int | None = None
    """Where in the file the box leads."""
    fact: str | None = None
    """To remember if the turn completes."""
    went_badly: bool = False
    """The tool worked, but what it ran failed."""
    images: tuple[ImagePart, ...] = ()


class Tool(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    tool_name: ClassVar[str]
    verb: ClassVar[str]
    changes_things: ClassVar[bool] = False
    only_looks: ClassVar[bool] = False
    """It affects no other call, so several of a step run side by side."""
    needs_full_profile: ClassVar[bool] = False
    full_description: ClassVar[str] = ""
    """What the `full` profile is told in place of the docstring."""
    full_arguments: ClassVar[tuple[str, ...]] = ()
    """Those that only the `full` profile is told of. Any model may give them."""

    @property
    @abstractmethod
    def subject(self) -> str:
        """What the call is about, for its box."""

    @property
    def file(self) -> str | None:
        """The file whose content the call could reveal."""
        return None

    @abstractmethod
    async def run(self, context: ToolContext) -> ToolResult:
        """Do the work, or raise `Refusal`."""


class BlockingTool(Tool):
    async def run(self, context: ToolContext) -> ToolResult:
        try:
            return await asyncio.to_thread(self.work, context)
        except OSError as error:
            raise Refusal(f"{self.subject} cannot be reached: {error.strerror}.") from error

    @abstractmethod
    def work(self, context: ToolContext) -> ToolResult:
        """Do the work, in a worker thread, or raise `Refusal`."""


class FileTool(BlockingTool):
    path: str

    @property
    def subject(self) -> str:
        return self.path

    @property
    def file(self) -> str:
        return self.path


def draftable(text: str) -> Lines:
    """The lines of a file's new text, unless no editor or disk could hold it as text."""
    if _NOT_TEXT.search(text):
        raise Refusal("The text holds a NUL or half of a surrogate pair.")
    if len(text.encode()) > MOST_FILE_BYTES:
        raise Refusal(TOO_LARGE)
    return split_lines(text)


@cache
def schema_of(tool: type[Tool], *, is_full_profile: bool = False) -> ToolSchema:
    """A tool's schema, with only the names and types of its arguments: a local model's user waits for every token."""
    whole = tool.model_json_schema()
    parameters = _plain(whole, whole.get("$defs", {}))
    for name in () if is_full_profile else tool.full_arguments:
        del parameters["properties"][name]
    return ToolSchema(tool.tool_name, (is_full_profile and tool.full_description) or whole["description"], parameters)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    schema = schema.get("anyOf", [schema])[0]
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    plain = {"type": schema["type"]}
    if "properties" in schema:
        plain["properties"] = {name: _plain(each, definitions) for name, each in schema["properties"].items()}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    return plain | {key: schema[key] for key in ("enum", "required") if key in schema}
