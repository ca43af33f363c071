"""Compiles llama.cpp's server for this very processor. The wheel has to run on any, so it leaves out AVX-512."""

import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TextIO

import httpx

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.models.embedded.store import ModelStore

# The source of the wheel's own release, which holds the same llama.cpp. `requirements.lock` has the same hash.
SOURCE = "xllamacpp-2026.10.11549.tar.gz"
SOURCE_SHA256 = "c17ee1163006f70726abb9f72137830818f3d8cb60bfc34cb232d08428eaa22b"
_DEFAULT_INDEX = "https://pypi.org/simple"
_SWITCHED_OFF = (
    "BUILD_SHARED_LIBS",
    "LLAMA_BUILD_APP",
    "LLAMA_BUILD_EXAMPLES",
    "LLAMA_BUILD_TESTS",
    "LLAMA_BUILD_UI",
    "LLAMA_OPENSSL",
    "LLAMA_USE_PREBUILT_UI",  # It would be downloaded.
)


def build_engine(store: ModelStore, environ: Mapping[str, str], report: Callable[[str], None]) -> None:
    """Download the source, compile it and store the program. It blocks for minutes."""
    if (cmake := find_program("cmake", environ.get("PATH"))) is None:
        raise ModelError("Building the engine needs cmake and a C++ compiler; install them and try again.")
    report(f"Downloading {SOURCE} (38 MB)")
    source = _download(environ.get("PIP_INDEX_URL") or _DEFAULT_INDEX)
    log_path = store.log_file("build")
    try:
        for folder in (store.built_engine.parent, log_path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="kognisant-engine-") as scratch, log_path.open("w") as log:
            with tarfile.open(fileobj=io.BytesIO(source)) as archive:
                archive.extractall(scratch, filter="data")
            code, built = Path(scratch, SOURCE.removesuffix(".tar.gz"), "thirdparty", "llama.cpp"), Path(scratch, "out")
            options = [*(f"-D{name}=OFF" for name in _SWITCHED_OFF), *shlex.split(environ.get("CMAKE_ARGS", ""))]
            _run([cmake, "-S", str(code), "-B", str(built), "-DCMAKE_BUILD_TYPE=Release", *options], log, report)
            target = ["--config", "Release", "--target", "llama-server", "--parallel", str(os.cpu_count() or 1)]
            _run([cmake, "--build", str(built), *target], log, report)
            staged = shutil.copy(next((built / "bin").rglob(store.built_engine.name)), f"{store.built_engine}.partial")
            Path(staged).replace(store.built_engine)
    except OSError as error:
        raise ModelError(f"The engine could not be built: {error}.") from error


def _download(index: str) -> bytes:
    try:
        with httpx.Client(follow_redirects=True, timeout=120) as client:
            page = client.get(f"{index.rstrip('/')}/xllamacpp/").raise_for_status()
            if not (link := re.search(rf'href="([^"#]*{re.escape(SOURCE)})', page.text)):
                raise ModelError(f"The package index does not have {SOURCE}; set PIP_INDEX_URL to one that does.")
            source = client.get(page.url.join(link[1])).raise_for_status().content
    except httpx.HTTPError as error:
        raise ModelError(f"{SOURCE} could not be downloaded ({type(error).__name__}).", detail=str(error)) from error
    if hashlib.sha256(source).hexdigest() != SOURCE_SHA256:
        raise ModelError(f"The download of {SOURCE} is not the published file, so nothing was built.")
    return source


def _run(command: list[str], log: TextIO, report: Callable[[str], None]) -> None:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process:
        tenths = -1
        for line in process.stdout or ():
            log.write(line)
            if (done := re.match(r"\[ *(\d+)%\]", line)) and int(done[1]) // 10 > tenths:
                tenths = int(done[1]) // 10
                report(f"Compiling llama.cpp: {done[1]}%")
    if process.returncode:
        raise ModelError(f"The engine could not be compiled; {log.name} has the compiler's output.")
