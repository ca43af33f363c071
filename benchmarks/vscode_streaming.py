"""Does showing a token in VS Code's chat view cost more as the answer grows?

    .venv/bin/python -m benchmarks.vscode_streaming [SHAPE ...]

A scripted model streams 20,000 tokens, one a chunk, through the real server and extension into real VS Code. It sends
them in bursts, and waits until each is on the page, so every part of the answer takes the same number of updates
however busy the machine is. The figures are processor time, not time on the clock. It needs what the tests need.
"""

import itertools
import random
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from playwright.sync_api import CDPSession, expect

from tests.editors.vscode.code_server import ROOT, CodeServer, running_code_server
from tests.editors.vscode.window import Window
from tests.support.model_server import ModelServer, event, says

TOKENS, PARTS, BURST = 20_000, 5, 40
WORDS = ("cart", "price", "draft", "merge", "hunk", "buffer", "model", "review", "line", "the", "of", "and", "keeps")
# `shown` resolves once a mark has been painted. It reads only the answer's end, so its own cost is constant.
WATCH = """body => {
    let check = () => {};
    new MutationObserver(() => check()).observe(body.querySelector(".rows"), {childList: true, subtree: true});
    window.shown = mark => new Promise(resolve => {
        check = () => {
            const group = body.querySelector(".markdown")?.lastElementChild, last = group?.lastElementChild;
            const end = [last, last?.previousElementSibling, group?.previousElementSibling?.lastElementChild];
            if (end.some(piece => piece?.textContent.includes(mark))) requestAnimationFrame(() => setTimeout(resolve));
        };
        check();
    });
}"""


def words(chance: random.Random, count: int) -> list[str]:
    return [f" {chance.choice(WORDS)}" for _ in range(count)]


def code_line(chance: random.Random) -> list[str]:
    return [chance.choice(WORDS), " =", f" {chance.choice(WORDS)}", "(", str(chance.randrange(999)), ")", "\n"]


def mixed(chance: random.Random) -> Iterator[str]:
    while True:
        yield from ["##", *words(chance, 3), "\n\n", *words(chance, 70), ".\n\n"]
        for _ in range(4):
            yield from ["-", *words(chance, 9), "\n"]
        yield "\n```python\n"
        for _ in range(10):
            yield from code_line(chance)
        yield "```\n\n"


def one_code_block(chance: random.Random) -> Iterator[str]:
    yield "```python\n"
    while True:
        yield from code_line(chance)


SHAPES = {"mixed": mixed, "one-code-block": one_code_block}


def bursts(shape: str) -> Iterator[tuple[str, list[bytes]]]:
    """Each has a mark in its last word, by which the page knows that it has arrived."""
    tokens = SHAPES[shape](random.Random(1))
    for number in range(TOKENS // BURST):
        burst = list(itertools.islice(tokens, BURST))
        at = max(index for index, token in enumerate(burst) if token.strip() in WORDS)
        burst[at] += f"X{number}X"
        yield f"X{number}X", [event({"content": token}) for token in burst]


def seconds_used(editor: CodeServer, devtools: CDPSession) -> tuple[float, ...]:
    page = {metric["name"]: metric["value"] for metric in devtools.send("Performance.getMetrics")["metrics"]}
    host, server = (sum(found[0].cpu_times()[:2]) for found in (editor.extension_hosts(), editor.language_servers()))
    return page["ScriptDuration"], page["LayoutDuration"], page["TaskDuration"], host, server


def measure(editor: CodeServer, window: Window, model: ModelServer, shape: str) -> None:
    go = threading.Semaphore(0)
    script = list(bursts(shape))
    model.will([*(part for _, burst in script for part in (go.acquire, *burst)), go.acquire, *says("")])
    window.wait_until_idle()
    window.open_chat()
    window.say("hello")
    expect(window.transcript).to_contain_text("tokens input")
    body = window.chat.locator("body").element_handle()
    body.evaluate(WATCH)
    devtools = window.page.context.new_cdp_session(window.page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    print(f"\n{shape}: milliseconds of processor time for each burst of {BURST} tokens")
    print(f"{'tokens':>14}", *(f"{name:>8}" for name in ("script", "layout", "window", "host", "server")))
    each = len(script) // PARTS
    for part in range(PARTS):
        before = seconds_used(editor, devtools)
        for mark, _ in script[part * each : (part + 1) * each]:
            go.release()
            body.evaluate("(_, mark) => window.shown(mark)", mark)
        costs = [(now - then) * 1000 / each for then, now in zip(before, seconds_used(editor, devtools), strict=True)]
        print(f"{f'{part * each * BURST:,}-{(part + 1) * each * BURST:,}':>14}", *(f"{cost:8.2f}" for cost in costs))
    before = seconds_used(editor, devtools)
    go.release()
    window.wait_until_idle()
    print(f"Ending the answer, once: {(seconds_used(editor, devtools)[2] - before[2]) * 1000:.0f} ms in the window")


def main(shapes: Iterable[str]) -> None:
    with tempfile.TemporaryDirectory() as name, running_code_server(Path(name)) as editor, ModelServer() as model:
        for shape in shapes:
            project = shutil.copytree(ROOT / "fixtures" / "sample_project", Path(name) / shape)
            pool = [{"name": model.name, "base_url": model.url, "context_tokens": 200_000}]
            with editor.window(project, {"kognisant.models": pool}) as window:
                # Spinners would be charged to the stream, and more so the slower it runs.
                window.page.add_style_tag(content="*, *::before { animation: none !important; }")
                measure(editor, window, model, shape)


if __name__ == "__main__":
    main(sys.argv[1:] or SHAPES)
