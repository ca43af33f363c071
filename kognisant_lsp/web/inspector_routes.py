"""`/inspector`: what the page reads. It is private to the page, whose `types.js` describes it."""

import asyncio
from collections.abc import Awaitable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kognisant_lsp.core.facade.traces.reader import NotTraced
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.web.replies import reply


def inspector_routes(runtime: Runtime) -> list[Route]:
    traces, pipelines = runtime.traces, runtime.pipelines

    async def turns(_: Request) -> Response:
        return reply({"project": runtime.folders.first.name, "turns": await traces.turns()})

    async def turn(request: Request) -> Response:
        return await _large_reply(traces.turn(request.path_params["key"]))

    async def step(request: Request) -> Response:
        return await _large_reply(traces.step(request.path_params["key"], request.path_params["number"]))

    async def record(_: Request) -> Response:
        return reply(await traces.self_model())

    async def automation(_: Request) -> Response:
        return reply({"why_idle": pipelines.why_idle(), "metrics": pipelines.metrics(), **pipelines.lists()})

    async def log(_: Request) -> Response:
        return reply({"entries": traces.log_entries()})

    return [
        Route("/inspector/turns", turns),
        Route("/inspector/turns/{key}", turn),
        Route("/inspector/turns/{key}/steps/{number:int}", step),
        Route("/inspector/record", record),
        Route("/inspector/automation", automation),
        Route("/inspector/log", log),
    ]


async def _large_reply(view: Awaitable[object]) -> Response:
    try:
        return await asyncio.to_thread(reply, await view)
    except NotTraced as error:
        raise HTTPException(404, str(error)) from error
