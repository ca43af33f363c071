"""The scenes of the inspector's screenshots. The runtime and the browser are real; the model and its pauses are not."""

import asyncio
import json
import shutil
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.web.server import WebServer
from tests.support.agent import Agent, edits, eventually
from tests.support.model_server import calls, event, says
from tests.web.browser import browser_page

ROOT = Path(__file__).parents[1]
IMAGES = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "images"
PIPELINES = """\
// @on("file_saved")
pipeline count_lines { sov_emit("counted", {"lines": len(read(sov_event()["path"]).split("\\n"))}) }

// @every("1h")
pipeline note_readme { cx_remember(read("README.md"), ["readme"], 0.5) }

// @every("1s")
pipeline read_changelog { print(read("CHANGELOG.md")) }
"""
PLAN = [
    {"id": "cart", "goal": "Add a docstring to shop/cart.py", "after": []},
    {"id": "receipt", "goal": "Add a docstring to shop/receipt.py", "after": []},
    {"id": "readme", "goal": "Mention both in README.md", "after": ["cart", "receipt"]},
]
EARLIER = (
    *("What does subtotal do?", "Why is the tax rounded twice?", "Where is the discount applied?"),
    *("Which functions have no test?", "Is the receipt's width fixed?", "What calls total?"),
    *("How are prices stored?", "What happens with an empty cart?", "Who uses the Item class?"),
    *("Which rates are hard-coded?", "Can a quantity be negative?", "Where is rounding done?"),
)


class SkippingClock(Clock):
    """Real time, and the pauses that nobody has to sit through."""

    skipped = 0.0

    def now(self):
        return super().now() + timedelta(seconds=self.skipped - 3 * 3600)

    def monotonic(self):
        return super().monotonic() + self.skipped

    def skip(self, seconds):
        time.sleep(0.05)  # What has been sent so far arrives first.
        self.skipped += seconds


def paced(pause, reply, first_token, writing, thinking=0):
    thought = [event({"reasoning": "I should look before I change anything."}), lambda: pause(thinking)]
    return [lambda: pause(first_token), *(thought if thinking else ()), reply[0], lambda: pause(writing), *reply[1:]]


async def earlier_turns(agent):
    skip = agent.clock.skip
    for index, question in enumerate(EARLIER):
        agent.session = f"question-{index}"
        await agent.runtime.configure("the scene", {"model": "scripted-large" if index % 3 == 2 else "scripted"})
        answer = paced(skip, says("It is in shop/cart.py."), 2 + index * 7 % 6, 3 + index * 5 % 7, index % 4 * 2)
        agent.model.will(paced(skip, says(""), 9, 0) if index in (4, 6) else answer)
        await agent.turn(question, expect="failed" if index in (4, 6) else "completed")
        skip(400 + index * 170 % 500)
    await agent.runtime.configure("the scene", {"model": "scripted"})


async def turn_that_fills_the_window(agent):
    skip, agent.session = agent.clock.skip, "prices"
    agent.write({f"data/{name}.csv": f"{name},SKU-1042,19.90,EUR\n" * 130 for name in ("books", "games", "tools")})
    reads = [calls("read_file", path=f"data/{name}.csv") for name in ("books", "games", "tools", "books", "games")]
    agent.model.will(
        *(paced(skip, read, 4.2, 1.1) for read in reads),
        paced(skip, edits("README.md", "# ", "# The euro "), 11.5, 3.2, 4.0),
        paced(skip, says("Every price is in euros, and the README now says so."), 0.9, 2.4),
    )
    await agent.turn("Check the currency in every price list, and note it in the README")
    skip(300)


async def swarm_turn(agent):
    def answer(request):
        messages = request["messages"]
        if not request.get("tools"):
            is_review = "```diff" in messages[-1]["content"]
            verdict = {"done": True, "tasks": []} if is_review else {"tasks": PLAN}
            return paced(time.sleep, says(json.dumps(verdict)), 1.3, 0.4 if is_review else 1.8)
        goal = [each["content"] for each in messages if each["role"] == "user"][-1]
        index, path = next((n, path) for n, path in enumerate(paths) if PLAN[n]["goal"] in goal)
        first_line = agent.read(path).partition("\n")[0] + "\n"
        steps = [edits(path, first_line, f"{first_line}# Documented.\n"), says(f"{path} has it now.")]
        done = sum(each["role"] == "tool" for each in messages)
        return paced(time.sleep, steps[done], 0.4 if done else 1.4 + index % 2, 0.7 if done else 1.5, not done and 1.2)

    paths = ("shop/cart.py", "shop/receipt.py", "README.md")
    agent.session, agent.model.otherwise = "docs", answer
    await agent.runtime.configure("the scene", {"check_command": "python -m compileall -q shop"})
    await agent.turn("/agent Document the cart and the receipt, then update the README")


async def pipelines_at_work(agent):
    agent.write({".kognisant/pipelines/project.sov": PIPELINES})
    await agent.turn("/trust")
    engine = agent.runtime.automation
    await engine.start()
    engine.file_saved(agent.root / "shop" / "cart.py")
    await eventually(lambda: any(each.kind == "quarantine" for each in engine.decisions()))


async def take_pictures(address):
    async with browser_page(viewport={"width": 1280, "height": 900}, device_scale_factor=1.5) as page:

        async def take(name, scheme, height, width=1280, pointing=None):
            await page.emulate_media(color_scheme=scheme)
            await page.set_viewport_size({"width": width, "height": height})
            await (pointing.hover() if pointing else page.mouse.move(0, 0))
            await page.wait_for_timeout(1200)
            await page.screenshot(path=IMAGES / f"inspector-{name}-{scheme}.png")

        await page.goto(address)
        await take("turn", "light", 900, pointing=page.locator("a.row .track").nth(2))
        await page.get_by_role("link", name="Check the currency").click()
        await page.locator("a.row", has_text="curated").first.click()
        await take("request", "dark", 1760)
        await take("narrow", "light", 1000, width=400)
        await page.get_by_role("link", name="Trends").click()
        await take("trends", "dark", 900, pointing=page.locator(".columns a").nth(-3))
        await page.get_by_role("link", name="Pipelines").click()
        await take("pipelines", "light", 900)


async def main():
    with tempfile.TemporaryDirectory() as folder:
        project = shutil.copytree(ROOT / "fixtures" / "sample_project", Path(folder) / "shop")
        agent = Agent(project, Path(folder) / "home")
        agent.clock = SkippingClock()
        entry = {"base_url": agent.model.url, "context_tokens": 8192, "slots": 2}
        pool = [{"name": name, **entry} for name in ("scripted", "scripted-large")]
        await agent.start(models=pool, trusted=True, tick_seconds=0.2)
        try:
            for scene in (earlier_turns, turn_that_fills_the_window, swarm_turn, pipelines_at_work):
                await scene(agent)
            server = WebServer(agent.runtime, 0)
            agent.runtime.closers.append(server.close)
            await take_pictures(server.page_address)
        finally:
            await agent.close()


if __name__ == "__main__":
    asyncio.run(main())
