import shutil
from pathlib import Path

import httpx
import pytest

from kognisant_lsp.core.storage.trust import project_digest
from kognisant_lsp.web.server import WebServer
from tests.support.pipelines import approve_pipelines

FIRST_RELEASE_TRACE = min((Path(__file__).parents[2] / "fixtures/release_1/home/traces").glob("*/*.json"))


class Site:
    """The real server over an agent's runtime, and a client that has its token."""

    def __init__(self, agent):
        self._agent = agent
        self.client = None

    async def start(self, files=None, **settings):
        await self._agent.start(files, **settings)
        approve_pipelines(self._agent.home, self._agent.root)
        self.server = WebServer(self._agent.runtime, 0)
        self._agent.runtime.closers.append(self.server.close)
        self.token = self.server.page_address.partition("#token=")[2]
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.client = httpx.AsyncClient(
            base_url=self.server.address, headers=headers, trust_env=False, verify=False, timeout=60
        )

    async def get(self, path):
        response = await self.client.get(path)
        assert response.status_code == 200, response.text
        return response.json()

    async def turn(self, place=0):
        key = (await self.get("/inspector/turns"))["turns"][place]["key"]
        return await self.get(f"/inspector/turns/{key}")

    async def step(self, number, place=0):
        return await self.get(f"/inspector/turns/{(await self.turn(place))['key']}/steps/{number}")

    @property
    def traces_folder(self):
        folder = self._agent.home / "traces" / project_digest(self._agent.root)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def store_first_release_trace(self):
        """It was written by that release's own code, in a scripted turn."""
        shutil.copy(FIRST_RELEASE_TRACE, self.traces_folder / "00000001.json")


@pytest.fixture
async def site(agent):
    made = Site(agent)
    yield made
    if made.client:
        await made.client.aclose()
