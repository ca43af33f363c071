"""A real Neovim with a UI attached, driven by keys as a user would."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pynvim

from tests.editors.nvim_plugin.screen import Screen

REPOSITORY = Path(__file__).parents[3]
PLUGIN = REPOSITORY / "editors/nvim"
PATIENCE_SECONDS = 90
_LONGEST_LIFE_SECONDS = 300

_PICKER = """
vim.ui.select = function(items, options, choose)
  local rows = vim.tbl_map(options.format_item, items)
  _G.picker = { prompt = options.prompt, rows = rows, choose = function(n) choose(items[n]) end }
end
"""


def find_neovim():
    places = [str(REPOSITORY / ".tools/programs/bin"), os.environ["PATH"]]
    return os.environ.get("TEST_NVIM") or shutil.which("nvim", path=os.pathsep.join(places))


def copy_sample_project(project):
    shutil.copytree(REPOSITORY / "fixtures/sample_project", project, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    subprocess.run(["git", "init", "--quiet", project], check=True)
    return project.resolve()


def environment(folder, model):
    """Nothing of the user's own gets through, and the server knows no model but the scripted one."""
    (folder / "bin").mkdir(parents=True)
    for program in (Path(sys.executable).parent / "kognisant-lsp", Path(shutil.which("git"))):
        (folder / "bin" / program.name).symlink_to(program)
    (folder / ".kognisant_core").mkdir()
    (folder / ".kognisant_core/config.toml").write_text(
        f'discover = []\n[[models]]\nname = "{model.name}"\nbase_url = "{model.url}"\ncontext_tokens = 65536\n'
        "slots = 4\n"
    )
    return {
        "PATH": os.pathsep.join([str(folder / "bin"), os.defpath]),
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        **{f"XDG_{name.upper()}_HOME": str(folder / name) for name in ("config", "data", "state", "cache")},
    }


def write_config(environ, lua):
    path = Path(environ["XDG_CONFIG_HOME"]) / "nvim/init.lua"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lua)


def with_settings(**settings):
    return with_plugin(f"require('kognisant').setup({{ settings = vim.json.decode([==[{json.dumps(settings)}]==]) }})")


def with_plugin(lua=""):
    return f"vim.opt.runtimepath:append([[{PLUGIN}]])\nvim.o.termguicolors = true\nvim.o.number = true\n{lua}"


def wait_for(condition, describe=str):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"It never happened.\n{describe()}"
        time.sleep(0.02)
    return value


@contextlib.contextmanager
def running(command, project, environ, size=(150, 45)):
    """`command` starts Neovim, and takes its arguments."""
    # A socket's path is limited to about 100 bytes, which a test's own folder may exceed.
    with tempfile.TemporaryDirectory() as sockets:
        address = Path(sockets) / "nvim"
        quiet = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, "-n", "--listen", address], cwd=project, env=environ, **quiet) as process:
            # A request to a Neovim that waits for a key would never return.
            watchdog = threading.Timer(_LONGEST_LIFE_SECONDS, process.kill)
            watchdog.start()
            nvim = None
            try:
                wait_for(lambda: _is_listening(address))
                nvim = pynvim.attach("socket", path=str(address))
                yield Editor(nvim, project, size)
            finally:
                watchdog.cancel()
                process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(10)
                process.kill()
                if nvim:
                    _disconnect(nvim)


def _is_listening(address):
    """The socket's file appears a moment before it takes connections."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(address)) == 0


def _disconnect(nvim):
    """pynvim closes its socket only once it has read to the end."""
    with contextlib.suppress(EOFError, OSError):
        while nvim.next_message():
            pass
    nvim.close()


class Editor:
    def __init__(self, nvim, project, size):
        self.nvim, self.project = nvim, project
        self._screen = Screen()
        nvim.ui_attach(*size, rgb=True, ext_linegrid=True)
        self.until(lambda: self.lua("return vim.v.vim_did_enter == 1"))
        self.lua(_PICKER)

    def lua(self, code, *arguments):
        if self.nvim.api.get_mode() == {"mode": "r", "blocking": True}:
            self.nvim.input(":<Esc>")
            raise AssertionError(f"Neovim waited for Enter:\n{self.nvim.command_output('messages')}")
        return self.nvim.exec_lua(code, *arguments)

    @property
    def screen(self):
        self.lua("vim.cmd.redraw(); vim.rpcnotify(..., 'drawn')", self.nvim.channel_id)
        while (message := self.nvim.next_message()).name != "drawn":
            self._screen.play(message.args)
        return self._screen

    def until(self, condition):
        return wait_for(condition, lambda: f"{self.screen}\n{self.nvim.command_output('messages')}")

    def sees(self, *texts):
        self.until(lambda: (shown := str(self.screen)) and all(text in shown for text in texts))

    def sees_at_the_end(self, *texts):
        """A chat turn's last status line comes before it is saved. It has ended once the earlier ones are folded."""
        self.sees(*texts, "🔍")
        self.until(lambda: "📋" not in self.text("kognisant://chat"))

    def allows_until(self, text):
        """Whether a command is asked about depends on this machine having a sandbox."""

        def has_come():
            if "approve?" in self.statusline:
                self.lua("require('kognisant').approve('once')")
            return text in str(self.screen)

        self.until(has_come)

    def stops_seeing(self, text):
        self.until(lambda: text not in str(self.screen))

    def press(self, keys):
        self.nvim.input(keys)
        self.lua("")  # Typed keys are handled before a request is.

    def command(self, line):
        self.press(f":{line}<CR>")

    def open(self, name):
        self.command(f"edit {name}")
        self.until(lambda: self.lua("return #vim.lsp.get_clients({ bufnr = 0 }) > 0"))

    def pick(self, words):
        rows = self.until(lambda: self.lua("return picker and picker.rows"))
        number = next(number for number, row in enumerate(rows, 1) if words in row)
        self.lua("local chosen = picker; picker = nil; chosen.choose(...)", number)

    def text(self, name):
        return self.lua("return table.concat(vim.fn.getbufline(vim.fn.bufnr(...), 1, '$'), '\\n') .. '\\n'", name)

    def on_disk(self, name):
        return (self.project / name).read_text()

    def has_group(self, text, group, part):
        """Whether `text` is drawn with that group's `foreground` or `background`."""
        wanted = self.nvim.api.get_hl(0, {"name": group, "link": False})["fg" if part == "foreground" else "bg"]
        return self.screen.colours(text).get(part) == wanted

    @property
    def position(self):
        """All that a typist would notice changing."""
        return self.lua("return { vim.fn.win_getid(), vim.fn.mode(), vim.fn.line('.'), vim.fn.col('.') }")

    @property
    def line(self):
        return self.lua("return vim.api.nvim_get_current_line()")

    @property
    def tabs(self):
        return self.lua("return vim.fn.tabpagenr('$')")

    @property
    def statusline(self):
        return self.lua("return require('kognisant').statusline()")

    @property
    def server_pid(self):
        children = self.lua("return vim.api.nvim_get_proc_children(vim.fn.getpid())")
        return children[0] if children else None
