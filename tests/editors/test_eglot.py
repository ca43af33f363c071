"""Real Emacs on a terminal, with the settings in editors/emacs."""

import pytest

from tests.editors.plain_support import (
    CLUMSY,
    REPOSITORY,
    SIMPLE,
    Gate,
    calls_all,
    code,
    edit,
    environment,
    new_project,
    program,
)
from tests.editors.plain_terminal import running_terminal
from tests.support.model_server import says


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path)


@pytest.fixture
def emacs(tmp_path, project, model):
    (project / "a.py").write_text(CLUMSY)
    # Compiling in the background, and hints that cover the server's messages, are turned off.
    quiet = "(setq native-comp-jit-compilation nil suggest-key-bindings nil)"
    command = [program("emacs"), "-nw", "-Q", "--eval", quiet, "-l", REPOSITORY / "editors/emacs/kognisant.el", "a.py"]
    with running_terminal(command, project, environment(tmp_path, model)) as terminal:
        terminal.shows("def double")
        run(terminal, "kognisant")
        terminal.shows("[eglot:project")
        yield terminal


def run(emacs, command):
    emacs.press("M-x")
    emacs.type(f"{command}\r")


def choose(emacs, start):
    run(emacs, "kognisant-actions")
    emacs.shows("Pick an action")
    emacs.type(f"\t{start}\t\r")  # The first tab completes the prefix that all titles share.


def accept_and_save(emacs):
    choose(emacs, "Accept\x11 all")  # A space that is not quoted would complete.
    emacs.shows("Applied")
    emacs.press("C-u", "C-x", "s")


def test_a_code_action_at_point_is_accepted_from_inside_the_diff(emacs, project, model):
    gate = Gate()
    model.will(gate.before(code(SIMPLE)))
    emacs.press("C-n", "M-m")
    choose(emacs, "Simplify")
    emacs.until(gate.reached.is_set)
    emacs.press("M-<")
    emacs.type("# né 😀")
    emacs.shows("# né")
    gate.opened.set()
    emacs.shows("+    return x + x")
    emacs.type("!\r")  # The diff has not taken the focus.
    emacs.press("C-x", "o")
    accept_and_save(emacs)
    emacs.holds(project / "a.py", "# né 😀!\n" + SIMPLE)
    assert CLUMSY in model.requests[0]["messages"][-1]["content"]


def test_a_request_in_free_text_creates_moves_and_edits_files(emacs, project, model):
    (project / "dos.py").write_bytes(b"a = 1\r\nb = 2")
    (project / "old.py").write_text(SIMPLE)
    step = calls_all(
        ("write_file", {"path": "lib/new.py", "content": SIMPLE}),
        ("move_file", {"path": "old.py", "to": "moved.py"}),
        edit("dos.py", "a = 1\n", "a = 1\nc = 3\n"),
        edit("a.py", "    return y\n", "    return y\n\n\nz = 0\n"),
    )
    model.will(step, says("Done."))
    run(emacs, "kognisant-ask")
    emacs.type("create lib/new.py, and tidy the project's other files\r")
    emacs.shows("Kognisant proposes: 4 files")
    assert "tidy the project's other files" in model.requests[0]["messages"][-1]["content"]
    accept_and_save(emacs)
    emacs.holds(project / "lib/new.py", SIMPLE)
    emacs.holds(project / "moved.py", SIMPLE)
    emacs.holds(project / "a.py", CLUMSY + "\n\nz = 0\n")
    emacs.holds(project / "dos.py", "a = 1\r\nc = 3\r\nb = 2")
    assert not (project / "old.py").exists()


def test_a_request_about_the_region_rewrites_only_that(emacs, project, model):
    model.will(code("    y = 2 * x\n"))
    emacs.press("C-n", "C-Space", "C-n")
    run(emacs, "kognisant-ask")
    emacs.type("change this to a multiplication\r")
    emacs.shows("+    y = 2 * x")
    accept_and_save(emacs)
    emacs.holds(project / "a.py", CLUMSY.replace("x + x", "2 * x"))
    assert "return y" not in model.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize("has_our_settings", [True, False])
def test_an_edit_that_a_keystroke_crosses_is_not_applied_at_the_old_place(emacs, project, model, has_our_settings):
    if not has_our_settings:
        emacs.press("M-:")
        emacs.type("(fset 'kognisant--send-changes #'ignore)\r")
    model.will(code(SIMPLE))
    choose(emacs, "Simplify")
    emacs.shows("+    return x + x")
    emacs.press("M-:")
    emacs.type(
        "(advice-add 'eglot-handle-request :before (lambda (&rest _) (advice-remove 'eglot-handle-request 'key)"
        """ (with-current-buffer "a.py" (insert "import os\\n"))) '((name . key)))\r"""
    )
    choose(emacs, "Accept")
    emacs.shows("accept again")
    accept_and_save(emacs)
    emacs.holds(project / "a.py", "import os\n" + SIMPLE)
