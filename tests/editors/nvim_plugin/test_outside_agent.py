"""The real opencode, on a scripted model, as an outside agent in real Neovim."""

import json
import os
from pathlib import Path

from tests.editors.nvim_plugin.editor import with_settings
from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED
from tests.support import acp_programs
from tests.support.model_server import calls, says

CHECK = "grep -q 'price . item.quantity' shop/cart.py && grep -q 'not saved yet' shop/cart.py"


def test_its_edits_are_checked_and_reviewed_and_it_hears_of_a_rejected_hunk(request, start, environ, project, model):
    acp_programs.require_acp_programs()
    if acp_programs.ran_with_only_loopback(request):
        return
    (its_settings := Path(environ["XDG_CONFIG_HOME"], "opencode")).mkdir(parents=True)
    (its_settings / "opencode.json").write_text(json.dumps(acp_programs.opencode_settings(model)))
    (Path(environ["HOME"]) / "bin/bwrap").symlink_to(acp_programs.bubblewrap())
    environ["PATH"] += os.pathsep + acp_programs.PROGRAMS
    offline = {"OPENCODE_PURE": "1"} | {f"OPENCODE_DISABLE_{x}": "1" for x in ("MODELS_FETCH", "DEFAULT_PLUGINS")}
    editor = start(with_settings(check_command=CHECK, agents={"opencode": {"env": offline}}))
    editor.open(CART)
    saved, path = editor.on_disk(CART), str(project / CART)
    editor.press("Go# not saved yet<Esc>gg")
    editor.command("Kognisant models")
    editor.pick("opencode  (outside agent")
    editor.until(lambda: "opencode" in editor.statusline)

    model.will(
        calls("read", filePath=path),
        calls("edit", filePath=path, oldString=BUGGY, newString=FIXED),
        calls("bash", command=f"sed -i 's/SHIPPING = 495/SHIPPING = 595/' {CART}", description="Raise the shipping"),
        says("I changed both."),
    )
    editor.command("Kognisant chat mend the totals")
    editor.sees("Let opencode work on this project?")
    editor.allows_until("◆ Proposed")
    editor.sees("I changed both.", "✓ check passed")
    assert "# not saved yet" in json.dumps(model.requests[1]["messages"][-1])
    assert editor.on_disk(CART) == saved and editor.text(CART) == saved + "# not saved yet\n"

    editor.command("Kognisant review")
    editor.sees("Proposed  editable")
    editor.until(lambda: "SHIPPING = 595" in editor.line)
    editor.press("<BS>")
    editor.until(lambda: "SHIPPING = 595" not in editor.text("%"))
    assert editor.on_disk(CART) == saved
    editor.press("gA")
    editor.until(lambda: editor.text(CART) == saved.replace(BUGGY, FIXED) + "# not saved yet\n")

    model.will(calls("bash", command=f"grep 'SHIPPING =' {CART}", description="Look"), says("It is as you left it."))
    editor.command("Kognisant chat what is the shipping now?")
    editor.sees("It is as you left it.")
    *earlier, told, _, result = map(json.dumps, model.requests[-1]["messages"])
    assert "rejected" in told and "SHIPPING = 595" in told and "SHIPPING = 495" in result
    assert any("I changed both." in each for each in earlier)
