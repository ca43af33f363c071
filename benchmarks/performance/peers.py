"""Installing the peers, and the Node that runs them, into .tools."""

import os
import subprocess
import sys

from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import TOOLS

PI_VERSION, OPENCODE_VERSION, NODE_VERSION = "0.73.1", "1.19.5", "24"
PEERS = TOOLS / "peers"
NODE_BIN = PEERS / "node" / "bin"
PROGRAMS = PEERS / "node_modules" / ".bin"
OPENCODE_CONFIG = PEERS / "opencode-config"


def install_peers() -> None:
    done, wanted = PEERS / "installed", f"{PI_VERSION} {OPENCODE_VERSION} {NODE_VERSION}"
    if done.exists() and done.read_text() == wanted:
        return
    print(f"Installing pi and opencode into {PEERS}", file=sys.stderr)
    conda = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]
    npm = ["npm", "install", "--no-audit", "--no-fund", "--prefix"]
    for command in (
        [*conda, str(NODE_BIN.parent), f"nodejs={NODE_VERSION}"],
        [*npm, str(PEERS), f"@mariozechner/pi-coding-agent@{PI_VERSION}", f"opencode-ai@{OPENCODE_VERSION}"],
        # opencode would otherwise try to fetch this at every start.
        [*npm, str(OPENCODE_CONFIG), "@opencode-ai/plugin"],
    ):
        environment = {**os.environ, "PATH": f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"}
        step = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if step.returncode:
            raise BenchmarkError(f"{' '.join(command)} failed:\n{step.stderr[-2000:]}")
    done.write_text(wanted)
