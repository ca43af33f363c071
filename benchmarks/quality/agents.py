"""How each agent is set up and started."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import kognisant_lsp
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import TOOLS
from benchmarks.quality.task import Task

AIDER_VERSION = "0.86.2"
AIDER_VENV = TOOLS / f"aider-{AIDER_VERSION}"
VERSIONS = {"us": kognisant_lsp.__version__, "aider": AIDER_VERSION}
# We write nothing until the turn ends, so the last sample must start early enough to finish.
SAMPLING_SHARE_OF_LIMIT = 0.8


@dataclass(frozen=True)
class Terms:
    """What both agents are given alike."""

    model: str
    context_tokens: int
    limit_seconds: float
    check_command: str


@dataclass(frozen=True)
class Launch:
    command: list[str]
    variables: dict[str, str]


def prepare_us(task: Task, terms: Terms, base_url: str, home: Path) -> Launch:
    settings = home / "kognisant"
    settings.mkdir()
    (settings / "config.toml").write_text(
        "discover = []\n"
        f"check_command = {json.dumps(terms.check_command, ensure_ascii=False)}\n"
        f"sampling_seconds = {terms.limit_seconds * SAMPLING_SHARE_OF_LIMIT:.1f}\n"
        "[[models]]\n"
        f"name = {json.dumps(terms.model, ensure_ascii=False)}\n"
        f'base_url = "{base_url}"\n'
        f"context_tokens = {terms.context_tokens}\n",
        "utf-8",
    )
    mentions = " ".join(f'@"{path}"' if " " in path else f"@{path}" for path in task.hand_over)
    program = Path(sys.executable).with_name("kognisant-lsp")
    command = [str(program), "run", "--apply", "--", f"{task.request}\n\n{mentions}".strip()]
    return Launch(command, {"KOGNISANT_HOME": str(settings)})


def prepare_aider(task: Task, terms: Terms, base_url: str, home: Path) -> Launch:
    model = f"openai/{terms.model}"
    # Without these facts it would look for them on the internet.
    facts = {"max_input_tokens": terms.context_tokens, "litellm_provider": "openai", "mode": "chat"}
    (home / "metadata.json").write_text(json.dumps({model: facts}), "utf-8")
    # On a first run it loads its slow imports before anything else, which a regular user never waits for.
    (home / ".aider").mkdir()
    installs = {str((AIDER_VERSION, str(AIDER_VENV / "bin" / "python"))): True}
    (home / ".aider" / "installs.json").write_text(json.dumps(installs), "utf-8")
    # Its users show it a failure with /test before they ask about it.
    (home / "first-commands").write_text("/test\n" if task.about_failing_tests else "", "utf-8")
    command = [
        str(AIDER_VENV / "bin" / "aider"),
        *("--model", model, "--openai-api-base", base_url, "--openai-api-key", "unused"),
        *("--model-metadata-file", str(home / "metadata.json"), "--edit-format", "whole"),
        *("--auto-test", "--test-cmd", terms.check_command, "--load", str(home / "first-commands")),
        # Summarising the chat in the background would take the server's only slot from the task.
        *("--max-chat-history-tokens", str(terms.context_tokens)),
        *("--chat-history-file", str(home / "chat.md"), "--input-history-file", str(home / "input.txt")),
        # With no file to hand over, it needs git for its map of the repository.
        *(["--no-git"] if task.hand_over else ["--no-auto-commits", "--no-gitignore"]),
        *("--yes-always", "--no-pretty", "--no-fancy-input", "--no-suggest-shell-commands"),
        *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"),
        *("--no-detect-urls", f"--message={task.request}", "--", *task.hand_over),
    ]
    # BROWSER: with --yes-always it accepts its own offers to open a help page.
    return Launch(command, {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "BROWSER": "true"})


PREPARE = {"us": prepare_us, "aider": prepare_aider}


def install_aider() -> None:
    done = AIDER_VENV / "installed"
    if done.exists():
        return
    print(f"Installing aider {AIDER_VERSION} into {AIDER_VENV}", file=sys.stderr)
    for command in (
        [sys.executable, "-m", "venv", "--clear", str(AIDER_VENV)],
        [str(AIDER_VENV / "bin" / "python"), "-m", "pip", "install", "--quiet", f"aider-chat=={AIDER_VERSION}"],
    ):
        step = subprocess.run(command, capture_output=True, text=True, check=False)
        if step.returncode:
            raise BenchmarkError(f"aider, which needs Python 3.12 or older, was not installed:\n{step.stderr[-2000:]}")
    done.touch()
