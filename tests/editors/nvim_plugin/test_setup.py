import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kognisant_lsp.core.models.providers import PROVIDERS
from tests.editors.nvim_plugin.editor import PLUGIN, REPOSITORY, running, with_plugin, write_config
from tests.editors.nvim_plugin.replies import CART, FIXED, subtotal_with
from tests.support.model_server import calls

MANUAL = REPOSITORY / "docs/neovim.md"
PLACEHOLDER = "REPOSITORY_URL"


@pytest.fixture
def url(tmp_path):
    """A repository laid out as this one is, with the plugin as it is in the working tree."""
    origin = tmp_path / "kognisant-lsp"
    shutil.copytree(PLUGIN, origin / "editors/nvim")
    git = ["git", "-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "The plugin"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    return origin.as_uri()


def snippet(heading, url):
    found = re.search(rf"^### {heading}\n.*?```lua\n(.*?)```", MANUAL.read_text(), re.DOTALL | re.MULTILINE)
    return found[1].replace(PLACEHOLDER, url)


def assert_works(editor):
    editor.open(CART)
    editor.command("Kognisant chat hello")
    editor.sees("Done.")
    editor.command("help kognisant-options")
    editor.sees("save_on_accept")


def test_it_installs_with_vim_pack(start, url, neovim, environ):
    if b"v0.11" in subprocess.run([neovim, "--version"], capture_output=True, check=True).stdout:
        pytest.skip("vim.pack came with Neovim 0.12")
    says_yes = "vim.fn.confirm = function() return 1 end\n"
    write_config(environ, says_yes + snippet(r"vim\.pack", url))
    subprocess.run([neovim, "--headless", "+quit"], env=environ, capture_output=True, check=True)
    assert_works(start(snippet(r"vim\.pack", url)))


def test_the_lazy_nvim_spec_works(start, url, tmp_path):
    spec = snippet(r"lazy\.nvim", url)
    if not (lazy := os.environ.get("TEST_LAZY_NVIM")):
        # No package holds lazy.nvim, so this does what it does with a spec: clone the URL, then call `config`.
        clone = tmp_path / "lazy-clone"
        subprocess.run(["git", "clone", "--quiet", url, clone], check=True)
        assert_works(start(f"local specs = {{ {spec} }}\nspecs[1].config({{ dir = [[{clone}]] }})"))
        return
    editor = start(f"vim.opt.runtimepath:prepend([[{lazy}]])\nrequire('lazy').setup({{ spec = {{ {spec} }} }})")
    editor.lua("pcall(function() require('lazy.view').view:close() end)")
    assert_works(editor)


def test_loading_maps_no_key_and_requires_no_module(start):
    keys = "return vim.tbl_map(function(map) return map.lhs end, vim.api.nvim_get_keymap(''))"
    editor = start(with_plugin())
    added = set(editor.lua(keys)) - set(start("").lua(keys))
    assert "<Plug>(kognisant-inline)" in added
    assert all(key.startswith("<Plug>(kognisant-") for key in added)
    assert not [name for name in editor.lua("return vim.tbl_keys(package.loaded)") if "kognisant" in name]


def test_the_help_names_everything_public(start, tmp_path):
    editor = start(with_plugin())
    shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    editor.nvim.command(f"helptags {tmp_path}/doc")
    assert (tmp_path / "doc/tags").read_text() == (PLUGIN / "doc/tags").read_text()

    editor.lua("require('kognisant.ui.highlights')")
    options = editor.lua("return require('kognisant.config').options")
    groups = {name: look for name, look in editor.nvim.api.get_hl(0, {}).items() if re.match("Kognisant(?!Tint)", name)}
    assert all("link" in look for look in groups.values())
    public = [
        *(f":Kognisant {name}" for name in editor.nvim.funcs.getcompletion("Kognisant ", "cmdline")),
        *(f"kognisant.{name}(" for name in editor.lua("return vim.tbl_keys(require('kognisant'))")),
        *(each["lhs"] for each in editor.nvim.api.get_keymap("n") if "kognisant" in each["lhs"]),
        *(f"{name} = " for name in [*options, *options["keys"]]),
        *groups,
    ]
    for page in (PLUGIN / "doc/kognisant.txt", MANUAL):
        assert [name for name in public if name not in page.read_text()] == []


def test_mistakes_are_explained(start):
    editor = start(with_plugin("require('kognisant').setup({ autostart = false, chat = { side = 'up' }, typo = 1 })"))
    editor.sees("chat.side is ignored", "typo is ignored")
    assert editor.nvim.funcs.getcompletion("Kognisant accept ", "cmdline") == ["hunk", "file", "all"]
    for line, words in [("accept most", "one of hunk, file, all"), ("inline", "file name"), ("mend", "no subcommand")]:
        editor.command(f"Kognisant {line}")
        editor.sees(words)
    editor.command(f"edit {CART}")
    editor.command("Kognisant accept")
    editor.sees("No proposal is pending")
    assert editor.server_pid is None


def test_a_missing_server_is_explained_and_a_present_one_is_healthy(start, environ, url):
    link = Path(environ["HOME"]) / "bin/kognisant-lsp"
    hidden = link.rename(link.with_name("hidden"))
    editor = start(f"vim.opt.runtimepath:append([[{url.removeprefix('file://')}/editors/nvim]])")
    editor.command(f"edit {CART}")
    editor.command("Kognisant")
    editor.sees("kognisant-lsp is not installed", "uv tool install")

    hidden.rename(link)
    editor.command("Kognisant /mode")
    editor.sees("The mode is")
    editor.lua("vim.cmd('silent checkhealth kognisant')")
    editor.sees("OK", "kognisant-lsp, version", "Its server is running. Model: scripted")


def test_the_try_script_opens_the_sample_project_ready_to_use(neovim, environ, model, tmp_path):
    (Path(environ["HOME"]) / "bin/nvim").symlink_to(neovim)
    (Path(environ["HOME"]) / "bin/python3").symlink_to(sys.executable)
    environ |= {"KOGNISANT_BASE_URL": model.url, "TMPDIR": str(tmp_path)}
    model.will(subtotal_with(FIXED))
    with running([REPOSITORY / "scripts/try", "nvim", "--embed"], tmp_path, environ) as editor:
        editor.sees("Space k: inline chat")
        editor.press("<Space>kfix the bug<CR>")
        editor.sees(FIXED.strip(), "<CR> accept")


def test_a_provider_comes_from_the_option_or_the_picker(start, environ, model):
    environ["AZURE_OPENAI_API_KEY"] = "key-for-the-test"
    editor = start(with_plugin(f"require('kognisant').setup({{ provider = {{ 'groq', base_url = '{model.url}' }} }})"))
    editor.open(CART)
    editor.until(lambda: editor.statusline.startswith(PROVIDERS["groq"].default_model))

    model.will(calls("read_file", path="notes.txt"))
    editor.lua(
        "local answers = ...; vim.ui.input = function(_, answer) answer(table.remove(answers, 1)) end",
        ["deployed", model.url],
    )
    editor.command("Kognisant models")
    editor.pick("Add a hosted provider")
    editor.pick("Azure OpenAI  (AZURE_OPENAI_API_KEY is set)")
    editor.sees("Added deployed")
    assert "key-for-the-test" in str(model.visits[-1][1])
    editor.until(lambda: editor.statusline.startswith("deployed"))
