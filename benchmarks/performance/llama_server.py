"""llama.cpp's server with its own defaults, in a process that ends with its standard input."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import httpx
import xllamacpp

_WINDOW = 16_384


@contextlib.contextmanager
def running_llama(file: Path, log: Path, template: str = "") -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", __name__, str(file), template]
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        address = next(line for line in process.stdout or () if line.startswith("http://")).strip()
        try:
            with client_for(address) as client:
                yield client
        finally:
            process.kill()


def client_for(address: str, key: str | None = None) -> httpx.Client:
    """Make a client that keeps no connection open, since llama.cpp may close one just as it is used again."""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=address, headers=headers, timeout=600, trust_env=False, limits=limits)


def _serve(file: str, template: str) -> None:
    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.n_parallel = file, _WINDOW, 1
    params.hostnames, params.port, params.ui, params.endpoint_metrics = ["127.0.0.1"], 0, False, True
    params.use_jinja, params.chat_template = True, template
    params.cache_ram_mib = 0  # So that one other prompt makes the cache cold.
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
