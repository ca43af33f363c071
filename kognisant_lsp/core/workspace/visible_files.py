"""The project's files that the model may see: not ours under `.kognisant`, and none that an ignore file hides."""

import math
import time
from collections.abc import Collection, Iterator, Set
from itertools import chain, islice
from pathlib import Path

from kognisant_lsp.core.base.wording import encodable
from kognisant_lsp.core.workspace.draft import Layer, exists_in
from kognisant_lsp.core.workspace.hidden_files import HiddenFiles
from kognisant_lsp.core.workspace.project_files import NEVER_UNTRACKED, Project, entries_in, names_of

_NOT_OPENED_UNASKED = tuple(f"/{name}/" for name in (".git", ".kognisant", *NEVER_UNTRACKED))
_MOST_ENTRIES_UNASKED = 3000
"""Reading this many entries takes as long as asking git whether their folders are ignored."""
_ENTRIES_AT_ONCE = 1000


class VisibleFiles:
    """Says which files the model may see.

    It serves one request, and it blocks. Names are relative to `root`, as in `rule_files`.
    """

    def __init__(self, root: Path, seconds: float = math.inf) -> None:
        """Look at the files below `root`.

        A folder with no repository may be as large as a home folder, so its walk ends after `seconds`.
        """
        self.project = Project(root, deadline=time.monotonic() + seconds)
        self.hidden = HiddenFiles(root)

    def shows(self, name: str) -> bool:
        """Whether the model may see this one of the project's files or folders."""
        return "/.kognisant/" not in f"/{name.lower()}" and not self.hidden.hidden_by(name)

    def among(self, names: Collection[str]) -> set[str]:
        return self.project.belonging([name for name in names if self.shows(name)])


def can_be_named(name: str | Path) -> bool:
    """Whether a name is UTF-8. Any other fits in no message."""
    return encodable(str(name)) == str(name)


def has_name(path: Path, name: str) -> bool:
    """Whether the path has that name, in any letter case. `name` may begin with some of the path's folders."""
    return path.as_posix().lower().endswith(f"/{name.lower()}")


def files_named(root: Path, names: Collection[str], *, depth: int | None, seconds: float) -> list[Path]:
    """Those that have one of `names`, as far as they are found in time. A turn waits for it, so git is asked little."""
    visible, deadline = VisibleFiles(root), time.monotonic() + seconds
    endings = tuple(Path(name.lower()).name for name in names)
    found: list[str] = []
    level, levels_read = [""], 0
    while level and levels_read != depth and time.monotonic() < deadline:
        entries = _few_entries(root, level) if depth else None
        if entries is None:
            folders = visible.among(level) if levels_read else level
            entries = [name for folder in folders if time.monotonic() < deadline for name in entries_in(root, folder)]
        found += [name for name in entries if name.lower().endswith(endings)]
        level, levels_read = [name for name in entries if name[-1] == "/"], levels_read + 1
    fitting = [each for each in found if can_be_named(each) and any(has_name(root / each, name) for name in names)]
    return sorted(root / name for name in visible.among(fitting))


def _few_entries(root: Path, folders: list[str]) -> list[str] | None:
    opened = (folder for folder in folders if not f"/{folder}".endswith(_NOT_OPENED_UNASKED))
    entries = [*islice(chain.from_iterable(entries_in(root, folder) for folder in opened), _MOST_ENTRIES_UNASKED)]
    return entries if len(entries) < _MOST_ENTRIES_UNASKED else None


def list_entries(layer: Layer, root: Path, folder: Path, limit: int) -> tuple[list[str], bool]:
    """Names below `folder` as a draft has them, shallow ones first, and whether that is all.

    A folder that is not opened ends in `/`. An ignored `folder`, such as an installed package's, is listed on request.
    """
    visible = VisibleFiles(root)
    start = "".join(f"{part}/" for part in folder.relative_to(root).parts)
    project = Project(folder) if start and not visible.project.belonging([start]) else visible.project

    def shown_among(names: Collection[str]) -> set[str]:
        before = "" if project.root == folder else start
        asked = [before + name for name in names if visible.shows(start + name)]
        return {name[len(before) :] for name in project.belonging(asked)}

    layered = names_of(folder, layer.paths())
    gone = {name for name, path in layered.items() if not exists_in(layer, path)}
    entries = shown_among([name for name, path in layered.items() if name not in gone and not path.exists()])
    whole, level = True, [""]
    while level:
        unread, level, is_full = iter(level), [], False
        while not is_full and (on_disk := _next_folders(folder, unread, gone)):
            # A folder is left unopened if its first names already are too many, so the rest need no answer.
            shown = shown_among([name for names in on_disk.values() for name in names[: limit + 1]])
            undecided = (names for names in on_disk.values() if not shown.issuperset(names[: limit + 1]))
            shown |= shown_among([name for names in undecided for name in names[limit + 1 :]])
            for parent, all_names in on_disk.items():
                names = [name for name in all_names if name in shown]
                if parent and len(entries) + len(names) > limit:
                    whole, is_full = False, True
                else:
                    entries.discard(parent)
                    entries.update(names)
                    level += [name for name in names if name[-1] == "/"]
        if level and len(entries) > limit:
            whole = False
            break
    listed = [_as_listed(folder, name) for name in sorted(entries)[:limit]]
    return listed, whole and len(entries) <= limit


def _next_folders(top: Path, unread: Iterator[str], gone: Set[str]) -> dict[str, list[str]]:
    """Read some more folders of a level, which in a large project may hold most of its files."""
    names: dict[str, list[str]] = {}
    count = 0
    while count < _ENTRIES_AT_ONCE and (parent := next(unread, None)) is not None:
        names[parent] = sorted(set(entries_in(top, parent)) - gone)
        count += len(names[parent]) + 1
    return names


def _as_listed(folder: Path, name: str) -> str:
    is_link_to_folder = name[-1] != "/" and (folder / name).is_dir()
    return encodable(f"{name}/" if is_link_to_folder else name)
