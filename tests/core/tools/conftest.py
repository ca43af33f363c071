import asyncio

import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.tool import ToolContext
from kognisant_lsp.core.tools.toolbox import BUILT_IN_TOOLS
from tests.core.workspace.project import Project


class Agent(Project):
    """Calls tools as a turn does: each on a fork, which is kept if the call succeeds."""

    def __init__(self, root, files):
        super().__init__(root, files)
        self.seen = {}
        self.most_characters = 4000

    def call(self, name, **arguments):
        tool = next(tool for tool in BUILT_IN_TOOLS if tool.tool_name == name)(**arguments)
        bench = ToolContext(self.draft.fork(), self.folders, self.seen, self.most_characters)
        try:
            outcome = asyncio.run(tool.run(bench))
        except Refusal as refusal:
            return f"Error: {refusal}"
        self.draft.absorb(bench.draft)
        self.seen.update({path: sight.after(self.seen.get(path)) for path, sight in outcome.seen.items()})
        return outcome.text


@pytest.fixture
def start(tmp_path):
    return lambda files: Agent(tmp_path / "project", files)
