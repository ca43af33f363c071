"""Skills: Markdown instructions that the model sees by name and description, and loads when it needs one."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.memory.markdown import bullet_text, items_of
from kognisant_lsp.core.storage.files import ProjectState, Warn, read_text

LARGEST_FILE = 64 * 1024
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 200


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str


def load_skills(home: Path, state: ProjectState, warn: Warn) -> list[Skill]:
    """Read the skills, sorted by name. A project's skill replaces one of the same name in the home folder."""
    files = _skill_files(home / "skills", warn)
    if folder := state.readable("skills", warn=warn):
        in_project = (path.relative_to(folder.parent).parts for path in _skill_files(folder, warn))
        files += [path for parts in in_project if (path := state.readable(*parts, warn=warn))]
    skills = {skill.name.casefold(): skill for path in files if (skill := _read_skill(path, warn))}
    return [skills[name] for name in sorted(skills)]


def _skill_files(folder: Path, warn: Warn) -> list[Path]:
    files = []
    for entry in _entries(folder, warn):
        if os.path.isdir(entry):  # noqa: PTH112 - unlike Path.is_dir, this never raises.
            files += [path for path in _entries(entry, warn) if path.name.casefold() == "skill.md"]
        elif entry.suffix.casefold() == ".md" and entry.stem.casefold() != "readme":
            files.append(entry)
    return files


def _entries(folder: Path, warn: Warn) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        warn(f"The skills in {folder} could not be listed: {error.strerror}.")
        return []


def _read_skill(path: Path, warn: Warn) -> Skill | None:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than {LARGEST_FILE // 1024} KB")
        fields, body = _split_front_matter(read_text(path, warn).strip())
    except OSError as error:
        warn(f"The skill {path} is skipped: {error.strerror}.")
        return None
    except ValueError as error:
        warn(f"The skill {path} is skipped: {error}.")
        return None
    if not body:
        return None
    name = fields.get("name") or (path.parent.name if path.name.casefold() == "skill.md" else path.stem)
    first_lines = items_of(re.sub(r"(?m)^#+ ", "", body))
    description = fields.get("description") or fields.get("when") or (first_lines[0].text if first_lines else name)
    return Skill(bullet_text(name, LONGEST_NAME), bullet_text(description, LONGEST_DESCRIPTION), body)


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    if text.partition("\n")[0].strip() != "---":
        return {}, text
    import yaml  # type: ignore[import-untyped, unused-ignore]
    from frontmatter.default_handlers import YAMLHandler

    handler = YAMLHandler()
    try:
        front_matter, body = handler.split(text)
        # With the base loader every scalar stays text, so a skill may be named "no" or "3.10".
        fields = handler.load(front_matter, Loader=yaml.BaseLoader) or {}
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise ValueError("its front matter is not valid YAML between two --- lines") from error
    if not isinstance(fields, dict):
        raise ValueError("its front matter must be lines of the form key: value")
    return {key.casefold(): _as_text(value) for key, value in fields.items()}, body.strip()


def _as_text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return "; ".join(part.strip() for part in parts if isinstance(part, str))
