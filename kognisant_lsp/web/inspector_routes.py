"""`/inspector`: what the page reads. It is private to the page, whose `types.js` describes it."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.web.engine_routes import engine_lists
from kognisant_lsp.web.replies import reply
from kognisant_lsp.web.traces.catalogue import Catalogue, Opened, running_traces
from kognisant_lsp.web.traces.requests import step_view
from kognisant_lsp.web.traces.turn_view import turn_view


def inspector_routes(runtime: Runtime) -> list[Route]:
    parts = runtime.services
    catalogue = Catalogue(parts.stores.traces)

    async def opened(request: Request) -> Opened:
        found = await asyncio.to_thread(catalogue.open, request.path_params["key"], running_traces(runtime))
        if found is None:
            raise HTTPException(404, "This turn is not among the last 50.")
        return found

    async def turns(_: Request) -> Response:
        summaries = await asyncio.to_thread(catalogue.summaries, running_traces(runtime))
        return reply({"project": parts.folders.first.name, "turns": summaries})

    async def turn(request: Request) -> Response:
        found = await opened(request)
        return await asyncio.to_thread(lambda: reply(turn_view(found.trace, found.earlier)))

    async def step(request: Request) -> Response:
        found, number = await opened(request), request.path_params["number"]
        if not 1 <= number <= len(found.trace.steps):
            raise HTTPException(404, "This turn has no such step.")
        return await asyncio.to_thread(lambda: reply(step_view(found.trace, found.earlier, number)))

    async def record(_: Request) -> Response:
        known, now = await asyncio.to_thread(parts.stores.self_model.load), parts.clock.now()
        models = [
            {**each.model_dump(), "name": name, "reliability": each.estimate(), "is_resting": known.is_open(name, now)}
            for name, each in known.model_reliability.items()
        ]
        tools = [
            {**each.model_dump(), "name": name, "reliability": each.estimate()}
            for name, each in known.tool_reliability.items()
        ]
        return reply({"valence": round(known.valence), "models": models, "tools": tools})

    async def automation(_: Request) -> Response:
        lists = {name: read() for name, read in engine_lists(runtime).items()}
        # A trusted project with no pipelines is held by no process, which needs no explaining.
        idle = runtime.automation.why_idle() if lists["pipelines"] or not runtime.settings.trusted else None
        return reply({"why_idle": idle and str(idle), "metrics": runtime.automation.metrics(), **lists})

    async def log(_: Request) -> Response:
        entries = [{**vars(entry), "time": entry.time.isoformat()} for entry in list(parts.reporter.entries)]
        return reply({"entries": entries})

    return [
        Route("/inspector/turns", turns),
        Route("/inspector/turns/{key}", turn),
        Route("/inspector/turns/{key}/steps/{number:int}", step),
        Route("/inspector/record", record),
        Route("/inspector/automation", automation),
        Route("/inspector/log", log),
    ]
