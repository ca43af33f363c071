"""One agent's attempt at one task."""

import asyncio
import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import httpx

from benchmarks.quality.agents import PREPARE, VERSIONS, Terms
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.judge import is_solved
from benchmarks.quality.processes import TOOLS, plain_environment, run_limited
from benchmarks.quality.proxy import Proxy
from benchmarks.quality.results import Run, describe_commit, describe_machine
from benchmarks.quality.task import Task, write_files
from kognisant_lsp.core.base.settings_sources import home_folder
from kognisant_lsp.core.models.embedded.server import start_embedded_server

IDLE_SECONDS = 600


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextlib.asynccontextmanager
async def model_server(terms: Terms, base_url: str | None, *, may_download: bool) -> AsyncIterator[httpx.AsyncClient]:
    """Give an idle server: the one at `base_url`, or else the embedded one."""

    async def consent(question: str) -> bool:
        say(question if may_download else f"{question} Pass --download to agree.")
        return may_download

    async with contextlib.AsyncExitStack() as stack:
        key = os.environ.get("KOGNISANT_API_KEY")
        if not base_url:
            home, tokens = home_folder(os.environ), terms.context_tokens
            engine = await start_embedded_server(
                terms.model, home=home, context_tokens=tokens, consent=consent, report=say
            )
            stack.push_async_callback(engine.stop)
            base_url, key = engine.base_url, engine.api_key
            say(f"The engine is {engine.shared.record.engine}.")
        server = await stack.enter_async_context(connect(base_url, key))
        await wait_until_idle(server, terms.model)
        yield server


def connect(base_url: str, key: str | None) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        base_url=base_url.rstrip("/").removesuffix("/v1"),
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=None,
        trust_env=False,
        limits=httpx.Limits(max_keepalive_connections=0),
    )


async def wait_until_idle(server: httpx.AsyncClient, model: str) -> None:
    """A server with one slot answers this only once it has dropped whatever the last run left it doing."""
    request = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    try:
        (await server.post("/v1/chat/completions", json=request, timeout=IDLE_SECONDS)).raise_for_status()
    except httpx.HTTPError as error:
        raise BenchmarkError(f"The model server does not answer: {error!r}") from error


async def attempt(task: Task, agent: str, terms: Terms, server: httpx.AsyncClient, kept: Path) -> Run:
    """Leave the output, the requests, the project and the home folder in `kept`."""
    # Outside this repository, whose settings and history either agent would otherwise find.
    with tempfile.TemporaryDirectory(prefix="quality-") as scratch:
        project = Path(scratch) / "project"
        write_files(project, task.files)
        run = await run_agent(task, agent, terms, server, project, kept, plain_environment(kept / "home"))
        shutil.copytree(project, kept / "project", symlinks=True)
    solved = await asyncio.to_thread(is_solved, task, kept / "project", kept / "judge.txt")
    return {
        "task": task.name,
        "solved": solved,
        **run,
        "kind": task.kind,
        "title": task.title,
        "task_digest": task.digest(),
    }


async def run_agent(
    task: Task,
    agent: str,
    terms: Terms,
    server: httpx.AsyncClient,
    project: Path,
    kept: Path,
    variables: dict[str, str],
) -> Run:
    """Let it work in `project`, and give what it used."""
    facts = await asyncio.to_thread(_begin, kept)
    async with Proxy(server).listening() as proxy:
        launch = PREPARE[agent](task, terms, f"{proxy.address}/v1", kept / "home")
        environment = variables | proxy.variables() | launch.variables
        ending = await asyncio.to_thread(
            run_limited, launch.command, project, environment, terms.limit_seconds, kept / "output.txt"
        )
    exchanges = [exchange.summary() for exchange in proxy.exchanges]
    (kept / "requests.json").write_text(json.dumps(exchanges, indent=1), "utf-8")
    # This also keeps a run in which the server died out of the results.
    await wait_until_idle(server, terms.model)
    return {
        "agent": agent,
        "seconds": round(ending.seconds, 2),
        "timed_out": ending.status is None,
        "exit_status": ending.status,
        "requests": len(exchanges),
        "model_seconds": round(sum(each["seconds"] for each in exchanges), 2),
        **{key: sum(each[key] for each in exchanges) for key in ("prompt_tokens", "cached_tokens", "reply_tokens")},
        "reasoning_characters": sum(len(each["reasoning"]) for each in exchanges),
        "refused_hosts": proxy.refused,
        "terms": asdict(terms),
        "version": VERSIONS[agent],
        **facts,
    }


def folder_for(results: Path, task: Task, agent: str) -> Path:
    return TOOLS / "quality" / results.stem / f"{task.name}-{agent}"


def _begin(kept: Path) -> Run:
    if kept.exists():
        shutil.rmtree(kept)
    (kept / "home").mkdir(parents=True)
    return {
        "commit": describe_commit(),
        "machine": describe_machine(),
        "load": round(os.getloadavg()[0], 1),
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
    }
