"""Drafting a spec's three documents, and giving its open tasks to a swarm."""

import asyncio
import re
from dataclasses import replace
from itertools import groupby

from kognisant_lsp.core.base.errors import TurnFailure, UsageError
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import counted, one_line, printable
from kognisant_lsp.core.memory.specs import DESIGN, REQUIREMENTS, SPECS, TASKS, document_path, items_in, open_items
from kognisant_lsp.core.models.decoding.loose_json import mappings, string
from kognisant_lsp.core.permissions.secret_masks import MASK
from kognisant_lsp.core.permissions.secrets_gate import STAND_IN
from kognisant_lsp.core.storage.drafts import Agenda, Task
from kognisant_lsp.core.strategies.swarm import prompts
from kognisant_lsp.core.strategies.swarm.asking import ask_after_reading, opening_messages, share
from kognisant_lsp.core.strategies.swarm.plans import TEXT_SCHEMA, list_schema, object_schema, object_with
from kognisant_lsp.core.strategies.swarm.rounds import Rounds, say_request, say_summary
from kognisant_lsp.core.strategies.swarm.swarm import Swarm
from kognisant_lsp.core.text.fences import outermost
from kognisant_lsp.core.text.lines import clipped, content, split_lines
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.phases import Work
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_OPEN_TASKS = 200
_PHASES_SCHEMA = object_schema(phases=list_schema(object_schema(title=TEXT_SCHEMA, tasks=list_schema(TEXT_SCHEMA))))

_PHASE_NUMBER = re.compile(r"^phase\s*\d*\W*", re.IGNORECASE)


def text_of(turn: TurnSetup, spec: str, document: str) -> str:
    """The text of one of a spec's documents, or empty if there is none. It blocks on the disk."""
    path = document_path(turn.services.folders, spec, document)
    return "" if is_secret(path) else "\n".join(map(content, turn.draft.read(path) or ())).rstrip()


def agenda_of(turn: TurnSetup, spec: str) -> Agenda:
    """A spec's open tasks, each waiting for all of the phase before. It blocks on the disk."""
    items = open_items(split_lines(text_of(turn, spec, TASKS)))
    if len(items) > MOST_OPEN_TASKS:
        raise UsageError(f"{spec} has more than {MOST_OPEN_TASKS} open tasks; split it into several specs.")
    tasks: list[Task] = []
    before: list[str] = []
    for _, grouped in groupby(items, key=lambda item: item.phase):
        phase = [
            Task(id=str(number), goal=item.goal, after=before, spec_item=(item.heading, item.text))
            for number, item in enumerate(grouped, len(tasks) + 1)
        ]
        tasks, before = tasks + phase, [task.id for task in phase]
    job = "\n".join([f"These tasks of the spec {spec}:", *(f"- {item.text}" for item in items)])
    return Agenda(job=job, tasks=tasks, spec=spec)


async def work_on_spec(turn: TurnContext, work: Work) -> Outcome:
    """Run the open tasks of the turn's spec or, if its agenda has none, draft the spec."""
    agenda = turn.activity.agenda
    assert agenda and agenda.spec
    if not turn.request.is_retry:
        turn.conversation.close_stopped_attempt()
    if not agenda.tasks:
        return Outcome(await _draft(turn, agenda, agenda.spec))
    texts = [await asyncio.to_thread(text_of, turn, agenda.spec, name) for name in (REQUIREMENTS, DESIGN)]
    checklist = await asyncio.to_thread(document_path, turn.services.folders, agenda.spec, TASKS)
    swarm = Swarm.of(turn, work)
    with swarm.progress.steerable(turn.session):
        swarm.announce()
        await swarm.slots.gather()
        return await Rounds(swarm, agenda, checklist, [*filter(None, texts)]).run()


async def _draft(turn: TurnContext, agenda: Agenda, spec: str) -> str:
    """Write the documents that are missing, to fit those that exist."""
    turn.events.plan(Classification.COMPLEX, f"drafting the spec {spec}")
    before = replace(turn.conversation, messages=list(turn.conversation.messages))
    say_request(turn)
    system, opening = await opening_messages(replace(turn, conversation=before), prompts.SPEC, agenda.job)
    messages, opening = [system], f"{opening}\n\nFeature: {agenda.job}\n\n"
    tasks_request = prompts.SPEC_TASKS_BY_FILE if turn.model.profile == "small" else prompts.SPEC_TASKS
    for document, request in {REQUIREMENTS: prompts.REQUIREMENTS, DESIGN: prompts.DESIGN, TASKS: tasks_request}.items():
        messages.append(Message("user", opening + request))
        if not (text := await asyncio.to_thread(text_of, turn, spec, document)):
            turn.events.progress(f"Drafting {document}")
            text = await _write(turn, messages, spec, document)
        messages.append(Message("assistant", clipped(text, share(turn, 0.25))))
        opening = ""
    tasks = counted(len(open_items(split_lines(text))), "open task")
    return say_summary(turn, f"Drafted `{SPECS}/{spec}`, with {tasks}. Review it, then `/spec {spec} run`.")


async def _write(turn: TurnContext, messages: list[Message], spec: str, document: str) -> str:
    reply = await ask_after_reading(turn, messages, _PHASES_SCHEMA if document == TASKS else None)
    text = MASK.sub(STAND_IN, printable(reply.message.content)).strip()
    lines = text.split("\n")
    if (found := outermost(lines)) and found[0].language in ("", "markdown", "md") and len(found[1]) == len(lines) - 2:
        text = "\n".join(lines[1:-1])
    if document == TASKS:
        text = _checklist(text)
    if reply.cut_off or not text:
        turn.services.reporter.log(f"{document} of {spec} is not usable", reply.message.content)
        raise TurnFailure(f"{turn.model.name} gave no usable {document}; /retry asks again, and /model switches.")
    title = "" if text.startswith("# ") else f"# {spec}: {document.removesuffix('.md')}\n\n"
    path = await asyncio.to_thread(document_path, turn.services.folders, spec, document)
    await asyncio.to_thread(turn.draft.write, path, draftable(f"{title}{text}\n"))
    return text


def _checklist(answer: str) -> str:
    """A spec's checklist, from the JSON that was asked for.

    A model that writes the checklist itself is taken at its word.
    """
    sections: list[str] = []
    for phase in mappings(object_with("phases", answer).get("phases")):
        listed = phase["tasks"] if isinstance(phase.get("tasks"), list) else []
        if items := [f"- [ ] {text}" for each in listed if (text := one_line(string(each)))]:
            title = _PHASE_NUMBER.sub("", one_line(string(phase.get("title"))))
            heading = f"## Phase {len(sections) + 1}"
            sections.append("\n".join([f"{heading}: {title}" if title else heading, "", *items]))
    return "\n\n".join(sections) or (answer if items_in(split_lines(answer)) else "")
