"""The loopback on which a turn's commands reach its long-running processes, and nothing else of the machine."""

import asyncio
import contextlib
import os
import subprocess
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal

CANNOT_SHARE = "Commands cannot reach a separate process here: start the server and use it in one run_command."
# With no /dev of its own, bubblewrap makes one user namespace, which keeps the user's id and owns the network.
_NEW_NETWORK = ("--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read line")


@dataclass(frozen=True)
class SharedLoopback:
    """Both are empty where commands have the machine's own network."""

    namespaces: Sequence[Path] = ()
    """For bubblewrap: those to enter first, in this order."""
    listeners: Path | None = None
    """For Landlock: the folder, closed to commands, in which their supervisors list the sockets that they listen on."""


@contextlib.asynccontextmanager
async def private_network(bubblewrap: str) -> AsyncIterator[SharedLoopback]:
    """Make a network that has only loopback. Open descriptors keep it, so it needs no process and ends with ours."""
    with contextlib.ExitStack() as stack:
        maker = await asyncio.create_subprocess_exec(
            bubblewrap, *_NEW_NETWORK, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env={}
        )
        assert maker.stdin and maker.stdout
        try:
            inside = Path("/proc", str(int(await maker.stdout.readline())), "ns")
            held = [stack.enter_context((inside / name).open("rb")) for name in ("user", "net")]
        except (OSError, ValueError) as error:
            raise Refusal(CANNOT_SHARE) from error
        finally:
            maker.stdin.close()
            await maker.communicate()
        yield SharedLoopback([Path(f"/proc/{os.getpid()}/fd/{each.fileno()}") for each in held])
