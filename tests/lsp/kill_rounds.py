"""Kill the real server again and again while it works. Prints the turns that it had answered, as JSON.

Each server is forked from this process, which has run a turn already, since 200 cold starts would take minutes.
"""

import asyncio
import gc
import importlib
import itertools
import json
import os
import random
import signal
import sys
import tempfile
import threading
from pathlib import Path

from kognisant_lsp.lsp.server import serve
from tests.support.agent import Agent
from tests.support.lsp_client import LspClient


def fork_server():
    (server_input, to_server), (from_server, server_output) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        os.dup2(server_input, 0)
        os.dup2(server_output, 1)
        os.close(to_server)
        serve()
    os.close(server_input)
    os.close(server_output)
    return pid, LspClient(os.fdopen(to_server, "wb"), os.fdopen(from_server, "rb"))


def work_until_killed(project, settings, numbers, choose):
    """The kill comes at a random time after a random event, so that it meets every phase on a machine of any speed."""
    pid, client = fork_server()
    client.initialize([project], settings)
    killer = threading.Timer(choose.uniform(0, 0.02), os.kill, (pid, signal.SIGKILL))
    client.on_message = {choose.randrange(40): killer.start}
    answered = []
    for number in numbers:
        params = {"message": f"Change part {number}.", "sessionId": f"s{number // 10}"}
        if (response := client.response(client.begin("kognisant/turn", params))) is None:
            break
        assert response["result"]["status"] == "completed", response
        answered.append(number)
    client.hang_up()
    killer.join()
    os.waitpid(pid, 0)
    return answered


async def warm_up(folder, settings):
    """A first turn imports modules and builds schemas. It has a project and a home of its own."""
    importlib.import_module("kognisant_lsp.lsp.service")
    agent = await Agent(folder / "project", folder / "home").start({"a.txt": ""}, **settings)
    await agent.turn("Change part 0.")
    await agent.close()


def main(project, url, rounds):
    settings = {"models": [{"name": "scripted", "base_url": url}]}
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(warm_up(Path(folder), settings))
    gc.freeze()  # Or each server would copy all these pages, just to look for garbage in them.
    numbers, choose = itertools.count(), random.Random(3)
    print(json.dumps([work_until_killed(Path(project), settings, numbers, choose) for _ in range(int(rounds))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
