"""The start of every request: the system prompt and the tools. It stays frozen so that a server can cache it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kognisant_lsp.core.base.messages import Message, ToolSchema
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import paragraphs
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, Budget, message_tokens, tool_tokens
from kognisant_lsp.core.context.environment import environment
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.context.mcp_offer import offer
from kognisant_lsp.core.memory.guidance.skills import Skill
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.conversation import PromptPrefix
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.ask_user import AskUser
from kognisant_lsp.core.tools.skill import UseSkill
from kognisant_lsp.core.tools.tool import Tool, schema_of
from kognisant_lsp.core.workspace.branch import current_branch

_MOST_COMMANDS_SHOWN = 3
_LONGEST_LEAN_DESCRIPTION = 200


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
    branch_and_check: tuple[str | None, str | None] | None
    """Only the `full` profile is told of them."""


def offered_tools(
    services: Services, settings: Settings, skills: Sequence[Skill], *, is_full_profile: bool
) -> tuple[type[Tool], ...]:
    useless = {tool for tool, is_of_use in ((UseSkill, skills), (AskUser, services.host.has_chat)) if not is_of_use}
    allowed = (tool for tool in services.tools if settings.mode == "execute" or not tool.changes_things)
    return tuple(tool for tool in allowed if tool not in useless and (is_full_profile or not tool.needs_full_profile))


def prefix_for(
    services: Services,
    settings: Settings,
    level: Classification,
    budget: Budget,
    skills: Sequence[Skill],
    frozen: PromptPrefix | None,
) -> PromptPrefix:
    """Give `frozen`, unless the class rose or the user changed what it was made from. It blocks on the disk."""
    is_simple, has_tools = level is Classification.SIMPLE, level is Classification.COMPLEX
    window, is_full = budget.window, budget.is_full_profile and has_tools
    recipe = _Recipe(
        level=level,
        tools=offered_tools(services, settings, skills, is_full_profile=is_full) if has_tools else (),
        mcp_schemas=offer(services.mcp.catalogue(read_only=settings.mode == "plan"), window) if has_tools else (),
        system_prompt=settings.system_prompt or _built_in_prompt(level, settings, is_full_profile=is_full),
        instructions="" if is_simple else project_instructions(services, window),
        window=window,
        roots=tuple(services.folders.roots),
        branch_and_check=(current_branch(services.folders.first), settings.check_command) if is_full else None,
    )
    if frozen and frozen.made_from == recipe:
        return frozen
    sections = [recipe.system_prompt]
    if not is_simple:
        sections += [
            environment(services, settings, is_full_profile=is_full),
            *_memory(services, budget, skills if has_tools else (), has_tools=has_tools),
            recipe.instructions,
        ]
    system = Message("system", paragraphs(*sections))
    schemas = (*(schema_of(tool, is_full_profile=is_full) for tool in recipe.tools), *recipe.mcp_schemas)
    room = replace(budget, scale=1).request
    return PromptPrefix(recipe, window, room, system, schemas, message_tokens([system]) + tool_tokens(schemas))


def _built_in_prompt(level: Classification, settings: Settings, *, is_full_profile: bool) -> str:
    if level is not Classification.COMPLEX:
        return prompts.SIMPLE if level is Classification.SIMPLE else prompts.CONTEXT
    if settings.mode == "plan":
        return prompts.FULL_PLAN if is_full_profile else prompts.PLAN
    return prompts.FULL if is_full_profile else prompts.COMPLEX


def _memory(services: Services, budget: Budget, skills: Sequence[Skill], *, has_tools: bool) -> list[str]:
    """Each part has its share of the window, so that none can crowd out the conversation."""
    stores, window = services.stores, budget.window
    share = int(window / 24 * BYTES_PER_TOKEN)
    longest = share if budget.is_full_profile else _LONGEST_LEAN_DESCRIPTION
    lists = {
        "Skills (get one with the skill tool)": [f"{one.name}: {clipped(one.description, longest)}" for one in skills],
        "Facts": stores.facts.recent(min(max(window // 1000, 4), 20)),
        "Commands run before": stores.facts.commands()[-_MOST_COMMANDS_SHOWN:] if has_tools else [],
        "Rules": stores.learning.promoted() if services.loaded.settings.learning else [],
    }
    sections = [f"{title}:\n" + "\n".join(f"- {item}" for item in items) for title, items in lists.items() if items]
    if notes := stores.notes.read().strip():
        sections.append(f"Project notes:\n{notes}")
    return [clipped(section, share) for section in sections]
