"""Comparing the whole texts that an editor gives, where it tells of no changes."""

from dataclasses import replace

from kognisant_lsp.core.text.hunks import apply_hunks, diff
from kognisant_lsp.core.text.lines import Lines, content, line_end, split_lines, usual_line_end
from kognisant_lsp.core.text.merge import place


def as_saved(text: str, saved: Lines) -> Lines:
    """Give an editor's text of a file with the line ends that the file has, which an editor may have converted."""
    lines = split_lines(text.removeprefix("\ufeff"))
    if "\r" in text or not any("\r" in line for line in saved):
        return lines
    plain, end = tuple(f"{content(line)}\n" if line_end(line) else line for line in saved), usual_line_end(saved)
    changes = (replace(hunk, new=tuple(x.replace("\n", end) for x in hunk.new)) for hunk in diff(plain, lines))
    return apply_hunks(saved, changes)


def is_still_to_make(before: Lines, wanted: Lines, now: Lines) -> bool:
    """Whether some of a change is missing from `now`, where nothing else has touched its lines."""
    return any(not hunk.conflict for hunk in place(before, diff(before, wanted), now))
