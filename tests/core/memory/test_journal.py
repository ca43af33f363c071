import contextlib
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.memory import journal as limits
from kognisant_lsp.core.memory.journal import Journal
from kognisant_lsp.core.storage.files import StorageError
from tests.support.stored import newest_entries

OPEN_IN_A_CHILD = """
import sys
from pathlib import Path
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.memory.stores import Stores
journal = Stores(Path(sys.argv[1]), Path(sys.argv[1]), Clock(), sys.exit).journal
"""


@pytest.fixture
def journal(state, clock, notices):
    return Journal(state, clock, notices.append)


@pytest.fixture
def file(state):
    return state.path("journal.db")


def texts(entries):
    return [entry.content for entry in entries]


def finds_nothing(journal):
    reads = journal.recall("heron", 5), journal.has_seen("heron"), newest_entries(journal, 5), journal.count_episodes()
    return not any((*reads, journal.consolidate(0), journal.decay()))


def run_sql(file, script):
    with contextlib.closing(sqlite3.connect(file)) as db:
        db.executescript(script)


def test_recall_ranks_by_words_and_marks_what_it_gives(journal, clock):
    for text in ("herons counted at the lake", "the lake froze", "nothing else"):
        journal.add(text, ["birds"], 0.6)
    assert texts(journal.recall("Heron lake", 1)) == ["herons counted at the lake"]
    assert [entry.recalled for entry in newest_entries(journal, 5)] == [None, None, clock.now()]
    assert len(journal.recall("birds", 10**30)) == 3
    assert journal.recall("birds", -1) == []


def test_has_seen_and_tags_are_exact(journal):
    journal.add("TODO: 100% of a_b\r\n\0é\ud800", ["to do", "x"], 0.5)
    assert all(map(journal.has_seen, ["DO: 100%", "\r\n\0é\ud800"]))
    assert not any(map(journal.has_seen, ["todo", "1%b", "a_c"]))
    assert [len(newest_entries(journal, 5, tag)) for tag in ("to do", "x", "to", "%")] == [1, 1, 0, 0]


def test_a_query_is_only_ever_words(journal, notices):
    journal.add("heron", [], 0.5)
    pieces = [*"\"'*^:(){}+-_\0\ud800鷺́", " NOT ", " AND ", "NEAR(", "tags:", "her*"]
    chance = random.Random(1)
    for _ in range(150):
        noise = "".join(chance.choices(pieces, k=6))
        assert texts(journal.search(f"{noise} heron {noise}", 5)) == ["heron"]
        assert journal.search(noise, 5) == []
    assert not notices


@pytest.mark.parametrize(
    "entry",
    [(" ", [], 0.5), ("x" * 8001, [], 0.5), ("x", "tag", 0.5), ("x", ["t"] * 17, 0.5), ("x", ["t" * 81], 0.5)]
    + [("x", [], importance) for importance in (-0.1, 2, float("nan"))],
)
def test_an_entry_past_a_limit_is_refused(journal, state, entry):
    with pytest.raises(Refusal, match="A journal entry"):
        journal.add(*entry)
    assert not state.path("journal.db").exists()


def test_reading_and_maintenance_create_nothing_and_load_no_sqlite(state):
    script = "journal.recall('a', 1), journal.decay(), journal.consolidate(), journal.has_seen('a')"
    script += "\nassert 'sqlite3' not in sys.modules"
    subprocess.run([sys.executable, "-c", OPEN_IN_A_CHILD + script, state.root], check=True)
    assert not list(state.root.iterdir())


def test_git_ignores_it(journal, state):
    journal.add("heron", [], 0.5)
    subprocess.run(["git", "init", "-q"], cwd=state.root, check=True)
    assert not subprocess.check_output(["git", "status", "--porcelain"], cwd=state.root)


def test_consolidation_keeps_notes_and_merges_repeats_and_telemetry(journal, clock):
    for number, importance in enumerate((0.9, 0.4, 0.4)):
        journal.add("heron seen", ["birds"], importance)
        journal.add(f"ticks={number}", ["telemetry", "metrics"], 0.3)
    clock.advance(hours=72)
    assert journal.consolidate() == 0
    clock.advance(seconds=1)
    journal.add("fresh", [], 0.5)
    assert (journal.consolidate(), journal.consolidate(), journal.count_episodes()) == (6, 0, 1)
    assert [(entry.content, entry.kind, entry.importance) for entry in newest_entries(journal, 9)] == [
        ("fresh", "episodic", 0.5),
        ("ticks=2", "semantic", 0.3),
        ("heron seen", "semantic", 0.9),
    ]
    assert texts(journal.recall("heron", 9)) == ["heron seen"]


def test_keep_consolidates_the_oldest_beyond_it(journal):
    for text in "abc":
        journal.add(text, [], 0.5)
    assert journal.consolidate(keep=1) == 2
    assert [entry.kind for entry in newest_entries(journal, 9)] == ["episodic", "semantic", "semantic"]


def test_decay_is_hourly_spares_the_recalled_for_a_day_and_deletes_the_faint(journal, clock):
    for text, importance in (("kept", 0.5), ("fading", 0.5), ("faint", 0.051)):
        journal.add(text, [], importance)
    journal.recall("kept", 1)
    assert journal.decay() == 0
    clock.advance(hours=5)
    assert (journal.decay(), journal.decay()) == (1, 0)
    assert [entry.importance for entry in newest_entries(journal, 9)] == [0.49, 0.5]
    assert journal.search("faint", 1) == []
    clock.advance(hours=19)
    journal.decay()
    assert newest_entries(journal, 9)[1].importance == 0.49


@pytest.mark.parametrize(("limit", "value"), [("MOST_ENTRIES", 3), ("MOST_TEXT_BYTES", 6)])
def test_when_full_the_least_important_go_but_not_the_newest(journal, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    for text, importance in (("aa", 0.9), ("bb", 0.5), ("cc", 0.5), ("dd", 0.1)):
        journal.add(text, [], importance)
    assert texts(newest_entries(journal, 9)) == ["dd", "cc", "aa"]


def test_telemetry_does_not_pile_up(journal):
    for number in range(55):
        journal.add(f"ticks={number}", ["telemetry"], 0.3)
    assert texts(newest_entries(journal, 99)) == [f"ticks={number}" for number in range(54, 4, -1)]


def test_processes_and_threads_lose_nothing(journal, state, notices):
    script = OPEN_IN_A_CHILD + "for n in range(15): journal.add(f'heron {n}', [], 0.5); journal.recall('heron', 2)"
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        children = [stack.enter_context(subprocess.Popen([sys.executable, "-c", script, state.root])) for _ in "ab"]
        list(pool.map(lambda n: (journal.add(f"egret {n}", [], 0.5), newest_entries(journal, 3)), range(30)))
        assert [child.wait() for child in children] == [0, 0]
    assert (journal.count_episodes(), notices) == (60, [])


def test_a_newer_format_is_left_alone(journal, file, notices):
    journal.add("heron", [], 0.5)
    run_sql(file, "PRAGMA user_version = 2")
    before = file.read_bytes()
    with pytest.raises(StorageError, match="newer than this program"):
        journal.add("egret", [], 0.5)
    assert finds_nothing(journal)
    assert file.read_bytes() == before
    assert "newer than this program" in notices[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 99),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: run_sql(file, "CREATE TRIGGER theirs AFTER INSERT ON entries BEGIN DELETE FROM entries; END"),
        lambda file: run_sql(file, "UPDATE entries SET created = 'soon'"),
        lambda file: run_sql(file, "DROP TABLE words_data"),
    ],
)
def test_a_damaged_file_is_set_aside_by_the_next_write(journal, file, notices, damage):
    journal.add("heron", [], 0.5)
    damage(file)
    before = file.read_bytes()
    assert journal.recall("heron", 1) == []
    assert file.read_bytes() == before
    journal.add("egret", [], 0.5)
    assert file.with_name("journal.db.damaged-1").read_bytes() == before
    assert texts(journal.recall("heron egret", 9)) == ["egret"]
    assert "is damaged" in notices[-1]


def test_maintenance_starts_no_file_in_place_of_a_damaged_one(journal, state, put):
    put("journal.db", "not a database" * 99)
    assert finds_nothing(journal)
    assert not state.path("journal.db").exists()


@pytest.mark.parametrize("name", ["journal.db", "journal.db-journal", "journal.db-wal"])
def test_a_link_is_not_followed(journal, state, tmp_path, name):
    state.writable("memory.md")
    state.path(name).symlink_to(tmp_path / "outside")
    with pytest.raises(StorageError, match="symbolic link"):
        journal.add("heron", [], 0.5)
    assert finds_nothing(journal)
    assert not (tmp_path / "outside").exists()
