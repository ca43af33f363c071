"""`/engine`: the public API of the tick cycle."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kognisant_lsp.core.facade.pipelines import LIST_NAMES, Pipelines
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.web.replies import body_of, reply

Name = Annotated[str, Field(min_length=1, max_length=200)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Reflex(_Body):
    pipeline_name: Name
    trigger_type: Literal["every", "on"]
    trigger_value: Name


class _Emit(_Body):
    event: Name
    data: Any = None


class _Run(_Body):
    name: Name


def engine_routes(runtime: Runtime) -> list[Route]:
    engine = runtime.pipelines

    async def status(_: Request) -> Response:
        return reply(engine.metrics())

    async def reflex(request: Request) -> Response:
        body = await body_of(request, _Reflex)
        return reply(await engine.add_reflex(body.pipeline_name, body.trigger_type, body.trigger_value))

    async def emit(request: Request) -> Response:
        body = await body_of(request, _Emit)
        return reply(await engine.emit(body.event, body.data))

    async def run(request: Request) -> Response:
        return reply(await engine.run((await body_of(request, _Run)).name))

    return [
        Route("/engine/status", status),
        *(_list_route(name, engine) for name in LIST_NAMES),
        Route("/engine/reflex", reflex, methods=["POST"]),
        Route("/engine/emit", emit, methods=["POST"]),
        Route("/engine/run", run, methods=["POST"]),
    ]


def _list_route(name: str, engine: Pipelines) -> Route:
    async def listed(_: Request) -> Response:
        return reply({name: engine.lists()[name]})

    return Route(f"/engine/{name}", listed)
