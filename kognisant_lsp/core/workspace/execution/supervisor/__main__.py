"""Starts one command, holds it to its limits, and ends all that it started.

It reads a line of JSON on standard input, hands its standard output to the command, and reports in JSON on standard
error. When its input closes, by a cancel or because the server died, it ends the command.
A command that is given a channel reads and writes that, and only its standard error goes to the output.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from kognisant_lsp.core.workspace.execution.supervisor.process_tree import ProcessTree, adopt_orphans, limit_self

_WATCH_SECONDS = 0.25


def supervise(request: dict[str, Any]) -> dict[str, Any]:
    limits = request["limits"]
    if limits:
        adopt_orphans()
    child = _start(request)
    if request["channel"] is not None:
        os.close(request["channel"])
    tree, is_over = ProcessTree(child.pid), threading.Event()
    _set_after(child.wait, is_over)
    _set_after(lambda: os.read(0, 1), is_over)
    stopped_for = None
    while stopped_for is None and not is_over.wait(_WATCH_SECONDS):
        stopped_for = tree.passed_limit(**limits) if limits else None
    exit_code = child.poll()
    left_running = tree.left_running() if exit_code is not None else []
    tree.end()
    return {"exit_code": exit_code, "stopped_for": stopped_for, "left_running": left_running}


def _set_after(wait: Callable[[], object], event: threading.Event) -> None:
    def run() -> None:
        wait()
        event.set()

    threading.Thread(target=run, daemon=True).start()


def _start(request: dict[str, Any]) -> "subprocess.Popen[bytes]":
    options: dict[str, Any] = {"cwd": request["folder"], "env": request["environ"], "start_new_session": True}
    options |= {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    if (channel := request["channel"]) is not None:
        options |= {"stdin": channel, "stdout": channel, "stderr": sys.stdout}
    if sys.platform == "win32":
        return subprocess.Popen(request["arguments"][-1], shell=True, **options)
    if request["limits"]:
        limit_self(request["limits"]["processes"])
    if sys.platform == "linux" and request["namespaces"]:
        _enter_namespaces(request["namespaces"])
    if sys.platform == "linux" and request["landlock"]:
        from kognisant_lsp.core.workspace.execution.supervisor.restricted import start_restricted

        return start_restricted(request["arguments"], options, **request["landlock"])
    return subprocess.Popen(request["arguments"], **options)


def _enter_namespaces(paths: list[str]) -> None:
    """Move this process, which must have no threads yet, into each in turn."""
    import ctypes

    for descriptor in [os.open(path, os.O_RDONLY) for path in paths]:  # From inside the first, no path can be opened.
        if ctypes.CDLL(None).setns(descriptor, 0):
            raise OSError("the turn's loopback is closed to it, so start a server and use it in one command")
        os.close(descriptor)


def main() -> None:
    if not (line := sys.stdin.buffer.readline()):
        return
    try:
        report = supervise(json.loads(line))
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        report = {"error": str(getattr(error, "strerror", None) or error)}
    print(json.dumps(report), file=sys.stderr, flush=True)
    os._exit(0)  # Its threads may be inside a call that never returns.


if __name__ == "__main__":
    main()
