"""The wait for the first token on real llama.cpp, which is mostly the reading of what an agent sends."""

import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import httpx

from benchmarks.performance.agents import Agent, Json, Opencode, Pi, Us
from benchmarks.performance.bench import EDIT, Bench
from benchmarks.performance.llama_server import running_llama
from tests.support.model_server import ModelServer

TYPING_SECONDS = 8.0
_FOLLOW_UP = "Do the same for the receipt."
_REPLY_TOKENS = 16
_PREFILLED = "us, prefilled"


def measure_first_token(bench: Bench, file: Path) -> None:
    template = Path(__file__).with_name("with_tools.jinja").read_text("utf-8")
    with running_llama(file, bench.folder / "llama.log", template) as server, ModelServer() as relay:
        relay.pages["/props"] = server.get("/props").json()
        relay.otherwise = partial(_shortened_reply, server)
        for name in bench.interleaved(["us", _PREFILLED, "pi", "opencode"], most_rounds=3):
            with _agent(bench, name, relay.url) as agent:
                agent.open_session()
                server.post("/completion", json={"prompt": "Something else.", "n_predict": 1}).raise_for_status()
                if isinstance(agent, Us) and name == _PREFILLED:
                    agent.tell("kognisant/prefill", {"sessionId": "benchmark"})
                    time.sleep(TYPING_SECONDS)
                agent.ask(EDIT)
                bench.note("first token, cold", name, agent.text_times[0] - agent.asked_at)
                if name != _PREFILLED:
                    _follow_up(bench, agent, server)


def _shortened_reply(server: httpx.Client, request: Json) -> Iterator[bytes]:
    """So small a model may otherwise run on for minutes."""
    limit = min(request.pop("max_completion_tokens", None) or request["max_tokens"], _REPLY_TOKENS)
    with server.stream("POST", "/v1/chat/completions", json=request | {"max_tokens": limit, "temperature": 0}) as reply:
        yield from reply.raise_for_status().iter_bytes()


def _agent(bench: Bench, name: str, url: str) -> Agent:
    if name in (Pi.name, Opencode.name):
        return (Pi if name == Pi.name else Opencode)(bench.project(), bench.home(name), url)
    # A model this small would otherwise take the guided path, which sends no tools and so would flatter us.
    return Us(bench.project(), bench.home(), url, tool_protocol="native")


def _follow_up(bench: Bench, agent: Agent, server: httpx.Client) -> None:
    new_messages = "<|im_end|>\n<|im_start|>".join(["".join(agent.answer), f"user\n{_FOLLOW_UP}", "assistant\n"])
    before = _tokens_read(server)
    agent.ask(_FOLLOW_UP)
    bench.note("first token, warm", agent.name, agent.text_times[0] - agent.asked_at)
    bench.note("tokens read, warm", agent.name, _tokens_read(server) - before)
    if isinstance(agent, Us):
        tokens = server.post("/tokenize", json={"content": new_messages}).json()["tokens"]
        bench.note("tokens read, warm", "last reply and new message", len(tokens))


def _tokens_read(server: httpx.Client) -> float:
    (count,) = re.findall(r"^llamacpp:prompt_tokens_total (\S+)", server.get("/metrics").text, re.MULTILINE)
    return float(count)
