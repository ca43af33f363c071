"""Real VS Code, as code-server, with the packaged extension installed and a browser to drive it."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.editors.vscode.window import PATIENCE_SECONDS, START_SECONDS, Window

ROOT = Path(__file__).parents[3]
PREFIX = ROOT / ".tools" / "code-server"
SERVER = Path(sys.executable).parent / "kognisant-lsp"
SETTINGS = {
    "files.autoSave": "off",
    "files.hotExit": "off",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "telemetry.telemetryLevel": "off",
    "remote.autoForwardPorts": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    # With no GPU, whatever moves is drawn by the processor, many times a second.
    "editor.cursorBlinking": "solid",
    "workbench.reduceMotion": "on",
    "editor.quickSuggestions": {"other": "off"},
    "security.workspace.trust.enabled": False,
    "window.confirmBeforeClose": "never",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "kognisant.server.path": str(SERVER),
    "kognisant.discover": [],
}
_FLAGS = (
    *("--bind-addr", "127.0.0.1:0", "--auth", "none", "--reconnection-grace-time", "1"),
    *("--disable-telemetry", "--disable-update-check", "--disable-getting-started-override", "--disable-proxy"),
)


def missing_programs():
    wanted = {"code-server": (PREFIX / "bin" / "node").exists(), "chromium": _chromium(), "npm": shutil.which("npm")}
    return [name for name, found in wanted.items() if not found]


def _chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def until(condition, what, seconds=START_SECONDS):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}"
        time.sleep(0.05)
    return found


class CodeServer:
    def __init__(self, folder, process, address, browser):
        self.data = folder / "data"
        self.home = folder / "home"
        self.process = process
        self._address = address
        self._browser = browser

    def configure(self, settings):
        """A server reads machine settings from a file of their own. None unsets a key."""
        text = json.dumps({key: value for key, value in {**SETTINGS, **settings}.items() if value is not None})
        for scope in ("User", "Machine"):
            (self.data / scope).mkdir(parents=True, exist_ok=True)
            (self.data / scope / "settings.json").write_text(text)

    @contextlib.contextmanager
    def window(self, project, settings, size=(1280, 800)):
        """A window on a folder or a workspace file, with a new home folder for the server."""
        self.configure(settings)
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        page = self._browser.pages[0]  # In a tab that has shown it before, the workbench starts a quarter faster.
        page.set_viewport_size({"width": size[0], "height": size[1]})
        try:
            page.goto(f"{self._address}?{'folder' if project.is_dir() else 'workspace'}={project}", wait_until="commit")
            yield Window(page, project)
        finally:
            page.goto(f"{self._address}healthz")
            _end(self.extension_hosts())

    def extension_hosts(self):
        return self._descendants("--type=extensionHost")

    def language_servers(self):
        return self._descendants("--stdio")

    def _descendants(self, argument):
        found = []
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [child] if argument in child.cmdline() else []
        return found


@contextlib.contextmanager
def running_code_server(folder, scale=1):
    vsix = folder / "kognisant.vsix"
    subprocess.run([ROOT / "scripts" / "build-vsix", vsix], check=True, stdout=subprocess.DEVNULL)
    command = [
        *(PREFIX / "bin" / "node", PREFIX / "share" / "code-server" / "out" / "node" / "entry.js"),
        *("--user-data-dir", folder / "data", "--extensions-dir", folder / "extensions"),
        *("--config", folder / "config.yaml"),
    ]
    environment = _environment(folder)
    subprocess.run([*command, "--install-extension", vsix], check=True, env=environment, capture_output=True)
    process, address = until(lambda: _started(command, environment, folder / "code-server.log"), "code-server")
    try:
        with sync_playwright() as playwright:
            # With a profile on disk, the browser compiles the workbench once and not for every window.
            browser = playwright.chromium.launch_persistent_context(
                folder / "profile",
                executable_path=_chromium(),
                args=["--disable-gpu", "--disable-quic"],
                device_scale_factor=scale,
                permissions=["clipboard-read", "clipboard-write"],
            )
            browser.set_default_timeout(PATIENCE_SECONDS * 1000)
            yield CodeServer(folder, process, address, browser)
            browser.close()
    finally:
        _end([process])
        process.wait()


def _started(command, environment, log):
    """None if it gave up, which it does when a busy machine takes ten seconds to start its child."""

    def listening():
        return re.search(r"listening on (http://\S+)", log.read_text())

    with log.open("wb") as output:
        process = psutil.Popen([*command, *_FLAGS], env=environment, stdout=output, stderr=output)
    try:
        until(lambda: listening() or "timed out" in log.read_text() or process.poll() is not None, "its address")
    finally:
        if not (found := listening()):
            _end([process])
            process.wait()
    return found and (process, found[1])


def _environment(folder):
    """The server is not on PATH, and only a Python that is recent enough to install it is."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("KOGNISANT_", "VSCODE_"))}
    folders = [Path(sys.executable).resolve().parent, *map(Path, os.get_exec_path())]
    return {
        **kept,
        "PATH": os.pathsep.join(str(each) for each in folders if not (each / SERVER.name).exists()),
        "KOGNISANT_HOME": str(folder / "home"),
        "EXTENSIONS_GALLERY": "{}",
        "XDG_DATA_HOME": str(folder / "share"),
        # Otherwise it takes PATH from a login shell.
        "VSCODE_CLI": "1",
        # Compiling every dependency ahead would be most of the time that the extension's install takes.
        "PIP_COMPILE": "0",
    }


def _end(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
