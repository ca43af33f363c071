"""Commands on what the runtime knows: facts, learnt rules, skills and tools."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.memory.skills import Skill, load_skills
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.mcp.catalogue import some_names
from kognisant_lsp.core.tools.tool import schema_of
from kognisant_lsp.core.turn.commands.command import Invocation, bullets, numbered
from kognisant_lsp.core.turn.head import offered_tools
from kognisant_lsp.core.turn.mcp_status import server_state
from kognisant_lsp.core.turn.parts import Parts

_MOST_TOOLS_DESCRIBED = 40


async def memory(call: Invocation) -> str:
    facts = call.parts.stores.facts
    verb, rest = _verb_and_rest(call)
    if not verb:
        return numbered(await asyncio.to_thread(facts.all)) or "Nothing is remembered yet: try `/memory add FACT`."
    if verb == "add" and rest:
        await asyncio.to_thread(facts.add, [rest])
        return "Remembered. New sessions will have it."
    if verb == "forget" and _is_number(rest) and (fact := await asyncio.to_thread(facts.forget, int(rest))):
        return f"Forgot: {fact}"
    raise UsageError("Write /memory add FACT, or /memory forget N with a number that /memory lists.")


async def learn(call: Invocation) -> str:
    learning = call.parts.stores.learning
    verb, rest = _verb_and_rest(call)
    if not verb:
        candidates = [f"{each.text} (seen {each.times} times)" for each in await asyncio.to_thread(learning.candidates)]
        promoted = await asyncio.to_thread(learning.promoted)
        lists = {"Candidates": numbered(candidates), "Rules in use": numbered(promoted, len(candidates) + 1)}
        off = [] if call.parts.loaded.settings.learning else ["Learning is off in the settings."]
        return (
            "\n\n".join([*off, *(f"{title}:\n\n{rows}" for title, rows in lists.items() if rows)])
            or "Nothing is learnt yet."
        )
    decide = {"accept": learning.accept, "reject": learning.reject}.get(verb)
    if decide and _is_number(rest) and (rule := await asyncio.to_thread(decide, int(rest))):
        return f"{'Now a rule' if verb == 'accept' else 'Dropped'}: {rule}"
    raise UsageError("Write /learn accept N or /learn reject N, with a number that /learn lists.")


async def skills(call: Invocation) -> str:
    rows = [f"`{skill.name}`: {skill.description}" for skill in await _skills(call)]
    return bullets(
        rows, f"There are no skills. Put Markdown files in .kognisant/skills or {call.parts.home / 'skills'}."
    )


async def tools(call: Invocation) -> str:
    if call.argument.lower() == "reset":
        await _reset_servers(call)
    elif call.argument:
        raise UsageError("Write /tools, or /tools reset.")
    schemas = map(schema_of, offered_tools(call.parts, call.parts.loaded.settings, await _skills(call)))
    built_in = bullets([f"`{schema.name}`: {schema.description}" for schema in schemas], "")
    return "\n\n".join(filter(None, [built_in, *await asyncio.to_thread(_server_sections, call.parts)]))


async def _reset_servers(call: Invocation) -> None:
    parts, allowed = call.parts, call.turn.conversation.always_allowed
    parts.mcp.drop([server.name for server in parts.mcp])
    allowed -= {scope for scope in allowed if scope.startswith("mcp ")}
    await asyncio.to_thread(parts.stores.permits.clear, "mcp_servers")
    await asyncio.to_thread(parts.stores.permits.clear, "mcp_tools")


def _server_sections(parts: Parts) -> list[str]:
    settings = parts.loaded.settings
    catalogue = parts.mcp.catalogue(read_only=settings.mode == "plan")
    sections = []
    for server, configured in settings.mcp_servers.items():
        names = [name for name, tool in catalogue.items() if tool.server == server and not configured.disabled]
        rows = [f"`{name}`: {clipped(catalogue[name].description, 120)}" for name in names[:_MOST_TOOLS_DESCRIBED]]
        if rest := names[_MOST_TOOLS_DESCRIBED:]:
            rows.append(f"Also `{some_names(rest, 2000)}`")
        sections += [f"{server_state(parts, server, configured)[1]}.", bullets(rows, "")]
    return sections


async def _skills(call: Invocation) -> list[Skill]:
    parts = call.parts
    return await asyncio.to_thread(load_skills, parts.home, parts.stores.project, parts.reporter.warn_once)


def _verb_and_rest(call: Invocation) -> tuple[str, str]:
    verb, rest, *_ = [*call.argument.split(maxsplit=1), "", ""]
    return verb.lower(), rest


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 7
