"""One file that the editor has open twice."""

import itertools

import pytest
from lsprotocol import types

from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.lsp.client import Client
from kognisant_lsp.lsp.documents import Documents

STEPS = [(verb, name) for verb in ("type", "save", "reopen", "close") for name in "ab"]


class Editor:
    def __init__(self, path, uris):
        self.path, self.uris, self.buffers = path, uris, Buffers()
        self.documents = Documents(Client("other", "utf-16", False, False, True, frozenset()), self.buffers)
        self.texts, self.unsaved, self._keys = {}, set(), itertools.count()

    def do(self, verb, name):
        uri = self.uris[name]
        if verb in ("close", "reopen") and self.texts.pop(name, None):
            self.unsaved.discard(name)
            self.documents.did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        if verb != "close" and name not in self.texts:
            self.texts[name] = self.path.read_text()
            item = types.TextDocumentItem(uri, "text", 0, self.texts[name])
            self.documents.did_open(types.DidOpenTextDocumentParams(item))
        if verb == "type":
            self.texts[name] += "x" * 2 ** next(self._keys) + "\n"
            self.unsaved.add(name)
            change = types.TextDocumentContentChangeWholeDocument(self.texts[name])
            document = types.VersionedTextDocumentIdentifier(version=1, uri=uri)
            self.documents.did_change(types.DidChangeTextDocumentParams(document, [change]))
        elif verb == "save":
            self.path.write_text(self.texts[name])
            self.unsaved.discard(name)
            self.documents.did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))


@pytest.fixture(params=["link", "encoding"])
def uris(request, tmp_path):
    (tmp_path / "link").symlink_to("a")
    return {"a": (tmp_path / "a").as_uri(), "b": tmp_path.as_uri() + ("/link" if request.param == "link" else "/%61")}


def test_in_every_order_an_edit_goes_to_the_newest_text_or_is_refused(tmp_path, uris):
    path = tmp_path / "a"
    for steps in itertools.product(STEPS, repeat=3):
        path.write_text("start\n")
        editor = Editor(path, uris)
        for verb, name in [("reopen", "a"), ("reopen", "b"), *steps]:
            editor.do(verb, name)
        newest = {editor.texts[name] for name in editor.unsaved} or {path.read_text()}
        assert "".join(editor.buffers.read(path)) in newest, steps
        is_outdated = bool(editor.texts) and newest.isdisjoint(editor.texts.values())
        assert bool(editor.buffers.obstacle(path)) == (len(newest) > 1 or is_outdated), steps
        if buffer := editor.buffers.get(path):
            assert (buffer.uri, "".join(buffer.lines)) in [(uris[name], text) for name, text in editor.texts.items()]
