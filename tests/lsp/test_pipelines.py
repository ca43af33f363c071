"""Pipelines through the real server's process: saves, diagnostics, and proposals that wait."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from kognisant_lsp.core.automation.offers import source_of
from kognisant_lsp.core.storage.trust import TrustStore
from kognisant_lsp.lsp.names import DECIDE
from tests.editors.plain_neovim import manual_settings, running_neovim
from tests.editors.plain_support import Gate, environment, new_project
from tests.support.agent import edits
from tests.support.lsp_client import SERVER, running_server, wait_for
from tests.support.model_server import says
from tests.support.pipelines import approve_pipelines

READY = '// @every("1h")\npipeline ready { print("loaded") }\n'


def write_pipeline(project, source):
    (project / ".kognisant/pipelines").mkdir(parents=True, exist_ok=True)
    (project / ".kognisant/pipelines/p.sov").write_text(source)
    approve_pipelines(Path(os.environ["KOGNISANT_HOME"]), project)


def settings(model):
    return {"models": [{"name": "scripted", "base_url": model.url}], "trusted": True, "tick_seconds": 0.05}


def messages(client, words):
    return [each for each in client.params_of("window/showMessage") if words in each["message"]]


def test_a_plain_editor_is_told_that_a_proposal_waits_and_is_shown_nothing(project, model):
    write_pipeline(project, READY + '// @on("file_saved")\npipeline fix { agent("Fix " + sov_event()["path"]) }\n')
    (project / "a.txt").write_text("one\n")
    model.will(edits("a.txt", "one", "two"), says("Done."))
    document = {"uri": (project / "a.txt").as_uri()}
    with running_server(project) as client:
        offered = client.initialize([project], settings(model), plugin=False, window={"workDoneProgress": True})
        assert "save" in offered["capabilities"]["textDocumentSync"]
        wait_for(lambda: messages(client, "loaded"))
        client.notify("textDocument/didSave", {"textDocument": document})
        wait_for(lambda: messages(client, "A proposal waits"))
        start = {"line": 0, "character": 0}
        asked = {"textDocument": document, "range": {"start": start, "end": start}, "context": {"diagnostics": []}}
        assert client.call("textDocument/codeAction", asked)[0]["title"].endswith("(a.txt, +1 -1) from fix")
        assert [each["method"] for each in client.received] == ["window/showMessage"] * 2


def test_a_plain_editor_shows_a_new_pipeline_only_when_asked_to(project, model):
    write_pipeline(project, "")
    (project / ".kognisant/pipelines/p.sov").write_text(READY)
    start = {"line": 0, "character": 0}
    document = {"uri": (project / "a.txt").as_uri()}
    asked = {"textDocument": document, "range": {"start": start, "end": start}, "context": {"diagnostics": []}}
    (project / "a.txt").write_text("one\n")
    with running_server(project) as client:
        client.initialize([project], settings(model), plugin=False)
        wait_for(lambda: messages(client, "pipeline waits"))
        assert [each["method"] for each in client.received] == ["window/showMessage"]
        for offered, then in ((["Review"], "Waiting for you"), (["Allow:", "Deny:"], "loaded")):
            actions = client.call("textDocument/codeAction", asked)
            commands = [each["command"] for each in actions if each["command"]["command"] == DECIDE]
            assert [each["title"].split()[0] for each in commands] == offered
            client.call("workspace/executeCommand", commands[0])
            wait_for(lambda then=then: messages(client, then))


def test_an_open_pipeline_gets_its_compile_error_as_a_diagnostic(project, model):
    uri = (project / "p.sov").as_uri()
    with running_server(project) as client:
        client.initialize([project], settings(model))

        def published(count):
            wait_for(lambda: len(client.params_of("textDocument/publishDiagnostics")) >= count)
            return client.params_of("textDocument/publishDiagnostics")[count - 1]

        def change(version, text):
            params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]}
            client.notify("textDocument/didChange", params)

        text = 'pipeline p {\r\n  print("😀", nobody)\r\n}\r\n'
        client.notify(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "", "version": 1, "text": text}}
        )
        (diagnostic,) = published(1)["diagnostics"]
        assert diagnostic["range"] == {"start": {"line": 1, "character": 14}, "end": {"line": 1, "character": 20}}
        assert "nobody" in diagnostic["message"]
        change(2, "pipeline p {\n")
        assert published(2)["diagnostics"][0]["range"]["start"]["line"] == 0
        change(3, "pipeline p {\n}\n")
        assert published(3) == {"uri": uri, "version": 3, "diagnostics": []}
        client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        assert published(4)["diagnostics"] == []


def test_a_second_server_takes_over_from_one_that_was_killed(project, model):
    write_pipeline(project, READY)
    with running_server(project) as first, running_server(project) as second:
        first.initialize([project], settings(model), plugin=False)
        wait_for(lambda: messages(first, "loaded"))
        second.initialize([project], settings(model), plugin=False)
        wait_for(lambda: second.call("kognisant/status", {})["metrics"]["tick_count"] > 2)
        assert second.call("kognisant/status", {})["metrics"]["reflexes_fired"] == 0
        first.process.kill()
        wait_for(lambda: messages(second, "loaded"))


def test_a_run_from_the_terminal_starts_no_pipeline(project, model, home):
    write_pipeline(project, READY)
    (home / "config.toml").write_text(f'[[models]]\nname = "scripted"\nbase_url = "{model.url}"\n')
    TrustStore(home, print).set(project, True)
    done = subprocess.run([*SERVER, "run", "hi"], cwd=project, capture_output=True, text=True, check=True)
    assert "loaded" not in done.stdout + done.stderr and not (home / "automation").exists()


def test_the_service_loads_neither_the_parser_nor_the_sandbox():
    program = "import sys, kognisant_lsp.lsp.service; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"lark", "pydantic_monty", "tree_sitter"}.intersection(loaded)


# pynvim leaves its child's transport to the garbage collector.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_in_real_neovim_a_fix_waits_while_the_user_types_on(tmp_path, model, home):
    project, gate = new_project(tmp_path), Gate()
    write_pipeline(project, READY + source_of("keep_green", "grep -q 'total = 2' a.py"))
    (home / "config.toml").write_text('tick_seconds = 0.05\nsandbox = "bare_copy"\n')
    TrustStore(home, print).set(project, True)
    model.will(gate.before(edits("a.py", "total = 3", "total = 2")), says("Done."))
    with running_neovim(project, environment(tmp_path, model), manual_settings()) as vim:
        vim.open("a.py", "total = 2\n\n\nname = 1\n")
        vim.hears("loaded")
        vim.command("silent write")
        vim.hears("/jobs allow 1")
        vim.choose("Let keep_green run")
        vim.hears("Done.")
        vim.until(lambda: vim.windows_on(r"answer"))
        vim.command("buffer a.py | only")
        vim.type("gg$r3:silent write<CR>")
        assert gate.reached.wait(60)
        vim.type("Gomore = 4<Esc>")
        gate.opened.set()
        vim.hears("A proposal waits")
        assert len(vim.nvim.windows) == 1 and vim.nvim.current.window.cursor[0] == 5
        vim.accept()
        assert vim.saved("a.py") == "total = 2\n\n\nname = 1\nmore = 4\n"
