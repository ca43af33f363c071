"""The scenes of the documentation's screenshots. The editor and the server are real, and the model is scripted."""

import shutil
import sys
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

from playwright.sync_api import FloatRect, expect

from tests.editors.nvim_plugin.replies import a_fix_an_aside_and_a_test
from tests.editors.vscode.code_server import ROOT, running_code_server
from tests.editors.vscode.window import Window
from tests.support.model_server import END, ModelServer, call_delta, calls, event, says, streams
from tests.support.swarm import plans, swarm

IMAGES = ROOT / "docs" / "images"
THEMES = {"dark": "Dark Modern", "light": "Light Modern"}
LOOK = {
    "window.commandCenter": False,
    "window.title": "${rootName}",
    "workbench.layoutControl.enabled": False,
    "breadcrumbs.enabled": False,
    "editor.fontSize": 13,
    "editor.occurrencesHighlight": "off",
    "editor.lightbulb.enabled": "off",
    "editor.stickyScroll.enabled": False,
    "editor.fontFamily": "'JetBrains Mono', monospace",
    "editor.fontLigatures": False,
    "diffEditor.renderSideBySide": False,
}
REASONING = [
    "The docstring of subtotal promises each price times its quantity. ",
    "The receipt multiplies too, so both can share one helper. ",
    "I should read both files before I change them. ",
]
ANSWER = """`subtotal` ignored the quantity. Both places now use one property:

```python
@property
def cost(self):
    return self.price * self.quantity
```

I also added a test for the **total** of several units."""
SIMPLER = """```python
def ships_free(items, is_member):
    return is_member or subtotal(items) >= FREE_SHIPPING_FROM
```"""
EDITS = [
    (
        "shop/cart.py",
        "    quantity: int = 1\n",
        "    quantity: int = 1\n\n    @property\n    def cost(self):\n        return self.price * self.quantity\n",
    ),
    ("shop/cart.py", "total += item.price", "total += item.cost"),
    ("shop/receipt.py", "item.price * item.quantity", "item.cost"),
    (
        "tests/test_cart.py",
        "def test_members_ship_free",
        'def test_cost():\n    assert Item("tea", 350, 2).cost == 700\n\n\ndef test_members_ship_free',
    ),
]


def fix_the_subtotal(model: ModelServer) -> None:
    thinking = [part for step in REASONING for part in (event({"reasoning_content": step}), lambda: time.sleep(0.7))]
    reads = [
        event(call_delta("read_file", {"path": f"shop/{name}.py"}, at)) for at, name in enumerate(("cart", "receipt"))
    ]
    edits = [
        call_delta("edit_file", {"path": path, "old_text": old, "new_text": new}, at)
        for at, (path, old, new) in enumerate(EDITS)
    ]
    model.will([*thinking, *reads, event({}, "tool_calls"), END], streams(*edits, finish="tool_calls"), says(ANSWER))


class Camera:
    def __init__(self, window: Window, theme: str) -> None:
        self._page, self._theme = window.page, theme

    def shoot(self, name: str, clip: FloatRect | None = None) -> None:
        self._page.mouse.move(200, 770)
        self._page.wait_for_timeout(2000)  # Colours and lenses arrive a moment after the text.
        self._page.screenshot(path=IMAGES / f"vscode-{name}-{self._theme}.png", clip=clip)

    def shoot_side_bar(self, name: str) -> None:
        self.shoot(name, clip=self._page.locator(".part.sidebar").bounding_box())


def settle_in(window: Window, model: ModelServer) -> None:
    window.wait_until_idle()
    window.command("Notifications: Clear All Notifications")
    window.open("shop/cart.py")
    window.open_chat()
    window.resize_side_bar(400)
    model.will(says("Hello."))
    window.say("hello")  # The very first turn has a greeting.
    expect(window.transcript).to_contain_text("tool(s)")


def basics(window: Window, model: ModelServer, camera: Camera) -> None:
    window.select("shop/cart.py", 24, 32)
    model.will(says(SIMPLER))
    window.ask_inline("Make this one expression")
    expect(window.thread).to_contain_text("Proposed")
    window.page.mouse.move(900, 300)
    for _ in range(5):
        window.page.mouse.wheel(0, 120)
        window.page.wait_for_timeout(100)
    camera.shoot("inline")
    window.press("Control+Shift+Backspace")
    expect(window.thread).to_have_count(0)

    window.open("shop/cart.py")
    fix_the_subtotal(model)
    window.say("Two teas cost the same as one. Fix it and add a test.")
    window.proposal.get_by_role("button", name="Review", exact=True).click()
    expect(window.lenses("Accept").first).to_be_visible()
    camera.shoot("review")

    window.resize_side_bar(240)
    window.press("Control+Alt+o")
    camera.shoot_side_bar("narrow")

    window.proposal.get_by_role("button", name="Reject all").click()
    window.resize_side_bar(340)
    window.command("Kognisant: New Session")
    window.say("/autonomy ask")
    expect(window.transcript).to_contain_text("The autonomy is")
    model.will(calls("edit_file", path="shop/cart.py", old_text="SHIPPING = 495", new_text="SHIPPING = 395"))
    window.say("Lower the shipping to 3.95")
    expect(window.chat.get_by_role("button", name="Allow")).to_be_visible()
    camera.shoot_side_bar("approval")
    window.command("Kognisant: Stop")
    window.say("/autonomy draft")
    expect(window.transcript).to_contain_text("The autonomy is draft")


def workers(window: Window, model: ModelServer, camera: Camera) -> None:
    cart = "Add a cost property to Item in shop/cart.py, and use it in subtotal"
    receipt, tests = "Use Item.cost in shop/receipt.py", "Add a test of Item.cost to tests/test_cart.py and run it"
    readme = "Remove the note about the bug from README.md"

    def edit(at: int) -> dict[str, object]:
        return call_delta("edit_file", dict(zip(("path", "old_text", "new_text"), EDITS[at], strict=True)), at % 3)

    thinking = [event({"reasoning_content": "The test belongs beside that of subtotal. "}), lambda: time.sleep(1)]
    run = call_delta("run_command", {"command": "pytest -q tests/test_cart.py"}, 1)
    work = {
        cart: streams(edit(0), edit(1), finish="tool_calls"),
        receipt: [event({"reasoning_content": REASONING[1]}), model.hold],
        tests: [*thinking, *streams({"content": "Two teas should cost 700."}, edit(3), run, finish="tool_calls")],
    }
    plan = plans(cart=cart, receipt=(receipt, "cart"), tests=(tests, "cart"), readme=(readme, "tests"))
    model.will()
    model.otherwise = swarm(plan, work)
    window.resize_side_bar(420)
    window.say("/agent Two teas cost the same as one. Fix that everywhere, with a test.")
    expect(window.chat.get_by_role("button", name="Allow")).to_be_visible()
    window.transcript.locator(".worker > summary", has_text=tests).click()
    camera.shoot_side_bar("swarm")
    window.command("Kognisant: Stop")


def evidence(window: Window, model: ModelServer, camera: Camera) -> None:
    model.will(a_fix_an_aside_and_a_test(), says("It now counts quantities. I also raised the shipping."))
    window.say("Two teas cost the same as one. Fix it and add a test.")
    expect(window.proposal).to_be_visible()
    window.wait_until_idle()
    window.say("/check pytest -q")
    expect(window.proposal).to_contain_text("passed")
    window.proposal.get_by_role("button", name="Review", exact=True).click()
    expect(window.page.locator(".codelens-decoration", has_text="Needed by")).to_be_visible()
    camera.shoot("evidence")
    window.proposal.get_by_role("button", name="Reject all").click()


SCENES = {"basics": basics, "evidence": evidence, "swarm": workers}


def main(names: Collection[str]) -> None:
    if unknown := set(names) - {*THEMES, *SCENES}:
        sys.exit(f"No theme or scene is called {', '.join(unknown)}.")
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name, running_code_server(Path(name), 1.5) as editor, ModelServer() as model:
        for theme in [each for each in THEMES if each in names] or THEMES:
            project = shutil.copytree(ROOT / "fixtures" / "sample_project", Path(name) / theme / "shop")
            pool = [{"name": model.name, "base_url": model.url, "slots": 2}]
            settings = {**LOOK, "workbench.colorTheme": THEMES[theme], "kognisant.models": pool}
            settings["kognisant.ask_before_commands"] = True
            with editor.window(project, settings, size=(1200, 780)) as window:
                settle_in(window, model)
                for scene in [each for each in SCENES if each in names] or SCENES:
                    window.command("Kognisant: New Session")
                    expect(window.prompt).to_be_focused()
                    SCENES[scene](window, model, Camera(window, theme))


if __name__ == "__main__":
    main(sys.argv[1:])
