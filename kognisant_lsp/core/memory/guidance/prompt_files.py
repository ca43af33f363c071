"""Prompt files: messages that the user has saved, each of which is a slash command."""

import re
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.memory.guidance.documents import DocumentReader
from kognisant_lsp.core.memory.guidance.skills import description_of

_IN_USER_HOME = (".codex/prompts", ".cursor/commands", ".claude/commands")
_IN_PROJECT = (".github/prompts", ".cursor/commands", ".claude/commands")
_PLACEHOLDER = re.compile(r"\$ARGUMENTS\b|\$([1-9])(?![\w.]\d)")
_LONGEST_SUMMARY = 100


@dataclass(frozen=True)
class PromptFile:
    name: str
    arguments: str
    summary: str
    body: str

    def message(self, argument: str) -> str:
        """Put the argument in place of `$ARGUMENTS`, and its words in place of `$1` to `$9`, or else at the end."""
        words = argument.split()

        def filled(found: re.Match[str]) -> str:
            return "".join(words[int(found[1]) - 1 :][:1]) or found[0] if found[1] else argument

        message = _PLACEHOLDER.sub(filled, self.body)
        return f"{message}\n\n{argument}".strip() if message == self.body else message


def load_prompt_files(reader: DocumentReader) -> list[PromptFile]:
    """Read them, sorted by name. A project's file replaces the user's of the same name."""
    bases = dict.fromkeys(base for root in reversed(reader.folders.roots) for base in reader.folders_down_to(root))
    folders = [
        (each, False) for each in (*(reader.user_home / name for name in _IN_USER_HOME), reader.home / "prompts")
    ]
    folders += [(base / name, True) for base in bases for name in _IN_PROJECT]
    found = {}
    for folder, is_projects in folders:
        for path in reader.files_below(folder, ".md"):
            if (name := command_name(_stem(path))) and (document := reader.read(path, is_projects=is_projects)):
                hint = one_line(document.fields.get("argument-hint", "")).replace("`", "")[:_LONGEST_SUMMARY]
                found[name] = PromptFile(name, hint, description_of(document, _LONGEST_SUMMARY), document.body)
    return [found[name] for name in sorted(found)]


def command_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text.lower()).strip("-_")


def _stem(path: Path) -> str:
    return path.stem.lower().removesuffix(".prompt")
