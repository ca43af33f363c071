"""`/jobs`: the pipelines and their health, and what the user may do about them."""

import asyncio
import json
from functools import partial

from kognisant_lsp.core.automation import offers
from kognisant_lsp.core.automation.engine import AutomationEngine
from kognisant_lsp.core.automation.language.triggers import make_trigger
from kognisant_lsp.core.automation.library import FOLDER, WAITS
from kognisant_lsp.core.automation.reports import HealthReport, PipelineReport, ReflexReport
from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.wording import counted, duration, one_line, paragraphs, printable
from kognisant_lsp.core.context.usual_check import usual_check
from kognisant_lsp.core.permissions.pipeline_files import digest_of
from kognisant_lsp.core.permissions.table import reach_in_words
from kognisant_lsp.core.slash.command import SlashCall, SlashCommand, bullets
from kognisant_lsp.core.text.lines import clipped

NAME = "jobs"
ARGUMENTS = "[add [NAME] | approve | run NAME | stop NAME | release NAME | allow N]"
SUMMARY = "List the pipelines and their health, add a ready-made one, or manage one."
_MOST_SHOWN_CHARACTERS = 8000


def jobs_command(engine: AutomationEngine) -> SlashCommand:
    return SlashCommand(
        NAME, ARGUMENTS, SUMMARY, partial(_jobs, engine), ("add", "approve", "run", "stop", "release", "allow")
    )


async def _jobs(engine: AutomationEngine, call: SlashCall) -> str:
    verb, *rest = call.argument.split() or [""]
    match verb.lower(), rest:
        case "" | "list", []:
            return await _list(engine, call)
        case "add", []:
            return bullets([f"`/jobs add {name}` {what}." for name, what in offers.OFFERS.items()])
        case "add", [name]:
            return await _add(engine, call, name.lower())
        case "approve", []:
            return await _approve(engine, call)
        case "run", [name]:
            return await _run(engine, call, name)
        case "stop", [name]:
            await engine.stop(name)
            return f"`{name}` is stopped until its next trigger."
        case "release", [name]:
            return f"`{name}` {'is released' if await engine.release(name) else 'was not quarantined'}."
        case "allow", [] | [_]:
            return await _allow(engine, call, "".join(rest))
    raise UsageError(f"Write /jobs {ARGUMENTS}.")


async def _list(engine: AutomationEngine, call: SlashCall) -> str:
    await engine.refresh()
    pipelines, health = engine.pipelines(), {each.name: each for each in engine.health()}
    rows = [_row(engine, call, each, None if each.error else health[each.name]) for each in pipelines]
    is_trusted = call.settings.trusted
    if_empty = f"There are no pipelines in `{FOLDER}`. `/jobs add` offers some." if is_trusted else ""
    sections = [bullets(rows, if_empty)]
    if (why_idle := engine.why_idle()) and (pipelines or not is_trusted):
        sections.append(str(why_idle))
    for each in engine.commands.refused:
        sections.append(f"`/jobs allow {each.number}` lets `{each.pipeline}` run:\n{fenced(each.command)}")
    return paragraphs(*sections)


def _row(engine: AutomationEngine, call: SlashCall, pipeline: PipelineReport, health: HealthReport | None) -> str:
    name = pipeline.name
    if pipeline.error == WAITS:
        return f"`{name}` does not run. {WAITS}"
    if health is None:
        return f"`{one_line(name)}` does not compile: {_as_code(pipeline.error or '')}"
    triggers = [
        f"every {each.interval_seconds:g}s" if _is_adjusted(each) else f"{each.trigger_type} {each.trigger_value}"
        for each in engine.reflexes()
        if each.pipeline_name == name
    ]
    is_failing = health.last_error or health.consecutive_failures
    state = "quarantined" if health.quarantined else "failing" if is_failing else "healthy"
    facts = [state if health.runs else "not run yet", *(["running"] if health.running else ())]
    if health.runs:
        facts += [
            counted(health.runs, "run"),
            f"{health.failures:,} failed",
            f"last took {duration(health.last_seconds or 0)}",
        ]
    if waiting := sum(each.pipeline == name for each in call.proposals.pending):
        facts.append(f"{counted(waiting, 'proposal')} waiting")
    error = f". {_as_code(health.last_error)}" if health.last_error else ""
    return f"`{name}` ({', '.join(triggers) or 'no trigger'}): {', '.join(facts)}{error}"


def _is_adjusted(reflex: ReflexReport) -> bool:
    return (reflex.interval_seconds or 0) > make_trigger(reflex.trigger_type, reflex.trigger_value).seconds


def _as_code(text: str) -> str:
    return "`" + one_line(text).replace("`", "'") + "`"


async def _add(engine: AutomationEngine, call: SlashCall, name: str) -> str:
    if name not in offers.OFFERS:
        raise UsageError(f"The pipelines on offer are {', '.join(offers.OFFERS)}.")
    await engine.refresh()
    if existing := next((each for each in engine.pipelines() if each.name == name), None):
        raise UsageError(f"{existing.file} has a pipeline {name} already.")
    settings, command = call.settings, None
    if name == offers.KEEP_GREEN:
        command = settings.check_command or await asyncio.to_thread(usual_check, call.services.folders.first)
        if not command:
            raise UsageError("Say which command checks this project: set check_command, then add the pipeline.")
    await offers.propose(call.services, call.session, name, command)
    await asyncio.to_thread(call.services.stores.permits.add, "pipelines", digest_of(offers.source_of(name, command)))
    needs = "" if settings.trusted else " and trust this project"
    return f"`{name}` is proposed. Once you accept and save it{needs}, it {offers.OFFERS[name]}."


async def _approve(engine: AutomationEngine, call: SlashCall) -> str:
    await engine.refresh()
    if not call.settings.trusted:
        raise UsageError(str(engine.why_idle()))
    rows = []
    for file in engine.unapproved_files():
        is_approved = await call.running.stoppably((await call.set_up()).approvals.allows(file))
        rows.append(f"{_as_code(file.name)} {'is approved' if is_approved else 'does not run'}.")
    await engine.refresh()
    return bullets(rows, "No pipeline waits for approval.")


async def _run(engine: AutomationEngine, call: SlashCall, name: str) -> str:
    report = await call.running.stoppably(engine.run(name))
    result = "" if report.result is None else f"→ {json.dumps(report.result, ensure_ascii=False)}"
    shown = printable(clipped((report.output + result).strip(), _MOST_SHOWN_CHARACTERS))
    return f"`{name}` ran." + (f"\n\n{fenced(shown)}" if shown else "")


async def _allow(engine: AutomationEngine, call: SlashCall, number: str) -> str:
    refused = await engine.allow(number)
    how = "in the sandbox from now on"
    if reach := (await call.services.runner.confinement(call.settings)).reach:
        how = f"until this server ends. It is not confined, so it can {reach_in_words(reach)}"
    return f"Pipelines may run this {how}:\n{fenced(refused.command)}\n\n`/jobs run {refused.pipeline}` tries it now."
