import os
import shlex
import subprocess
import sys

from tests.support.model_server import calls

PYTHON = shlex.quote(os.path.realpath(sys.executable))


def runs(command, **arguments):
    return calls("run_command", command=command, **arguments)


def python(program):
    return f"{PYTHON} -c {shlex.quote(program)}"


async def start_with_full_profile(agent, files=None, **settings):
    model = {"name": "scripted", "base_url": agent.model.url, "context_tokens": 200_000, "profile": "full"}
    await agent.start(files, models=[model], **settings)


def results(agent):
    return [each["content"] for each in agent.model.requests[-1]["messages"] if each["role"] == "tool"]


def last_result(agent):
    return results(agent)[-1]


async def told(agent, command, *before):
    """What the model reads after it made the calls `before` and ran the command."""
    agent.model.will(*before, runs(command))
    await agent.turn()
    return last_result(agent)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".kognisant" not in path.parts)
    return {path: (path.read_bytes(), path.stat().st_mode) for path in files}


def git(folder, *arguments):
    who = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    return subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "first"]):
        git(folder, *arguments)
