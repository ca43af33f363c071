"""How fast each engine is on this machine, by a measurement of a few seconds that needs no real model."""

import asyncio
import contextlib
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.models.embedded import blank_model
from kognisant_lsp.core.models.embedded.engines import WHEEL, Engine, ServerOptions
from kognisant_lsp.core.models.embedded.server_folder import ServerFolder
from kognisant_lsp.core.models.embedded.shared_server import join_server
from kognisant_lsp.core.models.embedded.store import ModelStore

_USUAL_PROMPT_TOKENS, _USUAL_REPLY_TOKENS = 600, 100
_LEAD_OVER_THE_WHEEL = 1.15
"""A smaller one may be the noise of the measurement."""
_ROUNDS, _MOST_SECONDS = 3, 60
_REQUEST = {"prompt": [*range(3, 131)], "n_predict": 16, "logit_bias": [[68, 100]], "cache_prompt": False}


@dataclass(frozen=True)
class Speed:
    """Tokens a second, for a model of a billion parameters."""

    prompt: float
    reply: float

    def for_model(self, billions: float) -> "Speed":
        return Speed(self.prompt / billions, self.reply / billions)

    @property
    def usual_seconds(self) -> float:
        """The time of a small change."""
        return _USUAL_PROMPT_TOKENS / self.prompt + _USUAL_REPLY_TOKENS / self.reply


Speeds = dict[Engine, Speed | None]
"""None for an engine that does not run here."""


def fastest_first(speeds: Speeds) -> list[Engine]:
    """The engines to try, down to the wheel."""
    wheel = speeds.get(WHEEL)
    most = wheel.usual_seconds / _LEAD_OVER_THE_WHEEL if wheel else float("inf")
    seconds = {engine: speed.usual_seconds for engine, speed in speeds.items() if speed and engine != WHEEL}
    return [*sorted((each for each in seconds if seconds[each] < most), key=seconds.__getitem__), WHEEL]


async def speeds_of(
    engines: Sequence[Engine],
    store: ModelStore,
    report: Callable[[str], None],
    *,
    measures_anew: bool = False,
    keeps: bool = True,
) -> Speeds:
    """Give the stored speeds. If one is missing, all are measured, since only those of one moment compare."""
    identities = await asyncio.to_thread(lambda: {engine: engine.identity for engine in engines})
    stored = {} if measures_anew else await asyncio.to_thread(_stored, store)
    if all(identity in stored for identity in identities.values()):
        return {engine: stored[identity] for engine, identity in identities.items()}
    speeds: Speeds = {}
    with tempfile.TemporaryDirectory(prefix="kognisant-speed-", ignore_cleanup_errors=True) as scratch:
        await asyncio.to_thread(blank_model.write_blank_model, file := Path(scratch, "blank.gguf"))
        for engine in engines:
            report(f"Measuring the speed of {engine.title}")
            speeds[engine] = await _measure(engine, file, store.log_file("server") if keeps else Path(scratch, "log"))
    if keeps:
        rows = {identities[engine]: speed and asdict(speed) for engine, speed in speeds.items()}
        with contextlib.suppress(OSError):  # Then they are measured again next time.
            await asyncio.to_thread(write_whole, store.speeds_file, json.dumps(rows).encode())
    return speeds


def _stored(store: ModelStore) -> dict[str, Speed | None]:
    try:
        return {name: row and Speed(**row) for name, row in json.loads(store.speeds_file.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


async def _measure(engine: Engine, file: Path, log: Path) -> Speed | None:
    async def plan() -> tuple[ServerOptions, list[Engine]]:
        return ServerOptions(str(file), file.stem, 512, speculates=False), [engine]

    with contextlib.suppress(ModelError, httpx.HTTPError, TimeoutError, KeyError, ValueError):
        async with contextlib.AsyncExitStack() as stack, asyncio.timeout(_MOST_SECONDS):
            server = await join_server(ServerFolder(Path(tempfile.mkdtemp(dir=file.parent))), plan, log)
            stack.push_async_callback(server.leave)
            headers = {"Authorization": f"Bearer {server.api_key}"}
            async with httpx.AsyncClient(headers=headers, timeout=None, trust_env=False, verify=False) as client:
                url = f"{server.record.address}/completion"
                timings = [(await client.post(url, json=_REQUEST)).json()["timings"] for _ in range(_ROUNDS)]
            return Speed(
                max(each["prompt_per_second"] for each in timings) * blank_model.PARAMETERS_A_PROMPT_TOKEN / 1e9,
                max(each["predicted_per_second"] for each in timings) * blank_model.PARAMETERS_A_REPLY_TOKEN / 1e9,
            )
    return None
