"""A project's instructions: `AGENTS.md` and its like with their imports, and Cursor's and Copilot's rule files."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.memory.guidance.documents import Document, DocumentReader
from kognisant_lsp.core.text.fences import without_blocks
from kognisant_lsp.core.text.globs import Globs
from kognisant_lsp.core.workspace.project_files import belonging_among

_FILE_NAMES = ("agents.md", "claude.md", "claude.local.md", ".koda.md", ".kognisant.md", ".cursorrules")
_FILES_IN_FOLDERS = (".claude/CLAUDE.md", ".github/copilot-instructions.md")
_RULE_FOLDERS = {".claude/rules": (".md",), ".cursor/rules": (".mdc", ".md"), ".github/instructions": (".md",)}
_GLOB_FIELDS = ("paths", "globs", "applyto")
_EVERY_FILE = ("**", "*", "**/*")
_IMPORT = re.compile(r"`[^`\n]*`|(?<![^\s(])@([^\s`\"'<>(),;]{1,300})")
_MOST_IMPORT_LEVELS, _MOST_IMPORTS = 5, 50


@dataclass(frozen=True)
class Instruction:
    source: Path
    text: str
    folder: Path
    """It is about the files below this one."""
    globs: Globs | None = None
    """Which of them, if not all."""

    def is_about(self, path: Path) -> bool:
        if not path.is_relative_to(self.folder):
            return False
        return self.globs is None or self.globs.match(path.relative_to(self.folder).as_posix())


def outer_instructions(reader: DocumentReader) -> list[Instruction]:
    """Read those of the workspace folders, and of the folders above them in their repositories."""
    folders = dict.fromkeys(each for root in reader.folders.roots for each in reader.folders_down_to(root))
    return [each for folder in folders for each in _in_folder(reader, folder)]


def inner_instructions(reader: DocumentReader, path: Path) -> list[Instruction]:
    """Read those of the folders between a file and its workspace folder. An installed package's do not count."""
    root = reader.folders.root_of(path)
    between = [each for each in reversed(path.parents) if root and root in each.parents]
    found = [each for folder in between for each in _in_folder(reader, folder)]
    return found if found and root and belonging_among(root, [path], {}) else []


def _in_folder(reader: DocumentReader, folder: Path) -> Iterator[Instruction]:
    present = {path.name.lower(): path for path in reversed(reader.entries(folder))}
    paths = [present[name] for name in _FILE_NAMES if name in present]
    paths += [folder / name for name in _FILES_IN_FOLDERS if name.partition("/")[0] in present]
    for path in paths:
        if document := reader.read(path, is_projects=True, has_fields=False):
            yield from (Instruction(each.path, each.body, folder) for each in _with_imports(reader, document))
    for name, endings in _RULE_FOLDERS.items():
        for path in reader.files_below(folder / name, *endings) if name.partition("/")[0] in present else ():
            if document := reader.read(path, is_projects=True):
                yield from _from_rule_file(reader, document, folder, is_on_by_default=name == ".claude/rules")


def _from_rule_file(
    reader: DocumentReader, document: Document, folder: Path, *, is_on_by_default: bool
) -> Iterator[Instruction]:
    pattern = next(filter(None, map(document.fields.get, _GLOB_FIELDS)), "")
    is_always = document.says_yes("alwaysapply") or pattern in _EVERY_FILE or (is_on_by_default and not pattern)
    if is_always or pattern:
        globs = None if is_always else Globs(pattern)
        yield from (Instruction(each.path, each.body, folder, globs) for each in _with_imports(reader, document))
    elif purpose := one_line(document.fields.get("description", "")):
        yield Instruction(document.path, f"Read {reader.folders.name(document.path)} for: {purpose}", folder)


def _with_imports(reader: DocumentReader, first: Document) -> list[Document]:
    """Give a document and, once each, those that it names as `@path`. A word that names no file is only a word."""
    found = {first.path: first}

    def follow(chain: Sequence[Document]) -> None:
        importer = chain[-1]
        for name in filter(None, _IMPORT.findall(without_blocks(importer.body))):
            given = reader.user_home / name[2:] if name.startswith("~/") else importer.path.parent / name
            path = Path(os.path.normpath(str(given).rstrip(".:!?")))
            if len(found) > _MOST_IMPORTS or len(chain) > _MOST_IMPORT_LEVELS:
                reader.warn(f"{first.path} imports too much or too deeply, so {name} is left out.")
                return
            if path.drive != importer.path.drive:  # Windows would log in to any \\host that is named.
                continue
            if (document := reader.read(path, is_projects=True, has_fields=False)) is None:
                continue
            if any(each.path == document.path for each in chain):
                reader.warn(f"{importer.path} imports {name} in a loop; each file is read once.")
            elif document.path not in found:
                found[document.path] = document
                follow([*chain, document])

    follow([first])
    return list(found.values())
