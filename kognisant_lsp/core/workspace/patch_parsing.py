"""A patch's text as files and sections. unidiff reads the sections; it misreads git's headers for many names."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines, content, split_at_newlines

_GIT_FILE = "diff --git "
_GIT_HEADER = ("new file mode ", "deleted file mode ", "rename ", "similarity ", "dissimilarity ", "index ")
_UNSUPPORTED = re.compile(r"GIT binary patch|Binary files |old mode |copy from |new file mode (?!100644|100755)")
_CHANGED_ROW = re.compile(r"(?!--- |\+\+\+ |-- ?$|---$)[-+]")
_LINK_OR_MERGE = re.compile(
    r"(?:index \S+|deleted file mode) 1[26]0000|diff --(?:cc|combined) "
    r"|Submodule .* (?:[0-9a-f]+\.\.|contains \w+ content)"
)
_PART_START = re.compile(f"(?m)^(?={_GIT_FILE}|From [0-9a-f]{{40,64}} Mon Sep 17 )")
_MOST_HEADER_CHARACTERS = 20_000
_Names = tuple[str | None, str | None]


@dataclass(frozen=True)
class FilePatch:
    """One file's part of a patch."""

    source: str | None
    """None for a new file."""
    target: str | None
    """None for a deleted file."""
    sections: Sequence[Hunk]
    is_new_program: bool = False


def parse_patch(patch: str) -> list[FilePatch]:
    if patch.count("\n") == patch.count("\r\n"):  # Saved by a Windows editor, headers and all.
        patch = patch.replace("\r\n", "\n")
    # A patch says in words where a file lacks its last newline. Its own may have been trimmed.
    parts = _PART_START.split(patch.removesuffix("\n") + "\n")
    try:
        files = [file for part in parts if part for file in _files(split_at_newlines(part))]
    except (UnidiffParseError, ValueError) as error:
        raise _malformed(str(error)) from error
    if not files:
        raise Refusal("The patch changes no file.")
    return files


def _files(lines: Lines) -> Iterator[FilePatch]:
    """The files of one `diff --git` part, or of the text above the first or above a mail's."""
    if odd := next(filter(_UNSUPPORTED.match, lines), None):
        raise Refusal(f'The patch does more than change text ("{content(odd)}"): use git apply.')
    if odd := next(filter(_LINK_OR_MERGE.match, lines), None):
        raise Refusal(f'The patch is of a link, a submodule or a merge ("{content(odd)}"), which only git can apply.')
    if any("\r" in line for line in lines if line.startswith((_GIT_FILE, "@@"))):
        raise _malformed("its line ends are mixed or lone CRs, so the files' own cannot be told")
    if any(line.startswith("\x1b[") for line in lines):
        raise _malformed("it holds colour codes; make it with --no-color")
    header: Lines = ()
    if lines[0].startswith(_GIT_FILE):
        header = [lines[0], *takewhile(lambda line: line.startswith(_GIT_HEADER), lines[1:])]
    names = _git_names([*map(content, header)]) if header else (None, None)
    files = _plain_files(lines[len(header) :], names)
    if header:
        first = files.pop(0) if files else FilePatch(*names, ())
        if (first.source, first.target) != names or (names[0] == names[1] and not first.sections):
            raise _malformed(f"the header lines for {names[0] or names[1]} do not agree on its name")
        yield replace(first, is_new_program="new file mode 100755" in map(content, header))
    for file in files:
        if file.source and file.target and file.source != file.target:
            raise Refusal(f"The patch names both {file.source} and {file.target}, so it is unclear which to change.")
        yield file


def _plain_files(lines: Lines, announced: _Names) -> list[FilePatch]:
    files = PatchSet(io.StringIO("".join(lines), newline="\n"))
    # unidiff passes over sections and lines that it does not understand, which would apply half a change.
    read = {line.diff_line_no for file in files for section in file for line in section}
    first = min(filter(None, read), default=len(lines))
    stray = any(
        _CHANGED_ROW.match(line) for number, line in enumerate(lines, 1) if first < number and number not in read
    )
    if stray or not all(files) or sum(line.startswith("@@") for line in lines) != sum(map(len, files)):
        raise _malformed("its @@ lines do not match the lines below them")
    source, target = announced
    return [
        FilePatch(_name_or(source, file.source_file, "a/"), _name_or(target, file.target_file, "b/"), file)
        for file in files
    ]


def _name_or(announced: str | None, spelled: str, usual_prefix: str) -> str | None:
    """The name that git's header announced, if this is it with any prefix or none."""
    name = _name(spelled, "")
    return announced if name and announced in (name, name.partition("/")[2]) else _name(spelled, usual_prefix)


def _git_names(header: Lines) -> _Names:
    def field(key: str) -> str | None:
        return next((line.removeprefix(key) for line in header if line.startswith(key)), None)

    if (source := field("rename from ")) and (target := field("rename to ")):
        return _name(source, ""), _name(target, "")
    name = _name_given_twice(header[0].removeprefix(_GIT_FILE))
    return None if field("new file ") else name, None if field("deleted file ") else name


def _name_given_twice(both: str) -> str:
    """The name that a `diff --git` line gives for both sides.

    It may hold spaces. Git's settings choose the prefixes: none, or a first folder such as `a/` or `w/`.
    """
    spaces = re.finditer(" ", both) if len(both) <= _MOST_HEADER_CHARACTERS else ()
    for space in sorted((each.start() for each in spaces), key=lambda at: abs(at - len(both) // 2)):
        sides = both[:space], both[space + 1 :]
        if all(side.startswith('"') == side.endswith('"') for side in sides):
            old, new = (_name(side, "") or "" for side in sides)
            if old and old == new:
                return old
            if (name := old.partition("/")[2]) and name == new.partition("/")[2]:
                return name
    raise Refusal(f'The patch does not name one file in "{both[:200]}": make it with --src-prefix=a/ --dst-prefix=b/.')


def is_made_by_git(patch: str) -> bool:
    return f"\n{_GIT_FILE}" in f"\n{patch}"


def _name(spelled: str, prefix: str) -> str | None:
    if spelled.startswith('"'):
        spelled = codecs.escape_decode(spelled[1:-1].encode())[0].decode(errors="surrogateescape")
    return None if spelled == "/dev/null" else spelled.removeprefix(prefix)


def _malformed(why: str) -> Refusal:
    return Refusal(f"The patch is malformed: {why}.")
