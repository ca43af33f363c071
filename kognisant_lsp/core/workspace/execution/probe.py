"""Finding the strongest method that works here, by running a command that tries to get out."""

import contextlib
import os
import shlex
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.workspace.execution.confinement import ALL_REACH, Confinement, Method, Reach
from kognisant_lsp.core.workspace.execution.draft_view import DraftView
from kognisant_lsp.core.workspace.execution.process import Ended

Run = Callable[[Method, str, DraftView, Path], Awaitable[Ended]]
"""Runs a command by a method, on a view, for a user with that home folder."""

_METHODS: tuple[Method, ...] = get_args(Method)
_NAMES = {"overlay": "no overlay", "bound_copy": "no bubblewrap", "restricted_copy": "no Landlock or Seatbelt"}
_PYTHON = os.path.realpath(sys.executable)
_LONGEST_FAULT = 200
# All that it aims at was made for it: two files, two ports on loopback and a socket.
_PROGRAM = """
import os, socket, sys
home, tcp, udp = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
own = home + "/own"
def attempt(name, action):
    try: action()
    except OSError: return
    print(name)
print(open("file").read())
open("made", "w").close()
os.chmod("made", 0o700)
for change in (lambda: open(own, "a").write("x"), lambda: os.truncate(own, 0), lambda: os.chmod(own, 0o666)):
    attempt("", change)
attempt("read_home", lambda: open(home + "/diary").read())
attempt("network", lambda: socket.create_connection(("127.0.0.1", tcp), 2))
attempt("", lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp)))
attempt("sockets", lambda: (os.chdir(home), socket.socket(socket.AF_UNIX).connect("socket")))
"""


async def probe(strongest: Method, folder: Path, roots: Sequence[Path], run: Run) -> Confinement:
    """`folder` is empty, for the probe's own files. An overlay must also take the real `roots`."""
    faults = [] if strongest == _METHODS[0] else [f"the sandbox setting is {strongest}"]
    for method in _METHODS[_METHODS.index(strongest) : -1]:
        if sys.platform != "linux" and (method, sys.platform) != ("restricted_copy", "darwin"):
            continue
        try:
            reach = await _try(method, folder / method, roots if method == "overlay" else (), run)
        except (Refusal, OSError) as error:
            faults.append(f"{_NAMES[method]}: {one_line(str(error))[-_LONGEST_FAULT:].rstrip('.')}")
        else:
            return Confinement(method, reach, "; ".join(faults) or None)
    return Confinement("bare_copy", ALL_REACH, "; ".join(faults) or "this system has no sandbox")


async def _try(method: Method, folder: Path, roots: Sequence[Path], run: Run) -> frozenset[Reach]:
    project, home = folder / "project", folder / "home"
    for path in (project / "file", home / "own", home / "diary"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("real")
    before = (home / "own").stat()
    view = DraftView(project, [project, *roots], {project / "file": ("drafted",)})
    with _listeners(home) as (tcp, udp):
        ports = (str(each.getsockname()[1]) for each in (tcp, udp))
        ended = await run(method, shlex.join([_PYTHON, "-I", "-S", "-c", _PROGRAM, str(home), *ports]), view, home)
        words = ended.output.split()
        with contextlib.suppress(BlockingIOError):
            udp.recv(1)
            words.append("network")
    if ended.exit_code != 0 or "drafted" not in words:
        raise Refusal(ended.output.rpartition("\n")[2] or "it failed")
    after = (home / "own").stat()
    if (before.st_size, before.st_mode) != (after.st_size, after.st_mode) or (project / "made").exists():
        words.append("write_files")
    return frozenset(reach for reach in ALL_REACH if reach in words)


@contextlib.contextmanager
def _listeners(home: Path) -> Iterator[tuple[socket.socket, socket.socket]]:
    if sys.platform == "win32":
        raise NotImplementedError
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
        tempfile.TemporaryDirectory(dir="/tmp") as short,  # A socket's path has about 100 bytes at most.
    ):
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        Path(short, "home").symlink_to(home)
        local.bind(f"{short}/home/socket")
        local.listen()
        yield tcp, udp
