"""Having the model review the user's uncommitted changes, and placing its findings on their lines."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.lifecycle_events import ChangesReviewed, Finding
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import counted, listed, one_line, paragraphs
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.strategies.respondent import Respondent
from kognisant_lsp.core.text.lines import clipped, content
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import Outcome
from kognisant_lsp.core.workspace.uncommitted import ChangedFile, uncommitted

MOST_REQUESTS = 8
_LINES_AROUND, _LINES_AROUND_FOR_A_STRONG_MODEL = 6, 40
_MOST_LINE_CHARACTERS, _MOST_FINDING_CHARACTERS, _MOST_NAMED = 300, 500, 10
_MOST_LOCAL_REPLY_TOKENS = 400
_FINDING = re.compile(
    r"(?P<before>.*?)(?:\b[Ll]ine |:[ *`+]*|^[- *+]*)(?P<line>\d{1,7})(?:-\d+)?[*`]*:?[ *`]* (?P<text>\S.*)"
)


@dataclass(frozen=True)
class _Part:
    """A run of changed lines, with those around it."""

    file: ChangedFile
    span: range
    text: str


async def review_changes(turn: TurnSetup, respondent: Respondent) -> Outcome:
    services = turn.services
    changes = await asyncio.to_thread(uncommitted, services.buffers, services.folders)
    around = _LINES_AROUND_FOR_A_STRONG_MODEL if respondent.profile == "full" else _LINES_AROUND
    room = 2 * respondent.budget.result_characters
    batches = _batches([part for file in changes.files for part in _parts(file, around, room)], room)
    turn.events.plan(Classification.CONTEXT, f"a review of {counted(len(changes.files), 'changed file')}")
    findings: list[Finding] = []
    remarks = []
    for number, batch in enumerate(batches[:MOST_REQUESTS], 1):
        turn.events.progress(f"Reviewing part {number} of {min(len(batches), MOST_REQUESTS)}")
        reply = await _ask(turn, respondent, batch)
        verdict, _, rest = reply.partition("\n")
        if verdict.lower().strip(" .*`\r") == "no bugs":  # A small model goes on to say why each line is right.
            remarks += [reply] if rest else []
        elif placed := [*_findings_in(reply, batch)]:
            findings += placed
        else:
            remarks.append(reply)
    findings = list(dict.fromkeys(findings))
    services.reporter.publish(ChangesReviewed(findings))
    unread = {part.file.name for batch in batches[MOST_REQUESTS:] for part in batch} | {*changes.left_out}
    rows = [f"- `{services.folders.name(each.path)}:{each.line + 1}` {each.message}" for each in findings]
    answer = paragraphs(
        f"{counted(len(rows), 'finding')}:" if rows else "" if remarks else "The model found no bugs.",
        "\n".join(rows),
        *remarks,
        f"Not reviewed, or only in part: {listed(sorted(unread), _MOST_NAMED)}." if unread else "",
    )
    turn.conversation.say_typed(turn.request.message)
    turn.conversation.say(Message("assistant", answer))
    turn.events.answer(answer)
    return Outcome(answer)


async def _ask(turn: TurnSetup, respondent: Respondent, batch: Sequence[_Part]) -> str:
    paths = [part.file.path for part in batch]
    rules = await asyncio.to_thread(project_instructions, turn.services, respondent.budget.window, paths)
    system = paragraphs(prompts.REVIEW_CHANGES, rules)
    user = "\n\n".join([*(part.text for part in batch), turn.request.message])
    messages = [Message("system", system), Message("user", user)]
    reply = await respondent.ask(messages, _MOST_LOCAL_REPLY_TOKENS, skip_reasoning=respondent.profile != "full")
    return reply.message.content.strip()


def _parts(file: ChangedFile, around: int, room: int) -> Iterator[_Part]:
    """Show a file's changes under the new text's line numbers. A deleted file has no line for a finding."""
    if file.after is None:
        return
    added: set[int] = set()
    removed: dict[int, Sequence[str]] = {}
    shown: set[int] = set()
    for hunk, span in zip(file.hunks, file.new_spans, strict=True):
        added.update(span)
        removed[span.start] = hunk.old
        shown.update(range(max(0, span.start - around), min(len(file.after) + 1, span.stop + around)))
    rows: list[str] = []
    first = size = 0
    for number in sorted(shown):
        first, size = (first, size) if rows else (number, 0)
        new = [f"- {_row(line)}" for line in removed.get(number, ())]
        new += [
            f"{'+' if number in added else ' '} {number + 1}: {_row(line)}" for line in file.after[number : number + 1]
        ]
        rows, size = [*rows, *new], size + sum(map(len, new))
        if rows and (number + 1 not in shown or size > room // 2):
            text = clipped("\n".join(rows), room)
            yield _Part(file, range(first, number + 1), f"{file.name}:\n{fenced(text)}")
            rows = []


def _row(line: str) -> str:
    return clipped(content(line), _MOST_LINE_CHARACTERS)


def _batches(parts: Sequence[_Part], room: int) -> list[list[_Part]]:
    batches: list[list[_Part]] = []
    for part in parts:
        if not batches or sum(len(each.text) for each in (*batches[-1], part)) > room:
            batches.append([])
        batches[-1].append(part)
    return batches


def _findings_in(reply: str, batch: Sequence[_Part]) -> Iterator[Finding]:
    """Read the rows that name a line which the model was shown, in just one file."""
    for found in filter(None, (_FINDING.match(row[:2000]) for row in reply.splitlines())):
        line, words = int(found["line"]) - 1, re.findall(r"[\w./-]+\.\w+", found["before"])
        files = {part.file.name: part.file for part in batch if line in part.span}
        named = [name for name in files if not words or f"/{name}".endswith(f"/{words[-1]}")]
        if len(named) == 1 and (lines := (file := files[named[0]]).after):
            message = clipped(one_line(found["text"]), _MOST_FINDING_CHARACTERS)
            yield Finding(file.path, lines, min(line, len(lines) - 1), message)
