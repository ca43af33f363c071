"""Commands on the runtime's own state: its settings, trust, health and log."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.memory.advice import health_report
from kognisant_lsp.core.permissions.pipeline_files import approve_present_files
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.text.lines import clipped

_MOST_LOG_ENTRIES_SHOWN, _MOST_DETAIL_CHARACTERS = 30, 3000


async def mode(call: SlashCall) -> str:
    return await _show_or_set(call, "mode", ("execute", "plan"))


async def autonomy(call: SlashCall) -> str:
    return await _show_or_set(call, "autonomy", ("ask", "draft", "full"))


async def trust(call: SlashCall) -> str:
    if call.argument.lower() not in ("", "on", "off"):
        raise UsageError("Write /trust, or /trust off.")
    stores, wanted = call.services.stores, call.argument.lower() != "off"
    if wanted:  # First, so that no tick finds a trusted project whose pipelines still wait.
        await asyncio.to_thread(approve_present_files, stores.project, stores.permits, call.services.reporter.warn_once)
    await asyncio.to_thread(stores.trust.set, stores.project.root, wanted)
    trusted = (await asyncio.to_thread(call.services.reload_settings)).settings.trusted
    if trusted and not wanted:
        return "Your editor still trusts this project: change that in the editor."
    if not trusted:
        await asyncio.to_thread(stores.permits.clear, "pipelines")
        return f"{stores.project.root} is no longer trusted."
    return (
        f"{stores.project.root} is trusted: its .kognisant/config.toml counts, and its pipelines run. "
        "A new or changed pipeline will ask first."
    )


async def health(call: SlashCall) -> str:
    return health_report(await asyncio.to_thread(call.services.stores.self_model.load))


async def log(call: SlashCall) -> str:
    entries = call.services.reporter.entries
    if call.argument.lower() == "clear":
        entries.clear()
    rows = [
        f"`{entry.time:%H:%M:%S}` {entry.text}"
        + (f"\n{fenced(clipped(entry.detail, _MOST_DETAIL_CHARACTERS))}" if entry.detail else "")
        for entry in list(entries)[-_MOST_LOG_ENTRIES_SHOWN:]
    ]
    return "\n\n".join(rows) or "The event log is empty."


async def _show_or_set(call: SlashCall, key: str, choices: tuple[str, ...]) -> str:
    wanted = call.argument.lower()
    if wanted and wanted not in choices:
        raise UsageError(f"The {key} is one of {', '.join(choices)}.")
    if wanted:
        call.session.choices[key] = wanted
    return f"The {key} is `{getattr(call.settings, key)}`."
