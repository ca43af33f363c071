"""The repository that a folder belongs to, and what git says of the names in that folder."""

import contextlib
import os
import tempfile
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.core.workspace.git import ask_git, git_names
from kognisant_lsp.core.workspace.rule_files import GITIGNORE, folders_above, read_rule_file

_PLACES = ("--show-toplevel", "--git-dir", "--git-common-dir")
_MOST_PATHSPECS = 40
"""Git compares each with every entry of its index, so that past this many the whole list is faster."""


@dataclass(frozen=True)
class Repository:
    """The folders of a git repository."""

    top: Path
    git_folder: Path
    common_folder: Path
    """In a linked worktree, the main one's git folder. Otherwise `git_folder`."""


def repository_of(folder: Path) -> Repository | None:
    """The repository that holds `folder`.

    None where there is none, where git is missing or refuses, and where one further up ignores all of `folder`.
    """
    if repository_root(folder) is None or (answer := ask_git(folder, "rev-parse", *_PLACES)) is None:
        return None
    places = answer.split("\n")[:-1]
    if len(places) != len(_PLACES):  # A folder's name holds a newline.
        places = [(ask_git(folder, "rev-parse", place) or "").removesuffix("\n") for place in _PLACES]
    repository = Repository(*(real_path(folder / place) for place in places))
    if folder == repository.top or (folder.is_relative_to(repository.top) and not _is_wholly_ignored(folder)):
        return repository
    return None


def _is_wholly_ignored(folder: Path) -> bool:
    if not _check_ignore(folder, ["any new file"]):
        return False
    anything = ("--cached", "--others", "--exclude-standard", "--exclude=.kognisant")
    return not git_names(folder, "ls-files", "-z", *anything)


def tracked_names(folder: Path, names: Collection[str]) -> set[str]:
    """Those of the names that the index holds. A name that ends in `/` counts if the index holds anything below it."""
    if not names:
        return set()
    pathspecs = [f":(literal){name}" for name in names] if len(names) <= _MOST_PATHSPECS else []
    listed = set(git_names(folder, "ls-files", "-z", "--", *pathspecs) or ())
    if any(name.endswith("/") for name in names):
        listed |= folders_above(listed)
    return listed.intersection(names)


def ignored_names(
    repository: Repository, folder: Path, names: Collection[str], rule_files: Mapping[Path, bytes | None]
) -> set[str]:
    """Those of the names that git's rules ignore, tracked or not, with `rule_files` in place of the files on disk."""
    if not names:
        return set()
    # Git refuses a name that leads through a link, which the stand-in does not have.
    if not rule_files and (ignored := _check_ignore(folder, names)) is not None:
        return ignored
    below_top = "".join(f"{part}/" for part in folder.relative_to(repository.top).parts)
    from_top = {below_top + name: name for name in names}
    with tempfile.TemporaryDirectory() as temporary:
        stand_in = Path(temporary)
        for name in folders_above(from_top):
            rule_file = repository.top / name / GITIGNORE
            rules = rule_files[rule_file] if rule_file in rule_files else read_rule_file(rule_file)
            if rules or name in from_top:
                with contextlib.suppress(OSError):
                    (stand_in / name).mkdir(parents=True, exist_ok=True)
                    (stand_in / name / GITIGNORE).write_bytes(rules or b"")
        ignored = _check_ignore(stand_in, from_top, f"--git-dir={repository.git_folder}", f"--work-tree={stand_in}")
    return {from_top[name] for name in ignored or ()}


def _check_ignore(folder: Path, names: Iterable[str], *options: str) -> set[str] | None:
    # With `./`, a colon at the start is no pathspec magic. With its slash, a folder would fit `folder/*`.
    spelled = {"./" + name.removesuffix("/"): name for name in names}
    given = "".join(f"{name}\0" for name in spelled)
    ignored = git_names(folder, *options, "check-ignore", "--no-index", "--stdin", "-z", given=given, success=(0, 1))
    return None if ignored is None else {spelled[name] for name in ignored if name in spelled}


def has_git_entry(folder: str | Path) -> bool:
    return os.path.lexists(f"{folder}/.git")
