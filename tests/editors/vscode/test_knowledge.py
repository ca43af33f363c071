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
    where = {"path": "receipt.ts", "symbol": "total"}
    # No file is open, so the rename is also what starts the language server.
    asked = [("rename_symbol", {**where, "new_name": "amountDue"}), ("symbols", {"path": "cart.ts"})]
    asked += [(name, {"path": "receipt.ts", "symbol": "line"}) for name in ("definition", "references")]
    model.will(step(*asked), says("Renamed."))
    window.open_chat()
    window.say("Rename total to amountDue")
    expect(window.transcript).to_contain_text("Renamed.")
    renamed, symbols, definition, references = said(model, "tool")
    assert renamed.startswith("Renamed total to amountDue in cart.ts, receipt.ts, wide.ts."), renamed
    assert symbols.startswith("2: export function total(")
    assert definition.startswith("receipt.ts:3: ") and references.startswith("receipt.ts:3: ")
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

    window.open("receipt.ts")
    expect(window.page.locator('[id="status.problems"]')).to_contain_text("1")
    model.will(
        step(("diagnostics", {})), edits(("receipt.ts", "export const", "nothing();\nexport const")), says("Broken.")
    )
    window.open_chat()
    window.say("Add a call to the receipt")
    expect(window.transcript).to_contain_text("Broken.")
    assert said(model, "tool")[-2].startswith("receipt.ts:4: error: Type 'string'")
    window.proposal.get_by_role("button", name="Accept").click()
    expect(window.notifications).to_contain_text("1 new error in receipt.ts")
    assert not window.page.evaluate("document.activeElement.closest('.notifications-toasts')")
    model.will(edits(("receipt.ts", "nothing();\n", "")), says("Mended."))
    window.notifications.get_by_role("button", name="Fix").click()
    expect(window.transcript).to_contain_text("Mended.")
    assert "receipt.ts:3: Cannot find name 'nothing'." in said(model, "user")[-1]
