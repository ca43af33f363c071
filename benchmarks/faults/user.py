"""What the user, and their other programs, do to files."""

import random
import re

from benchmarks.faults.editor import Editor
from benchmarks.faults.words import ON_DISK, ORIGINAL, TYPED, Words

_BETWEEN_WORDS = re.compile(r"(?<=;)|^(?=.*;)", re.MULTILINE)


class User:
    """Each action gives a line for the log."""

    def __init__(self, editor: Editor, words: Words) -> None:
        self._editor, self._words = editor, words

    def start_project(self, choose: random.Random) -> str:
        for name in ("a.txt", "b.txt", "c.txt")[: choose.randint(1, 3)]:
            line_end = choose.choice(["\n", "\n", "\r\n"])
            text = line_end.join(self._words.lines(ORIGINAL, choose.randint(2, 9), choose))
            self._editor.change_on_disk(name, text + line_end * (choose.random() < 0.8))
            if choose.random() < 0.7:
                self._editor.open(name)
        return f"the project has {self._editor.disk}, with {list(self._editor.buffers)} open"

    def type(self, name: str, choose: random.Random) -> str:
        self._editor.open(name)
        self._editor.replace(name, [self._splice(self._editor.buffers[name], TYPED, choose)])
        return f"typing makes {name} {self._editor.buffers[name]!r}"

    def save(self, name: str, choose: random.Random) -> str:
        self._editor.open(name)
        self._editor.save(name)
        return f"{name} is saved"

    def close(self, name: str, choose: random.Random) -> str:
        if saves := choose.random() < 0.7:
            self.save(name, choose)
        self._editor.close(name)
        return f"{name} is {'saved and closed' if saves else 'closed unsaved'}"

    def change_on_disk(self, name: str, choose: random.Random) -> str:
        text = self._editor.disk.get(name, "")
        start, end, new = self._splice(text, ON_DISK, choose)
        self._editor.change_on_disk(name, None if text and choose.random() < 0.1 else text[:start] + new + text[end:])
        return f"on disk, {name} becomes {self._editor.disk.get(name)!r}"

    def _splice(self, text: str, source: str, choose: random.Random) -> tuple[int, int, str]:
        line_end = "\r\n" if "\r\n" in text else "\n"
        starts = [0, *(found.end() for found in re.finditer("\n", text))]
        gaps = [found.start() for found in _BETWEEN_WORDS.finditer(text)]
        (kind,) = choose.choices(["word", "break", "lines", "erase", "replace"], [4 * bool(gaps), bool(gaps), 3, 1, 1])
        if kind in ("word", "break"):
            at = choose.choice(gaps)
            return at, at, self._words.word(source) if kind == "word" else line_end
        line = choose.randrange(len(starts))
        new = "".join(each + line_end for each in self._words.lines(source, kind != "erase", choose))
        return starts[line], starts[line] if kind == "lines" else [*starts, len(text)][line + 1], new
