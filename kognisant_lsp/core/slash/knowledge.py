"""Commands on what the runtime knows: facts, learnt rules and skills."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.slash.command import SlashCall, bullets, numbered_list


async def memory(call: SlashCall) -> str:
    facts = call.services.stores.facts
    verb, rest = _verb_and_rest(call)
    if not verb:
        return numbered_list(await asyncio.to_thread(facts.all)) or "Nothing is remembered yet: try `/memory add FACT`."
    if verb == "add" and rest:
        await asyncio.to_thread(facts.add, [rest])
        return "Remembered. New sessions will have it."
    if verb == "forget" and _is_number(rest) and (fact := await asyncio.to_thread(facts.forget, int(rest))):
        return f"Forgot: {fact}"
    raise UsageError("Write /memory add FACT, or /memory forget N with a number that /memory lists.")


async def learn(call: SlashCall) -> str:
    learning = call.services.stores.learning
    verb, rest = _verb_and_rest(call)
    if not verb:
        candidates = [f"{each.text} (seen {each.times} times)" for each in await asyncio.to_thread(learning.candidates)]
        promoted = await asyncio.to_thread(learning.promoted)
        lists = {"Candidates": numbered_list(candidates), "Rules in use": numbered_list(promoted, len(candidates) + 1)}
        off = [] if call.services.loaded.settings.learning else ["Learning is off in the settings."]
        return (
            "\n\n".join([*off, *(f"{title}:\n\n{rows}" for title, rows in lists.items() if rows)])
            or "Nothing is learnt yet."
        )
    decide = {"accept": learning.accept, "reject": learning.reject}.get(verb)
    if decide and _is_number(rest) and (rule := await asyncio.to_thread(decide, int(rest))):
        return f"{'Now a rule' if verb == 'accept' else 'Dropped'}: {rule}"
    raise UsageError("Write /learn accept N or /learn reject N, with a number that /learn lists.")


async def skills(call: SlashCall) -> str:
    rows = [f"`{skill.name}`: {skill.description}" for skill in await asyncio.to_thread(call.services.guidance.skills)]
    return bullets(rows, f"There are no skills. Put them in .agents/skills or {call.services.home / 'skills'}.")


def _verb_and_rest(call: SlashCall) -> tuple[str, str]:
    verb, rest, *_ = [*call.argument.split(maxsplit=1), "", ""]
    return verb.lower(), rest


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 7
