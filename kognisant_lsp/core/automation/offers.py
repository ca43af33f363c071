"""The pipelines that come with Kognisant. Adding one is a proposal like any other."""

import asyncio
import json
from pathlib import Path

from kognisant_lsp.core.automation.library import FOLDER
from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.review import Review

KEEP_GREEN = "keep_green"
OFFERS = {
    KEEP_GREEN: "runs the project's check when you save, and drafts a fix if it fails",
    "notice_failures": "tells you when a pipeline fails",
    "new_todos": "tells you, every hour, of the TODOs that are new",
}
_USUAL_CHECK = '"pytest -q"'


def source_of(name: str, check_command: str | None = None) -> str:
    text = (Path(__file__).with_name("shipped") / f"{name}.sov").read_text("utf-8")
    return text.replace(_USUAL_CHECK, json.dumps(check_command, ensure_ascii=False)) if check_command else text


async def propose(services: Services, session: Session, name: str, check_command: str | None) -> Review:
    def draft() -> Review:
        services.stores.project.path("pipelines", f"{name}.sov")  # It refuses to lead through a link.
        path = services.folders.resolve(f"{FOLDER}/{name}.sov")
        review = session.review_on(current_branch(services.folders.first))
        fork = review.draft.fork()
        if fork.read(path) is not None:
            raise UsageError(f"{FOLDER}/{name}.sov is there already, or waits in the proposal.")
        fork.write(path, split_lines(source_of(name, check_command)))
        review.revise(fork, incomplete=review.incomplete)
        return review

    async with session.changing():
        return await asyncio.to_thread(draft)
