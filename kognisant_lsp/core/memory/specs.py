"""Spec folders under `.kognisant/specs/`, and the checklist in their `tasks.md`. They are read through a draft."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.text.lines import Lines, content, indent_of
from kognisant_lsp.core.workspace.draft import Draft, exists_in
from kognisant_lsp.core.workspace.folders import Folders

SPECS = ".kognisant/specs"
REQUIREMENTS, DESIGN, TASKS = DOCUMENTS = ("requirements.md", "design.md", "tasks.md")

_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s*\[(?P<mark>[ xX~-]?)\](?!\()\*?\s*(?P<text>\S.*)")
_HEADING = re.compile(r" {0,3}(?P<level>#{1,6})(?:\s+|(?=phase\b))(?P<title>.*)", re.IGNORECASE)
_PHASE = re.compile(r"\W*phase\b", re.IGNORECASE)
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)


@dataclass
class Item:
    number: int
    """Its line, from 0."""
    indent: int
    phase: int
    heading: str
    text: str
    is_done: bool
    below: list[str] = field(default_factory=list)
    """The lines that are indented under it."""
    parts: list["Item"] = field(default_factory=list)
    """The items among those lines, at any depth."""

    @property
    def goal(self) -> str:
        return "\n".join([self.text, *self.below])


def spec_names(draft: Draft, folders: Folders) -> list[str]:
    home = folders.resolve(SPECS)
    names = {path.parent.name for path in draft.paths() if path.parent.parent == home and exists_in(draft, path)}
    with contextlib.suppress(OSError):
        names |= {path.name for path in home.iterdir() if path.is_dir() and not path.name.startswith(".")}
    return sorted(names, key=str.casefold)


def document_path(folders: Folders, spec: str, document: str) -> Path:
    """Give a document's path in its letter case on disk. Raises `Refusal` if it leads out of the workspace."""
    folder = folders.resolve(f"{SPECS}/{spec}")
    with contextlib.suppress(OSError):
        document = max((path.name for path in folder.iterdir() if path.name.lower() == document), default=document)
    return folders.resolve(folder / document)


def items_in(lines: Lines) -> list[Item]:
    """List all checkboxes, nested too. A phase begins at each heading of the top two levels, and at any `Phase`."""
    items: list[Item] = []
    around: list[Item] = []
    phase, heading = 0, ""
    for number, line, is_code in _visible(lines):
        indent = len(indent_of(line).expandtabs(4))
        around = [item for item in around if item.indent < indent]
        for item in around:
            item.below.append(line)
        if is_code:
            continue
        if (found := _HEADING.fullmatch(line)) and not around:
            if len(found["level"]) <= 2 or _PHASE.match(found["title"]):
                phase, heading = phase + 1, found["title"]
        elif found := _ITEM.fullmatch(line):
            items.append(Item(number, indent, phase, heading, found["text"], found["mark"] in ("x", "X")))
            for item in around:
                item.parts.append(items[-1])
            around.append(items[-1])
    return items


def open_items(lines: Lines) -> list[Item]:
    """List the open items that are a task each. What is nested in an open item is part of that one's task."""
    unticked = [item for item in items_in(lines) if not item.is_done]
    nested = {part.number for item in unticked for part in item.parts}
    return [item for item in unticked if item.number not in nested]


def tick(draft: Draft, path: Path, heading: str, text: str) -> None:
    """Tick an item, if it is still there. It is found afresh, since the file may have changed."""
    seen = draft.read(path) or ()
    fitting = [item for item in open_items(seen) if item.text == text]
    if not (item := next((each for each in fitting if each.heading == heading), fitting[0] if fitting else None)):
        return
    lines = list(seen)
    for each in (item, *item.parts):
        if not each.is_done:
            lines[each.number] = re.sub(r"\[[ ~-]?\]", "[x]", lines[each.number], count=1)
    draft.revise(path, seen, tuple(lines))


def _visible(lines: Lines) -> Iterator[tuple[int, str, bool]]:
    """Give the lines that are neither blank nor commented out, with their numbers and whether they are fenced."""
    text = "\n".join(map(content, lines)).removeprefix("\ufeff")
    fence = ""
    for number, line in enumerate(_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")):
        marks = _FENCE.match(line)
        if line.strip():
            yield number, line.rstrip(), bool(fence or marks)
        if marks and marks[1].startswith(fence):
            fence = "" if fence else marks[1]
