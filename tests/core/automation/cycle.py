"""The real engine, ticked by hand on a clock that moves only when told to."""

from kognisant_lsp.core.base.turns import TurnRequest
from tests.support.pipelines import approve_pipelines


class Cycle:
    def __init__(self, agent):
        self.agent = agent

    @property
    def engine(self):
        return self.agent.runtime.automation

    @property
    def pending(self):
        return self.agent.runtime.proposals.pending

    async def start(self, source=None, files=None, **settings):
        """Start, or start again as a new server would."""
        if source:
            self.write(source)
        await self.agent.start(files, **{"trusted": True, **settings})
        await self.engine.open()
        await self.engine.settle()  # Any question about its pipelines.
        return self

    def write(self, source, name="p.sov"):
        self.agent.write({f".kognisant/pipelines/{name}": source})
        approve_pipelines(self.agent.home, self.agent.root)

    async def tick(self, times=1, seconds=10, settles=True):
        for _ in range(times):
            await self.engine.tick()
            if settles:
                await self.engine.settle()
            self.agent.clock.advance(seconds=seconds)

    async def save(self, name, text, **options):
        self.agent.write({name: text})
        if name.endswith(".sov"):
            approve_pipelines(self.agent.home, self.agent.root)
        self.engine.file_saved(self.agent.root / name)
        await self.tick(**{"seconds": 20, **options})

    async def jobs(self, argument=""):
        result = await self.agent.runtime.turn(TurnRequest(f"/jobs {argument}", "test"))
        return result.error or result.text

    def metric(self, name):
        return self.engine.metrics()[name]

    def decided(self, kind):
        return [each for each in self.engine.decisions() if each.kind == kind]
