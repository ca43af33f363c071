"""Writing hunks as a patch that `git apply` accepts."""

from collections.abc import Iterator, Sequence

from kognisant_lsp.core.text.hunks import Hunk
from kognisant_lsp.core.text.lines import Lines

CONTEXT_LINES = 3
_UNPRINTABLE = (*range(32), 127, *range(0xDC80, 0xDD00))  # The last stand for bytes of a name that is not UTF-8.
_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", **{code: f"\\{code % 256:03o}" for code in _UNPRINTABLE}}


def patch_header(
    old_name: str | None,
    new_name: str | None,
    *,
    has_hunks: bool,
    old_mode: int | None = None,
    new_mode: int | None = None,
) -> str:
    """The lines above a file's hunks. A name is None on the side where the file does not exist."""
    header = f"diff --git {_quoted(f'a/{old_name or new_name}')} {_quoted(f'b/{new_name or old_name}')}\n"
    if old_name is None:
        header += f"new file mode {_git_mode(new_mode)}\n"
    elif new_name is None:
        header += f"deleted file mode {_git_mode(old_mode)}\n"
    elif new_mode is not None and _git_mode(old_mode) != _git_mode(new_mode):
        header += f"old mode {_git_mode(old_mode)}\nnew mode {_git_mode(new_mode)}\n"
    if old_name and new_name and old_name != new_name:
        header += f"rename from {_quoted(old_name)}\nrename to {_quoted(new_name)}\n"
    return header + f"--- {_side('a', old_name)}\n+++ {_side('b', new_name)}\n" if has_hunks else header


def sections(lines: Lines, hunks: Sequence[Hunk]) -> Iterator[tuple[Sequence[Hunk], str]]:
    """Each `@@` section, with the hunks in it. Hunks whose context would touch share one."""
    first = shift = 0
    for index, hunk in enumerate(hunks, 1):
        if index == len(hunks) or hunks[index].start - hunk.end > 2 * CONTEXT_LINES:
            group = hunks[first:index]
            yield group, section(lines, group, shift)
            first, shift = index, shift + sum(each.growth for each in group)


def section(lines: Lines, hunks: Sequence[Hunk], shift: int = 0, context: int = CONTEXT_LINES) -> str:
    start, end = max(0, hunks[0].start - context), min(len(lines), hunks[-1].end + context)
    body = []
    at = start
    for hunk in hunks:
        body += [*_marked(" ", lines[at : hunk.start]), *_marked("-", lines[hunk.start : hunk.end])]
        body += _marked("+", hunk.new)
        at = hunk.end
    body += _marked(" ", lines[at:end])
    new_length = end - start + sum(hunk.growth for hunk in hunks)
    return f"@@ -{_span(start, end - start)} +{_span(start + shift, new_length)} @@\n" + "".join(body)


def patch_body(lines: Lines, hunks: Sequence[Hunk]) -> str:
    return "".join(text for _, text in sections(lines, hunks))


def _git_mode(bits: int | None) -> str:
    """A file's mode as git writes it. Git records only whether the owner may run a file."""
    return "100755" if bits is not None and bits & 0o100 else "100644"


def _marked(sign: str, lines: Lines) -> list[str]:
    return [sign + (line if line.endswith("\n") else line + "\n\\ No newline at end of file\n") for line in lines]


def _span(start: int, length: int) -> str:
    return f"{start + bool(length)},{length}"


def _side(prefix: str, name: str | None) -> str:
    return "/dev/null" if name is None else _quoted(f"{prefix}/{name}") + ("\t" if " " in name else "")


def _quoted(name: str) -> str:
    escaped = name.translate(_ESCAPES)
    return name if escaped == name else f'"{escaped}"'
