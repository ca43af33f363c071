"""What Windows and macOS do differently, as far as Linux can show it."""

import os
import subprocess
import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from kognisant_lsp.core.base import files
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.base.settings import McpServerSettings, Settings
from kognisant_lsp.core.storage.trust import project_key
from kognisant_lsp.core.tools.mcp.target import Surroundings, target_of
from kognisant_lsp.core.workspace.execution.relocation import Relocation
from kognisant_lsp.core.workspace.execution.runner import CommandSpec, Runner
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex
from kognisant_lsp.core.workspace.spelling import is_valid
from kognisant_lsp.lsp.client import file_name_in
from tests.support.lsp_client import SERVER


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("file:///c%3A/My%20Shop/caf%C3%A9.py", r"C:\My Shop\café.py"),
        ("file:///C:/shop/a.py", r"C:\shop\a.py"),
        ("file:///c:/SHOP/a.py", r"C:\shop\a.py"),
        ("file:///C%3a%5Cshop%5Ca.py", r"C:\shop\a.py"),
        ("file:/C:/shop/a.py", r"C:\shop\a.py"),
        ("file://C:/shop/a.py", r"C:\shop\a.py"),
        ("file://LOCALHOST/C:/shop/a.py", r"C:\shop\a.py"),
        ("file:///d%3A", "D:\\"),
        ("file:///C:/100%2541%23.py", r"C:\100%41#.py"),
        ("file://server/share/a.py", r"\\server\share\a.py"),
        ("file:////server/share/a.py", r"\\server\share\a.py"),
        ("file://wsl%24/Ubuntu/home/a.py", r"\\wsl$\Ubuntu\home\a.py"),
    ],
)
def test_every_spelling_of_a_windows_uri_gives_the_absolute_path(uri, expected):
    path = PureWindowsPath(file_name_in(uri, has_drives=True))
    assert path == PureWindowsPath(expected) and path.is_absolute()


def test_elsewhere_a_drive_is_a_folder_and_a_host_is_no_error():
    assert file_name_in("file:///c%3A/a.py", has_drives=False) == "/c:/a.py"
    assert file_name_in("file://server/a.py", has_drives=False) == "//server/a.py"


@pytest.mark.parametrize(
    "name",
    [
        *("NUL", "src/con.py", "aux .txt", "COM1/a.py", "CONIN$", "what?.py", "x|y"),
        *(".env::$DATA", ".git::$INDEX_ALLOCATION/config", ".env.", ".env ", ".kognisant./config.toml"),
    ],
)
def test_a_name_that_is_a_device_a_stream_or_another_file_is_refused_only_on_windows(name):
    assert not is_valid(PureWindowsPath("C:/shop", name))
    assert is_valid(PurePosixPath("/shop", name))


@pytest.mark.parametrize("name", ["console.py", "null/com10.c", r"src\..\.github\a b.yml", "D:/other/a.py"])
def test_names_that_only_resemble_those_are_valid(name):
    assert is_valid(PureWindowsPath("C:/shop", name))


@pytest.fixture
def blind_to_case(monkeypatch):
    """A file exists under any case and either form of its accents, as on macOS."""

    def folded(name):
        return unicodedata.normalize("NFC", name).lower()

    def lexists(path):
        folder, name = os.path.split(path)
        return os.path.isdir(folder) and folded(name) in map(folded, os.listdir(folder))  # noqa: PTH112, PTH208

    monkeypatch.setattr(os.path, "lexists", lexists)


@pytest.mark.parametrize(
    ("given", "on_disk"),
    [
        ("docs/readme.MD", "Docs/README.md"),
        ("DOCS/New.md", "Docs/New.md"),
        ("Docs/한.md", "Docs/\u1112\u1161\u11ab.md"),
    ],
)
def test_a_file_has_one_path_however_it_is_spelled(project, blind_to_case, given, on_disk):
    (project / "Docs").mkdir()
    for name in ("README.md", "\u1112\u1161\u11ab.md"):
        (project / "Docs" / name).touch()
    other_spelling = project.with_name(project.name.upper())
    folders = Folders([other_spelling])
    assert folders.name(path := folders.resolve(given)) == on_disk
    assert folders.uri(path) == (other_spelling / on_disk).as_uri(), "an editor knows only its own spelling"
    assert project_key(other_spelling) == project_key(project)


def test_where_case_counts_files_stay_apart(project):
    for name in ("a.py", "A.PY", "b.py"):
        (project / name).touch()
    names = ["a.py", "A.PY", "B.PY"]
    assert [Folders([project]).resolve(name).name for name in names] == names


def test_guarded_names_are_guarded_in_any_case(project):
    folders = Folders([project])
    with pytest.raises(Refusal, match="belongs to git"):
        folders.resolve(".GIT/config")
    assert folders.is_ours(folders.resolve(".Kognisant/config.toml"))
    assert all(is_secret(folders.resolve(name)) for name in (".ENV", ".SSH/config", ".Aws/config"))


def test_a_folder_behind_a_link_is_known_by_both_names(tmp_path):
    (tmp_path / "private" / "shop").mkdir(parents=True)
    (tmp_path / "var").symlink_to("private")
    folders = Folders([tmp_path / "var" / "shop"])
    for top in ("var", "private"):
        path = folders.resolve(tmp_path / top / "shop" / "a.py")
        assert (folders.name(path), folders.uri(path)) == ("a.py", (tmp_path / "var" / "shop" / "a.py").as_uri())


def test_a_command_reaches_the_copy_by_any_spelling_of_the_project():
    command = r"type C:\My Shop\a c:/my shop/b C:\\My Shop\\c C:\My Shop2\d"
    replaced = Relocation({PureWindowsPath("C:/My Shop"): PureWindowsPath("T:/copy")}).text(command)
    assert replaced == r"type T:\copy\a T:\copy/b T:\copy\\c C:\My Shop2\d"
    assert Relocation({PurePosixPath("/shop"): PurePosixPath("/copy")}).text("ls /shop /SHOP") == "ls /copy /SHOP"


def test_a_program_is_found_by_its_suffix_and_never_in_the_current_folder(tmp_path, project, monkeypatch):
    monkeypatch.chdir(project)
    for file in (project / "npx.exe", project / "rg.exe", tmp_path / "npx", tmp_path / "npx.cmd"):
        file.touch(0o755)
    search_path, suffixes = os.pathsep.join(["", ".", str(tmp_path)]), (".exe", ".cmd")
    for name in ("npx", "npx.cmd", tmp_path / "npx"):
        assert find_program(name, search_path, suffixes) == str(tmp_path / "npx.cmd")
    assert find_program("rg", search_path, suffixes) is None


async def test_a_models_key_is_withheld_in_any_case(project, home):
    environ = {**os.environ, "MINE": "hunter2", "PLAIN": "visible"}
    order = CommandSpec("set", Settings(), 60, 100_000, key_variables=["Mine"])
    output = (await Runner(Folders([project]), home, environ, SecretsIndex()).run_in_project(order)).ended.output
    assert "visible" in output and "hunter2" not in output
    with pytest.raises(Refusal, match="a model's key"):
        target_of(McpServerSettings(command="x", args=["${MINE}"]), Surroundings(environ, ["Mine"], project, project))


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (3, b"old")])
def test_a_write_waits_for_a_reader_and_then_gives_up_whole(project, monkeypatch, refusals, content):
    (path := project / "a").write_bytes(b"old")
    replace, attempts = os.replace, iter(range(9))

    def replace_unless_open(source, target):
        if next(attempts) < refusals:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    monkeypatch.setattr(files, "_PAUSES_FOR_READERS", (0, 0))
    if content == b"old":
        with pytest.raises(PermissionError):
            files.write_whole(path, b"new")
    else:
        files.write_whole(path, b"new")
    assert [each.read_bytes() for each in project.iterdir()] == [content]


def test_a_pipe_with_a_windows_code_page_gets_utf_8(project, model):
    environ = os.environ | {"PYTHONIOENCODING": "cp1252", "KOGNISANT_BASE_URL": model.url}
    done = subprocess.run([*SERVER, "doctor"], cwd=project, env=environ, capture_output=True, timeout=120)
    assert done.returncode == 0 and "✓ Ready" in done.stdout.decode(), done.stderr
