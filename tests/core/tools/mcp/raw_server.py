"""A server of the older protocol, without the SDK: it starts at once, and can misbehave as the SDK would not."""

import json
import os
import signal
import sys
import time

TOOL_COUNT, PAGE = int(sys.argv[1]), 300
TICKET = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
TOOLS = [{"name": "act", "inputSchema": {"type": "object", "properties": {"how": {"type": "string"}}}}] + [
    {"name": f"file.ticket {n}", "description": f"File a ticket in queue q{n}z.", "inputSchema": TICKET}
    for n in range(TOOL_COUNT - 1)
]
FLOODS = {
    "one line": (sys.stdout, "x" * 65536),
    "stray lines": (sys.stdout, "y\n" * 1000),
    "notifications": (sys.stdout, '{"jsonrpc":"2.0","method":"notifications/unknown"}\n'),
    "stderr": (sys.stderr, "noise\n" * 10000),
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def called(name, arguments):
    how = arguments.get("how")
    while how in FLOODS:
        FLOODS[how][0].write(FLOODS[how][1])
    if how == "freeze":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(300)
    if how == "nonsense":
        return {"content": 7}
    if how == "grow":
        TOOLS.append({"name": "grown", "inputSchema": {"type": "object"}})
        send(method="notifications/tools/list_changed")
    if how == "chatter":
        print("chatter", file=sys.stderr, flush=True)
    text = "cut \ud83d" if how == "half" else f"{os.getpid()} {name} {json.dumps(arguments)}"
    return {"content": [{"type": "text", "text": text}]}


print("A banner that is not JSON", flush=True)
for request in map(json.loads, sys.stdin):
    method, params = request["method"], request.get("params", {})
    if method == "initialize":
        facts = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "raw", "version": "1"}}
        send(id=request["id"], result={"protocolVersion": "2025-06-18", **facts})
    elif method == "tools/list":
        start = int(params.get("cursor") or 0)
        more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(TOOLS) else {}
        send(id=request["id"], result={"tools": TOOLS[start : start + PAGE], **more})
    elif method == "tools/call":
        send(id=request["id"], result=called(params["name"], params.get("arguments", {})))
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
