"""A proposal as a `.diff` file, and which hunk each of its lines belongs to."""

import re
import textwrap
from dataclasses import dataclass

from kognisant_lsp.core.base.proposal import Proposal, ProposedFile, ProposedHunk
from kognisant_lsp.core.base.wording import one_line, printable
from kognisant_lsp.core.facade.editor_text import split_at_newlines

_SECTION = re.compile(r"@@ -(\d+),(\d+) ")
_ANSWER_WIDTH = 100

Place = tuple[ProposedFile, ProposedHunk | None]


@dataclass(frozen=True)
class DiffPage:
    proposal: Proposal
    text: str
    places: list[Place | None]
    """For each line."""

    @classmethod
    def of(cls, proposal: Proposal, answer: str = "") -> "DiffPage":
        """`answer` is what the model said with it."""
        said = [part for line in answer.splitlines() for part in textwrap.wrap(line, _ANSWER_WIDTH) or [""]]
        rows: list[tuple[str, Place | None]] = [
            (f"# Kognisant proposes: {one_line(proposal.line)}\n", None),
            *((f"# {one_line(note)}\n", None) for note in proposal.notes),
            ("# Accept or reject with a code action, here or in the file.\n", None),
            *((f"# > {line}".rstrip() + "\n", None) for line in said),
        ]
        for file in proposal.files:
            for hunk in file.hunks:
                place = f"{one_line(file.path)} line {hunk.start_line + 1}"
                for label in filter(None, [hunk.task, hunk.evidence.line if hunk.evidence else None]):
                    rows.append((f"# {place}: {one_line(label)}\n", (file, hunk)))
            for hunk in (hunk for hunk in file.hunks if hunk.conflict):
                title = f"# In conflict with your own change, {one_line(file.path)} line {hunk.start_line + 1}:\n"
                body = [*(f"#  -{line}\n" for line in hunk.old_lines), *(f"#  +{line}\n" for line in hunk.new_lines)]
                rows += [(row, (file, hunk)) for row in (title, *body)]
        for file in proposal.files:
            rows += _diff_rows(file)
        return cls(proposal, "".join(_visible(row) for row, _ in rows), [place for _, place in rows])

    def place_at(self, line: int) -> Place | None:
        return self.places[line] if line < len(self.places) else None


def _visible(row: str) -> str:
    """Spell out control characters for the reviewer. Only a CRLF's CR goes, as the headers have none."""
    row = row.replace("\r\n", "\n")
    return row if printable(row) == row else "".join(printable(each) or ascii(each)[1:-1] for each in row)


def _diff_rows(file: ProposedFile) -> list[tuple[str, Place | None]]:
    hunks = [hunk for hunk in file.hunks if not hunk.conflict and hunk.change != "move"]
    rows: list[tuple[str, Place | None]] = []
    line: int | None = None
    diff = split_at_newlines(file.diff)
    for row in diff:
        if section := _SECTION.match(row):
            line = int(section[1]) - bool(int(section[2]))
        nearest = None
        if line is not None and hunks:
            # An added row stands between two lines of the file, any other row on one.
            at = line if row.startswith("+") else line + 0.5
            nearest = min(hunks, key=lambda hunk: max(hunk.start_line - at, at - hunk.end_line, 0))
            if row.startswith(("+", "-")) and not nearest.start_line <= at <= nearest.end_line:
                # The patch counts lines as git does, which differs below a lone CR. No hunk beats a wrong one.
                return [(each, (file, None)) for each in diff]
            line += row.startswith((" ", "-"))
        rows.append((row, (file, nearest)))
    return rows
