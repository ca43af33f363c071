"""An editor that speaks ACP to the real program, has buffers, and holds every message that it gets to the schema."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.acp_programs import validate

PROGRAM = Path(sys.executable).with_name("kognisant-lsp")
FILES = {"fs": {"readTextFile": True, "writeTextFile": True}}


def write_settings(home, model, more=""):
    pool = f'[[models]]\nname = "{model.name}"\nbase_url = "{model.url}"\ncontext_tokens = 200000\nprofile = "full"\n'
    (home / "config.toml").write_text(f"discover = []\n{more}\n{pool}")


class Client:
    def __init__(self, project, abilities=FILES, name="test"):
        self.project, self.session = project, None
        self.buffers, self.received, self.questions = {}, [], []
        self.choose = lambda question: "accept"
        """Gives an option's id, or None to leave the question open."""
        self._asked, self._numbers, self._lines = {}, itertools.count(1), queue.Queue()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([PROGRAM, "acp"], cwd=os.sep, **pipes)
        self._reader = threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True)
        self._reader.start()
        self.greeting = self.call(
            "initialize", protocolVersion=1, clientCapabilities=abilities, clientInfo={"name": name, "version": "1"}
        )

    def close(self):
        self.process.stdin.close()
        try:
            assert self.process.wait(30) == 0
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()

    def write_line(self, data):
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()

    def send(self, **fields):
        self.write_line(json.dumps({"jsonrpc": "2.0", **fields}).encode())

    def begin(self, method, **params):
        self._asked[key := next(self._numbers)] = method
        self.send(id=key, method=method, params=params)
        return key

    def until(self, is_wanted):
        while True:
            self.received.append(message := json.loads(self._lines.get(timeout=90)))
            validate(message, self._asked)
            if "method" in message and "id" in message:
                self._answer(message)
            if is_wanted(message):
                return message

    def answer_to(self, key):
        answer = self.until(lambda message: "method" not in message and message["id"] == key)
        return answer.get("result", answer.get("error"))

    def call(self, method, **params):
        return self.answer_to(self.begin(method, **params))

    def open(self, servers=()):
        opened = self.call("session/new", cwd=str(self.project), mcpServers=servers)
        self.session = opened["sessionId"]
        return opened

    def begin_prompt(self, *blocks):
        prompt = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
        self.received.clear()
        return self.begin("session/prompt", sessionId=self.session, prompt=prompt)

    def prompt(self, *blocks):
        return self.answer_to(self.begin_prompt(*blocks or ["Change the files as agreed."]))

    def updates(self, *kinds):
        updates = (each["params"]["update"] for each in self.received if each.get("method") == "session/update")
        return [each for each in updates if each["sessionUpdate"] in kinds]

    @property
    def said(self):
        return "".join(each["content"]["text"] for each in self.updates("agent_message_chunk"))

    @property
    def writes(self):
        return [each["params"] for each in self.received if each.get("method") == "fs/write_text_file"]

    def read(self, path):
        return self.buffers[path.name] if path.name in self.buffers else path.read_bytes().decode()

    def write(self, path, text):
        """As Zed does, it saves."""
        self.buffers.pop(path.name, None)
        path.write_bytes(text.encode())

    def _answer(self, message):
        params = message["params"]
        assert params["sessionId"] == self.session
        try:
            if message["method"] == "fs/read_text_file":
                result = {"content": self.read(Path(params["path"]))}
            elif message["method"] == "fs/write_text_file":
                result = self.write(Path(params["path"]), params["content"])
            else:
                self.questions.append(params)
                if (choice := self.choose(params)) is None:
                    return
                assert choice in [each["optionId"] for each in params["options"]]
                result = {"outcome": {"outcome": "selected", "optionId": choice}}
        except OSError as error:
            self.send(id=message["id"], error={"code": -32603, "message": str(error)})
        else:
            self.send(id=message["id"], result=result)
