"""A `kognisant:` comment whose request goes beyond a plain rewrite leaves with the change, and only with it."""

from tests.support.agent import edits
from tests.support.model_server import says

REQUEST = "change net to return the price, and update its callers"
COMMENT = f"# kognisant: {REQUEST}\n"
CODE = "def net(price):\n    return price - 1\n"
CHANGED = "def net(price):\n    return price\n"


async def asked_of(agent, model_name):
    await agent.start({"a.py": COMMENT + CODE}, models=[{"name": model_name, "base_url": agent.model.url}])
    return await agent.turn(REQUEST, focus=agent.focus("a.py", 0), style="inline", instruction_line=COMMENT)


async def test_it_stays_if_nothing_came_of_the_guided_path(agent):
    agent.model.otherwise = lambda request: says(f"```python\n{CODE}```")
    result = await asked_of(agent, "tiny-3B")
    assert "Nothing usable" in result.text
    assert result.proposal is None and agent.notices("No change")


async def test_it_goes_when_the_guided_path_takes_over_from_missed_edits(agent):
    agent.model.will(*(edits("a.py", f"absent {n}", "x") for n in range(3)), says(f"```python\n{CHANGED}```"))
    await agent.accept(await asked_of(agent, "large"))
    assert agent.read("a.py") == CHANGED
