"""The shell commands that the faked model runs. Each names only files of its own project, by relative paths."""

import random
from collections.abc import Callable

from benchmarks.faults.bystanders import IGNORED_FILES, IGNORED_FOLDER, LARGE_FILE
from benchmarks.faults.modes import EXECUTABLE, USUAL, ModeOracle
from benchmarks.faults.oracle import Oracle
from benchmarks.faults.record import Record
from benchmarks.faults.words import MODELS, Words, words_in

ODDS = {"replace": 4, "append": 2, "create": 1, "script": 1, "chmod": 1, "move": 3, "delete": 1}
ODDS |= {"half move": 3, "harm a bystander": 4}
PAUSED = "paused"
_PAUSE = f"echo {PAUSED} && sleep 0.02"
HALF_MOVES = (
    "gzip {name}",
    "tar cf {name}.tar {name} && rm {name}",
    f"mv {{name}} {IGNORED_FOLDER}/",
    f"cp {{name}} {IGNORED_FOLDER}/deep/ && rm {{name}}",
    "mv {name} {name}.db",
    "mv {name} local.db",
    f"gzip -c {{name}} > {IGNORED_FOLDER}/packed && rm {{name}}",
    f"gzip -k {{name}} && {_PAUSE} && rm {{name}}",
    f"cat {{name}} >> {LARGE_FILE} && rm {{name}}",
)
"""The text ends where no proposal can hold it, so the deletion must not be proposed either."""
_HARMS = (
    "echo gone > {path}",
    "echo more >> {path}",
    "sed -i s/kept/gone/ {path}",
    "rm {path}",
    "chmod 700 {path}",
    f"mv {{path}} {IGNORED_FOLDER}/moved",
    f"rm -rf {IGNORED_FOLDER}",
    f"mkdir -p {IGNORED_FOLDER}/new && echo built > {IGNORED_FOLDER}/new/output",
)


class Commands:
    def __init__(
        self, words: Words, oracle: Oracle, modes: ModeOracle, record: Record, new_name: Callable[[str | None], str]
    ) -> None:
        """`new_name` names a file to create, or the target of the given file's move."""
        self._words, self._oracle, self._modes, self._record, self._new_name = words, oracle, modes, record, new_name
        self.deletions: dict[str, list[str]] = {}
        """Each command so far, with the files that it means to delete."""

    def chosen(self, name: str, text: str, choose: random.Random) -> str:
        """One or two steps. A pause between them leaves time for a cancel or a kill."""
        steps = []
        for kind in choose.choices(list(ODDS), list(ODDS.values()), k=choose.randint(1, 2)):
            self._record.tally[f"command step: {kind}"] += 1
            steps.append(self._step(kind, name, words_in(text), choose))
        command = choose.choice(["; ", " && ", f"; {_PAUSE}; "]).join(steps)
        self.deletions[command] = [name] if f"rm {name}" in steps else []
        return command

    def _step(self, kind: str, name: str, words: list[str], choose: random.Random) -> str:
        word = self._words.word(MODELS)
        match kind:
            case "replace" if words:
                place = choose.randrange(len(words))
                self._oracle.given_up.add(words[place])
                self._oracle.neighbours[word] = words[:place], words[place + 1 :]
                return f"sed -i 's/{words[place]}/{word}/' {name}"
            case "replace" | "append":
                return f"test -f {name} && echo '{word}' >> {name}"
            case "create" | "script":
                self._modes.allow(new := self._new_name(None), mode := EXECUTABLE if kind == "script" else USUAL)
                return f"echo '{word}' > {new} && chmod {mode:o} {new}"
            case "chmod":
                self._modes.allow(name, EXECUTABLE)
                return f"chmod {EXECUTABLE:o} {name}"
            case "move":
                move = choose.choice(["mv {0} {1}", f"cp -p {{0}} {{1}} && {_PAUSE} && rm {{0}}"])
                return move.format(name, self._new_name(name))
            case "delete":
                return f"rm {name}"
            case "half move":
                return choose.choice(HALF_MOVES).format(name=name)
        return choose.choice(_HARMS).format(path=choose.choice([*IGNORED_FILES, LARGE_FILE]))
