import pytest

from kognisant_lsp.core.memory.facts import Facts
from kognisant_lsp.core.memory.notes import MOST_CHANGES, ProjectNotes
from kognisant_lsp.core.storage.files import ProjectState, StorageError


@pytest.fixture
def facts(state, notices):
    return Facts(state, notices.append)


@pytest.fixture
def notes(state, clock, notices):
    return ProjectNotes(state, clock, notices.append)


def test_nothing_to_save_creates_nothing(facts, notes, state):
    facts.add([" "])
    assert (facts.all(), facts.forget(1), notes.read()) == ([], None, "") and not list(state.root.iterdir())


def test_each_fact_is_kept_once_on_one_line(facts, state):
    facts.add(["Prices are in cents.", "- prices are in  CENTS", "# Two\nlines", "A <!-- mark"])
    facts.add(["Two lines", "Last"])
    assert facts.all() == ["Prices are in cents.", "Two lines", "A <! -- mark", "Last"]
    assert (facts.recent(1), facts.recent(0)) == (["Last"], [])
    assert "format version 1" in state.path("memory.md").read_text()


def test_the_users_own_file_is_read_and_kept_as_they_saved_it(facts, put):
    mine = "\ufeff* One\r\n\r\n# Mine\r\n<!-- not\r\nthis -->\r\n1. Two\r\n   goes on\r\nThree"
    path = put("memory.md", mine)
    facts.add(["one", "Four"])
    assert facts.all() == ["One", "Two goes on", "Three", "Four"]
    assert path.read_bytes().decode() == mine + "\r\n- Four\r\n"
    assert [facts.forget(n) for n in (0, 5, 2, 1)] == [None, None, "Two goes on", "One"]
    assert path.read_bytes().decode() == "\ufeff\r\n# Mine\r\n<!-- not\r\nthis -->\r\nThree\r\n- Four\r\n"


def test_a_file_that_is_not_utf8_is_named_once_and_left_alone(facts, put, notices):
    path = put("memory.md", b"- caf\xe9\n")
    assert facts.all() == facts.all() == [] and len(set(notices)) == 1 and "memory.md" in notices[0]
    with pytest.raises(StorageError, match="UTF-8"):
        facts.add(["new"])
    assert path.read_bytes() == b"- caf\xe9\n"


def test_a_linked_file_is_neither_read_nor_written(notes, state, tmp_path, notices):
    (tmp_path / "private").write_text("private")
    state.writable("context.md").symlink_to(tmp_path / "private")
    state.path("history").symlink_to(tmp_path)
    assert notes.read() == "" and "symbolic link" in notices[0]
    with pytest.raises(StorageError):
        notes.record_change("x", [])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_changes_stay_in_one_bounded_section_between_the_users_text(notes, put, end):
    above, below = f"\ufeff# Notes  {end}no line end", f"{end}- 2026-01-01 my own entry{end}"
    path = put("history/changes.md", above)
    notes.record_change("first", ["a.py"])
    path.write_bytes(path.read_bytes() + below.encode())
    for n in range(30):
        notes.record_change(f"change\n{n}", list("abcdef"))
        notes.record_change(f"change {n}", list("abcdef"))
    text = path.read_bytes().decode()
    assert text.startswith(above + end) and text.endswith(f"- 2026-03-02 · change 29 (a, b, c, d, 2 more){end}{below}")
    assert text.count("·") == MOST_CHANGES and text.count("change 29") == 1 and text.count("\n") == text.count(end)
    assert notes.read().startswith("# Notes  \nno line end\n\n## Recent changes\n\n- 2026-03-02 · change 18 ")


def test_a_command_is_recorded_by_its_exit_codes_and_an_old_record_goes_on(tmp_path):
    (tmp_path / ".kognisant").mkdir()
    (tmp_path / ".kognisant/memory.md").write_text("- `make`: 2 passed, 1 failed <!-- command -->\n")
    facts = Facts(ProjectState(tmp_path), pytest.fail)
    facts.record_command("grep x a.py", passed=False)
    assert facts.commands() == ["`make`: exit code 0 in 2 of 3 runs", "`grep x a.py`: exit code 0 in 0 of 1 run"]
    facts.record_command("make", passed=True)
    assert facts.commands()[1:] == ["`make`: exit code 0 in 3 of 4 runs"]
