"""Checks, the swarm and pipelines. The tests share one window, and each works on files of its own."""

import re
import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.core.workspace.project import write_files
from tests.editors.vscode.code_server import until
from tests.editors.vscode.replies import Gate, code, edits
from tests.support.model_server import ModelServer, call_delta, calls, event, says, streams
from tests.support.swarm import plans, swarm

pytestmark = pytest.mark.xdist_group("vscode")
PRICES = "def net(price):\n    return price - 1\n"
PIPELINE = """// @on("file_saved")
pipeline mend {
  let text = read("notes.txt") // As saved.
  if text.contains("wrong") { agent("Mend " + text) }
}
"""
FILES = {
    "prices.py": PRICES,
    "test_prices.py": (
        "import unittest\nfrom prices import net\n\n\nclass T(unittest.TestCase):\n"
        "    def test_net(self):\n        self.assertEqual(net(5), 5)\n"
    ),
    "a.txt": "#\none\n",
    "b.txt": "two\n",
    "c.txt": "three\n",
    "notes.txt": "\n",
    ".kognisant/pipelines/mend.sov": PIPELINE,
}


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server
    assert not server.faults


@pytest.fixture(scope="module")
def shared_window(editor, model, tmp_path_factory):
    project = tmp_path_factory.mktemp("shop")
    write_files(project, FILES)
    settings = {
        "kognisant.models": [{"name": model.name, "base_url": model.url, "slots": 2}],
        "kognisant.tick_seconds": 1,
        "kognisant.ask_before_commands": True,
    }
    with editor.window(project, settings, size=(1400, 1000)) as window:
        question = window.chat.locator(".card.approval", has_text="mend.sov is new or changed")
        expect(question.get_by_role("button")).to_have_text(["Allow", "Deny"], timeout=60_000)
        question.get_by_role("button", name="Allow").click()
        window.wait_until_idle()
        yield window


@pytest.fixture
def window(shared_window, model, tmp_path):
    model.will()
    model.otherwise = says("Done.")
    yield shared_window
    shared_window.page.screenshot(path=tmp_path / "window.png")


def once_allowed(window, outcome):
    """A machine with no sandbox asks before it runs a check."""
    allow = window.chat.get_by_role("button", name="Allow")

    def has_come():
        if allow.is_visible():
            allow.click()
            expect(allow).to_have_count(0)
        return outcome.is_visible()

    until(has_come, outcome, seconds=90)


def test_a_pipeline_s_fix_waits_without_the_focus_and_is_accepted_or_withdrawn(window, model, tmp_path):
    waiting = window.page.locator('[id="kognisant.kognisant.kognisant.waiting"]')
    model.will(edits(("notes.txt", "wrong", "right")), says("Mended."))
    window.open("notes.txt")
    window.type("wrong")
    window.press("Control+s")
    expect(waiting).to_have_text(re.compile("1 proposal waiting"))
    expect(window.active_tab.locator("[class*=monaco-decoration-itemBadge]")).to_be_visible()
    window.page.screenshot(path=tmp_path / "waiting.png")
    # The keys that decide on the user's own proposals keep their usual meaning.
    window.press("Control+Shift+Enter")
    window.type("mine")
    window.expect_buffer("notes.txt", "mine\nwrong\n")
    waiting.click()
    expect(window.page.locator(".codelens-decoration", has_text="Pipeline: mend")).to_be_visible()
    window.lenses("Accept").click()
    expect(waiting).to_be_hidden()
    window.expect_buffer("notes.txt", "mine\nright\n")

    model.will(edits(("notes.txt", "wrong", "right")), says("Mended."))
    for text, count in (("wrong again", 1), ("right again", 0)):
        window.press("Control+a")
        window.type(f"{text}\n")
        window.press("Control+s")
        expect(waiting.filter(visible=True)).to_have_count(count)


def test_a_pipeline_is_highlighted_and_compiled_and_its_health_and_the_inspector_are_at_hand(window, editor):
    window.open(".kognisant/pipelines/mend.sov", 3)
    expect(window.page.locator('[id="status.editor.mode"]')).to_contain_text("Kognisant Pipeline")
    words = [window.page.locator(".view-line > span > span", has_text=each).first for each in ("let", "notes", "As")]
    until(lambda: len({each.evaluate("span => getComputedStyle(span).color") for each in words}) == 3, "colours")
    window.type("oops\n")
    expect(window.page.locator(".squiggly-error")).to_have_count(1)
    window.command("File: Revert File")
    expect(window.page.locator(".squiggly-error")).to_have_count(0)

    window.command("Kognisant: Show Jobs and Their Health")
    expect(window.transcript).to_contain_text("mend (on file_saved)")
    with window.page.context.expect_page() as opened:
        window.command("Kognisant: Open Inspector")
    # In a browser, VS Code leads the address through its own proxy, which these tests keep off.
    with opened.value as page:
        port = int(re.search(r"/proxy/(\d+)", page.url)[1])
    assert port in [each.laddr.port for server in editor.language_servers() for each in server.net_connections()]


def test_a_swarm_shows_its_workers_asks_in_turn_and_ends_in_an_accepted_proposal(window, model, tmp_path):
    def work(path, old, *pause):
        edit = call_delta("edit_file", {"path": path, "old_text": old, "new_text": old.upper()})
        command = call_delta("run_command", {"command": f"cat {path}"}, 1)
        opening = [event({"reasoning_content": f"First I weigh {old}. "}), event({"content": f"Musing on {old}."})]
        return [*opening, *pause, *streams(edit, command, finish="tool_calls")]

    gate = Gate()
    goals = {"a": "Change a.txt to capitals", "b": "Change b.txt to $(bug) <b>capitals</b>"}
    model.otherwise = swarm(
        plans(**goals), {goals["a"]: work("a.txt", "one", gate), goals["b"]: work("b.txt", "two", gate)}
    )
    window.new_session()
    window.say("/agent Shout in both files")
    rows = window.transcript.locator(".worker")
    expect(window.transcript.locator(".worker.running .goal")).to_contain_text(list(goals.values()))
    rows.first.locator("> summary").click()
    expect(rows.first.get_by_text("Musing on one.")).to_be_visible()
    expect(rows.first).to_contain_text("First I weigh one.")
    gate.set()

    approval = window.chat.locator(".card.approval")
    expect(rows.locator("> summary .detail")).to_have_text(["waiting for your answer"] * 2)
    window.page.screenshot(path=tmp_path / "asking.png")
    first, second = "ab" if "Worker a" in approval.inner_text() else "ba"
    for name in (first, second):
        expect(approval).to_contain_text(re.compile(rf"Worker {name} .*cat {name}\.txt"))
        approval.get_by_role("button", name="Allow").click()
    expect(window.transcript.locator(".worker.done")).to_have_count(2)
    expect(window.transcript.locator(".rows > .markdown")).to_have_text([re.compile(r"^2 of 2 tasks done\.")])
    expect(window.transcript.locator(".rows > .thought, .rows > div > .tool")).to_have_count(0)
    expect(rows.first).not_to_contain_text("two")
    rows.first.locator(".command > summary").click()
    expect(rows.first.get_by_role("group", name="Output")).to_have_text("# ONE")

    for name, goal in goals.items():
        window.proposal.get_by_role("button", name=f"Review {name}.txt").click()
        expect(window.page.locator(".codelens-decoration", has_text=f"Task: {goal}")).to_be_visible()
    window.proposal.get_by_role("button", name="Accept all").click()
    window.expect_saved("a.txt", "#\nONE\n")
    window.expect_saved("b.txt", "TWO\n")


def test_a_command_s_output_shows_while_it_runs_and_only_its_end_is_kept(window, model, tmp_path):
    model.will(calls("run_command", command="seq 10000; sleep 1; seq 10001 20000; sleep 100"))
    window.new_session()
    window.say("Run the counting command in this project")
    expect(window.chat.locator(".card.approval")).to_contain_text("Always allows this exact command")
    window.page.screenshot(path=tmp_path / "question.png")
    window.chat.get_by_role("button", name="Allow").click()
    output = window.transcript.get_by_role("group", name="Output")
    expect(output).to_contain_text("19999 20000")
    assert len(output.text_content()) < 21_000
    window.page.screenshot(path=tmp_path / "running.png")
    window.command("Kognisant: Stop")
    expect(output).to_be_hidden()


def test_the_edits_before_a_command_have_buttons_of_their_own(window, model, tmp_path):
    command = calls("run_command", command="cp c.txt d.txt", in_project=True)
    model.will(edits(("c.txt", "three", "THREE")), command, says("Copied."))
    window.new_session()
    window.say("Change the word in c.txt, then run the copy")
    buttons = window.chat.locator(".card.approval").get_by_role("button")
    expect(buttons).to_have_text(["Run without", "Accept and save"])
    window.page.screenshot(path=tmp_path / "accept.png")
    buttons.last.click()
    expect(buttons).to_have_text(["Allow", "Deny"])
    buttons.first.click()
    expect(window.transcript).to_contain_text("Copied.")
    window.expect_saved("d.txt", "THREE\n")


def test_a_fix_of_another_file_carries_its_check_which_goes_out_of_date_and_runs_again(window, editor, model, tmp_path):
    check = f"{shlex.quote(sys.executable)} -S -m unittest"
    (editor.home / "config.toml").write_text(f"check_command = '''{check}'''\n")
    model.will(says(code("def net(price):\n    return price")))
    window.open_chat()
    window.select("test_prices.py", 6, 7)
    window.code_action("Kognisant: Fix the failing tests")
    once_allowed(window, window.thread.get_by_text("Proposed: prices.py, +1 -1, check passed"))
    expect(window.thread).to_contain_text("=== edit prices.py")
    expect(window.proposal).to_contain_text("Check passed")
    window.thread.get_by_role("button", name="Run the Check").click()
    once_allowed(window, window.thread.get_by_text("passes on the proposal"))
    window.page.screenshot(path=tmp_path / "inline.png")

    window.thread.get_by_role("button", name="Open in Diff Editor").click()
    expect(window.lenses("Check passed")).to_be_visible()
    window.page.locator(".editor.modified .view-lines:not(.line-delete) .view-line", has_text="return").click()
    window.press("End")
    window.type(" + 2")
    window.press("Control+s")
    expect(window.proposal).to_contain_text("Check out of date")
    window.lenses("Check out of date").click()
    once_allowed(window, window.lenses("Check failed"))
    window.notifications.get_by_role("button", name="Show Output").click()
    expect(window.page.locator(".part.panel")).to_contain_text("7 != 5")
    window.page.screenshot(path=tmp_path / "failed.png")
    window.proposal.get_by_role("button", name="Reject all").click()

    model.will(says(code("def net(price):\n    return price")))
    window.command("Kognisant: Fix the Failing Tests")
    once_allowed(window, window.proposal.get_by_text("Check passed"))
    window.proposal.get_by_role("button", name="Accept all").click()
    window.expect_saved("prices.py", PRICES.replace(" - 1", ""))
