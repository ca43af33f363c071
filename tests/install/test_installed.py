import contextlib
import os
import re
import subprocess

import httpx
import pytest

from kognisant_lsp import __version__
from tests.install.conftest import ROOT, run
from tests.support.agent import TASK, edits
from tests.support.lsp_client import LspClient, wait_for

pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, program, project, model):
    """Nothing on a path leads to the checkout, nor to the tool's own environment."""
    (project / "a.txt").write_text("one\n")
    monkeypatch.chdir(project)
    monkeypatch.setenv("KOGNISANT_BASE_URL", model.url)
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@contextlib.contextmanager
def started(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_a_turn_on_the_command_line_ends_in_an_applied_patch(program, project, model):
    assert f"kognisant-lsp {__version__} on Python" in run(program, "doctor")
    model.will(edits("a.txt", "one", "two"))
    (project.parent / "fix.patch").write_text(run(program, "run", TASK))
    assert (project / "a.txt").read_text() == "one\n"
    run(program, "apply", "../fix.patch")
    assert (project / "a.txt").read_text() == "two\n"


def test_a_turn_in_an_editor_ends_in_a_workspace_edit(program, project, model):
    uri = (project / "a.txt").as_uri()
    model.will(edits("a.txt", "unsaved", "changed"))
    with started(program, "--stdio") as process:
        editor = LspClient(process.stdin, process.stdout)

        def apply_edit(_):
            changed = {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"text": "one\nchanged\n"}]}
            editor.notify("textDocument/didChange", changed)
            return {"applied": True}

        editor.answers["workspace/applyEdit"] = apply_edit
        editor.initialize([project], {})
        document = {"uri": uri, "languageId": "text", "version": 1, "text": "one\nunsaved\n"}
        editor.notify("textDocument/didOpen", {"textDocument": document})
        proposal = editor.call("kognisant/turn", {"message": TASK})["proposal"]
        outcome = editor.call("kognisant/apply", {"proposalId": proposal["id"]})
        editor.hang_up()
    assert (len(outcome["applied"]), outcome["conflicts"]) == (1, [])
    second_line = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}}
    (sent,) = editor.params_of("workspace/applyEdit")
    assert sent["edit"] == {"changes": {uri: [{"range": second_line, "newText": "changed\n"}]}}


def test_a_pipeline_runs_and_the_inspector_shows_its_turn(program, project, model):
    (project / ".kognisant" / "pipelines").mkdir(parents=True)
    (project / ".kognisant" / "pipelines" / "p.sov").write_text('pipeline fix { print(6 * 7)\n agent("Edit a.txt.") }')
    run(program, "run", "/trust")
    model.will(edits("a.txt", "one", "two"))
    with started(program, "serve", "--port", "0") as process:
        address, token = re.fullmatch(r"(.*)/#token=(\w+)\s*", process.stdout.readline().decode()).groups()
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60) as client:
            assert client.post("/engine/run", json={"name": "fix"}).json()["output"] == "42\n"
            assert wait_for(lambda: client.get("/inspector/turns").json()["turns"])[0]["is_background"]
            for file in (ROOT / "kognisant_lsp" / "web" / "page").iterdir():
                assert client.get("/" + file.name.removesuffix("index.html")).content == file.read_bytes()
