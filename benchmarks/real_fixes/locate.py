"""Whether the fixed function reaches the model. The model is scripted, and gives nothing that can be used."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.quality.processes import run_limited
from benchmarks.real_fixes.fixes import Fix, lay_out
from tests.support.model_server import ModelServer, says

REQUESTS = 6
PROGRAM = str(Path(sys.executable).with_name("kognisant-lsp"))
GIVEN = ("failing tests", "subject")
_MOST_SECONDS = 180


def locate(fix: Fix, given: str) -> dict[str, Any]:
    """Run one turn with a fresh home folder, and so with no index."""
    message = f"/fix {fix.command}" if given == "failing tests" else f"Fix this: {fix.subject}"
    with tempfile.TemporaryDirectory(prefix="real-fixes-") as scratch, ModelServer("scripted-3B") as model:
        project, home = Path(scratch, "project"), Path(scratch, "home")
        lay_out(Path(fix.repository), project, {fix.path: fix.undone})
        home.mkdir()
        pool = f'[[models]]\nname = "scripted-3B"\nbase_url = "{model.url}"\ncontext_tokens = 16384\n'
        (home / "config.toml").write_text(f"discover = []\n{pool}")
        model.will(*[says("```\nnothing(\n```")] * 4 * REQUESTS)
        environment = {**os.environ, "KOGNISANT_HOME": str(home)}
        ending = run_limited([PROGRAM, "run", "--", message], project, environment, _MOST_SECONDS, home / "output")
        texts = ["\n".join(each["content"] for each in request["messages"]) for request in model.requests[:REQUESTS]]
        first_bytes = len(json.dumps(model.requests[0])) if model.requests else None

    def first_with(lines: list[str]) -> int | None:
        return next((number for number, text in enumerate(texts, 1) if all(line in text for line in lines)), None)

    return {
        "given": given,
        "function_in_request": first_with(fix.telling_lines[:1]),
        "lines_in_request": first_with(fix.telling_lines),
        "first_bytes": first_bytes,
        "seconds": round(ending.seconds, 1),
    }
