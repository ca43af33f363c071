import asyncio
import os
import subprocess
import sys

import httpx
import pytest

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded import server as embedded
from kognisant_lsp.core.models.embedded.catalogue import TINY
from kognisant_lsp.core.models.embedded.gguf_header import read_header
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
        async with client(engine) as http:
            reply = await http.post("chat/completions", json=QUESTION | {"max_tokens": 16})
            assert "Paris" in reply.json()["choices"][0]["message"]["content"]

            root = engine.base_url.removesuffix("/v1")
            properties = (
                await http.get(f"{root}/props", headers={"Origin": "https://elsewhere.example"})
            ).raise_for_status()
            assert properties.json()["total_slots"] == 1
            assert properties.json()["default_generation_settings"]["n_ctx"] == engine.context_tokens == 8192
            assert not properties.headers.get("Access-Control-Allow-Origin")
            assert (await http.get(f"{root}/")).status_code == 404

            del http.headers["Authorization"]
            assert (await http.post("chat/completions", json=QUESTION)).status_code == 401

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
        engine._child.process.kill()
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
from kognisant_lsp.core.models.embedded.child import ChildProcess

async def main(file, log):
    job = {"file": file, "name": "m", "api_key": "k", "context_tokens": 512, "prompt_cache_bytes": 0, "log": log}
    job["sampling"] = {}
    child = await ChildProcess.start("server_child", job, pathlib.Path(log))
    await asyncio.Event().wait()

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.mark.parametrize("moment", ["loading model", "listening"])
async def test_the_server_ends_when_its_parent_is_killed(model_file, home, tmp_path, moment):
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


def test_the_header_gives_the_trained_window_and_the_cost_of_a_token(model_file):
    header = read_header(model_file)
    layers, key_value_heads, head_size = 30, 3, 64
    assert (header.trained_tokens, header.cache_bytes_per_token) == (8192, layers * key_value_heads * head_size * 4)


def test_describe(model_file, home):
    assert embedded.describe(home, "qwen3-4b").startswith("would ask to download Qwen3-4B (2.5 GB")
    assert embedded.describe(home).startswith("would ask to download ")
    assert embedded.describe(small_model_home(), TINY.name).endswith("too small for real work")
    assert embedded.describe(home, str(model_file)) == f"{TINY.name} is ready (145 MB, {model_file})"
    assert "no model or file named gpt" in embedded.describe(home, "gpt")


async def test_without_the_extra_it_says_what_to_type(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert not embedded.is_installed()
    assert 'pip install ".[local]"' in embedded.describe(home)
    with pytest.raises(ModelError, match=r'pip install "\.\[local\]"'):
        await start("auto", home)


def test_importing_the_engine_loads_nothing_of_the_extra():
    script = f"import sys, {embedded.__name__} as engine; print(sorted(set(engine.PACKAGES) & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
