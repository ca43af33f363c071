"""`serve` and `/inspector`, in the real process."""

import contextlib
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests.cli.test_run import cli
from tests.support.agent import edits
from tests.support.lsp_client import SERVER, running_server

PIPELINES = 'pipeline fix { agent("Edit a.txt to fix it.") }\npipeline spin { print("spinning")\n while true { 1 } }\n'


@pytest.fixture(autouse=True)
def prepared(monkeypatch, project, model):
    (project / ".kognisant" / "pipelines").mkdir(parents=True)
    (project / ".kognisant" / "pipelines" / "p.sov").write_text(PIPELINES)
    (project / "a.txt").write_text("one\n")
    monkeypatch.chdir(project)
    monkeypatch.setenv("KOGNISANT_BASE_URL", model.root)


def client_for(text):
    address, token = re.search(r"(http://127\.0\.0\.1:\d+)/#token=(\w+)", text).groups()
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=address, headers=headers, trust_env=False, verify=False, timeout=60)


@contextlib.contextmanager
def serving():
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SERVER, "serve", "--port", "0"], text=True, **pipes) as process:
        try:
            with client_for(process.stdout.readline()) as client:
                yield process, client
        finally:
            process.kill()


def line_with(process, word):
    return next(line for line in process.stderr if word in line)


def test_an_untrusted_project_is_served_but_runs_nothing():
    with serving() as (process, client):
        assert client.post("/engine/run", json={"name": "fix"}).status_code == 403
        assert client.get("/engine/status").json()["active"]
        process.send_signal(signal.SIGINT)
        output, said = process.communicate(timeout=60)
        assert (process.returncode, output) == (0, "") and "not trusted" in said and "Traceback" not in said
        assert client.headers["Authorization"].split()[1] not in said


def test_a_background_proposal_outlives_the_server_and_a_run_does_not_hold_up_its_end(model, project):
    assert cli("run", "/trust").returncode == 0
    model.will(edits("a.txt", "one", "two"))
    with serving() as (process, client):
        assert client.post("/engine/run", json={"name": "fix"}).status_code == 200
        command = line_with(process, "prints its patch").partition("kognisant-lsp ")[2].split()
        assert client.get("/inspector/turns").json()["turns"][0]["is_background"]
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as pending:
            head = f"Host: localhost\r\nAuthorization: {client.headers['Authorization']}\r\nContent-Length: 16"
            pending.sendall(f'POST /engine/run HTTP/1.1\r\n{head}\r\n\r\n{{"name": "spin"}}'.encode())
            line_with(process, "spinning")
            process.send_signal(signal.SIGTERM)
            assert pending.recv(100).startswith(b"HTTP/1.1 422")
        assert process.wait(60) == 0 and "Traceback" not in process.stderr.read()
    assert (project / "a.txt").read_text() == "one\n"
    assert "-one\n+two\n" in cli(*command).stdout


def test_a_taken_or_impossible_port_is_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("serve", "--port", str(port))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and f"{port} of" in done.stderr
    assert "is taken" in done.stderr and cli("serve", "--port", "70000").returncode == 2


def test_the_language_server_serves_the_inspector_until_it_is_off_or_ends(project, home):
    with running_server(project) as editor:
        editor.initialize([project], {})

        def say(message):
            return editor.call("kognisant/turn", {"message": message, "sessionId": "s"})["text"]

        assert "/inspector" in say("/help")
        with client_for(first := say("/inspector")) as client:
            say("hi")
            assert say("/inspector") == first
            assert [each["title"] for each in client.get("/inspector/turns").json()["turns"]] == ["hi"]
            token = client.headers["Authorization"].split()[1].encode()
            stored = [path for folder in (home, project) for path in folder.rglob("*") if path.is_file()]
            assert not any(token in path.read_bytes() for path in stored)
            say("/inspector off")
            with pytest.raises(httpx.TransportError):
                client.get("/engine/status")
        with client_for(say("/inspector")) as client:
            assert client.get("/engine/status").status_code == 200
            editor.call("shutdown", None)
            with pytest.raises(httpx.TransportError):
                client.get("/engine/status")
        editor.notify("exit", None)
        assert editor.process.wait(60) == 0


def test_registering_the_command_loads_no_web_server():
    program = "import sys, kognisant_lsp.cli.main, kognisant_lsp.web.command; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"starlette", "uvicorn"} & set(loaded)
