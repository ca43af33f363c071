"""A real Ollama of the test's own, serving a model that is small enough for CI."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from tests.support.availability import unavailable

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2:latest"
# Kept between runs, so that the model is imported once.
MODELS = Path(__file__).parents[2] / ".tools" / "ollama-models"
MODELFILE = '''FROM {folder}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@contextlib.contextmanager
def real_ollama():
    """Yields the base URL and the model's name."""
    if not shutil.which("ollama"):
        unavailable("ollama is not on PATH")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("wb") as log:
        home = Path(folder)
        environ = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": str(MODELS),
            "OLLAMA_NOPRUNE": "1",  # Another test's Ollama may be in the middle of the import.
        }
        server = subprocess.Popen(["ollama", "serve"], env=environ, stdout=log, stderr=log)
        try:
            _wait_for(port, server, home / "log")
            _import_model_once(home, environ)
            yield f"http://127.0.0.1:{port}", MODEL
        finally:
            _stop(server)


def _wait_for(port, server, log):
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return
        time.sleep(0.05)
    pytest.fail(f"ollama did not start:\n{log.read_text()}")


def _import_model_once(home, environ):
    imported = MODELS / "imported"
    with FileLock(MODELS / "lock"):
        if not imported.exists() or imported.read_text() != REPOSITORY + MODELFILE:
            _import_model(home, environ)
            imported.write_text(REPOSITORY + MODELFILE)


def _import_model(home, environ):
    from huggingface_hub import snapshot_download

    files = ["config.json", "model.safetensors", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"]
    snapshot = Path(snapshot_download(REPOSITORY, allow_patterns=files))
    # Copied, because the snapshot is made of links that lead out of it, and Ollama refuses those.
    weights = home / "weights"
    weights.mkdir()
    for name in files:
        shutil.copy(snapshot / name, weights)
    (home / "Modelfile").write_text(MODELFILE.format(folder=weights))
    done = subprocess.run(["ollama", "create", MODEL], cwd=home, env=environ, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr[-1000:]


def _stop(server):
    with contextlib.suppress(psutil.NoSuchProcess):
        runners = psutil.Process(server.pid).children(recursive=True)
        server.kill()
        for runner in runners:
            runner.kill()
    server.wait()
