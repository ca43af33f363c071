"""What each agent adds to a model that costs nothing: bytes, delays, CPU and memory."""

import time
from collections.abc import Callable
from statistics import median

from benchmarks.performance.agents import Agent, BarePygls, Opencode, Pi, Us
from benchmarks.performance.bench import EDIT, Bench
from benchmarks.quality.errors import BenchmarkError
from tests.support.model_server import ModelServer, calls, event, says

AGENTS: tuple[type[Agent], ...] = (Us, Pi, Opencode)
_WARM_TURNS, _TOKENS, _SECONDS_BETWEEN_TOKENS = 9, 30, 0.02
_SETTLING_SECONDS = 0.1


def measure_start(bench: Bench) -> None:
    contenders, project = (BarePygls, *AGENTS), bench.project()
    with ModelServer() as model:
        for kind in contenders:  # The first start fills caches and makes databases.
            with kind(project, bench.home(kind.name), model.url):
                pass
        for kind in bench.interleaved(contenders):
            with kind(project, bench.home(kind.name), model.url) as agent:
                bench.note("start", kind.name, agent.ready_seconds * 1000)
                if kind is not BarePygls:
                    agent.open_session()
                    bench.note("start to a session", kind.name, (time.perf_counter() - agent.started_at) * 1000)


def measure_sizes(bench: Bench) -> None:
    for kind in AGENTS:
        for measure, message in (("hi", "hi"), ("edit", EDIT)):
            with ModelServer() as model, kind(bench.project(), bench.home(), model.url) as agent:
                agent.ask(message)
                bench.note(f"bytes for {measure}", kind.name, model.sizes[0])
    with ModelServer() as model, Us(bench.project(), bench.home(), model.url, profile="full") as us:
        us.ask(EDIT)
        bench.note("bytes for edit", "us, full profile", model.sizes[0])
    with ModelServer() as model, Us(bench.project(), bench.home(), model.url) as us:
        bench.note("bytes for an action", us.name, largest_action_request(us, model))


def measure_turns(bench: Bench) -> None:
    for kind in bench.interleaved(AGENTS):
        with ModelServer() as model, kind(bench.project(), bench.home(kind.name), model.url) as agent:
            agent.ask(EDIT)
            bench.note("memory", kind.name, agent.memory_mib())
            waits = [prompt_to_request(agent, model) for _ in range(_WARM_TURNS)]
            bench.note("prompt to request", kind.name, median(waits) * 1000)
            bench.note("token to client", kind.name, _token_to_client(agent, model) * 1000)


def measure_streams(bench: Bench) -> None:
    runs: list[tuple[type[Agent], int]] = [(Us, 20_000), (Opencode, 20_000), (Us, 200_000)]
    for kind, chunks in bench.interleaved(runs, most_rounds=5):
        words = [f"w{number}{' ' if number % 12 else chr(10)}" for number in range(1, chunks + 1)]
        with ModelServer() as model, kind(bench.project(), bench.home(kind.name), model.url) as agent:
            agent.ask("hi")
            model.will(says(*words))
            before = agent.cpu_seconds()
            agent.ask("hello")
            if "".join(agent.answer).split() != "".join(words).split():
                raise BenchmarkError(f"{kind.name} did not pass on the whole stream.")
            bench.note(f"cpu for {chunks} chunks", kind.name, agent.cpu_seconds() - before)


def measure_long_session(bench: Bench) -> None:
    """Each turn drafts an edit, which is then rejected."""
    for _ in bench.interleaved([Us], most_rounds=3):
        with ModelServer() as model, Us(bench.project(), bench.home(), model.url, context_tokens=32_768) as us:
            for number in range(1, 1001):
                change = {"old_text": "total += item.price", "new_text": f"total += item.price * {number}"}
                model.will(calls("edit_file", path="shop/cart.py", **change), says(f"It is now {number} times."))
                us.ask(f"Make the cart's subtotal count each item {number} times.")
                us.call("kognisant/reject", {"proposalId": us.result["proposal"]["id"]})
                model.requests.clear()
                if number in (1, 1000):
                    bench.note("memory in a long session", f"turn {number}", us.memory_mib())


def prompt_to_request(agent: Agent, model: ModelServer) -> float:
    arrivals: list[float] = []
    model.will([_noting(arrivals), *says("Done.")])
    time.sleep(_SETTLING_SECONDS)
    agent.ask(EDIT)
    return arrivals[0] - agent.asked_at


def _token_to_client(agent: Agent, model: ModelServer) -> float:
    sent: list[float] = []
    steps = [
        step
        for number in range(_TOKENS)
        for step in (lambda: time.sleep(_SECONDS_BETWEEN_TOKENS), _noting(sent), event({"content": f"w{number} "}))
    ]
    model.will([*steps, *says()])
    agent.ask("Thanks.")
    arrived = {word: at for at, text in zip(agent.text_times, agent.answer, strict=True) for word in text.split()}
    return median(arrived[f"w{number}"] - at for number, at in enumerate(sent))


def _noting(times: list[float]) -> Callable[[], None]:
    return lambda: times.append(time.perf_counter())


def largest_action_request(us: Us, model: ModelServer) -> int:
    """Of the built-in actions that rewrite or explain a function, each without the function's own bytes."""
    path, sizes = us.project / "shop/cart.py", []
    code = "".join(path.read_text().splitlines(keepends=True)[15:21])
    span = {"start": {"line": 15, "character": 0}, "end": {"line": 21, "character": 0}}
    for action in ("fix", "simplify", "document", "types", "extract", "explain"):
        first, arguments = len(model.sizes), [action, {"uri": path.as_uri(), "range": span}]
        us.begin("workspace/executeCommand", {"command": "kognisant.act", "arguments": arguments})
        us.read_until(lambda message: message.get("method") == "kognisant/turnEnded")
        sizes.append(model.sizes[first] - len(code.encode()))
    return int(max(sizes))
