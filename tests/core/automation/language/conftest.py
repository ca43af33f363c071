import pytest

from kognisant_lsp.core.automation.language.compiler import compile_source
from kognisant_lsp.core.automation.language.limits import RunLimits
from kognisant_lsp.core.automation.language.sandbox import PipelineSandbox


class RecordingHost:
    """Answers each built-in with `answers[name]`: a value, or an async function of the arguments."""

    def __init__(self):
        self.calls = []
        self.answers = {}

    def __getattr__(self, name):
        async def call(*arguments):
            self.calls.append((name, *arguments))
            answer = self.answers.get(name)
            return await answer(*arguments) if callable(answer) else answer

        return call


@pytest.fixture
def host():
    return RecordingHost()


@pytest.fixture
def run(host):
    """Runs a pipeline's body, whose first line is line 2 of p.sov."""

    async def run(body, **limits):
        program = compile_source(f"pipeline p {{\n{body}\n}}", "p.sov")
        return await PipelineSandbox(RunLimits(**limits)).run(program, "p", host)

    return run
