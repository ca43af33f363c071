import errno
import json
import os
import subprocess

import pytest

from kognisant_lsp.core.storage import files as store
from kognisant_lsp.core.storage.files import StorageError, append_lines, read_json, read_lines, update_json


def test_reading_what_is_missing_creates_nothing(state, notices):
    assert read_json(state.path("a.json"), notices.append) == {}
    assert read_lines(state.path("log", "a.jsonl"), notices.append) == []
    assert not notices and not list(state.root.iterdir())


def test_an_append_after_a_tear_at_any_byte_is_kept(tmp_path, notices):
    path = tmp_path / "log.jsonl"
    append_lines(path, [{"text": "é\u2028"}], header={"version": 1})
    whole = path.read_bytes()
    for cut in range(len(whole) + 1):
        path.write_bytes(whole[:cut])
        append_lines(path, [{"n": cut}], header={"version": 1})
        assert read_lines(path, notices.append)[-1] == {"n": cut}
    assert read_lines(path, notices.append)[:2] == [{"version": 1}, {"text": "é\u2028"}]
    assert all("log.jsonl" in notice for notice in notices)


def test_lines_survive_a_bom_crlf_and_half_a_surrogate_pair(put, notices):
    path = put("log.jsonl", '\ufeff{"a": 1}\r\n\r\n{"b": 2}\r\n')
    append_lines(path, [{"c": "\ud83d"}])
    assert read_lines(path, notices.append) == [{"a": 1}, {"b": 2}, {"c": "\ud83d"}] and not notices


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (b'{"a": 1, "b": {"c": 2, "d": "to', {"a": 1, "b": {"c": 2}}),
        (b'{"a": 1, oops, "b": 2}', {"a": 1}),
        (b'{"a": 1,}', {"a": 1}),
        (b"[1]", {}),
        (b"\x00\xff\x00", {}),
        (b"[" * 5000, {}),
    ],
    ids=["torn", "stray word", "last comma", "not an object", "binary", "deep"],
)
def test_a_damaged_file_is_set_aside_and_what_reads_is_kept(put, notices, content, kept):
    path = put("a.json", content)
    earlier = put("a.json.damaged-1", b"earlier")
    assert read_json(path, notices.append) == kept
    update_json(path, lambda document: document | {"new": 1}, notices.append, version=1)
    assert json.loads(path.read_text()) == kept | {"version": 1, "new": 1}
    assert (earlier.read_bytes(), path.with_name("a.json.damaged-2").read_bytes()) == (b"earlier", content)
    assert len(notices) == 2 and all("a.json" in notice for notice in notices)


@pytest.mark.parametrize(
    ("content", "write"),
    [
        ('{"version": 2}', lambda path: update_json(path, dict, print, version=1)),
        ('{"version": 2}\n', lambda path: append_lines(path, [{}], header={"version": 1})),
        ("<!-- Kognisant memory, Version 2 -->", lambda path: store.update_text(path, str.upper, version=1)),
    ],
)
def test_a_newer_format_is_not_overwritten(put, content, write):
    path = put("file", content)
    with pytest.raises(StorageError, match="newer"):
        write(path)
    assert path.read_text() == content


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
def test_a_failed_write_names_file_and_cause_and_keeps_the_old_content(put, monkeypatch, code, cause):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    path = put("a.json", '{"a": 1}')
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(StorageError, match=rf"a\.json.*{cause}"):
        update_json(path, lambda document: {}, print, version=1)
    assert path.read_text() == '{"a": 1}'


def test_a_lock_that_is_never_released_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LOCK_SECONDS", 0)
    with store.locked(tmp_path / "a"), pytest.raises(StorageError, match="holds"):
        append_lines(tmp_path / "a", [{}])


def test_a_file_where_the_folder_should_be(state, notices):
    (state.root / ".kognisant").write_text("mine")
    assert read_json(state.path("a.json"), notices.append) == {}
    with pytest.raises(StorageError, match="a file stands where its folder should be"):
        state.writable("memory.md")


@pytest.mark.parametrize(
    "link", [".kognisant", ".kognisant/history", ".kognisant/history/a", ".kognisant/history/.lock"]
)
def test_links_are_not_followed(state, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (state.root / link).parent.mkdir(parents=True, exist_ok=True)
    (state.root / link).symlink_to(outside)
    with pytest.raises(StorageError, match="symbolic link"):
        append_lines(state.writable("history", "a"), [{}])
    assert not list(outside.iterdir())


def test_a_name_cannot_lead_out_of_the_folder(state):
    with pytest.raises(StorageError, match="leads out"):
        state.path("history", "session_/../../../x")


def test_git_sees_only_what_a_team_would_share(state, put):
    state.writable("memory.md")
    for name in ("context.md", "skills/a.md", "memory.md", "history/a.jsonl", "learning/rules.md", ".lock"):
        put(name, "x")
    subprocess.run(["git", "init", "-q"], cwd=state.root, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=state.root, text=True)
    assert listed.split() == [".kognisant/context.md", ".kognisant/skills/a.md"]


def test_the_users_own_gitignore_stays(state, put):
    path = put(".gitignore", "mine\n")
    state.writable("memory.md")
    assert path.read_text() == "mine\n"
