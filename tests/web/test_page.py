"""The page in a real browser, on the real server."""

import re
import threading

import pytest
from playwright.async_api import expect

from kognisant_lsp.core.base.wording import in_dollars
from tests.support.agent import TASK, eventually
from tests.support.model_server import calls, data, event, refuses, says, streams
from tests.support.planned_turn import STEPS, plans
from tests.web.browser import browser_page

HTML = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script><u>under</u>"


@pytest.fixture
async def page(site):
    """No test may leave a script's error or a breach of the policy, or ask any other server."""
    expect.set_options(timeout=60_000)
    async with browser_page(viewport={"width": 1280, "height": 900}) as opened:
        faults, asked = [], []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
        opened.on("request", lambda request: asked.append(request.url.partition("#")[0]))
        yield opened
        assert not faults
        assert all(url.startswith(site.server.address) and site.token not in url for url in asked)


async def go(page, view):
    await page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()


async def test_html_is_text_in_every_view(agent, site, page):
    pipeline = '// @on("poked")\npipeline look { read(sov_event()) }\n'
    await site.start({"a.txt": HTML, ".kognisant/pipelines/p.sov": pipeline}, trusted=True)
    engine = agent.runtime.automation
    await engine.open()
    await engine.emit("poked", HTML)
    await engine.tick()
    await engine.settle()
    agent.model.will(refuses(400, f"No: {HTML}"))
    await agent.turn(HTML, expect="failed")
    agent.clock.advance(seconds=1)
    agent.model.will(calls(HTML), calls("read_file", path="a.txt"), streams({"reasoning": HTML}, {"content": HTML}))
    await agent.turn(f"{TASK} {HTML}")

    async def shows(locator):
        await expect(locator).to_contain_text("<u>under</u>")
        await expect(page.locator("main :is(img, script, u), #tooltip :is(img, script, u)")).to_have_count(0)

    await page.goto(site.server.page_address)
    await shows(page.get_by_role("heading", level=1))
    await expect(page.locator("details[open] pre")).to_have_text([f"1|{HTML}", HTML])
    await page.locator("[data-row=tool]").first.hover()
    await shows(page.get_by_role("tooltip"))
    await go(page, "Trends")
    await page.get_by_role("group", name="Valence after each turn").get_by_role("link").first.hover()
    await shows(page.get_by_role("tooltip"))
    await expect(page.get_by_role("tooltip")).to_contain_text("Valence−10")
    await go(page, "Pipelines")
    await shows(page.get_by_role("region", name="Events"))
    await expect(page.get_by_role("region", name="Reflexes")).to_contain_text("on poked")
    await expect(page.get_by_role("region", name="Pipelines")).to_contain_text("failed 1 in a row")
    await go(page, "Log")
    await shows(page.get_by_role("region", name="Event log"))
    assert await page.title() == "Log · project · Kognisant"


async def test_from_the_locked_and_empty_page_to_a_running_turn_and_the_servers_end(agent, site, page):
    await site.start({"a.txt": "one\n"})
    await page.goto(site.server.address)
    for token, title in (("wrong", "needs its token"), (site.token, "not this server's")):
        await expect(page.get_by_role("main")).to_contain_text(title)
        await page.get_by_label("Token").fill(token)
        await page.keyboard.press("Enter")
    empty = {"Trends": "No record yet", "Pipelines": "until you trust", "Log": "Nothing has", "Turns": "No turns yet"}
    for view, text in empty.items():
        await go(page, view)
        await expect(page.get_by_role("main")).to_contain_text(text)

    may_end = threading.Event()
    agent.model.will(calls("read_file", path="a.txt"), [event({"content": "It "}), may_end.wait, *says("is one.")])
    turn = agent.begin()
    try:
        await eventually(lambda: agent.seen("text"))
        agent.clock.advance(seconds=3)
        running = page.locator("a.row[data-state=running]")
        await expect(running).to_contain_text("3.0 s")
        system = page.locator("details", has=page.locator(".role", has_text="system"))
        await system.locator("summary").click()
        agent.clock.advance(seconds=4)
        await expect(running).to_contain_text("7.0 s")
    finally:
        may_end.set()
    await turn
    await expect(page.locator("details[open] pre").last).to_have_text("It is one.")
    await expect(system.locator("pre")).to_be_visible()
    await expect(system.locator("summary")).to_be_focused()
    await site.server.close()
    await expect(page.get_by_role("status")).to_have_text("Offline")
    await expect(page.get_by_role("heading", level=1)).to_have_text(TASK)


async def test_the_keyboard_the_themes_and_a_narrow_window(agent, site, page):
    await site.start()
    site.store_first_release_trace()
    await agent.turn("hi " + "long" * 100)
    await page.goto(site.server.page_address.replace("=", "%3D"))
    await expect(page.get_by_role("navigation", name="Turns").get_by_role("link")).to_have_count(2)
    assert site.token not in page.url
    await page.reload()
    await expect(page.get_by_role("status")).to_have_text("Live")

    await page.get_by_role("button", name="Theme").focus()
    for key in ("Tab", "End", "Home", "Enter"):
        await page.keyboard.press(key)
    await expect(page).to_have_url(re.compile(r"#/turns/\w+$"))
    await expect(page.get_by_role("heading", level=1)).to_have_text("Find where invoice totals are summed")
    for key in ("Tab", "ArrowUp", "ArrowUp"):
        await page.keyboard.press(key)
    await expect(page.get_by_role("tooltip")).to_contain_text("Time to first token13 ms")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("tooltip")).to_be_hidden()
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("region", name="What the model saw")).to_contain_text("It extends step 2")

    await page.emulate_media(color_scheme="dark")
    await expect(page.locator("html")).to_have_css("background-color", "rgb(15, 18, 23)")
    await page.get_by_role("button", name="Theme").click()
    await expect(page.locator("html")).to_have_css("background-color", "rgb(245, 246, 248)")

    await page.set_viewport_size({"width": 360, "height": 700})
    places = [("All turns", ".list"), ("longlong", "h1"), ("Trends", ".chart"), ("Pipelines", ".tiles")]
    for link, mark in places:
        await page.get_by_role("link", name=link).click()
        await expect(page.locator(mark).first).to_be_visible()
        assert (await page.locator("html").evaluate("root => root.scrollWidth")) <= 360, link


async def test_a_turn_shows_its_to_do_list_cached_share_and_cost(agent, site, page):
    priced = {"name": "deepseek-chat", "provider": "deepseek", "base_url": agent.model.url}
    await site.start(models=[priced])
    usage = {"prompt_tokens": 10_000, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 9000}}
    replies = plans("doing", "pending"), plans("done", "doing"), says("Stuck.")
    agent.model.will(*([*reply[:-1], data({"choices": [], "usage": usage}), reply[-1]] for reply in replies))
    result = await agent.turn()
    await page.goto(site.server.page_address)
    items = page.get_by_role("region", name="To-do list").get_by_role("listitem")
    await expect(items).to_have_text([f"done{STEPS[0]}", f"doing{STEPS[1]}"])
    heading = page.locator("article > header")
    await expect(heading).to_contain_text("in (90% cached)")
    await expect(heading).to_contain_text(f"Cost{in_dollars(result.cost.dollars)}")
