"""The builds of llama.cpp's server that this machine has, and what each is told when it starts."""

import os
import platform
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.models.embedded.store import ModelStore

# Left alone, a small model can reason in circles for ten minutes on a CPU.
REASONING_TOKENS = 320
END_OF_REASONING = "\n\nThat is enough thought. I will now act on the request.\n"
# A request can be dropped only between batches, and the default batch takes a CPU over a minute.
CPU_BATCH_TOKENS = 128
# An edit mostly repeats code from the prompt, so what followed the last few tokens there is a good guess.
TOKENS_MATCHED, TOKENS_GUESSED = 6, 31
_SECONDS_TO_ANSWER = 30


@dataclass(frozen=True)
class Engine:
    """One build of llama.cpp's server."""

    title: str
    program: str | None = None
    """None for the one in the xllamacpp package."""

    @property
    def identity(self) -> str:
        """Changes with the build or the machine, so that its speed is measured again."""
        from importlib.metadata import version

        status = Path(self.program).stat() if self.program else None
        build = f"{self.program} {status.st_size} {status.st_mtime_ns}" if status else version("xllamacpp")
        return f"{build} on {platform.node()} {platform.machine()} {os.cpu_count()}"


WHEEL = Engine("the xllamacpp package")


@dataclass(frozen=True)
class ServerOptions:
    """How a model is to be served, by whichever engine."""

    file: str
    name: str
    context_tokens: int
    prompt_cache_bytes: int = 0
    sampling: dict[str, float] = field(default_factory=dict)
    speculates: bool = True


def installed_engines(store: ModelStore, environ: Mapping[str, str]) -> list[Engine]:
    """The wheel, which always works, and then any others. It blocks on the disk."""
    built, own = find_program(store.built_engine, None), find_program("llama-server", environ.get("PATH"))
    return [
        WHEEL,
        *([Engine("the build for this processor", built)] if built else []),
        *([Engine(own, own)] if own and own != built else []),
    ]


def program_arguments(program: str, options: ServerOptions, key_file: Path) -> list[str]:
    """The command line of a `llama-server`. Its releases differ, so its help says which of the tunings it takes."""
    tunings: dict[str, object] = {
        "--no-webui": None,
        "--no-cors-credentials": None,
        "--cors-origins": "",
        "--offline": None,
        "--cache-ram": options.prompt_cache_bytes // 2**20,
        "--reasoning-budget-message": END_OF_REASONING,
        **{f"--{name.replace('_', '-')}": value for name, value in options.sampling.items()},
    }
    known = set(re.findall(r"--[\w-]+", _answer_of(program, "--help")))
    if "--reasoning-budget-message" in known:  # Before it, the budget could only be all or nothing.
        tunings["--reasoning-budget"] = REASONING_TOKENS
    if options.speculates and "--spec-ngram-simple-size-n" in known:
        tunings |= {"--spec-type": "ngram-simple", "--spec-ngram-simple-size-n": TOKENS_MATCHED}
        tunings["--spec-ngram-simple-size-m"] = TOKENS_GUESSED
    if not re.search(r"\([1-9]\d* MiB", _answer_of(program, "--list-devices")):
        tunings |= dict.fromkeys(("--batch-size", "--ubatch-size"), CPU_BATCH_TOKENS)
    needed = {
        "--model": options.file,
        "--alias": options.name,
        "--ctx-size": options.context_tokens,
        "--parallel": 1,
        "--host": "127.0.0.1",
        "--port": 0,
        "--api-key-file": key_file,
        "--jinja": None,
    }
    chosen = needed | {flag: value for flag, value in tunings.items() if flag in known}
    return [program, *(str(word) for pair in chosen.items() for word in pair if word is not None)]


def _answer_of(program: str, flag: str) -> str:
    done = subprocess.run(
        [program, flag], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER, check=False
    )
    return done.stdout.decode(errors="replace")
