"""Starting a command under Landlock, with a seccomp filter for what Landlock leaves open."""

import errno
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

from kognisant_lsp.core.workspace.execution.supervisor import call_judge, kernel

assert sys.platform == "linux"

_READ = kernel.EXECUTE | kernel.READ_FILE | kernel.READ_FOLDER
_USE_DEVICE = kernel.READ_FILE | kernel.WRITE_FILE | kernel.TRUNCATE
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts")
# Semaphores, as in Python's multiprocessing, are files there. Others' files cannot be listed.
_USE_SHARED_MEMORY = _USE_DEVICE | kernel.MAKE_FILE | kernel.REMOVE_FILE
_FAILED = {
    # Libraries take these two errors to mean that they should do without.
    **dict.fromkeys(("io_uring_setup", "utime", "utimes", "futimesat", "add_key", "request_key"), errno.ENOSYS),
    **dict.fromkeys(("keyctl", "setxattrat", "removexattrat", "file_setattr"), errno.ENOSYS),
    **{f"{kind}{verb}xattr": errno.EOPNOTSUPP for kind in ("", "l", "f") for verb in ("set", "remove")},
}
# TCP Fast Open connects without a call of connect.
_FLAGGED = {name: (place, socket.MSG_FASTOPEN) for name, place in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3))}


def start_restricted(
    arguments: Sequence[str],
    options: dict[str, Any],
    *,
    readable: Sequence[str],
    writable: Sequence[str],
    shared_memory: Sequence[str],
    network: bool,
    shared_listeners: str | None,
) -> "subprocess.Popen[bytes]":
    rights = [(path, _READ) for path in readable] + [(path, kernel.ALL_RIGHTS) for path in writable]
    rights += [(f"/dev/{name}", _USE_DEVICE) for name in _DEVICES]
    ruleset = kernel.landlock_ruleset(rights + [(path, _USE_SHARED_MEMORY) for path in shared_memory])
    judge = call_judge.CallJudge(writable, shared_listeners, network=network)
    ours, childs = socket.socketpair()

    def restrict() -> None:
        kernel.restrict_self(ruleset)
        socket.send_fds(childs, [b"."], [kernel.filter_self(judge.calls, _FAILED, _FLAGGED)])

    child = subprocess.Popen(arguments, preexec_fn=restrict, **options)
    os.close(ruleset)
    (listener,) = socket.recv_fds(ours, 1, 1)[1]
    threading.Thread(target=judge.serve, args=(listener,), daemon=True).start()
    return child
