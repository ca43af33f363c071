"""The test's side of `scripted_agent.py`."""

import json
import os
import sys
from pathlib import Path

PROGRAM = Path(__file__).with_name("scripted_agent.py")


class ScriptedAgent:
    def __init__(self, state):
        self.state = state
        state.mkdir(parents=True)
        self.will()

    def settings(self, **more):
        arguments = ["-I", "-S", str(PROGRAM), str(self.state)]
        command = os.path.realpath(sys.executable)
        return {"command": command, "args": arguments, "state": [str(self.state)], "read": [str(PROGRAM)], **more}

    def will(self, *for_prompts, **for_methods):
        """Give Python for its next prompts, and for methods such as `session_new`."""
        script = {name.replace("_", "/"): code for name, code in for_methods.items()}
        script["session/prompt"] = [""] * len(self.prompts) + list(for_prompts)
        (self.state / "script.json").write_text(json.dumps(script))

    @property
    def heard(self):
        path = self.state / "heard"
        return [*map(json.loads, path.read_text().splitlines())] if path.exists() else []

    def params(self, method):
        return [each["params"] for each in self.heard if each.get("method") == method]

    @property
    def prompts(self):
        return [each["prompt"][0]["text"] for each in self.params("session/prompt")]

    @property
    def is_waiting(self):
        return (self.state / "waiting").exists()

    def let_go(self):
        (self.state / "go").touch()
