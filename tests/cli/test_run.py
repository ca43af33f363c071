import functools
import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support.agent import TASK, edits
from tests.support.availability import unavailable
from tests.support.lsp_client import SERVER, wait_for
from tests.support.model_server import ModelServer, calls, says, streams
from tests.support.planned_turn import STEPS, plans


@pytest.fixture
def model(monkeypatch, project):
    (project / "a.py").write_text("def f(x):\n    return x\n\n\ndef g():\n    pass\n")
    monkeypatch.chdir(project)
    with ModelServer() as server:
        monkeypatch.setenv("KOGNISANT_BASE_URL", server.root)
        yield server


def cli(*arguments, **options):
    return subprocess.run(
        [*SERVER, *arguments], capture_output=True, text=True, timeout=120, **{"stdin": subprocess.DEVNULL} | options
    )


def test_the_answer_and_status_go_to_standard_error_without_escapes(model):
    model.will(streams({"reasoning": "I weigh the question first."}, {"content": "[bold]Hello\x1b]0;owned\x07"}))
    done = cli("run", "hi")
    assert (done.returncode, done.stdout) == (0, "") and "\x1b" not in done.stderr
    for expected in (
        "⚡ scripted |",
        "📋 SIMPLE",
        "  1. I weigh the question first.\n💭 Thought for",
        "[bold]Hello",
        "🔍",
    ):
        assert expected in done.stderr


def test_a_to_do_list_is_printed_once_and_then_only_as_it_changes(model, home, monkeypatch):
    monkeypatch.delenv("KOGNISANT_BASE_URL")
    (home / "config.toml").write_text(f'[[models]]\nname = "scripted"\nbase_url = "{model.url}"\nprofile = "full"\n')
    model.will(plans("doing", "pending"), plans("done", "pending"))
    marked = [line for line in cli("run", TASK).stderr.splitlines() if line.startswith(("○", "▸", "✓", "┌"))]
    assert marked == [f"▸ 1/2 {STEPS[0]}", f"○ 2/2 {STEPS[1]}", f"✓ 1/2 {STEPS[0]}"]


def test_an_inline_edit_by_file_and_line_is_applied(model, project):
    model.will(says("```\ndef f(x):\n    return -x\n```"))
    assert cli("run", "negate it", "--file", "a.py", "--lines", "2", "--apply").returncode == 0
    assert (project / "a.py").read_text() == "def f(x):\n    return -x\n\n\ndef g():\n    pass\n"
    assert "def g" not in str(model.requests)


@pytest.mark.parametrize("applier", [["git", "apply"], [*SERVER, "apply", "-"]], ids=["git", "ours"])
def test_a_patch_made_in_a_subfolder_of_a_repository_applies_there(model, project, applier):
    subprocess.run(["git", "init", "-q"], cwd=project.parent, check=True)
    model.will(edits("a.py", "pass", "return 1"), calls("write_file", path="new.py", content="x = 1\n"))
    subprocess.run(applier, input=cli("run", TASK).stdout, text=True, check=True)
    assert (project / "a.py").read_text().endswith("return 1\n") and (project / "new.py").read_text() == "x = 1\n"


def test_json_prints_the_events_and_then_the_result(model):
    model.will(edits("a.py", "pass", "return 1"))
    records = [json.loads(line) for line in cli("run", TASK, "--json").stdout.splitlines()]
    assert {"phase", "tool", "text", "proposal"} <= {record["type"] for record in records}
    assert (records[-1]["type"], records[-1]["proposal"]["files"][0]["path"]) == ("result", "a.py")


def test_a_named_session_goes_on_and_can_be_undone(model, project):
    before = (project / "a.py").read_text()
    model.will(edits("a.py", "pass", "return 1"), says("ok"), edits("a.py", "return 1", "return 2"))
    cli("run", TASK, "--session", "mine")
    cli("run", TASK, "--session", "mine", "--apply")
    assert (project / "a.py").read_text() == before.replace("pass", "return 2")
    assert "Undid 1 hunk" in cli("run", "/undo", "--session", "mine").stderr
    assert (project / "a.py").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run"], "MESSAGE"),
        (["frobnicate"], "frobnicate"),
        (["run", " "], "empty"),
        (["run", "x", "--lines", "1"], "--lines needs --file"),
        (["run", "x", "--file", "gone.py"], "does not exist"),
        (["run", "x", "--file", "a.py", "--lines", "5-99"], "has 6 lines"),
    ],
)
def test_wrong_usage_exits_with_2(model, arguments, said):
    done = cli(*arguments)
    assert done.returncode == 2 and said in done.stderr and not model.requests


def test_a_failed_turn_exits_with_1_and_one_sentence(model):
    model.will(edits("a.py", "pass", "return 1"), 401)
    done = cli("run", TASK, "--apply")
    assert (done.returncode, done.stdout) == (1, "") and "key" in done.stderr.splitlines()[-1]


def test_an_approval_with_nobody_there_exits_with_2(model, project):
    model.will(edits("a.py", "pass", "return 1"))
    done = cli("run", TASK, "--autonomy", "ask")
    assert done.returncode == 2 and "Nobody is there" in done.stderr and "pass" in (project / "a.py").read_text()


def test_an_approval_is_given_at_a_terminal(model, project):
    model.will(edits("a.py", "pass", "return 1"))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Y\n")
    done = cli("run", TASK, "--autonomy", "ask", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "+    return 1" in done.stderr and "return 1" in (project / "a.py").read_text()


def test_ctrl_c_cancels_cleanly(model):
    model.will([model.hold])
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    heed_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*SERVER, "run", TASK], preexec_fn=heed_ctrl_c, **streams) as process:
        wait_for(lambda: model.requests)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("Cancelled.\n") and process.wait() == 1


def test_doctor_says_what_it_found_and_changes_nothing(model, project, home):
    done = cli("doctor")
    assert done.returncode == 0 and f"✓ scripted at {model.root}" in done.stdout and "Ready" in done.stdout
    assert not list(home.iterdir()) and not (project / ".kognisant").exists()


def test_doctor_names_a_bad_setting_and_a_wrong_key(model, home):
    (home / "config.toml").write_text("max_steps = 0\n")
    model.otherwise = 401
    done = cli("doctor")
    faults = [line for line in done.stdout.splitlines() if line.startswith("✗")]
    assert done.returncode == 1 and "config.toml: max_steps" in faults[0] and "key" in faults[1]


@pytest.mark.parametrize("flags", [["--apply"], ["--autonomy", "full"]])
def test_a_proposal_that_breaks_the_check_is_printed_but_never_written(model, project, home, flags):
    (home / "config.toml").write_text('check_command = "grep -q pass a.py"\n')
    model.will(edits("a.py", "pass", "..."))
    done = cli("run", TASK, "--session", "s", *flags)
    if done.returncode == 2:
        unavailable("Commands are not confined here, and nobody is there to allow the check.")
    assert done.returncode == 1 and "+    ..." in done.stdout and "It breaks the check." in done.stderr
    later = cli("run", "/sessions", "--session", "s", "--apply")
    assert later.returncode == 1 and "waits for review" in later.stderr and "pass" in (project / "a.py").read_text()


@pytest.mark.parametrize(("answer", "is_accepted"), [("y", False), ("a", False), ("accept", True)])
def test_in_a_terminal_only_the_whole_word_accepts_the_edits_before_a_command(model, project, answer, is_accepted):
    model.will(edits("a.py", "pass", "..."), calls("run_command", command="cp a.py b.py", in_project=True))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\ny\n".encode())
    done = cli("run", TASK, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0 and "[a]lways" not in done.stderr
    assert [("..." in (project / name).read_text()) for name in ("a.py", "b.py")] == [is_accepted] * 2
