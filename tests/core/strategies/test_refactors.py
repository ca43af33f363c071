from dataclasses import replace

import pytest

from kognisant_lsp.core.context.code_actions import BUILT_IN
from tests.support.agent import edits
from tests.support.model_server import says

ACTIONS = {action.id: action for action in BUILT_IN}
FEE = "func Fee(n int) int {\n\treturn n * 2\n}\n"
SOURCE = f"package pay\n\n{FEE}\nfunc Tax(n int) int {{\n\treturn n / 5\n}}\n"
DOCUMENTED = says(f"```go\n// Fee doubles n.\n{FEE}```")
ALSO_CHANGED = says(f"```go\n// Fee doubles n.\n{FEE.replace('2', '3')}```")
PROOF = "Checked: only comments and docstrings changed."


async def document(agent):
    agent.session = "test"
    return await agent.runtime.turn(replace(ACTIONS["document"].request(agent.focus("pay.go", 3)), session_id="test"))


@pytest.fixture
async def started(agent):
    return await agent.start({"pay.go": SOURCE})


async def test_a_reply_that_breaks_the_contract_goes_back_and_the_proposal_says_what_was_proved(started):
    started.model.will(ALSO_CHANGED, DOCUMENTED)
    result = await document(started)
    assert "The code itself changed" in started.sent() and result.proposal.notes == [PROOF]
    await started.accept(result)
    assert started.read("pay.go") == SOURCE.replace("func Fee", "// Fee doubles n.\nfunc Fee")


async def test_a_retried_refactor_keeps_its_contract_across_a_restart(started):
    started.model.will(400, ALSO_CHANGED, ALSO_CHANGED)
    assert (await document(started)).status == "failed"
    await started.start()
    assert "The code itself changed" in (await started.turn("/retry", expect="failed")).error


async def test_the_proof_outlasts_a_restart_and_typing_elsewhere(started):
    started.model.will(DOCUMENTED)
    await document(started)
    await started.start({"pay.go": SOURCE.replace("n / 5", "n / 4")})
    assert (await started.turn("/mode")).proposal.notes == [PROOF]


async def test_the_proof_goes_once_the_proposal_holds_anything_else(started):
    started.model.will(DOCUMENTED, edits("pay.go", "n / 5", "n / 4"))
    await document(started)
    assert (await started.turn()).proposal.notes == []


async def test_the_proof_goes_when_the_user_amends_the_proposal(started):
    started.model.will(DOCUMENTED)
    proposal = (await document(started)).proposal
    text = SOURCE.replace("func Fee", "// Fee doubles n.\nvar x = 1\nfunc Fee")
    assert (await started.runtime.proposals.amend(proposal.id, started.root / "pay.go", text, None)).notes == []


async def test_a_loss_is_named_for_as_long_as_its_hunk_is_pending(started):
    started.model.will(edits("pay.go", f"{FEE}\n", ""), edits("pay.go", "n / 5", "n / 4"))
    result = await started.turn()
    assert result.proposal.notes == ["Removes `Fee`."]
    await started.reject(result, [result.proposal.files[0].hunks[0].id])
    assert started.runtime.proposals.pending[0].notes == []


@pytest.mark.parametrize("action", ["simplify", "types", "extract"])
async def test_a_refactor_is_not_shown_the_doc_comment_and_keeps_it_in_place(agent, action):
    comment = "/**\n * Doubles it.\n *\n * ```js\n * fee(1)\n * ```\n */\n"
    replies = {
        "simplify": "export function fee(n) {\n  return n + n;\n}\n",
        "types": "export function fee(n: number) {\n  return n * 2;\n}\n",
        "extract": "function twice(n) {\n  return n * 2;\n}\n\nexport function fee(n) {\n  return twice(n);\n}\n",
    }
    await agent.start({"a.ts": f"{comment}export function fee(n) {{\n  return n * 2;\n}}\n"})
    agent.model.will(says(f"```ts\n{replies[action]}```"))
    await agent.accept(await agent.runtime.turn(ACTIONS[action].request(agent.focus("a.ts", 8))))
    assert "Doubles" not in agent.sent() and f"{comment}export function fee" in agent.read("a.ts")


async def test_comments_that_a_refactor_drops_are_named(agent):
    await agent.start({"pay.go": SOURCE.replace("\treturn n * 2", "\t// By law.\n\treturn n * 2")})
    agent.model.will(DOCUMENTED)
    assert (await document(agent)).proposal.notes == [PROOF, "Removes or rewords 1 line of comments."]
