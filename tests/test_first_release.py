"""All that release 592511a stored opens whole. It is reached only from outside, as an editor or a browser would.

`fixtures/release_1` was written by that release's own server, with a scripted model. Never write it anew.
"""

import json
import re

import httpx
import pytest

from tests.support.first_release import SavingEditor, unpack_first_release
from tests.support.lsp_client import running_server
from tests.support.model_server import calls, says
from tests.support.swarm import requests_of, swarm

FIRST_REQUEST = "Find where invoice totals are summed"


class Window:
    def __init__(self, client):
        self.call = client.call
        self.client = client

    def turn(self, session, message):
        result = self.call("kognisant/turn", {"message": message, "sessionId": session})
        assert result["status"] == "completed", result
        return result

    def output(self, command):
        return self.turn("chat", command)["text"]

    def transcript(self, session):
        return [
            (each["role"], each["text"]) for each in self.call("kognisant/session", {"sessionId": session})["entries"]
        ]


@pytest.fixture
def window(project, home, model):
    unpack_first_release(project, home)
    with running_server(project) as client:
        client.initialize([project], {"discover": [], "models": [{"name": "scripted", "base_url": model.url}]})
        SavingEditor(client, project)
        yield Window(client)
        notices = [event for event in client.params_of("kognisant/event") if event["type"] == "notice"]
    assert not [notice for notice in notices if re.search("damaged|newer", notice["text"])]
    assert not [*home.rglob("*.damaged*"), *project.rglob("*.damaged*")]


def new_lines(result):
    files = result["proposal"]["files"]
    return {file["path"]: [line for hunk in file["hunks"] for line in hunk["newLines"]] for file in files}


def test_sessions_are_listed_and_go_on_with_all_that_was_known(window, model):
    sessions = {each["id"] for each in window.call("kognisant/sessions", {})["sessions"]}
    assert sessions == {"chat", "accepted", "rejected", "pending", "stopped", "swarm"}
    assert window.transcript("chat") == [
        ("user", FIRST_REQUEST),
        ("tool", "Read cart.py"),
        ("tool", "Run git --version"),
        ("tool", "Remember Prices are whole cents."),
        ("assistant", "Invoice totals are summed in cart.py."),
    ]
    assert ("assistant", "I added count.") in window.transcript("accepted")
    assert "2. I will read it first." in window.output("/thinking")

    window.turn("chat", "Now round them")
    messages = model.requests[0]["messages"]
    called = [call["function"]["name"] for message in messages for call in message.get("tool_calls", ())]
    assert called == ["read_file", "run_command", "remember"]
    assert any("return sum(prices)" in message["content"] for message in messages if message["role"] == "tool")
    for known in ("Prices are whole cents.", "Prices are shown in euros.", "Do not add comments unless asked."):
        assert known in messages[0]["content"]
    assert window.transcript("chat")[5:] == [("user", "Now round them"), ("assistant", "Done.")]

    window.turn("new", "Print the invoice totals where they are summed")
    assert "Invoice totals are summed in cart.py." in json.dumps(model.requests[-1]), "the journal is recalled"


def test_accepts_are_undone_and_the_pending_proposal_is_accepted(window, project):
    window.turn("accepted", "/undo")
    assert (project / "cart.py").read_text() == "def total(prices):\n    return sum(prices)\n"
    assert "RATE = 21" in (project / "tax.py").read_text()
    window.turn("accepted", "/undo")
    assert "RATE = 19" in (project / "tax.py").read_text()

    [proposal] = window.call("kognisant/status", {})["proposals"]
    # That release did not record the other files that a check ran on, so its pass can no longer be vouched for.
    assert [(check["command"], check["passed"]) for check in proposal["checks"]] == [("git --version", None)]
    outcome = window.call("kognisant/apply", {"proposalId": proposal["id"]})
    assert outcome == {"applied": ["b53c6dded3"], "conflicts": []}
    assert (project / "stock.py").read_text() == "LOW = 5\n"


def test_stopped_turns_are_kept(window):
    assert new_lines(window.turn("stopped", "/keep")) == {"names.py": ["    return name.upper()"]}
    assert new_lines(window.turn("swarm", "/keep")) == {"shipping.py": ["FEE = 590"]}


def test_stopped_turns_go_on_from_where_they_stopped(window, model):
    model.will(calls("edit_file", path="names.py", old_text=".upper()", new_text=".upper().strip()"), says("Done."))
    assert new_lines(window.turn("stopped", "/retry")) == {"names.py": ["    return name.upper().strip()"]}
    sent = json.dumps(model.requests[0])
    assert "Make the label upper case and trim it" in sent and "def label(name):" in sent

    goal = "Set the coupon in coupons.py to 15"
    model.otherwise = swarm(work={goal: calls("edit_file", path="coupons.py", old_text="10", new_text="15")})
    assert new_lines(window.turn("swarm", "/retry")) == {"shipping.py": ["FEE = 590"], "coupons.py": ["PERCENT = 15"]}
    assert not requests_of(model, "planner")
    assert "Changed shipping.py." in json.dumps(requests_of(model, goal)[0])


def test_decisions_records_and_traces_are_shown(window):
    assert window.call("kognisant/status", {})["trusted"]
    assert "spare" in [each["name"] for each in window.call("kognisant/models", {})["models"]]
    assert "git --version" in window.output("/allowed")
    assert "Prices are whole cents." in window.output("/memory")
    assert "Do not add comments unless asked." in window.output("/learn")
    assert "Do not change `shipping.py` unless asked. (seen 2 times)" in window.output("/learn")
    assert "scripted: 7s/1f" in window.output("/health")
    window.client.answers["kognisant/approve"] = lambda _: {"decision": "always"}
    window.output("/jobs approve")
    assert "quarantined, 3 runs, 3 failed" in window.output("/jobs")

    address, token = re.search(r"(http://[\d.:]+)\S*#token=([\w-]+)", window.output("/inspector")).groups()
    with httpx.Client(
        base_url=address, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
    ) as page:

        def get(path):
            return page.get(f"/inspector/turns{path}").raise_for_status().json()

        keys = [turn["key"] for turn in get("")["turns"]]
        assert len(keys) == 8
        assert all(get(f"/{key}") and get(f"/{key}/steps/1") for key in keys)
        assert "Set the fee in shipping.py to 590" in json.dumps(get(f"/{keys[0]}"))
        last_step = json.dumps(get(f"/{keys[-1]}/steps/4"))
        assert FIRST_REQUEST in last_step and "Invoice totals are summed in cart.py." in last_step
