import contextlib
import os
import pty
import subprocess
import sys
import termios
import threading

import pytest

from kognisant_lsp.cli.lines import CommandOutput
from tests.cli.test_run import cli
from tests.support.agent import TEN_LINES, edits
from tests.support.lsp_client import SERVER, wait_for
from tests.support.model_server import calls, event, says
from tests.support.swarm import DONE, plans

PLAN = plans(a="Change the top", b="Change the [bold]bottom")
THINKS = event({"reasoning": "I weigh the OTTER first.\n\n"})
TOP, BOTTOM = edits("a.txt", "row 1", "top"), edits("a.txt", "row 8", "bottom")
TAKE_THE_TERMINAL = "import os, sys; os.login_tty(os.dup(0)); os.execvp(sys.argv[1], sys.argv[1:])"


@pytest.fixture(autouse=True)
def in_project(monkeypatch, project, model):
    (project / "a.txt").write_text(TEN_LINES)
    monkeypatch.chdir(project)
    monkeypatch.setenv("KOGNISANT_BASE_URL", model.root)
    monkeypatch.setenv("TERM", "xterm")


def test_in_a_pipe_each_line_names_its_worker(model):
    model.will(PLAN, [THINKS, *TOP], says("Top \x1b[2Jdone."), says(), DONE)
    done = cli("run", "/agent tidy")
    assert done.returncode == 0 and "+top" in done.stdout and "\x1b" not in done.stderr
    for line in (
        "[b] Change the [bold]bottom",
        "[a] 1. I weigh the OTTER first.",
        "[a] ┌─ Edit a.txt ─┐ ✓",
        "[b] ✗ failed",
    ):
        assert f"\n{line}" in done.stderr


def test_at_a_terminal_a_row_opens_the_swarm_pauses_and_a_question_gets_the_keyboard(model, project):
    release = threading.Event()
    model.will(
        PLAN, [THINKS, event({"content": "So"}), lambda: release.wait(60), *TOP], says("Ok."), BOTTOM, says("Ok."), DONE
    )
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    modes, screen = termios.tcgetattr(keyboard), bytearray()

    def watch():
        with contextlib.suppress(OSError):
            while data := os.read(keyboard, 4096):
                screen.extend(data)

    def after(text, keys):
        wait_for(lambda: text.encode() in screen)
        os.write(keyboard, keys)

    command = [sys.executable, "-c", TAKE_THE_TERMINAL, *SERVER, "run", "/agent tidy", "--autonomy", "ask"]
    process = subprocess.Popen(command, stdin=terminal)
    os.close(terminal)
    (watcher := threading.Thread(target=watch)).start()
    try:
        wait_for(lambda: "scripted · So".encode() in screen)
        assert b"OTTER" not in screen
        after("Enter opens", b"\x1b[B\x1b[A\r")
        after("1. I weigh the OTTER first.", b"p")
        after("paused: p goes on", b"p")
        release.set()
        after("Worker a (Change the top): Edit a.txt?", b"a\n")
        assert process.wait(60) == 0 and termios.tcgetattr(keyboard) == modes
    finally:
        process.kill()
        process.wait()
        watcher.join()
        os.close(keyboard)
    assert (project / "a.txt").read_text() == TEN_LINES.replace("row 1", "top").replace("row 8", "bottom")


def test_a_commands_output_is_shown_above_its_box(model, home):
    (home / "config.toml").write_text('allow_commands = ["cat"]\n')
    model.will(calls("run_command", command="cat a.txt"))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")  # Asked only where there is no sandbox.
    done = cli("run", "run cat", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "│ row 8\n│ row 9\n┌─ Run cat a.txt ─┐ ✓" in done.stderr


def test_of_long_output_the_start_and_the_end_are_shown():
    output = CommandOutput()
    shown = [*output.feed("5%\r100%\r\nspl"), *output.feed("it\n" + "more\n" * 500 + "last"), *output.flush()]
    assert shown[:2] == ["│ 100%", "│ split"] and (len(shown), shown[30], shown[-1]) == (41, "│ …", "│ last")
