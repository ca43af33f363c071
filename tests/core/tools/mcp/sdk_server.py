"""A real server, made with the SDK. It talks stdio, or HTTP on the listening socket whose descriptor it is given."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel
from starlette.responses import Response

server = MCPServer("sample", log_level="ERROR")


class Point(BaseModel):
    x: int
    y: int


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def plot(point: Point) -> Image:
    """Draw a point."""
    return Image(data=bytes(30_000), format="png")


@server.tool()
def about(context: Context) -> str:
    request = context.request_context.request
    headers = dict(request.headers) if request else {}
    return json.dumps({"pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ), "headers": headers})


@server.tool()
def fork() -> int:
    return subprocess.Popen(["sleep", "300"]).pid


@server.tool()
def say(text: str, times: int = 1) -> str:
    return text * times


@server.tool()
def fail() -> str:
    raise ToolError("no such ticket")


@server.tool()
def die() -> str:
    print("last words", os.environ.get("Token"), file=sys.stderr, flush=True)  # noqa: SIM112
    os._exit(3)


@server.tool()
async def wait(folder: str) -> str:
    """It says in `folder` that it has begun and ended, and waits for a file `go` there."""
    Path(folder, "begun").touch()
    try:
        while not Path(folder, "go").exists():
            await asyncio.sleep(0.01)
    finally:
        Path(folder, "ended").touch()
    return "waited"


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    return "grown"


async def app(scope, receive, send):
    """With `?older` it is a server from before `server/discover`, so a client must keep a session."""
    is_refused = scope.get("query_string") == b"older" and (b"mcp-method", b"server/discover") in scope["headers"]
    await (Response(status_code=400) if is_refused else http_app)(scope, receive, send)


if sys.argv[1:]:
    http_app = server.streamable_http_app()
    config = uvicorn.Config(app, log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
