"""The scenes of the Neovim screenshots. Run it through scripts/screenshots-nvim, which provides the display."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.editors.nvim_plugin import editor as driver
from tests.editors.nvim_plugin.editor import Editor
from tests.editors.nvim_plugin.replies import (
    BUGGY,
    CART,
    FIXED,
    PYTEST,
    RECEIPT,
    TESTS,
    Gate,
    edit,
    step,
    subtotal_with,
)
from tests.support.model_server import ModelServer, calls, event, says
from tests.support.swarm import plans, swarm

Shoot = Callable[[str], None]
Scenes = Callable[[Editor, ModelServer, Shoot], None]

WINDOW_TITLE = "screenshot"
IN_THE_MANUAL = {
    "dark": {"inline", "chat", "review", "swarm"},
    "light": {"prompt", "answer", "approval", "review", "waiting"},
}
TERMINAL_SETTINGS = """[Configuration]
FontName=JetBrains Mono 11
ScrollingBar=TERMINAL_SCROLLBAR_NONE
MiscMenubarDefault=FALSE
ColorBackground={background}
TitleMode=TERMINAL_TITLE_HIDE
"""
CONFIG = """
vim.o.background = '{background}'
vim.cmd.colorscheme('{scheme}')
vim.o.laststatus, vim.o.showmode, vim.o.showcmd, vim.o.ruler, vim.o.cmdheight = 3, false, false, false, 1
vim.o.showtabline = 0
vim.opt.fillchars:append({{ diff = '╱', eob = ' ' }})
vim.o.statusline = " %f %m%=%{{v:lua.require'kognisant'.statusline()}} "
vim.keymap.set({{ 'n', 'x' }}, '<Space>k', '<Plug>(kognisant-inline)')
"""
SIMPLER = """```python
def ships_free(items, is_member):
    return is_member or subtotal(items) >= FREE_SHIPPING_FROM


def apply_discount(cents, percent):
    return cents - round(cents * percent / 100)
```"""
EXPLANATION = """It takes `percent` off a price in **whole cents**.

- `//` rounds the discount *down*, so the shop keeps the odd cent.
- Nothing stops `percent` from being over 100:

```python
assert apply_discount(1000, 150) == -500
```"""
SUMMARY = """`subtotal` ignored **quantities**, so orders were undercharged.

- Each price is now multiplied by its quantity.
- The receipt shows its total in dollars."""


def thinks(text: str, seconds: float) -> list[object]:
    return [event({"reasoning_content": text}), lambda: time.sleep(seconds)]


def inline_scenes(editor: Editor, model: ModelServer, shoot: Shoot) -> None:
    model.will(says(SIMPLER), says(EXPLANATION))
    editor.press("23Gzt24GV36G<Space>ksimplify this, and round the discount")
    editor.sees("round the discount")
    shoot("prompt")
    editor.press("<CR>")
    editor.sees("<BS> reject")
    shoot("inline")
    editor.press("<BS>")
    editor.stops_seeing("<BS> reject")
    editor.press("29Gzt35GVj<Space>kwhat does this do?<CR>")
    editor.sees("== -500")
    editor.stops_seeing("<C-c>")
    shoot("answer")


def chat_scenes(editor: Editor, model: ModelServer, shoot: Shoot) -> None:
    reasoning = "The test expects two teas to cost twice as much. The receipt may repeat that mistake. "
    edits = step(
        edit(CART, BUGGY, FIXED),
        edit(CART, "def total(items, is_member=False, percent_off=0):", "def total(items, *, is_member=False, off=0):"),
        edit(CART, "(items), percent_off)", "(items), off)"),
        edit(CART, "SHIPPING = 495", "SHIPPING = 495  # cents"),
        edit(RECEIPT, "Total: {total(items)} cents", "Total: ${total(items) / 100:.2f}"),
        edit(TESTS, "== 1600\n", "== 1600\n    assert subtotal([]) == 0\n"),
    )
    model.will([*thinks(reasoning, 1.3), *calls("read_file", path=RECEIPT)], edits, says(SUMMARY))
    editor.press("3Gzt20G")
    editor.command("Kognisant chat")
    editor.press("Fix the failing test, and tidy up the totals.<CR>")
    editor.sees("<CR> to review")
    editor.press("<Esc><Tab>")
    shoot("chat")
    editor.press("<CR>")
    editor.sees("Proposed  editable")
    editor.press("<C-w>h6G$ciw550<Esc>")
    editor.sees("Conflicts with")
    editor.press("<C-w>l]cgg20G")
    shoot("review")
    editor.press("gX")
    editor.until(lambda: editor.tabs == 1)

    model.will(
        [*thinks("The quantity is missing from the sum. One line will do. ", 0.8), *step(edit(CART, BUGGY, FIXED))]
    )
    editor.command("Kognisant new")
    editor.press("/autonomy ask<CR>")
    editor.sees("The autonomy is")
    editor.press("Fix the bug in subtotal.<CR>")
    editor.sees("y allow")
    shoot("approval")


def configure(editor: Editor, **settings: object) -> None:
    editor.lua("require('kognisant').setup({ settings = ... })", settings)


def swarm_scenes(editor: Editor, model: ModelServer, shoot: Shoot) -> None:
    gate = Gate()
    reasoning = "The receipt prints cents. Dividing by 100 gives dollars. "
    dollars = edit(RECEIPT, "Total: {total(items)} cents", "Total: ${total(items) / 100:.2f}")
    work = {
        "Count quantities in subtotal": step(edit(CART, BUGGY, FIXED)),
        "Show the receipt's total in dollars": [*thinks(reasoning, 1.2), *step(dollars)],
        "Raise the shipping to 595 cents": [*thinks("It is a ", 0), gate, *step(edit(CART, "= 495", "= 595"))],
        "Test an empty cart": step(edit(TESTS, "== 1600\n", "== 1600\n    assert subtotal([]) == 0\n")),
    }
    total, receipt, shipping, test = work
    plan = plans(sum=total, receipt=receipt, shipping=shipping, test=(test, "sum", "shipping"))
    model.otherwise = swarm(plan, work)
    configure(editor, check_command=PYTEST)
    editor.command("Kognisant /agent Fix the totals, show dollars and raise the shipping.")
    editor.sees("2 of 4 tasks done", "Thinking")
    editor.press("<C-w>l?Show the rec<CR><CR>:nohlsearch<CR>")
    shoot("swarm")
    editor.press("<CR>G")
    gate.open()
    editor.allows_until("◆ Proposed")
    editor.press("<Tab>G")
    shoot("checked")
    editor.command("Kognisant review")
    editor.sees("Proposed  editable")
    shoot("tasks")


def pipeline_scenes(editor: Editor, model: ModelServer, shoot: Shoot) -> None:
    model.will(subtotal_with(FIXED))
    configure(editor, check_command=PYTEST, tick_seconds=0.5)
    editor.open(TESTS)
    editor.press("gra")
    editor.pick("Fix the failing tests")
    editor.allows_until("<CR> review")
    editor.command("silent only")  # A question may have opened the chat.
    shoot("fixed")
    editor.press("<Esc>")
    editor.command("Kognisant accept all")
    for line, answer in (("/trust", "trusted:"), ("jobs add keep_green", "◆ Proposed"), ("accept all", "settled")):
        editor.command(f"Kognisant {line}")
        editor.sees(answer)
    editor.command("Kognisant jobs run keep_green")
    editor.until(lambda: "allow 1" in (chat := editor.text("kognisant://chat")) or "` ran." in chat)
    editor.command("Kognisant jobs allow 1")
    editor.open(".kognisant/pipelines/keep_green.sov")
    editor.command("Kognisant jobs")
    shoot("jobs")
    editor.command("Kognisant toggle")
    editor.open(CART)
    editor.stops_seeing("lets keep_green")
    model.will(step(edit(CART, BUGGY, FIXED)), says("Fixed."))
    editor.command(r"%s/ \* item.quantity// | silent write | nohlsearch")
    editor.press("14Gzt24Go# Members never pay for ship")
    editor.sees("keep_green proposes")
    shoot("waiting")


SCENES: list[tuple[Scenes, tuple[int, int]]] = [
    (inline_scenes, (100, 24)),
    (chat_scenes, (144, 40)),
    (swarm_scenes, (144, 32)),
    (pipeline_scenes, (100, 24)),
]


def capture(editor: Editor, path: Path) -> None:
    editor.lua("vim.cmd('echo | mode')")
    time.sleep(1.5)  # The terminal does not say when it has painted.
    image = b""
    for command in (["xwd", "-silent", "-name", WINDOW_TITLE], ["xwdtopnm"], ["pnmtopng"]):
        image = subprocess.run(command, input=image, capture_output=True, check=True).stdout
    subprocess.run(["pngquant", "--nofs", "--strip", "--force", "--output", path, "128", "-"], input=image, check=True)
    print(path)


def play(scenes: Scenes, size: tuple[int, int], background: str, scheme: str, folder: Path, spare: Path) -> None:
    with ModelServer("scripted-model") as model:
        project = driver.copy_sample_project(folder / "shop")
        environ = driver.environment(folder / "user", model) | {
            key: os.environ[key] for key in ("DISPLAY", "XAUTHORITY")
        }
        driver.write_config(environ, driver.with_plugin(CONFIG.format(background=background, scheme=scheme)))
        settings = Path(environ["XDG_CONFIG_HOME"]) / "xfce4/terminal/terminalrc"
        settings.parent.mkdir(parents=True)
        settings.write_text(TERMINAL_SETTINGS.format(background="#1e1e2e" if background == "dark" else "#eff1f5"))
        terminal = ["xfce4-terminal", "--disable-server", f"--geometry={size[0]}x{size[1]}", f"--title={WINDOW_TITLE}"]
        with driver.running([*terminal, "--execute", driver.find_neovim()], project, environ, size) as editor:

            def shoot(scene: str) -> None:
                is_kept = scene in IN_THE_MANUAL[background] and not sys.argv[1:]
                capture(
                    editor, (driver.REPOSITORY / "docs/images" if is_kept else spare) / f"nvim-{scene}-{background}.png"
                )

            editor.open(CART)
            scenes(editor, model, shoot)


def main() -> None:
    """The scenes that the manual does not show go to .tools/screenshots."""
    spare = driver.REPOSITORY / ".tools/screenshots"
    spare.mkdir(parents=True, exist_ok=True)
    for background in IN_THE_MANUAL:
        for scenes, size in SCENES:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                play(scenes, size, background, sys.argv[1] if sys.argv[1:] else "catppuccin", Path(folder), spare)


if __name__ == "__main__":
    main()
