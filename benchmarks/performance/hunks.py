"""How long it takes to merge a draft's hunks with the user's typing, propose them and apply them."""

import asyncio
import json
import tempfile
import time
from pathlib import Path

from kognisant_lsp.core.workspace.applying import Applier
from kognisant_lsp.core.workspace.buffers import Buffer, Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.review import Review
from kognisant_lsp.lsp.client import Client
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.edits import EditSender


class _Editor:
    """Applies the server's text edits to one buffer. Its own time is not the server's."""

    def __init__(self, path: Path, buffers: Buffers, lines: list[str]) -> None:
        self._path, self._buffers, self._version = path, buffers, 0
        self.lines = lines
        self.seconds = 0.0
        self.connection = Connection.create()
        self.connection.set_writer(self)
        self.tell_server()

    def tell_server(self) -> None:
        self._version += 1
        self._buffers.update(self._path, Buffer(self._path.as_uri(), self._version, tuple(self.lines)))

    def write(self, frame: bytes) -> None:
        asyncio.get_running_loop().call_soon(self._apply, frame)

    def _apply(self, frame: bytes) -> None:
        started = time.perf_counter()
        request = json.loads(frame.partition(b"\r\n\r\n")[2])
        for edit in reversed(request["params"]["edit"]["documentChanges"][0]["edits"]):
            start, end = (edit["range"][side]["line"] for side in ("start", "end"))
            self.lines[start:end] = edit["newText"].splitlines(keepends=True)
        self.tell_server()
        self.seconds += time.perf_counter() - started
        self.connection.receive(json.dumps({"id": request["id"], "result": {"applied": True}}).encode())


def merge_and_apply_seconds(lines: int, hunks: int) -> float:
    """From a turn's new text to the confirmed edit. The user has typed between every two hunks meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(_merge_and_apply(Path(folder).resolve() / "code.txt", lines, hunks))


async def _merge_and_apply(path: Path, lines: int, hunks: int) -> float:
    # As in real code, many lines are equal.
    seen = [("}\n", "\n", *[f"    value_{number} = step({number})\n"] * 3)[number % 5] for number in range(lines)]
    gap = lines // hunks
    drafted_lines = {index * gap + 2: f"    first({index})\n    second({index})\n" for index in range(hunks)}
    typed_lines = {index * gap + gap // 2: f"    typed({index})\n" for index in range(hunks)}
    drafted, typed, expected = (
        "".join(changes.get(number, line) for number, line in enumerate(seen)).splitlines(keepends=True)
        for changes in (drafted_lines, typed_lines, drafted_lines | typed_lines)
    )
    buffers, folders = Buffers(), Folders([path.parent])
    editor = _Editor(path, buffers, seen)
    client = Client("", "utf-16", True, False, takes_versioned_edits=True, file_operations=frozenset())
    sender = EditSender(editor.connection, client, Documents(client, buffers), buffers, folders)
    review = Review(buffers, folders, "session", None)
    before, editor.lines = buffers.read(path), typed

    started = time.perf_counter()
    fork = review.draft.fork()
    fork.revise(path, before, tuple(drafted))
    editor.tell_server()
    review.revise(fork)
    ids = [hunk["id"] for hunk in review.proposal().to_wire()["files"][0]["hunks"]]
    outcome = await review.accept(Applier(buffers, folders, sender), ids)
    seconds = time.perf_counter() - started - editor.seconds

    if len(outcome.applied) != hunks or editor.lines != expected:
        raise AssertionError(f"{len(outcome.applied)} of {hunks} hunks were applied, or the text is not as expected.")
    return seconds
