"""Each agent as its editor drives it: one process, and JSON on its standard streams."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

import psutil

from benchmarks.performance.peers import NODE_BIN, OPENCODE_CONFIG, PROGRAMS
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import SEARCH_PATH, plain_environment

Json = dict[str, Any]
MODEL, WINDOW = "scripted", 128_000
_LIFETIME_SECONDS = 900


class Agent(ABC):
    """Entering it starts the process and waits until it answers."""

    name: ClassVar[str]
    started_at: float
    ready_seconds: float
    asked_at: float

    def __init__(self, project: Path, home: Path, url: str) -> None:
        self.project, self.home, self.url = project, home, url
        self.text_times: list[float] = []
        """When each piece of the last answer arrived."""
        self.answer: list[str] = []
        self._ids = itertools.count(1)

    def __enter__(self) -> Self:
        self.home.mkdir(parents=True, exist_ok=True)
        command, variables = self._prepare()
        environment = plain_environment(self.home) | {"PATH": f"{NODE_BIN}{os.pathsep}{SEARCH_PATH}"} | variables
        with (self.home / "stderr.txt").open("wb") as log:
            self.started_at = time.perf_counter()
            self._process = psutil.Popen(
                command,
                cwd=self.project,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        self._watchdog = threading.Timer(_LIFETIME_SECONDS, self._kill)
        self._watchdog.daemon = True
        self._watchdog.start()
        self._greet()
        self.ready_seconds = time.perf_counter() - self.started_at
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.cancel()
        self._kill()
        self._process.communicate()

    def ask(self, message: str) -> None:
        """Returns when the turn has ended."""
        self.open_session()
        self._begin_answer()
        self._ask(message)

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in self._family())

    def memory_mib(self) -> float:
        return sum(each.memory_info().rss for each in self._family()) / 2**20

    def call(self, method: str, params: object) -> Any:
        return self.result_of(self.begin(method, params))

    def begin(self, method: str, params: object) -> int:
        self._write({"jsonrpc": "2.0", "id": (key := next(self._ids)), "method": method, "params": params})
        return key

    def result_of(self, key: int) -> Any:
        response = self.read_until(lambda message: message.get("id") == key and "method" not in message)
        if "error" in response:
            raise BenchmarkError(f"{self.name} refused a request: {response['error']}")
        return response["result"]

    def read_until(self, is_awaited: Callable[[Json], object]) -> Json:
        while data := self._read():
            now, message = time.perf_counter(), json.loads(data)
            if text := self._text_in(message):
                self.text_times.append(now)
                self.answer.append(text)
            if is_awaited(message):
                return dict(message)
        raise BenchmarkError(f"{self.name} ended:\n{(self.home / 'stderr.txt').read_text()[-2000:]}")

    @abstractmethod
    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        """Writes its settings, and gives its command and variables."""

    @abstractmethod
    def _greet(self) -> None: ...

    @abstractmethod
    def _ask(self, message: str) -> None: ...

    @abstractmethod
    def _text_in(self, message: Json) -> str | None: ...

    def open_session(self) -> None:  # noqa: B027  pi has no such step.
        """What an editor does once, before the user can send anything."""

    def _begin_answer(self) -> None:
        self.text_times, self.answer, self.asked_at = [], [], time.perf_counter()

    def _write(self, message: Json) -> None:
        self.send(json.dumps(message).encode() + b"\n")

    def send(self, data: bytes) -> None:
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def _read(self) -> bytes:
        return bytes(self._process.stdout.readline())

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)


class Us(Agent):
    name = "us"

    def __init__(self, project: Path, home: Path, url: str, *, editor: str = "benchmark", **model: object) -> None:
        super().__init__(project, home, url)
        self._editor = editor
        self._model = {"name": MODEL, "base_url": url, "context_tokens": WINDOW, **model}
        self.result: Json = {}
        self._status: Json | None = None

    def open_session(self) -> None:
        """It answers once the core has loaded."""
        self._status = self._status or self.call("kognisant/status", {})

    def tell(self, method: str, params: object) -> None:
        self._write({"jsonrpc": "2.0", "method": method, "params": params})

    def turn(self, method: str, params: Json) -> None:
        self._begin_answer()
        self.result = self.call(method, params)
        if self.result["status"] != "completed":
            raise BenchmarkError(f"A turn did not complete: {self.result['error']}")

    @staticmethod
    def frame(message: Json) -> bytes:
        body = json.dumps(message).encode()
        return b"Content-Length: %d\r\n\r\n" % len(body) + body

    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        return [str(Path(sys.executable).with_name("kognisant-lsp"))], {"KOGNISANT_HOME": str(self.home)}

    def _greet(self) -> None:
        params = {
            "processId": None,
            "clientInfo": {"name": self._editor},
            "workspaceFolders": [{"uri": self.project.as_uri(), "name": "project"}],
            "capabilities": {"experimental": {"kognisant": {"version": 1}}},
            "initializationOptions": {"models": [self._model], "discover": []},
        }
        self.call("initialize", params)

    def _ask(self, message: str) -> None:
        self.turn("kognisant/turn", {"message": message, "sessionId": "benchmark"})

    def _text_in(self, message: Json) -> str | None:
        event = message["params"] if message.get("method") == "kognisant/event" else {}
        return str(event["delta"]) if event.get("type") == "text" else None

    def _write(self, message: Json) -> None:
        self.send(self.frame(message))

    def _read(self) -> bytes:
        length = 0
        while (line := self._process.stdout.readline()).strip():
            length = int(line.split(b":")[1]) if line.startswith(b"Content-Length") else length
        return bytes(self._process.stdout.read(length))


class BarePygls(Us):
    name = "bare pygls"

    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        program = "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '1').start_io()"
        return [sys.executable, "-c", program], {}


class Pi(Agent):
    name = "pi"

    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        provider = {"baseUrl": self.url, "api": "openai-completions", "apiKey": "unused", "models": [{"id": MODEL}]}
        _save(self.home / ".pi/agent/models.json", {"providers": {"local": provider}})
        command = [str(PROGRAMS / "pi"), "--mode", "rpc", "--offline", "--provider", "local", "--model", MODEL]
        return command, {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}

    def _greet(self) -> None:
        self._write({"type": "get_state"})
        self.read_until(lambda message: message.get("command") == "get_state")

    def _ask(self, message: str) -> None:
        self._write({"type": "prompt", "message": message})
        self.read_until(lambda each: each["type"] == "agent_end")

    def _text_in(self, message: Json) -> str | None:
        event = message.get("assistantMessageEvent", {})
        return str(event["delta"]) if event.get("type") == "text_delta" else None


class Opencode(Agent):
    name = "opencode"
    _session: str | None = None

    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.url, "apiKey": "unused"},
            "models": {MODEL: {"limit": {"context": WINDOW, "output": 32_000}}},
        }
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["local"],
            "model": f"local/{MODEL}",
            "provider": {"local": provider},
            # Naming the session is a second request, which would hold up the first on a server with one slot.
            "agent": {"title": {"disable": True}},
        }
        folder = self.home / ".config/opencode"
        _save(folder / "opencode.json", settings)
        for installed in OPENCODE_CONFIG.iterdir():
            with contextlib.suppress(FileExistsError):
                (folder / installed.name).symlink_to(installed)
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return [str(PROGRAMS / "opencode"), "acp"], {"OPENCODE_PURE": "1"} | {f"OPENCODE_DISABLE_{x}": "1" for x in off}

    def _greet(self) -> None:
        self.call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})

    def open_session(self) -> None:
        if self._session is None:
            self._session = self.call("session/new", {"cwd": str(self.project), "mcpServers": []})["sessionId"]

    def _ask(self, message: str) -> None:
        self.call("session/prompt", {"sessionId": self._session, "prompt": [{"type": "text", "text": message}]})

    def _text_in(self, message: Json) -> str | None:
        update = message.get("params", {}).get("update", {})
        return str(update["content"]["text"]) if update.get("sessionUpdate") == "agent_message_chunk" else None


def _save(path: Path, settings: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings), "utf-8")
