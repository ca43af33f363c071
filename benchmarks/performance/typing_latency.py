"""How soon the server answers while a turn streams and the user types in a long file."""

import itertools
import threading
import time
from collections.abc import Iterator
from statistics import quantiles

from benchmarks.performance.agents import Json, Us
from benchmarks.performance.bench import Bench
from tests.support.model_server import ModelServer, event, says

_LINES, _PROBES, _PAUSE_SECONDS, _TOKENS_A_SECOND = 20_000, 200, 0.01, 200
_TYPED_LINE = _LINES // 2
# The server asks Neovim for the whole text at each change.
_CASES = [("code action", "benchmark"), ("keystroke", "benchmark"), ("keystroke in Neovim", "Neovim")]


def measure_typing(bench: Bench) -> None:
    for case, editor in bench.interleaved(_CASES, most_rounds=5):
        done = threading.Event()
        with ModelServer() as model, Us(bench.project(), bench.home(), model.url, editor=editor) as us:
            lines = [f"value_{number} = compute({number}, 'some text')\n" for number in range(_LINES)]
            (path := us.project / "long.py").write_text("".join(lines))
            document = {"uri": path.as_uri(), "languageId": "python", "version": 0, "text": "".join(lines)}
            us.tell("textDocument/didOpen", {"textDocument": document})
            model.will(lambda _, done=done: _streaming_until(done))
            turn = us.begin("kognisant/turn", {"message": "hi"})
            us.read_until(lambda _, us=us: us.answer)
            waits = [_probe(us, case, path.as_uri(), lines, version) for version in range(1, _PROBES + 1)]
            done.set()
            us.result_of(turn)
        bench.note(case, us.name, quantiles(waits, n=100, method="inclusive")[98] * 1000)


def _probe(us: Us, case: str, uri: str, lines: list[str], version: int) -> float:
    """A keystroke has no answer, so it is timed to that of a code-action request sent behind it."""
    time.sleep(_PAUSE_SECONDS)
    at = {"line": _TYPED_LINE, "character": 0}
    span = {"start": at, "end": at}
    typed = b""
    if case != "code action":
        lines[_TYPED_LINE] = "x" + lines[_TYPED_LINE]
        change: Json = {"range": span, "text": "x"} if case == "keystroke" else {"text": "".join(lines)}
        params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
        typed = us.frame({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params})
    started = time.perf_counter()
    us.send(typed)
    us.call("textDocument/codeAction", {"textDocument": {"uri": uri}, "range": span, "context": {"diagnostics": []}})
    return time.perf_counter() - started


def _streaming_until(done: threading.Event) -> Iterator[bytes]:
    for number in itertools.takewhile(lambda _: not done.wait(1 / _TOKENS_A_SECOND), itertools.count()):
        yield event({"content": f"w{number} "})
    yield from says()
