"""The editor's tools, with VS Code's own TypeScript server."""

import pytest
from playwright.sync_api import expect

from tests.core.workspace.project import write_files
from tests.editors.vscode.replies import edits
from tests.support.model_server import call_delta, says, streams

pytestmark = pytest.mark.xdist_group("vscode")
FILES = {
    "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }\n',
    "cart.ts": "// The total, in cents.\nexport function total(prices: number[]) {\n  return prices.length;\n}\n",
    "receipt.ts": 'import { total } from "./cart";\n\nexport const line = "é😀" + total([1]);\nlet n: number = "x";\n',
    "wide.ts": '\ufeffimport { total } from "./cart";\r\n\r\nexport const tools = { total };\r\n',
}


@pytest.fixture
def project(tmp_path):
    write_files(tmp_path / "shop", FILES)
    return tmp_path / "shop"


def step(*asked):
    return streams(*(call_delta(*each, index) for index, each in enumerate(asked)), finish="tool_calls")


def said(model, role):
    return [message["content"] for message in model.requests[-1]["messages"] if message["role"] == role]


def test_a_rename_arrives_as_one_proposal_and_new_errors_are_offered(open_window, model, project, tmp_path):
    window = open_window({"typescript.disableAutomaticTypeAcquisition": True})
    window.wait_until_idle()
    window.open_chat()
    rename = "rename_symbol", {"path": "receipt.ts", "symbol": "total", "new_name": "amountDue"}
    # No file is open, so the rename is also what starts the language server, which a busy machine does slowly.
    for attempt in range(1, 6):
        model.will(step(rename), says(f"Asked ({attempt})."))
        window.say("Rename total to amountDue")
        expect(window.transcript).to_contain_text(f"Asked ({attempt}).")
        window.wait_until_idle()
        renamed = said(model, "tool")[-1]
        if "did not answer in time" not in renamed and "No language server" not in renamed:
            break
    assert renamed.startswith("Renamed total to amountDue in cart.ts, receipt.ts, wide.ts."), renamed
    expect(window.proposal).to_contain_text("3 files proposed")
    assert {name: (project / name).read_bytes().decode() for name in FILES} == FILES
    window.proposal.get_by_role("button", name="Review", exact=True).click()
    expect(window.lenses("Accept").first).to_be_visible()
    window.page.screenshot(path=tmp_path / "rename.png")
    window.editor_button("Accept All").click()
    window.expect_saved("cart.ts", FILES["cart.ts"].replace("total(", "amountDue("))
    window.expect_saved(
        "wide.ts", '\ufeffimport { amountDue } from "./cart";\n\nexport const tools = { total: amountDue };\n'
    )

    asked = [(name, {"path": "receipt.ts", "symbol": "amountDue"}) for name in ("definition", "references")]
    asked += [("symbols", {"path": "cart.ts"}), ("diagnostics", {})]
    window.open("receipt.ts")
    expect(window.page.locator('[id="status.problems"]')).to_contain_text("1")
    model.will(step(*asked), edits(("receipt.ts", "export const", "nothing();\nexport const")), says("Broken."))
    window.open_chat()
    window.say("Add a call to the receipt")
    expect(window.transcript).to_contain_text("Broken.")
    definition, references, symbols, diagnostics, _ = said(model, "tool")[-5:]
    assert definition.startswith("cart.ts:2: ") and "wide.ts:3: " in references
    assert symbols.startswith("2: export function amountDue(")
    assert diagnostics.startswith("receipt.ts:4: error: Type 'string'")
    window.proposal.get_by_role("button", name="Accept all").click()
    expect(window.notifications).to_contain_text("1 new error in receipt.ts")
    assert not window.page.evaluate("document.activeElement.closest('.notifications-toasts')")
    model.will(edits(("receipt.ts", "nothing();\n", "")), says("Mended."))
    window.notifications.get_by_role("button", name="Fix").click()
    expect(window.transcript).to_contain_text("Mended.")
    assert "receipt.ts:3: Cannot find name 'nothing'." in said(model, "user")[-1]
