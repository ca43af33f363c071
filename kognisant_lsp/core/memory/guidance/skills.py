"""Skills: Markdown instructions that the model sees by name and description, and loads when it needs one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.memory.guidance.documents import Document, DocumentReader
from kognisant_lsp.core.memory.markdown import bullet_text, items_of
from kognisant_lsp.core.storage.files import ProjectState
from kognisant_lsp.core.workspace.folders import Folders, real_path

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
_STANDARD_FOLDERS = (".github/skills", ".cursor/skills", ".claude/skills", ".agents/skills")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path | None = None
    """Where its own files are, unless it is a lone file."""
    is_for_model: bool = True
    """False if only the user may start it."""

    def text(self, folders: Folders) -> str:
        """Give its instructions, and where the files are that they name."""
        return f"[Its relative paths start at {folders.name(self.folder)}/.]\n{self.body}" if self.folder else self.body


def load_skills(reader: DocumentReader, state: ProjectState) -> list[Skill]:
    """Read the skills, sorted by name. Of two with one name, a project's wins, and then the one in our own folder."""
    own = [*(reader.user_home / name for name in _STANDARD_FOLDERS), reader.home / "skills"]
    bases = dict.fromkeys(base for root in reversed(reader.folders.roots) for base in reader.folders_down_to(root))
    found = [(path, False) for folder in own for path in _skill_files(reader, folder)]
    found += [
        (path, True) for base in bases for name in _STANDARD_FOLDERS for path in _skill_files(reader, base / name)
    ]
    reader.watch(state.root / ".kognisant" / "skills")
    if folder := state.readable("skills", warn=reader.warn):
        in_project = (path.relative_to(folder.parent).parts for path in _skill_files(reader, folder))
        found += [(path, True) for parts in in_project if (path := state.readable(*parts, warn=reader.warn))]
    read = ((path, reader.read(path, is_projects=is_projects)) for path, is_projects in found)
    skills = (_skill(path, document) for path, document in read if document)
    by_name = {skill.name.casefold(): skill for skill in skills}
    return [by_name[name] for name in sorted(by_name)]


def description_of(document: Document, limit: int) -> str:
    """Give what its front matter says that it is for, or else its first line."""
    first_lines = items_of(re.sub(r"(?m)^#+ ", "", document.body))
    said = document.fields.get("description") or document.fields.get("when")
    return bullet_text(said or (first_lines[0].text if first_lines else document.path.stem), limit)


def _skill_files(reader: DocumentReader, folder: Path) -> Iterator[Path]:
    for path in reader.files_below(folder, ".md", levels=2):
        if path.parent == folder or path.name.casefold() == "skill.md":
            yield path


def _skill(path: Path, document: Document) -> Skill:
    has_folder = path.name.casefold() == "skill.md"
    name = document.fields.get("name") or (path.parent.name if has_folder else path.stem)
    return Skill(
        bullet_text(name, LONGEST_NAME),
        description_of(document, LONGEST_DESCRIPTION),
        document.body,
        real_path(path.parent) if has_folder and document.path.parent == real_path(path.parent) else None,
        not document.says_yes("disable-model-invocation"),
    )
