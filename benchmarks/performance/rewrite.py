"""A small change to a 30-line function on SmolLM3-3B: our inline edit, and a plain rewrite on the untuned engine."""

import os
import sys
import time
from pathlib import Path

import httpx

from benchmarks.performance.agents import Us
from benchmarks.performance.bench import Bench
from benchmarks.performance.first_token import TYPING_SECONDS
from benchmarks.performance.llama_server import client_for, running_llama
from benchmarks.quality.errors import BenchmarkError
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.settings_sources import home_folder
from kognisant_lsp.core.models.embedded.server_folder import ServerFolder
from kognisant_lsp.core.models.embedded.store import ModelStore

FUNCTION = '''\
def invoice_lines(order, prices, member=False):
    """The lines of an invoice, with the total last."""
    lines = []
    total = 0
    for name, quantity in order.items():
        if name not in prices:
            raise KeyError(f"unknown item: {name}")
        if quantity <= 0:
            continue
        cost = prices[name] * quantity
        if quantity >= 10:
            cost -= cost // 10
        lines.append(f"{quantity} x {name}: {cost}")
        total += cost
    if not lines:
        return ["nothing ordered"]
    if member:
        saving = total // 20
        lines.append(f"member saving: -{saving}")
        total -= saving
    if total < 5000:
        shipping = 495
    else:
        shipping = 0
    lines.append(f"shipping: {shipping}")
    total += shipping
    tax = total * 20 // 100
    lines.append(f"tax: {tax}")
    lines.append(f"total: {total + tax}")
    return lines
'''
CHANGE, SIGN_OF_IT = "Raise ValueError for a negative quantity.", "ValueError"
_PLAIN, _PREFILLED = "plain rewrite", "us, prefilled"


def measure_rewrite(bench: Bench, file: Path) -> None:
    project, store = bench.project(), ModelStore(bench.home())
    if (built := ModelStore(home_folder(os.environ)).built_engine).exists():
        store.engines_folder.mkdir(parents=True)
        store.built_engine.symlink_to(built)
    with (
        running_llama(file, bench.folder / "plain.log") as plain,
        Us(project, store.home, "", name=str(file), api="embedded", base_url=None, context_tokens=16_384) as us,
    ):
        us.ask("hi")  # It loads the model.
        _plain_request(plain, "hi")
        for number, name in enumerate(bench.interleaved(["us", _PREFILLED, _PLAIN], most_rounds=3)):
            # The file's name opens the message, so a new one keeps the code out of every cache.
            (path := project / f"{chr(ord('a') + number)}_invoice.py").write_text(FUNCTION)
            seconds, changed = _rewritten(plain, path) if name == _PLAIN else _inline(us, path, name == _PREFILLED)
            if changed.count(SIGN_OF_IT) <= FUNCTION.count(SIGN_OF_IT):
                raise BenchmarkError(f"The {name} run did not make the change:\n{changed}")
            bench.note("small change", name, seconds)
        folder = ServerFolder(store.server_folder(file, 16_384))
        record, key = folder.running(), folder.key_file.read_text()
        assert record
        print(f"The engine is {record.engine}.", file=sys.stderr)
        with client_for(record.address, key) as ours:
            for name, server in bench.interleaved([("us", ours), ("the package", plain)], most_rounds=3):
                request = {"prompt": [*range(1000, 1256)], "n_predict": 1, "cache_prompt": False}
                timings = server.post("/completion", json=request).json()["timings"]
                bench.note("reading a prompt", name, timings["prompt_ms"] / 1000)


def _rewritten(server: httpx.Client, path: Path) -> tuple[float, str]:
    started = time.perf_counter()
    asked = f"{path.name}:\n{fenced(FUNCTION, 'python')}\n\n{CHANGE} Reply with only the whole new function."
    answer = _plain_request(server, asked)
    return time.perf_counter() - started, answer


def _plain_request(server: httpx.Client, message: str) -> str:
    request = {
        "messages": [{"role": "system", "content": "You edit code."}, {"role": "user", "content": message}],
        "temperature": 0.1,
        "chat_template_kwargs": {"enable_thinking": False},
    }
    return str(server.post("/v1/chat/completions", json=request).json()["choices"][0]["message"]["content"])


def _inline(us: Us, path: Path, is_prefilled: bool) -> tuple[float, str]:
    span = {"start": {"line": 0, "character": 0}, "end": {"line": FUNCTION.count("\n"), "character": 0}}
    focus = {"uri": path.as_uri(), "range": span}
    if is_prefilled:
        us.tell("kognisant/prefill", {"focus": focus, "inline": True})
        time.sleep(TYPING_SECONDS)
    us.turn("kognisant/inline", {"message": CHANGE, "focus": focus})
    seconds = time.perf_counter() - us.asked_at
    if not (proposal := us.result["proposal"]):
        return seconds, FUNCTION
    return seconds, us.call("kognisant/preview", {"proposalId": proposal["id"], "uri": path.as_uri()})["proposed"]
