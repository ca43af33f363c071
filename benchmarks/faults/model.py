"""What the faked model answers: random edits of the text that it was shown, and broken streams."""

import json
import random
import re

from benchmarks.faults.commands import Commands
from benchmarks.faults.editor import Editor
from benchmarks.faults.link import Json
from benchmarks.faults.modes import USUAL, ModeOracle
from benchmarks.faults.oracle import Oracle
from benchmarks.faults.record import Record
from benchmarks.faults.words import MODELS, UNFINISHED, Words, lines_in, words_in
from kognisant_lsp.core.context import prompts
from tests.support.model_server import END, ModelServer, call_delta, data, event, hang_up, refuses, says, streams

Call = tuple[str, Json]
FAULTS = ("HTTP 500", "HTTP 429", "HTTP 400", "hang-up", "no finish", "garbage", "error event", "cut off", "silence")
_ODDS_OF_A_COMMAND = 0.7
_READ_LINE = re.compile(r"^\d+\|(.*)$", re.MULTILINE)
_FENCED = re.compile(r"^```\w*\n(.*?)\n```$", re.MULTILINE | re.DOTALL)


class Model:
    def __init__(self, editor: Editor, words: Words, oracle: Oracle, modes: ModeOracle, record: Record) -> None:
        self._editor, self._words, self._oracle, self._modes = editor, words, oracle, modes
        self._log = record.log.append
        self.commands = Commands(words, oracle, modes, record, self._new_name)
        self.runs_commands = False
        self.new_names: list[str] = []
        """The files that it has asked to create, or to move another to."""
        self._first_names: dict[str, str] = {}

    def reply(self, request: Json, choose: random.Random) -> object:
        messages = request["messages"]
        if not request.get("tools"):
            return self._rewrite(messages, choose)
        names = sorted({*self._editor.files(), *self.new_names})
        if read := _just_read(messages):
            calls = self._changes(*read, choose, was_read=True)
        elif not names or (messages[-1]["role"] == "tool" and choose.random() < 0.85):
            return says("Done.")
        elif self.runs_commands and choose.random() < _ODDS_OF_A_COMMAND:
            name = choose.choice(names)
            calls = [
                ("run_command", {"command": self.commands.chosen(name, self._editor.files().get(name, ""), choose)})
            ]
        elif choose.random() < 0.35:
            calls = [("read_file", {"path": choose.choice(names)})]
        else:
            calls = []
            for name in choose.sample(names, min(len(names), choose.randint(1, 2))):
                calls += self._changes(name, lines_in(self._editor.files().get(name, "")), choose, was_read=False)
        self._log(f"the model calls {calls}")
        return streams(*(call_delta(*call, index) for index, call in enumerate(calls)), finish="tool_calls")

    def faulty_reply(self, fault: str, server: ModelServer) -> object:
        word = self._words.word(UNFINISHED)
        arguments = json.dumps({"path": "unfinished.txt", "content": word})
        begun = [event({"content": f"```\n{word}\n"}), event(call_delta("write_file", arguments))]
        return {
            "HTTP 500": 500,
            "HTTP 429": refuses(429, "Slow down.", Retry_After="0"),
            "HTTP 400": 400,
            "hang-up": [*begun, hang_up],
            "no finish": begun,
            "garbage": [*begun, b"data: {\xff\x00<html>\n\n", END],
            "error event": [*begun, data({"error": {"message": "Out of memory."}})],
            "cut off": streams(call_delta("write_file", arguments[:-2]), finish="length"),
            "silence": [*begun, server.hold],
        }[fault]

    def note_deletion(self, name: str) -> None:
        """Deleting takes the file as it is when the call runs, under any name that it has had."""
        for other, text in self._editor.files().items():
            if self._first_names.get(other, other) == self._first_names.get(name, name):
                self._oracle.given_up.update(words_in(text))

    def _new_name(self, moved: str | None) -> str:
        self.new_names.append(new_name := f"new{len(self.new_names)}.txt")
        if moved:
            self._first_names[new_name] = self._first_names.get(moved, moved)
            self._modes.note_move(moved, new_name)
        return new_name

    def _changes(self, name: str, lines: list[str], choose: random.Random, *, was_read: bool) -> list[Call]:
        places = [index for index, line in enumerate(lines) if words_in(line)]
        (kind,) = choose.choices(["edit", "write", "create", "delete", "move"], [7, 14 * was_read, 1, 1, 1])
        if kind == "delete":
            self.note_deletion(name)
            return [("delete_file", {"path": name})]
        if kind == "write" and places:
            return [("write_file", {"path": name, "content": self._changed(lines, choose) + "\n"})]
        if kind == "edit" and places:
            chosen = choose.sample(places, min(len(places), choose.randint(1, 3)))
            return [self._edit(name, lines, place, choose) for place in chosen]
        if kind == "move":
            return [("move_file", {"path": name, "to": self._new_name(name)})]
        self._modes.allow(new_name := self._new_name(None), USUAL)
        return [("write_file", {"path": new_name, "content": "\n".join(self._words.lines(MODELS, 3, choose)) + "\n"})]

    def _edit(self, name: str, lines: list[str], place: int, choose: random.Random) -> Call:
        new = "".join(f"{line}\n" for line in self._in_place_of(lines, place, choose))
        return "edit_file", {"path": name, "old_text": f"{lines[place]}\n", "new_text": new}

    def _rewrite(self, messages: list[Json], choose: random.Random) -> object:
        code = messages[0]["content"].startswith(prompts.REWRITE) and _FENCED.findall(messages[1]["content"])
        if not code or not words_in(code[-1]):
            return says("")
        text = self._changed(lines_in(code[-1] + "\n"), choose)
        text = text if text.strip() else self._words.word(MODELS)
        self._log(f"the model rewrites {code[-1]!r} as {text!r}")
        return says("```\n", text, "\n```")

    def _changed(self, lines: list[str], choose: random.Random) -> str:
        lines = list(lines)
        for _ in range(choose.randint(1, 3)):
            if places := [index for index, line in enumerate(lines) if words_in(line)]:
                place = choose.choice(places)
                lines[place : place + 1] = self._in_place_of(lines, place, choose)
        return "\n".join(lines)

    def _in_place_of(self, lines: list[str], place: int, choose: random.Random) -> list[str]:
        kept = [lines[place]] * (choose.random() < 0.4)
        added = self._words.lines(MODELS, choose.randint(len(kept), 2), choose)
        if not kept:
            self._oracle.given_up.update(words_in(lines[place]))
        around = words_in(" ".join([*lines[:place], *kept])), words_in(" ".join(lines[place + 1 :]))
        self._oracle.neighbours |= dict.fromkeys(words_in(" ".join(added)), around)
        return [*kept, *added]


def _just_read(messages: list[Json]) -> tuple[str, list[str]] | None:
    if messages[-1]["role"] != "tool" or messages[-1]["content"].startswith("Error"):
        return None
    function = messages[-2].get("tool_calls", [{"function": {"name": ""}}])[0]["function"]
    if function["name"] != "read_file":
        return None
    return json.loads(function["arguments"])["path"], _READ_LINE.findall(messages[-1]["content"])
