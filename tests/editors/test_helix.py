"""Real Helix on a terminal, with the settings in editors/helix."""

import re
import shutil
from pathlib import Path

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
def helix(tmp_path, project, model):
    environ = environment(tmp_path, model)
    shutil.copytree(REPOSITORY / "editors/helix", Path(environ["XDG_CONFIG_HOME"]) / "helix")
    (project / "a.py").write_text(CLUMSY)
    with running_terminal([program("hx"), "a.py"], project, environ) as terminal:
        terminal.shows("def double")
        yield terminal


def menu(helix):
    """Open the code actions. Until the server has started, Helix says that there are none."""

    def titles():
        screen = helix.screen()
        if "No code actions" in screen or "No configured language server" in screen:
            helix.type(" a")
        return re.findall(r"Kognisant: (\S+(?: \S+)*)", screen)

    helix.type(" a")
    return helix.until(titles)


def choose(helix, start):
    number = [title.startswith(start) for title in menu(helix)].index(True)
    helix.press(*["Down"] * number, "Enter")
    helix.until(lambda: "Kognisant: " not in helix.screen())


def accept_and_save(helix):
    choose(helix, "Accept all")
    helix.shows("Applied")
    helix.type(":write-all\r")


def test_a_code_action_at_the_cursor_is_accepted_from_inside_the_diff(helix, project, model):
    gate = Gate()
    model.will(gate.before(code(SIMPLE)))
    choose(helix, "Simplify")
    helix.until(gate.reached.is_set)
    helix.shows("Kognisant ⋅")
    helix.type("O# né 😀")
    helix.press("Escape")
    helix.shows("NOR")
    helix.shows("# né")
    gate.opened.set()
    helix.shows("+    return x + x")
    accept_and_save(helix)
    helix.holds(project / "a.py", "# né 😀\n" + SIMPLE)
    assert CLUMSY in model.requests[0]["messages"][-1]["content"]


def test_a_request_in_free_text_creates_moves_and_edits_files(helix, project, model):
    (project / "dos.py").write_bytes(b"a = 1\r\nb = 2")
    (project / "old.py").write_text(SIMPLE)
    step = calls_all(
        ("write_file", {"path": "lib/new.py", "content": SIMPLE}),
        ("move_file", {"path": "old.py", "to": "moved.py"}),
        edit("dos.py", "a = 1\n", "a = 1\nc = 3\n"),
        edit("a.py", "    return y\n", "    return y\n\n\nz = 0\n"),
    )
    model.will(step, says("Done."))
    menu(helix)
    helix.press("Escape")
    helix.until(lambda: "Kognisant: " not in helix.screen())
    helix.type(" icreate lib/new.py, and tidy the project's other files\r")
    helix.shows("Kognisant proposes: 4 files")
    assert "tidy the project's other files" in model.requests[0]["messages"][-1]["content"]
    assert "The cursor is on line 1 of a.py" in model.requests[0]["messages"][-1]["content"]
    helix.shows("# > Done.")
    assert helix.screen().count("NOR") <= 1 and "def double" not in helix.screen().partition("diff --git")[0]
    helix.type("ga")
    helix.until(lambda: "Kognisant proposes" not in helix.screen())
    assert menu(helix)[0].startswith("Accept all")
    helix.press("Enter")
    helix.shows("Applied 4 hunks")
    helix.type(":write-all\r")
    helix.holds(project / "lib/new.py", SIMPLE)
    helix.holds(project / "moved.py", SIMPLE)
    helix.holds(project / "a.py", CLUMSY + "\n\nz = 0\n")
    helix.holds(project / "dos.py", "a = 1\r\nc = 3\r\nb = 2")
    assert not (project / "old.py").exists()
