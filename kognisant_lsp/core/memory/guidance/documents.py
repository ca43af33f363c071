"""Reading the Markdown files that guide a model. A cloned repository may have linked them to anything."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.cached_read import Watch
from kognisant_lsp.core.storage.files import Warn, read_text
from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.folders import Folders, real_path
from kognisant_lsp.core.workspace.hidden_files import AGENTS_IGNORE_FILES, HiddenFiles
from kognisant_lsp.core.workspace.secret_files import is_secret

LARGEST_FILE = 256 * 1024
_MOST_LEVELS = 3
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    path: Path
    """The real one."""
    fields: dict[str, str]
    """Its front matter, by names in lower case."""
    body: str

    def says_yes(self, field: str) -> bool:
        return self.fields.get(field, "").lower() == "true"


@dataclass(frozen=True)
class DocumentReader:
    """Lists and reads files for one cached result. It blocks on the disk, and warns of what it skips."""

    folders: Folders
    home: Path
    user_home: Path
    warn: Warn
    watch: Watch = lambda path: path

    def folders_down_to(self, root: Path) -> list[Path]:
        """Give a workspace folder and those above it in its repository, the outermost first."""
        top = self._top(root)
        return [each for each in (*reversed(root.parents), root) if each.is_relative_to(top)]

    def entries(self, folder: Path) -> list[Path]:
        try:
            return sorted(self.watch(folder).iterdir())
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.warn(f"{folder} could not be listed: {error.strerror}.")
            return []

    def files_below(self, folder: Path, *endings: str, levels: int = _MOST_LEVELS) -> Iterator[Path]:
        for entry in self.entries(folder):
            if entry.name.startswith(".") or entry.stem.casefold() == "readme":
                continue
            if entry.name.casefold().endswith(endings):
                yield entry
            elif levels > 1:
                yield from self.files_below(entry, *endings, levels=levels - 1)

    def read(self, path: Path, *, is_projects: bool, has_fields: bool = True) -> Document | None:
        """Read a file, unless it is empty or may not be sent. The user's own files may be links to anywhere."""
        real = real_path(self.watch(path))
        if not os.path.isfile(real) or is_secret(real):  # noqa: PTH113 - unlike Path.is_file, this never raises.
            return None
        try:
            if is_projects and not self._is_shown(path, real):
                return None
            if real.stat().st_size > LARGEST_FILE:
                raise ValueError(f"it is larger than {LARGEST_FILE // 1024} KB")
            text = read_text(real, self.warn).strip()
            fields, body = _split_front_matter(text) if has_fields else ({}, text)
        except (OSError, ValueError) as error:
            self.warn(f"{path} is not used: {getattr(error, 'strerror', error)}.")
            return None
        return Document(real, fields, body) if body and "\0" not in body else None

    def _top(self, root: Path) -> Path:
        """A repository of the whole home folder holds the user's dotfiles, and is no project's."""
        top = repository_root(root)
        return root if top is None or self.user_home.is_relative_to(top) else top

    def _is_shown(self, path: Path, real: Path) -> bool:
        tops = [top for top in map(self._top, self.folders.roots) if real.is_relative_to(top)]
        if not tops or ".git" in map(str.lower, real.relative_to(tops[0]).parts):
            raise ValueError("it leads out of the project")
        names = {each.relative_to(tops[0]) for each in (path, real) if each.is_relative_to(tops[0])}
        for folder in {tops[0] / parent for name in names for parent in name.parents}:
            for entry in self.entries(folder):
                if entry.name in AGENTS_IGNORE_FILES:
                    self.watch(entry)
        return not any(HiddenFiles(tops[0]).hidden_by(name.as_posix()) for name in names)


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    if text.partition("\n")[0].strip() != "---":
        return {}, text
    import yaml  # type: ignore[import-untyped, unused-ignore]
    from frontmatter.default_handlers import YAMLHandler

    handler = YAMLHandler()
    try:
        front_matter, body = handler.split(text)
    except ValueError as error:
        raise ValueError("its front matter has no closing --- line") from error
    try:
        # With the base loader every scalar stays text, so a skill may be named "no" or "3.10".
        fields = handler.load(front_matter, Loader=yaml.BaseLoader) or {}
    except (RecursionError, yaml.YAMLError):
        # Cursor writes `globs: *.ts`, and Claude Code takes `argument-hint: [a] [b]`. Neither is YAML.
        fields = dict(_FIELD.findall(front_matter)) or None
    if not isinstance(fields, dict):
        raise ValueError("its front matter must be lines of the form key: value")
    return {key.casefold(): _as_text(value) for key, value in fields.items()}, body.strip()


def _as_text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return "; ".join(part.strip() for part in parts if isinstance(part, str))
