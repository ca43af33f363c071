"""Samples that change one line. The runtime names the line and begins the reply, so each takes a second or two.

A small model rarely finds the faulty line itself, yet often mends it once it is named.
"""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import takewhile

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import ModelError, Refusal
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.strategies.repair.brief import Brief
from kognisant_lsp.core.strategies.repair.line_edits import LineEdit, with_edit
from kognisant_lsp.core.syntax.outcomes import Refused
from kognisant_lsp.core.text.hunks import has_words
from kognisant_lsp.core.text.lines import content
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.requests import ask_aside
from kognisant_lsp.core.turn.sampling import Sample
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.draft import Draft

_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.5, 1.1
_MOST_FAULTS_IN_A_ROW = 4
_MOST_TOKENS, _TELLING_CHARACTERS = 80, 15


class LineSamples:
    def __init__(self, turn: TurnContext, system: Message, brief: Brief, edits: Sequence[LineEdit]) -> None:
        self._turn, self._system, self._brief, self._edits = turn, system, brief, edits
        self._faults_left = _MOST_FAULTS_IN_A_ROW

    def attempts(self) -> Iterator[int]:
        """They end early if the server or the model turns out not to go on from a reply's start."""
        return takewhile(lambda _: self._faults_left > 0, range(len(self._edits)))

    async def draw(self, attempt: int, _: Sample | None) -> Sample | None:
        turn, edit, code = self._turn, self._edits[attempt], self._brief.code
        turn.events.progress(f"Trying single lines, {attempt + 1} so far: {code.name(edit.path)}:{edit.row + 1}")
        opening = prompts.LINE_TO_ADD if edit.inserts else prompts.LINE_TO_CHANGE
        opening = opening.format(line=content(code.lines(edit.path)[edit.row]))
        following = content("".join(code.lines(edit.path)[edit.row + (not edit.inserts) :][:1]))
        messages = [self._system, Message("user", self._brief.facts), Message("assistant", opening)]
        temperature = _LATER_TEMPERATURE if edit in self._edits[:attempt] else _FIRST_TEMPERATURE

        def continuation(reply: str) -> str:
            """Some releases of llama.cpp send the opening back first. A secret in it comes back masked."""
            if not (reply.startswith(opening[:_TELLING_CHARACTERS]) or opening.startswith(reply)):
                return reply
            return "".join(reply.split("```", opening.count("```"))[opening.count("```") :])

        def has_closed(so_far: str, more: str) -> bool:
            """Or has come to the file's next line, from where it would only copy."""
            given = continuation(so_far + more)
            has_caught_up = has_words(following) and continuation(so_far).rstrip("\n").endswith(f"\n{following}")
            return "```" in given or has_caught_up

        try:
            reply = await ask_aside(
                turn, messages, temperature, hidden=True, max_tokens=_MOST_TOKENS, is_afterword=has_closed
            )
        except ModelError as error:  # If it is more than a refusal of this form, the next request meets it too.
            turn.services.reporter.log(f"Single lines are not tried. {error}", error.detail)
            self._faults_left = 0
            return None
        self._faults_left = self._faults_left - 1 if reply.cut_off else _MOST_FAULTS_IN_A_ROW
        if reply.cut_off:
            return None
        given = continuation(reply.message.content).partition("```")[0].removesuffix("\n``").removesuffix("\n`")
        try:
            return Sample(await asyncio.to_thread(self._drafted, edit, given), given)
        except Refusal:
            return None

    def _drafted(self, edit: LineEdit, given: str) -> Draft:
        code, work = self._brief.code, self._turn.draft.fork()
        before = code.lines(edit.path)
        after = draftable("".join(with_edit(before, edit, self._brief.unmask(edit.path, given))))
        old, new = (syntax.outline.outline_of(code.name(edit.path), each) for each in (before, after))
        if _code_near(old, edit.row, 1) == _code_near(new, edit.row, 1 + len(after) - len(before)):
            raise Refusal("It changes nothing.")
        if isinstance(verdict := syntax.guard.check_change(code.name(edit.path), before, after), Refused):
            raise Refusal(verdict.reason)
        work.revise(edit.path, before, after)
        return work


def _code_near(outline: "syntax.outline.Outline", row: int, count: int) -> list[str]:
    """The words of some rows, without their comments."""
    text = outline.text_at(range(row, row + count))
    for comment in outline.nodes("comment"):
        if row <= comment.start_point[0] < row + count:
            text = text.replace(outline.text_of(comment), "")
    return text.split()
