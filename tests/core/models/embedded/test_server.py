import asyncio
import http.server
import json
import os
import re
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded import native_build
from kognisant_lsp.core.models.embedded import server as embedded
from kognisant_lsp.core.models.embedded.catalogue import TINY
from kognisant_lsp.core.models.embedded.description import describe
from kognisant_lsp.core.models.embedded.engines import WHEEL, Engine
from kognisant_lsp.core.models.embedded.gguf_header import read_header
from kognisant_lsp.core.models.embedded.installation import PACKAGES
from kognisant_lsp.core.models.embedded.store import ModelStore
from tests.core.models.embedded.samples import User, gguf_bytes, processes_in, until
from tests.support.embedded import make_ready, require_extra, small_model_home

QUESTION = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0}


@pytest.fixture
def model_file():
    return ModelStore(small_model_home()).file(TINY)


def start(name, home, context_tokens=None):
    user = User()
    return embedded.start_embedded_server(
        str(name), home=home, context_tokens=context_tokens, consent=user.consent, report=user.report
    )


def client(engine):
    headers = {"Authorization": f"Bearer {engine.api_key}"}
    return httpx.AsyncClient(base_url=engine.base_url, headers=headers, trust_env=False, timeout=120)


async def test_a_freshly_converted_model_answers_only_with_the_key(home, capfd):
    small_model_home()
    make_ready(home)
    capfd.readouterr()
    engine = await start(TINY.name.lower(), home)
    try:
        async with client(engine) as session:
            reply = await session.post("chat/completions", json=QUESTION | {"max_tokens": 16})
            assert "Paris" in reply.json()["choices"][0]["message"]["content"]

            root = engine.base_url.removesuffix("/v1")
            properties = (
                await session.get(f"{root}/props", headers={"Origin": "https://elsewhere.example"})
            ).raise_for_status()
            assert properties.json()["total_slots"] == 1
            assert properties.json()["default_generation_settings"]["n_ctx"] == engine.context_tokens == 8192
            assert not properties.headers.get("Access-Control-Allow-Origin")
            assert (await session.get(f"{root}/")).status_code == 404

            del session.headers["Authorization"]
            assert (await session.post("chat/completions", json=QUESTION)).status_code == 401

        assert engine.is_running()
        assert engine.base_url.startswith("http://127.0.0.1:")
        assert "too small for real work" in engine.warning
        visible = [repr(engine), *(f"{process.cmdline()} {process.environ()}" for process in processes_in(home))]
        assert len(visible) > 1
        assert engine.api_key not in " ".join(visible)
    finally:
        await engine.stop()
    assert not engine.is_running()
    await engine.stop()
    await until(lambda: not processes_in(home))
    log = ModelStore(home).log_file("server").read_text()
    assert "listening" in log
    assert engine.api_key not in log
    assert capfd.readouterr() == ("", "")


async def test_a_users_file_starts_from_a_project_whose_modules_are_not_imported(
    model_file, home, tmp_path, monkeypatch
):
    (tmp_path / "mine.gguf").symlink_to(model_file)
    (tmp_path / "xllamacpp.py").write_text("raise SystemExit(7)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", ".")
    engine = await start("~/mine.gguf", home, context_tokens=1024)
    try:
        assert (engine.name, engine.context_tokens, engine.warning) == ("mine", 1024, None)
        psutil.Process(engine.shared.record.server[0]).kill()
        await until(lambda: not engine.is_running())
    finally:
        await engine.stop()


@pytest.mark.parametrize(
    ("content", "report"),
    [
        (None, "no model or file named.*SmolLM3-3B"),
        (b"", "not a GGUF file"),
        (b"PK\x03\x04 a zip file", "not a GGUF file"),
        (gguf_bytes()[:40], "damaged"),
        (gguf_bytes(context_length=0), "not a language model"),
        (gguf_bytes(), "could not load.*embedded-server.log"),
    ],
    ids=["missing", "empty", "zip", "cut short", "no window", "no weights"],
)
async def test_a_bad_file_gets_one_sentence(home, tmp_path, content, report):
    require_extra()
    if content is not None:
        (tmp_path / "bad.gguf").write_bytes(content)
    with pytest.raises(ModelError, match=report):
        await start(tmp_path / "bad.gguf", home)


async def test_cancelling_the_start_ends_the_server(model_file, home):
    starting = asyncio.create_task(start(model_file, home))
    await until(lambda: len(processes_in(home)) == 2)
    starting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await starting
    await until(lambda: not processes_in(home))


PARENT = """
import asyncio, pathlib, sys
from kognisant_lsp.core.models.embedded.engines import WHEEL, ServerOptions
from kognisant_lsp.core.models.embedded.server_folder import ServerFolder
from kognisant_lsp.core.models.embedded.shared_server import join_server

async def main(file, log):
    async def plan():
        return ServerOptions(str(file), "m", 512), [WHEEL]
    server = await join_server(ServerFolder(log.parent / "running"), plan, log)
    await asyncio.Event().wait()

asyncio.run(main(*map(pathlib.Path, sys.argv[1:])))
"""


@pytest.mark.parametrize("moment", ["loading model", "listening"])
async def test_the_server_ends_when_its_window_is_killed(model_file, home, tmp_path, moment):
    if moment == "loading model":
        model_file = tmp_path / "never-arrives.gguf"
        os.mkfifo(model_file)  # Opening it blocks, so this load never ends by itself.
    log = ModelStore(home).log_file("server")
    with subprocess.Popen([sys.executable, "-c", PARENT, model_file, log]) as parent:
        try:
            await until(lambda: log.exists() and moment in log.read_text())
            assert len(processes_in(home)) == 2
        finally:
            parent.kill()
    await until(lambda: not processes_in(home))


async def test_windows_share_one_server_which_outlives_the_one_that_started_it(model_file, home):
    first, second = await asyncio.gather(start(model_file, home), start(model_file, home))
    third = await start(model_file, home)
    try:
        assert first.base_url == second.base_url == third.base_url
        await until(lambda: len(processes_in(home)) == 2)
        assert all(each.stat().st_mode & 0o077 == 0 for each in home.glob("engines/v1/running/*/key"))
        await first.stop()
        await second.stop()
        await asyncio.sleep(0.6)
        async with client(third) as session:
            assert (await session.post("chat/completions", json=QUESTION | {"max_tokens": 1})).is_success
    finally:
        await asyncio.gather(first.stop(), second.stop(), third.stop())
    await until(lambda: not processes_in(home))


def install_program(home, body):
    """A stand-in for `llama-server` that takes its flags, and serves with the wheel."""
    program = ModelStore(home).built_engine
    program.parent.mkdir(parents=True)
    program.write_text(
        f"#!{sys.executable}\nimport sys\nif len(sys.argv) == 2: sys.exit(print('--jinja --cache-ram'))\n{body}"
    )
    program.chmod(0o755)
    return Engine("the build for this processor", str(program))


SERVES = """
import os, pathlib, threading
from kognisant_lsp.core.models.embedded.engines import ServerOptions
from kognisant_lsp.core.models.embedded.wheel_server import serve
flag = lambda name: sys.argv[sys.argv.index(name) + 1]
assert flag("--host") == "127.0.0.1" and "--no-webui" not in sys.argv and "LLAMA_ARG_TOOLS" not in os.environ
server = serve(ServerOptions(flag("--model"), "m", int(flag("--ctx-size"))), pathlib.Path(flag("--api-key-file")))
threading.Event().wait()
"""


@pytest.mark.parametrize(("body", "used"), [(SERVES, "the build for this processor"), ("sys.exit(1)", WHEEL.title)])
async def test_the_engine_that_measured_fastest_serves_unless_it_cannot(model_file, home, monkeypatch, body, used):
    monkeypatch.setenv("LLAMA_ARG_TOOLS", "all")
    program = install_program(home, body)
    speeds = {WHEEL.identity: {"prompt": 50, "reply": 20}, program.identity: {"prompt": 150, "reply": 30}}
    ModelStore(home).speeds_file.write_text(json.dumps(speeds))
    engine = await start(model_file, home)
    try:
        assert engine.shared.record.engine == used
        async with client(engine) as session:
            assert (await session.post("chat/completions", json=QUESTION | {"max_tokens": 1})).is_success
    finally:
        await engine.stop()
    await until(lambda: not processes_in(home))


async def test_engines_are_measured_with_no_model_and_described(model_file, home):
    install_program(home, "sys.exit(1)")
    offer, used, other = await describe(home, measures_anew=True)
    assert offer.startswith("Embedded model: would ask to download ")
    assert re.fullmatch(r"Engine: the xllamacpp package, which reads about \d+ tokens a second, and writes \d+", used)
    assert other == "Not used: the build for this processor, which does not run"
    stored = ModelStore(home).speeds_file.read_bytes()
    assert (await describe(home, "qwen3-4b"))[0].startswith("Embedded model: would ask to download Qwen3-4B (2.5 GB")
    assert (await describe(home, str(model_file)))[0] == f"Embedded model: {TINY.name} is ready (145 MB, {model_file})"
    assert ModelStore(home).speeds_file.read_bytes() == stored
    with pytest.raises(ModelError, match="no model or file named gpt"):
        await describe(home, "gpt")


def test_a_source_that_is_not_the_published_one_is_not_built(home, tmp_path):
    (page := tmp_path / "xllamacpp").mkdir()
    (page / "index.html").write_text(f'<a href="../{native_build.SOURCE}#sha256=1">source</a>')
    (tmp_path / native_build.SOURCE).write_text("something else")
    (tmp_path / "cmake").touch(0o755)
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as index:
        threading.Thread(target=index.serve_forever, args=[0.02], daemon=True).start()
        environ = {"PATH": str(tmp_path), "PIP_INDEX_URL": f"http://127.0.0.1:{index.server_port}"}
        with pytest.raises(ModelError, match="not the published file"):
            native_build.build_engine(ModelStore(home), environ, print)
        index.shutdown()
    assert native_build.SOURCE_SHA256 in (Path(__file__).parents[4] / "requirements.lock").read_text()


def test_the_header_gives_the_trained_window_and_the_cost_of_a_token(model_file):
    header = read_header(model_file)
    layers, key_value_heads, head_size = 30, 3, 64
    assert (header.trained_tokens, header.cache_bytes_per_token) == (8192, layers * key_value_heads * head_size * 4)


async def test_without_the_extra_it_says_what_to_type(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ModelError, match=r'pip install "\.\[local\]"'):
        await start("auto", home)


def test_importing_the_engine_loads_nothing_of_the_extra():
    script = f"import sys, {embedded.__name__}; print(sorted(set({PACKAGES}) & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
