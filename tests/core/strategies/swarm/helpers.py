from tests.support.agent import TEN_LINES, edits
from tests.support.swarm import plans

FILES = {"a.txt": TEN_LINES}
TOP, BOTTOM = "Change the top", "Change the bottom"
PLAN = plans(a=TOP, b=BOTTOM)
WORK = {TOP: edits("a.txt", "row 1", "top"), BOTTOM: edits("a.txt", "row 8", "bottom")}
BOTH = TEN_LINES.replace("row 1", "top").replace("row 8", "bottom")
JOB = "/agent tidy both ends"


def entry(server, slots=1, **more):
    return {"name": server.name, "base_url": server.url, "context_tokens": 32000, "slots": slots, **more}


async def start(agent, slots=2, files=FILES, **settings):
    await agent.start(files, **{"models": [entry(agent.model, slots)], **settings})


def states(agent):
    return {event.id: event.state for event in agent.seen("worker")}


def tasks_of_hunks(proposal):
    return [hunk.task for file in proposal.files for hunk in file.hunks]


def together(barrier, reply):
    return [lambda: barrier.wait(30), *reply]
