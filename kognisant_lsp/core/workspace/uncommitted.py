"""The user's uncommitted changes, as far as a model may see them. It blocks."""

from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import Hunk, diff
from kognisant_lsp.core.text.lines import Lines, content, split_lines
from kognisant_lsp.core.text.patches import patch_body, patch_header
from kognisant_lsp.core.workspace.draft import Layer
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.git import ask_git
from kognisant_lsp.core.workspace.git_status import changed_files
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.project_files import belonging_among, project_files
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_FILES = 100


@dataclass(frozen=True)
class ChangedFile:
    path: Path
    name: str
    before: Lines | None
    after: Lines | None
    hunks: list[Hunk]

    @property
    def new_spans(self) -> list[range]:
        """Where each hunk's lines are in `after`. A removal's span is empty."""
        shifts = accumulate((hunk.growth for hunk in self.hunks), initial=0)
        starts = (hunk.start + shift for hunk, shift in zip(self.hunks, shifts, strict=False))
        return [range(start, start + len(hunk.new)) for start, hunk in zip(starts, self.hunks, strict=True)]

    @property
    def patch(self) -> str:
        old_name, new_name = (None if lines is None else self.name for lines in (self.before, self.after))
        header = patch_header(old_name, new_name, has_hunks=bool(self.hunks), old_mode=None, new_mode=None)
        return header + patch_body(self.before or (), self.hunks)


@dataclass
class Uncommitted:
    files: list[ChangedFile] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The names of changed files that are secret, hidden, no text, or past the limit."""


def uncommitted(layer: Layer, folders: Folders, *, prefers_staged: bool = False) -> Uncommitted:
    """Compare the last commit with the user's buffers or, if that is preferred and holds anything, with the index."""
    root = folders.first
    if (rows := changed_files(root)) is None:
        raise Refusal("The project is in no git repository, or git is not installed.")
    staged = [name for letters, name in rows if letters[0] not in " ?"] if prefers_staged else []
    names = staged or _unstaged_names(layer, root, [name for _, name in rows])
    found = Uncommitted()
    for name in names:
        try:
            if len(found.files) == MOST_FILES:
                raise Refusal("There are too many.")
            found.files += filter(None, [_compared(layer, folders, name, is_staged=bool(staged))])
        except (Refusal, OSError):
            found.left_out.append(name)
    return found


def _unstaged_names(layer: Layer, root: Path, reported: list[str]) -> list[str]:
    names = {name for name in reported if name and not name.endswith("/")}
    if new_folders := tuple(name for name in reported if name not in names):
        names |= {name for name in project_files(root) if name.startswith(new_folders)}
    open_files = belonging_among(root, [path for path in layer.paths() if path.is_relative_to(root)], {})
    names |= {path.relative_to(root).as_posix() for path in open_files}
    return sorted(name for name in names if not name.startswith(".kognisant/"))


def _compared(layer: Layer, folders: Folders, name: str, *, is_staged: bool) -> ChangedFile | None:
    root, path = folders.first, folders.first / name
    if folders.resolve(name) != path:
        raise Refusal("It is a link.")
    before = _in_git(root, f"HEAD:./{name}")
    after = _in_git(root, f":./{name}") if is_staged else _with_plain_line_ends(layer.read(path))
    if before == after:
        return None
    if is_secret(path) or hidden_by(folders, path):
        raise Refusal("It is not for a model.")
    return ChangedFile(path, name, before, after, diff(before or (), after or ()))


def _in_git(root: Path, revision: str) -> Lines | None:
    """Give a file as git holds it, which runs none of the repository's filters."""
    if (text := ask_git(root, "cat-file", "blob", revision)) is None:
        return None
    if "\0" in text:
        raise Refusal("It is no text.")
    return _with_plain_line_ends(split_lines(text.removeprefix("\ufeff")))


def _with_plain_line_ends(lines: Lines | None) -> Lines | None:
    return None if lines is None else tuple(f"{content(line)}\n" for line in lines)
