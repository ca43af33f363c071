import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.model_server import calls

HERE = Path(__file__).parent
SDK = {"command": sys.executable, "args": [str(HERE / "sdk_server.py")], "start_seconds": 120}


def raw(tools=1, **settings):
    return {"command": sys.executable, "args": [str(HERE / "raw_server.py"), str(tools)], **settings}


class HttpServer:
    """It keeps its port when it is started again."""

    def __init__(self):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.settings = {"url": f"http://127.0.0.1:{self._socket.getsockname()[1]}/mcp", "start_seconds": 120}
        self._process = None
        self.start()

    def start(self):
        self._stop()
        descriptor = self._socket.fileno()
        self._process = subprocess.Popen([SDK["command"], *SDK["args"], str(descriptor)], pass_fds=[descriptor])

    def close(self):
        self._stop()
        self._socket.close()

    def _stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()


async def result_of(agent, name, /, **arguments):
    """What the model reads after it calls a tool."""
    agent.model.will(calls(name, **arguments))
    await agent.turn()
    return agent.model.requests[-1]["messages"][-1]["content"]


def offered(agent, index=-1):
    functions = [tool["function"] for tool in agent.model.requests[index].get("tools", ())]
    return {
        each["name"]: each for each in functions if "__" in each["name"] or each["name"].endswith(("_tool", "_tools"))
    }


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def logged(agent):
    return [f"{entry.text} {entry.detail}" for entry in agent.runtime.services.reporter.entries]
