"""One project's instructions, skills and prompt files, each read again only when its files have changed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from kognisant_lsp.core.base.cached_read import CachedRead
from kognisant_lsp.core.memory.guidance.documents import DocumentReader
from kognisant_lsp.core.memory.guidance.instructions import Instruction, inner_instructions, outer_instructions
from kognisant_lsp.core.memory.guidance.prompt_files import PromptFile, load_prompt_files
from kognisant_lsp.core.memory.guidance.skills import Skill, load_skills
from kognisant_lsp.core.storage.files import ProjectState

T = TypeVar("T")


class Guidance:
    """Every method blocks on the disk."""

    def __init__(self, reader: DocumentReader, state: ProjectState) -> None:
        self._reader = reader
        self._state = state
        self._instructions: CachedRead[list[Instruction]] = CachedRead()
        self._skills: CachedRead[list[Skill]] = CachedRead()
        self._prompt_files: CachedRead[list[PromptFile]] = CachedRead()

    def general_instructions(self) -> list[Instruction]:
        """Give those that hold for every file, the outermost first."""
        return [each for each in self._get(self._instructions, outer_instructions) if each.globs is None]

    def instructions_about(self, path: Path) -> list[Instruction]:
        """Give the others that hold for one file, the outermost first."""
        outer = self._get(self._instructions, outer_instructions)
        general = {each.text for each in outer if each.globs is None}
        found = (*outer, *inner_instructions(self._reader, path))
        return list({each.text: each for each in found if each.text not in general and each.is_about(path)}.values())

    def skills(self) -> list[Skill]:
        return self._get(self._skills, lambda reader: load_skills(reader, self._state))

    def skills_for_model(self) -> list[Skill]:
        return [skill for skill in self.skills() if skill.is_for_model]

    def prompt_files(self) -> list[PromptFile]:
        return self._get(self._prompt_files, load_prompt_files)

    def _get(self, cache: CachedRead[T], load: Callable[[DocumentReader], T]) -> T:
        return cache.get(lambda watch: load(replace(self._reader, watch=watch)), self._reader.folders.roots)
