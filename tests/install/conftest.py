"""The package as a user gets it: built, or fetched with git, and installed by `uv tool` away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.availability import unavailable

ROOT = Path(__file__).parents[2]
NEWEST = ROOT / ".tools" / "newest-python" / "bin"


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("install")


@pytest.fixture(scope="package")
def uv(folder):
    if not (NEWEST / "uv").exists():
        unavailable("uv and the newest Python are missing: run scripts/install-newest-python")

    def run_uv(*arguments, **environ):
        run(NEWEST / "uv", *arguments, "--no-config", cwd=folder, env=os.environ | environ)

    return run_uv


@pytest.fixture(scope="package")
def repository(folder):
    """The checkout as one commit, so that changes count before they are committed."""
    git = ["git", "-C", ROOT, "--git-dir", folder / "source.git", "--work-tree", ROOT]
    environ = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    run("git", "init", "--bare", folder / "source.git", env=environ)
    run(*git, "add", "--all", env=environ)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message", "The checkout", env=environ)
    return folder / "source.git"


@pytest.fixture(scope="package")
def built(uv, folder):
    """The folder of the sdist, and of the wheel that is made from it."""
    uv("build", "--no-build-isolation", "--python", sys.executable, "--out-dir", folder / "dist", ROOT)
    return folder / "dist"


@pytest.fixture(scope="package", params=["wheel", "git"])
def program(request, uv, folder):
    """Neither install is held to the lock file, since a user's is not."""
    if request.param == "wheel":
        (source,), python = request.getfixturevalue("built").glob("*.whl"), sys.executable
    else:
        source, python = f"git+{request.getfixturevalue('repository').as_uri()}", NEWEST / "python"
    place = folder / request.param
    uv("tool", "install", "--python", python, source, UV_TOOL_DIR=str(place), UV_TOOL_BIN_DIR=str(place / "bin"))
    return place / "bin" / "kognisant-lsp"
