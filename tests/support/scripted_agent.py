"""An ACP agent that does what a test says. Its one argument is its state folder.

`script.json` there holds Python for each method, and a list of it for the prompts. All that it gets goes to `heard`.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(sys.argv[1])
SCRIPT = json.loads((STATE / "script.json").read_text())
numbers = itertools.count(1)
session = None


def send(**fields):
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def receive():
    if not (line := sys.stdin.readline()):
        sys.exit()
    with (STATE / "heard").open("a") as file:
        file.write(line)
    return json.loads(line)


def update(name, /, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": name, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(method, **params):
    send(id=(key := f"a{next(numbers)}"), method=method, params={"sessionId": session, **params})
    while (message := receive()).get("id") != key:
        pass
    return message.get("result", message)


def permit(**call):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    call = {"toolCallId": f"t{next(numbers)}", **call}
    return ask("session/request_permission", toolCall=call, options=options)["outcome"].get("optionId")


def shell(command):
    return subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout


def wait_for(name):
    (STATE / "waiting").touch()
    while not (STATE / name).exists():
        time.sleep(0.01)


def heard(method):
    return sum(json.loads(line).get("method") == method for line in (STATE / "heard").read_text().splitlines())


def main():
    global session
    while True:
        message = receive()
        method, params, code = message.get("method"), message.get("params"), SCRIPT.get(message.get("method"), "")
        if method is None or "id" not in message:
            continue
        session = f"s{heard(method)}" if method == "session/new" else params.get("sessionId")
        abilities = {"loadSession": True, "promptCapabilities": {"image": True}}
        result = {
            "initialize": {"protocolVersion": 1, "agentCapabilities": abilities},
            "session/new": {"sessionId": session},
            "session/prompt": {"stopReason": "end_turn"},
        }.get(method, {})
        if method == "session/load":
            say("Replayed.")
        if method == "session/prompt":
            code = next(iter(code[heard(method) - 1 :]), "say('Done.')")
        names = {**globals(), "os": os, "result": result, "error": None}
        exec(code, names)
        send(id=message["id"], **({"error": names["error"]} if names["error"] else {"result": result}))


if __name__ == "__main__":
    main()
