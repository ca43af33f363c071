"""Past each stated limit the real server refuses, within a cap on its memory, and goes on."""

import itertools
import sys

import pytest

from kognisant_lsp.core.base.stdio import MOST_MESSAGE_BYTES
from kognisant_lsp.core.base.turns import MOST_MESSAGE_CHARACTERS
from kognisant_lsp.core.models.decoding.lines import MAX_LINE_BYTES
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES
from kognisant_lsp.core.workspace.draft import MOST_HUNKS
from tests.support.agent import TASK, edits
from tests.support.lsp_client import running_server
from tests.support.model_server import calls

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps another process's memory")
MEMORY_CAP = 400_000_000
ROW = "x" * 39 + "\n"


@pytest.fixture
def client(project, model):
    import resource

    with running_server(project) as made:
        resource.prlimit(made.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        settings = {"name": "scripted", "base_url": model.url, "tool_protocol": "native", "context_tokens": 32_000}
        made.initialize([project], {"models": [settings]})
        yield made
        (project / "small.txt").write_text("one\n")
        model.will(edits("small.txt", "one", "two"))
        after = made.call("kognisant/turn", {"message": TASK, "sessionId": "afterwards"})
        assert after["proposal"]["line"] == "small.txt, +1 -1"


def work(client, model, *replies):
    """The turn's result, and what the model was told of its last call."""
    model.will(*replies)
    result = client.call("kognisant/turn", {"message": TASK})
    assert result["status"] == "completed", result["error"]
    return result, model.requests[-1]["messages"][-1]["content"]


def test_a_file(client, model, project):
    with (project / "huge.txt").open("wb") as file:
        file.truncate(10 * MEMORY_CAP)
    document = {"uri": (project / "open.txt").as_uri(), "languageId": "", "version": 1, "text": ROW * 500_000}
    client.notify("textDocument/didOpen", {"textDocument": document})
    for call in (calls("read_file", path="huge.txt"), edits("open.txt", "x", "y")):
        result, told = work(client, model, call)
        assert "limit of 5 MB" in told and result["proposal"] is None


def test_a_file_at_the_limit(client, model, project):
    (project / "full.txt").write_text("first".ljust(39) + "\n" + ROW * (MOST_FILE_BYTES // len(ROW) - 1))
    result, told = work(client, model, edits("full.txt", "first", "longer"))
    assert "limit of 5 MB" in told and result["proposal"] is None
    assert work(client, model, edits("full.txt", "first", "short"))[0]["proposal"]["line"] == "full.txt, +1 -1"


def test_a_file_that_one_call_would_multiply(client, model, project):
    (project / "a.txt").write_text("a\n" * 20_000)
    long_line = " ".join(map(str, range(20_000)))
    call = calls("edit_file", path="a.txt", old_text="a", new_text=long_line, replace_all=True)
    assert "limit of 5 MB" in work(client, model, call)[1]


def test_a_message(client):
    for size in (MOST_MESSAGE_BYTES + 1, MEMORY_CAP + 1):
        client.send_bytes(bytes(size))
        assert "over 64,000,000 bytes" in client.response(None)["error"]["message"]
    for size in (MOST_MESSAGE_CHARACTERS + 1, MOST_MESSAGE_BYTES - 1000):
        error = client.response(client.begin("kognisant/turn", {"message": "x" * size}))["error"]
        assert "limit of 1,000,000 characters" in error["message"]


@pytest.mark.parametrize("piece", [b"x" * 65_536, b"\ndata: " + b"x" * 65_536], ids=["one line", "one event"])
def test_a_stream_line_that_never_ends(client, model, piece):
    model.will(itertools.chain([b'data: {"choices": "'], itertools.repeat(piece)))
    result = client.call("kognisant/turn", {"message": TASK})
    assert result["status"] == "failed" and "not a chat stream that can be read" in result["error"]
    assert f"more than {MAX_LINE_BYTES:,}" in client.call("kognisant/turn", {"message": "/log"})["text"]


def test_hunks(client, model, project):
    (project / "a.txt").write_text("".join(f"row {number}\nold\n" for number in range(MOST_HUNKS)))
    (project / "b.txt").write_text("one\n")
    to_the_limit = calls("edit_file", path="a.txt", old_text="old", new_text="new", replace_all=True)
    result, told = work(client, model, to_the_limit, edits("b.txt", "one", "two"))
    assert "20,001 hunks, over a proposal's limit of 20,000" in told
    client.answers["workspace/applyEdit"] = lambda _: {"applied": True}
    assert len(client.call("kognisant/apply", {"proposalId": result["proposal"]["id"]})["applied"]) == MOST_HUNKS
