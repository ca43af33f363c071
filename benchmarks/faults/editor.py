"""A simulated editor: versioned buffers over a real folder. It shares no code with the server."""

import os
import random
import stat
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults.link import Json

Files = dict[str, str]
_CODE_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Habits:
    """The ways in which real editors differ."""

    encoding: str
    sends_whole_texts: bool
    says_yes_to_stale_edits: bool
    changes_files_itself: bool
    """Without this, the server creates, moves and deletes files on disk."""
    has_diagnostics: bool
    """The server then asks for them between an accept and its first edit."""

    @classmethod
    def chosen(cls, choose: random.Random) -> "Habits":
        return cls(choose.choice(list(_CODE_UNITS)), *(choose.random() < odds for odds in (0.3, 0.3, 0.8, 0.3)))

    def capabilities(self) -> Json:
        operations = ["create", "rename", "delete"] * self.changes_files_itself
        return {
            "general": {"positionEncodings": [self.encoding]},
            "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": operations}},
            "experimental": {"kognisant": {"version": 1, "editor": ["diagnostics"] * self.has_diagnostics}},
        }


def name_of(uri: str) -> str:
    return uri.rpartition("/")[2]


class Editor:
    def __init__(self, root: Path, habits: Habits) -> None:
        self.root, self.habits = root, habits
        self.buffers: Files = {}
        self.disk: Files = {}
        """As the editor last saw it."""
        self.bystanders: set[str] = set()
        """The files in the folder that the user never opens."""
        self.unsent: list[Json] = []
        """Editors hold notifications back for a moment."""
        self._versions: dict[str, int] = {}
        self._writes = 0

    def files(self) -> Files:
        """What the user sees."""
        return self.disk | self.buffers

    def uri(self, name: str) -> str:
        return (self.root / name).as_uri()

    def really_on_disk(self) -> Files:
        return {path.name: path.read_bytes().decode(errors="replace") for path in self._paths()}

    def modes(self) -> dict[str, int]:
        return {path.name: stat.S_IMODE(path.stat().st_mode) for path in self._paths()}

    def open(self, name: str) -> None:
        if name not in self.buffers:
            self.buffers[name], self._versions[name] = self.disk[name], 1
            self._announce(name)

    def announce_all(self) -> None:
        self.unsent = []
        for name in self.buffers:
            self._announce(name)

    def close(self, name: str) -> None:
        if self.buffers.pop(name, None) is not None:
            self._tell("didClose", name)

    def save(self, name: str) -> None:
        self._write(name, self.buffers[name])
        self._tell("didSave", name)

    def change_on_disk(self, name: str, text: str | None) -> None:
        """As another program does. A buffer with nothing unsaved follows the file."""
        follows = name in self.buffers and self.buffers[name] == self.disk.get(name)
        self._write(name, text)
        if follows and text is None:
            self.close(name)
        elif follows and text is not None:
            self.replace(name, [(0, len(self.buffers[name]), text)])

    def replace(self, name: str, splices: list[tuple[int, int, str]]) -> None:
        changes = []
        for start, end, new in sorted(splices, reverse=True):
            text = self.buffers[name]
            changes.append(
                {"range": {"start": self.position(text, start), "end": self.position(text, end)}, "text": new}
            )
            self.buffers[name] = text[:start] + new + text[end:]
        self._versions[name] += 1
        changes = [{"text": self.buffers[name]}] if self.habits.sends_whole_texts else changes
        self._tell("didChange", name, {"version": self._versions[name]}, contentChanges=changes)

    def is_stale(self, step: Json) -> bool:
        document = step.get("textDocument", {})
        return document.get("version") is not None and document["version"] != self._versions[name_of(document["uri"])]

    def carry_out(self, step: Json) -> None:
        """One of a workspace edit's `documentChanges`. Like Neovim, it overwrites and discards without asking."""
        match step:
            case {"kind": "create", "uri": uri}:
                self.close(name_of(uri))
                self._write(name_of(uri), "")
            case {"kind": "delete", "uri": uri}:
                self.close(name_of(uri))
                self._write(name_of(uri), None)
            case {"kind": "rename", "oldUri": old, "newUri": new}:
                text, was_open = self.files()[name_of(old)], name_of(old) in self.buffers
                mode = self.modes().get(name_of(old))
                self.carry_out({"kind": "delete", "uri": old})
                self.close(name_of(new))
                self._write(name_of(new), text)
                if mode is not None:
                    (self.root / name_of(new)).chmod(mode)
                if was_open:
                    self.open(name_of(new))
            case {"textDocument": {"uri": uri}, "edits": edits}:
                self.open(name := name_of(uri))
                offsets = [[self._offset(name, each["range"][end]) for end in ("start", "end")] for each in edits]
                self.replace(name, [(*span, each["newText"]) for span, each in zip(offsets, edits, strict=True)])

    def position(self, text: str, offset: int) -> Json:
        codec, size = _CODE_UNITS[self.habits.encoding]
        *above, head = text[:offset].split("\n")
        return {"line": len(above), "character": len(head.encode(codec)) // size}

    def _paths(self) -> list[Path]:
        with os.scandir(self.root) as entries:
            return [Path(entry) for entry in entries if entry.is_file() and entry.name not in self.bystanders]

    def _offset(self, name: str, position: Json) -> int:
        codec, size = _CODE_UNITS[self.habits.encoding]
        lines = self.buffers[name].split("\n")
        head = lines[position["line"]].encode(codec)[: position["character"] * size].decode(codec)
        return sum(len(line) + 1 for line in lines[: position["line"]]) + len(head)

    def _write(self, name: str, text: str | None) -> None:
        if text is None:
            (self.root / name).unlink(missing_ok=True)
            self.disk.pop(name, None)
            return
        (self.root / name).write_bytes(text.encode())
        self.disk[name] = text
        # A person's writes lie further apart than the file system's clock can tell. These would not.
        self._writes += 1
        os.utime(self.root / name, (self._writes, self._writes))

    def _announce(self, name: str) -> None:
        self._tell("didOpen", name, {"languageId": "", "version": self._versions[name], "text": self.buffers[name]})

    def _tell(self, method: str, name: str, document: Json | None = None, **params: object) -> None:
        params["textDocument"] = {"uri": self.uri(name), **(document or {})}
        self.unsent.append({"method": f"textDocument/{method}", "params": params})
