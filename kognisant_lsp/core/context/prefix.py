"""The start of every request: the system prompt and the tools. It stays frozen so that a server can cache it."""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import Message, ToolSchema
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import encodable
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, message_tokens, tool_tokens
from kognisant_lsp.core.context.mcp_offer import offer
from kognisant_lsp.core.memory.skills import Skill
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.conversation import PromptPrefix
from kognisant_lsp.core.text.lines import clipped, content
from kognisant_lsp.core.tools.skill import UseSkill
from kognisant_lsp.core.tools.tool import Tool, schema_of
from kognisant_lsp.core.workspace.disk import read_lines
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import list_entries

INSTRUCTION_FILES = ("agents.md", "claude.md", ".koda.md", ".kognisant.md")
_PROJECT_TYPES = {
    "pyproject.toml": "Python",
    "setup.py": "Python",
    "requirements.txt": "Python",
    "package.json": "Node",
    "Cargo.toml": "Rust",
    "go.mod": "Go",
    "pom.xml": "Java",
    "build.gradle": "Java",
    "Gemfile": "Ruby",
    "composer.json": "PHP",
    "CMakeLists.txt": "CMake",
}
_MOST_COMMANDS_SHOWN = 3
_MOST_LISTED_FILES, _MOST_LISTING_CHARACTERS = 20, 360


@dataclass(frozen=True)
class _Recipe:
    """What a prefix is made from, as far as a change to it is worth a broken prefix."""

    level: Classification
    tools: tuple[type[Tool], ...]
    mcp_schemas: tuple[ToolSchema, ...]
    system_prompt: str
    instructions: str
    window: int
    roots: tuple[Path, ...]


def offered_tools(services: Services, settings: Settings, skills: Sequence[Skill]) -> tuple[type[Tool], ...]:
    allowed = (tool for tool in services.tools if settings.mode == "execute" or not tool.changes_things)
    return tuple(tool for tool in allowed if skills or tool is not UseSkill)


def prefix_for(
    services: Services,
    settings: Settings,
    level: Classification,
    window: int,
    skills: Sequence[Skill],
    frozen: PromptPrefix | None,
) -> PromptPrefix:
    """Give `frozen`, unless the class rose or the user changed what it was made from. It blocks on the disk."""
    is_simple, has_tools = level is Classification.SIMPLE, level is Classification.COMPLEX
    built_in = (prompts.PLAN if settings.mode == "plan" else prompts.COMPLEX) if has_tools else prompts.CONTEXT
    recipe = _Recipe(
        level=level,
        tools=offered_tools(services, settings, skills) if has_tools else (),
        mcp_schemas=offer(services.mcp.catalogue(read_only=settings.mode == "plan"), window) if has_tools else (),
        system_prompt=settings.system_prompt or (prompts.SIMPLE if is_simple else built_in),
        instructions="" if is_simple else project_instructions(services, window),
        window=window,
        roots=tuple(services.folders.roots),
    )
    if frozen and frozen.made_from == recipe:
        return frozen
    sections = [recipe.system_prompt]
    if not is_simple:
        sections += [
            _environment(services),
            *_memory(services, window, skills if has_tools else (), has_tools=has_tools),
            recipe.instructions,
        ]
    system = Message("system", "\n\n".join(filter(None, sections)))
    schemas = (*map(schema_of, recipe.tools), *recipe.mcp_schemas)
    return PromptPrefix(recipe, window, system, schemas, message_tokens([system]) + tool_tokens(schemas))


def _environment(services: Services) -> str:
    first, *others = services.folders.roots
    kinds = dict.fromkeys(kind for name, kind in _PROJECT_TYPES.items() if (first / name).exists())
    names, whole = list_entries(services.buffers, first, first, _MOST_LISTED_FILES)
    listed = [name for name in names if not name.startswith(".")]
    files = clipped(", ".join(listed + ["…"] * (not whole)), _MOST_LISTING_CHARACTERS)
    lines = [
        f"Workspace: {first}"
        + (f" ({', '.join(kinds)})" if kinds else "")
        + "".join(f", also {root}" for root in others),
        f"Date: {services.clock.now():%Y-%m-%d, UTC%z}",
        *["Shell: cmd.exe"] * (sys.platform == "win32"),
        f"Files: {files or 'none'}",
    ]
    return encodable("\n".join(lines))


def _memory(services: Services, window: int, skills: Sequence[Skill], *, has_tools: bool) -> list[str]:
    """Each part has its share of the window, so that none can crowd out the conversation."""
    stores = services.stores
    share = int(window / 24 * BYTES_PER_TOKEN)
    lists = {
        "Skills (get one with the skill tool)": [f"{skill.name}: {skill.description}" for skill in skills],
        "Facts": stores.facts.recent(min(max(window // 1000, 4), 20)),
        "Commands run before": stores.facts.commands()[-_MOST_COMMANDS_SHOWN:] if has_tools else [],
        "Rules": stores.learning.promoted() if services.loaded.settings.learning else [],
    }
    sections = [f"{title}:\n" + "\n".join(f"- {item}" for item in items) for title, items in lists.items() if items]
    if notes := stores.notes.read().strip():
        sections.append(f"Project notes:\n{notes}")
    return [clipped(section, share) for section in sections]


def project_instructions(services: Services, window: int) -> str:
    """It blocks on the disk."""
    settings = services.loaded.settings
    texts = [_instruction_file(services, path) for root in services.folders.roots for path in _instruction_files(root)]
    # CLAUDE.md is often a copy of AGENTS.md, or a link to it.
    text = "\n\n".join(dict.fromkeys(filter(None, [*texts, (settings.instructions or "").strip()])))
    room = int(window / 4 * BYTES_PER_TOKEN)
    if len(data := text.encode(errors="replace")) <= room:
        return text
    services.reporter.warn_once(
        f"The instructions (AGENTS.md and its like) are clipped to a quarter of the model's {window:,}-token window."
    )
    return data[:room].decode(errors="ignore")


def _instruction_files(root: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        found = {path.name.lower(): path for path in sorted(root.iterdir(), reverse=True)}
        return [found[name] for name in INSTRUCTION_FILES if name in found]
    return []


def _instruction_file(services: Services, path: Path) -> str:
    try:
        real = services.folders.resolve(path)
        return "" if is_secret(real) else "\n".join(map(content, read_lines(real) or ())).strip()
    except Refusal as refusal:
        services.reporter.warn_once(f"{path.name} is not used: {refusal}")
        return ""
