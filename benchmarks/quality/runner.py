"""One agent's attempt at one task."""

import asyncio
import json
import os
import shutil
import tempfile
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

IDLE_SECONDS = 600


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
    facts = await asyncio.to_thread(_begin, kept)
    # Outside this repository, whose settings and history either agent would otherwise find.
    with tempfile.TemporaryDirectory(prefix="quality-") as scratch:
        project = Path(scratch) / "project"
        write_files(project, task.files)
        async with Proxy(server).listening() as proxy:
            launch = PREPARE[agent](task, terms, f"{proxy.address}/v1", kept / "home")
            environment = plain_environment(kept / "home") | proxy.variables() | launch.variables
            ending = await asyncio.to_thread(
                run_limited, launch.command, project, environment, terms.limit_seconds, kept / "output.txt"
            )
        shutil.copytree(project, kept / "project", symlinks=True)
    exchanges = [exchange.summary() for exchange in proxy.exchanges]
    (kept / "requests.json").write_text(json.dumps(exchanges, indent=1), "utf-8")
    # This also keeps a run in which the server died out of the results.
    await wait_until_idle(server, terms.model)
    return {
        "task": task.name,
        "agent": agent,
        "solved": await asyncio.to_thread(is_solved, task, kept / "project", kept / "judge.txt"),
        "seconds": round(ending.seconds, 2),
        "timed_out": ending.status is None,
        "exit_status": ending.status,
        "requests": len(exchanges),
        "model_seconds": round(sum(each["seconds"] for each in exchanges), 2),
        **{key: sum(each[key] for each in exchanges) for key in ("prompt_tokens", "cached_tokens", "reply_tokens")},
        "reasoning_characters": sum(len(each["reasoning"]) for each in exchanges),
        "refused_hosts": proxy.refused,
        "kind": task.kind,
        "title": task.title,
        "task_digest": task.digest(),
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
