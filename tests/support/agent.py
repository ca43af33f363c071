"""The real runtime on a real folder, with a model faked at the socket and a front door that records."""

import asyncio
import inspect
import json
import os

from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.workspace.disk import apply_on_disk, read_lines
from kognisant_lsp.core.workspace.folders import Folders
from tests.support.clock import ManualClock
from tests.support.model_server import ModelServer, calls

TASK = "Change the files as agreed."
TEN_LINES = "".join(f"row {n}\n" for n in range(10))


def edits(path, old, new):
    return calls("edit_file", path=path, old_text=old, new_text=new)


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


async def eventually(condition):
    async with asyncio.timeout(30):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value


class Agent(Host):
    def __init__(self, root, home):
        self.root, self.home = root, home
        self.model = ModelServer()
        self.clock = ManualClock()
        self.environ = {"KOGNISANT_HOME": str(home), "PATH": os.environ["PATH"]}
        self.events, self.approvals = [], []
        self.decide = lambda approval: "once"
        self.session = None
        self.runtime = None
        self._others = []

    async def start(self, files=None, window=32000, profile=None, **settings):
        """Start, or start again as a new server would."""
        self.write(files or {})
        if self.runtime:
            await self.runtime.close()
        self.runtime = Runtime(self, Folders([self.root]), environ=self.environ, clock=self.clock)
        pool = [{"name": "scripted", "base_url": self.model.url, "context_tokens": window, "profile": profile}]
        await self.runtime.configure("the test", {"models": pool, "discover": [], **settings})
        return self

    async def close(self):
        if self.runtime:
            await self.runtime.close()
        for server in (self.model, *self._others):
            server.close()
            assert not server.faults

    def another_model(self, name):
        self._others.append(ModelServer(name))
        return self._others[-1]

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def focus(self, name, start=None, stop=None):
        path = self.root / name
        return Focus(path, read_lines(path), None if start is None else range(start, stop or start))

    def begin(self, message=TASK, **fields):
        self.session = self.session or "test"
        return asyncio.create_task(self.runtime.turn(TurnRequest(message, self.session, **fields)))

    async def turn(self, message=TASK, expect="completed", **fields):
        result = await self.begin(message, **fields)
        assert result.status == expect, result.error
        return result

    async def accept(self, result, hunk_ids=None):
        return await self.runtime.proposals.accept(result.proposal.id, hunk_ids)

    async def reject(self, result, hunk_ids=None):
        await self.runtime.proposals.reject(result.proposal.id, hunk_ids)

    def seen(self, kind):
        return [event for event in self.events if event.type == kind]

    def notices(self, containing=""):
        return [event.text for event in self.seen("notice") if containing in event.text]

    def phase(self, name):
        return [event for event in self.seen("phase") if event.phase == name][-1]

    def shown_text(self):
        steps = [""]
        for event in self.events:
            if event.type == "step":
                steps.append("")
            elif event.type in ("text", "retract"):
                steps[-1] = steps[-1] + event.delta if event.type == "text" else ""
        return "".join(steps)

    def sent(self, index=-1):
        return "\n".join(map(text_of, self.model.requests[index]["messages"]))

    def told(self, index=-1):
        """Give the text of a request's last message."""
        return text_of(self.model.requests[index]["messages"][-1])

    def self_model(self):
        return json.loads((self.home / "self_model.json").read_text())

    def emit(self, event):
        self.events.append(event)

    async def approve(self, approval):
        self.approvals.append(approval)
        decision = self.decide(approval)
        return await decision if inspect.isawaitable(decision) else decision

    async def apply(self, operation):
        apply_on_disk(operation)
