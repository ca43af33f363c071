"""The process that starts a model's server, and ends it once no window wants it.

It reads its job from its input. If no engine serves the model, it ends with status 1.
"""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import httpx
import psutil
from filelock import Timeout

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.models.embedded.child import python_running
from kognisant_lsp.core.models.embedded.engines import Engine, ServerOptions, program_arguments
from kognisant_lsp.core.models.embedded.server_folder import ServerFolder, ServerRecord, living_process, mark_of

_SECONDS_WHILE_LOADING, _SECONDS_WHILE_SERVING = 0.05, 0.25


def keep(folder: ServerFolder, options: ServerOptions, engines: list[Engine]) -> bool:
    """Serve with the first engine that can. Gives False if none could."""
    lock = folder.keeper_lock
    while not lock.is_locked:
        if folder.running() or not folder.is_wanted():
            return True
        with contextlib.suppress(Timeout):
            lock.acquire(timeout=_SECONDS_WHILE_SERVING)
    if (earlier := folder.record()) and (abandoned := living_process(earlier.server)):
        _kill(abandoned)  # Its keeper was killed.
    folder.withdraw()
    write_whole(folder.key_file, secrets.token_urlsafe(32).encode(), private=True)
    try:
        return any(_serve(folder, options, engine) for engine in engines)
    finally:
        folder.withdraw()
        folder.key_file.unlink(missing_ok=True)


def _serve(folder: ServerFolder, options: ServerOptions, engine: Engine) -> bool:
    print(f"Serving {options.name} with {engine.title}", file=sys.stderr, flush=True)
    try:
        if engine.program:
            arguments = program_arguments(engine.program, options, folder.key_file)
        else:
            arguments = [*python_running("wheel_server"), json.dumps(asdict(options)), str(folder.key_file)]
        server = subprocess.Popen(arguments, stdin=subprocess.PIPE)
    except (OSError, subprocess.TimeoutExpired) as error:
        print(error, file=sys.stderr, flush=True)
        return False
    with server:
        process = psutil.Process(server.pid)
        try:
            while not (address := _address_if_ready(process)):
                if server.poll() is not None or not folder.is_wanted():
                    return server.poll() is None
                time.sleep(_SECONDS_WHILE_LOADING)
            record = ServerRecord(
                address, engine.title, options.context_tokens, mark_of(server.pid), mark_of(os.getpid())
            )
            # A window takes its lock before it reads the record. So one that has read it is seen at this second look.
            while server.poll() is None and folder.is_wanted():
                folder.publish(record)
                while server.poll() is None and folder.is_wanted():
                    time.sleep(_SECONDS_WHILE_SERVING)
                folder.withdraw()
            return True
        finally:
            _kill(process)


def _address_if_ready(server: psutil.Process) -> str | None:
    """The system is asked for the port, so that no other program can stand in for the server."""
    with contextlib.suppress(psutil.Error, httpx.HTTPError):
        for process in (server, *server.children(recursive=True)):  # A program on the path may be a script.
            for connection in process.net_connections("tcp4"):
                if connection.status == psutil.CONN_LISTEN:
                    address = f"http://127.0.0.1:{connection.laddr[1]}"
                    if httpx.get(f"{address}/health", trust_env=False, verify=False).is_success:
                        return address
    return None


def _kill(server: psutil.Process) -> None:
    """It holds nothing worth saving, and a polite request would wait for a long prompt."""
    with contextlib.suppress(psutil.Error):
        for process in (*server.children(recursive=True), server):
            process.kill()


if __name__ == "__main__":
    job = json.load(sys.stdin)
    choices = [Engine(**each) for each in job["engines"]]
    sys.exit(0 if keep(ServerFolder(Path(job["folder"])), ServerOptions(**job["options"]), choices) else 1)
