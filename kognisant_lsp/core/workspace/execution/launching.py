"""How each method starts a command on a draft that has been laid out. All of it blocks on the disk."""

import contextlib
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kognisant_lsp.core.workspace.execution.bubblewrap import bubblewrap_arguments, find_bubblewrap
from kognisant_lsp.core.workspace.execution.confinement import Method
from kognisant_lsp.core.workspace.execution.draft_view import DraftView, outermost
from kognisant_lsp.core.workspace.execution.environment import furnish_home, shell_arguments, without_home
from kognisant_lsp.core.workspace.execution.guest import Guest
from kognisant_lsp.core.workspace.execution.overlay import Overlay
from kognisant_lsp.core.workspace.execution.process import LandlockRules, Launch
from kognisant_lsp.core.workspace.execution.project_copy import ProjectCopy
from kognisant_lsp.core.workspace.execution.seatbelt import seatbelt_arguments
from kognisant_lsp.core.workspace.execution.shared_loopback import SharedLoopback
from kognisant_lsp.core.workspace.execution.visibility import Visibility, all_but, visibility_of
from kognisant_lsp.core.workspace.folders import real_path

_SHARED_MEMORY = Path("/dev/shm")
_PYTHON_HOOK = Path(__file__).with_name("python_hook") / "sitecustomize.py"


@dataclass(frozen=True)
class Surroundings:
    """What one command is given beside the draft."""

    users_environ: Mapping[str, str]
    """The server's own, in which the shell and the sandbox are looked for."""
    variables: Mapping[str, str]
    private: Path
    """An empty folder for its home and temporary files."""
    build_cache: Path
    """A folder that lasts from one command to the next, for a cache that goes by content."""
    ours: Sequence[Path]
    granted: Sequence[str] = ()
    network: bool = False
    loopback: SharedLoopback = field(default_factory=SharedLoopback)
    exchange: Path | None = None
    """A folder that it shares with the server."""
    guest: Guest | None = None


def launch_for(
    method: Method, command: str, view: DraftView, stage: Overlay | ProjectCopy, surroundings: Surroundings
) -> Launch:
    # Its writes are thrown away, so compiling Python to files would only cost time.
    variables = {**surroundings.variables, "PYTHONDONTWRITEBYTECODE": "1"}
    launch = Launch(shell_arguments(command, surroundings.users_environ), view.folder, variables)
    if isinstance(stage, ProjectCopy) and method == "bare_copy":
        return _relocated(launch, view, stage, surroundings.private)
    guest = surroundings.guest
    needed = [*guest.installation(), *guest.readable] if guest else []
    visibility = visibility_of(variables, view.roots, surroundings.ours, surroundings.granted, needed)
    furnish_home(surroundings.private / "home", surroundings.users_environ)
    launch = replace(launch, environ=without_home(variables))
    if guest:
        launch = replace(launch, arguments=guest.arguments, environ=launch.environ | {**guest.variables})
    if isinstance(stage, ProjectCopy) and method == "restricted_copy":
        return _restricted(_relocated(launch, view, stage, surroundings.private), view, stage, visibility, surroundings)
    return _in_bubblewrap(launch, view, stage, visibility, surroundings)


def _in_bubblewrap(
    launch: Launch, view: DraftView, stage: Overlay | ProjectCopy, visibility: Visibility, surroundings: Surroundings
) -> Launch:
    namespaces = () if surroundings.network else surroundings.loopback.namespaces
    mounts, variables = (
        stage.mounts(),
        launch.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), "/tmp") | {"PWD": str(view.folder)},
    )
    is_overlay = isinstance(stage, Overlay)
    if not (is_overlay and any(path.name == "go-build" for path in visibility.written_caches)):
        mounts[surroundings.build_cache] = ["--bind", surroundings.build_cache, surroundings.build_cache]
        variables["GOCACHE"] = str(surroundings.build_cache)
    if exchange := surroundings.exchange:
        mounts[exchange] = ["--bind", exchange, exchange]
    if guest := surroundings.guest:
        of_state = _mounts_of_state(guest, visibility)
        mounts |= of_state
        # Nothing can be mounted on a link, and one inside its state already leads to what is shown.
        readable = [path for path in visibility.readable if not any(map(path.is_relative_to, of_state))]
        its_own = {spelled for path in guest.readable for spelled in (visibility.spelled(path), real_path(path))}
        packages = [
            *visibility.packages,
            *(path for path in readable if path in its_own),
        ]  # Some write beside their settings.
        visibility = replace(visibility, readable=readable, packages=packages)
    read_only = [] if isinstance(stage, Overlay) else stage.read_only
    masked = [path for path in view.secrets if any(map(path.is_relative_to, read_only))]
    arguments = bubblewrap_arguments(
        find_bubblewrap(surroundings.users_environ),
        view,
        mounts,
        visibility,
        surroundings.private,
        masked=masked,
        can_overlay=is_overlay,
        keeps_network=surroundings.network or bool(namespaces),
        may_be_root=surroundings.guest is None,
    )
    # bubblewrap goes to the command's folder itself, since only the draft may have it.
    return Launch([*arguments, *launch.arguments], Path("/"), variables, namespaces=namespaces)


def _mounts_of_state(guest: Guest, visibility: Visibility) -> dict[Path, list[str | Path]]:
    """Give it its own folders by both their names, if they are links, with what it may only read kept as it is."""
    mounts: dict[Path, list[str | Path]] = {}
    kept = [path for path in map(real_path, guest.readable) if path.exists()]
    for path in guest.lasting_paths():
        real = real_path(path)
        for place in {real, visibility.spelled(path) or real}:
            mounts[place] = ["--bind", real, place]
            inside = {place / each.relative_to(real): each for each in kept if real in each.parents}
            mounts |= {target: ["--ro-bind", source, target] for target, source in inside.items()}
    return mounts


def _relocated(launch: Launch, view: DraftView, copy: ProjectCopy, private: Path) -> Launch:
    """Lead the command, its variables and Python's imports to the copy."""
    hook, temporary = private / "python", private / "tmp"
    hook.mkdir()
    temporary.mkdir()
    shutil.copy(_PYTHON_HOOK, hook)
    variables = {name: copy.to_copy.text(value) for name, value in launch.environ.items()}
    folder = copy.to_copy.path(view.folder)
    places = (str(each) for root in (*view.roots, *view.spellings) for each in (root, copy.to_copy.path(root)))
    variables |= {
        **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary)),
        "PWD": str(folder),
        "KOGNISANT_COPIES": os.pathsep.join(places),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(hook), variables.get("PYTHONPATH")])),
    }
    return Launch([*launch.arguments[:-1], copy.to_copy.text(launch.arguments[-1])], folder, variables)


def _restricted(
    launch: Launch, view: DraftView, copy: ProjectCopy, visibility: Visibility, surroundings: Surroundings
) -> Launch:
    """With no mounts to hide things by, the command gets another home folder, with links to the toolchains."""
    home = surroundings.private / "home"
    state = surroundings.guest.lasting_paths() if surroundings.guest else []
    for path in outermost([*state, *visibility.readable]):
        if visibility.home in path.parents:
            _link(home / path.relative_to(visibility.home), path)
        if not any(root.is_relative_to(path) for root in view.roots):  # For a dependency that is named as `../other`.
            _link(copy.folder.joinpath(*path.parts[1:]), path)
    variables = {"CARGO_HOME": str(visibility.home / ".cargo"), **launch.environ}  # At another, it would rebuild all.
    variables |= {"HOME": str(home), "GOCACHE": str(surroundings.build_cache)}
    hidden = [*visibility.hidden, *view.roots, *view.secrets]
    readable = [Path(os.path.realpath(path)) for path in (*visibility.readable, *copy.read_only, *copy.git_stores)]
    writable = [*copy.writable, surroundings.private, surroundings.build_cache, *filter(None, [surroundings.exchange])]
    writable += map(real_path, state)
    if sys.platform == "darwin":
        wrapper = seatbelt_arguments(hidden, readable, writable, network=surroundings.network)
        return replace(launch, arguments=[*wrapper, *launch.arguments], environ=variables)
    allowed = [each for path in (Path("/"), *readable) for each in all_but(path, [*hidden, Path("/dev")])]
    shared_memory = [] if any(path.is_relative_to(_SHARED_MEMORY) for path in hidden) else [_SHARED_MEMORY]
    network, listeners = surroundings.network, surroundings.loopback.listeners
    rules = LandlockRules([*allowed, copy.folder], writable, shared_memory, network, listeners)
    return replace(launch, environ=variables, landlock=rules)


def _link(link: Path, target: Path) -> None:
    with contextlib.suppress(FileExistsError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
