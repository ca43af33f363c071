"""The real server, with a client that answers `kognisant/lookUp` as each test tells it to."""

import re

from kognisant_lsp.core.text.positions import width
from tests.core.workspace.project import write_files
from tests.support.agent import TASK
from tests.support.model_server import calls, says

ABILITIES = ["diagnostics", "definition", "references", "symbols", "rename"]


def span(line, start, end, text, end_line=None):
    ends = {"start": {"line": line, "character": start}, "end": {"line": end_line or line, "character": end}}
    return {"range": ends, "newText": text}


class Plugin:
    def __init__(self, client, project, model):
        self.client, self.project, self.model = client, project, model
        self.proposal = None

    def start(self, files, abilities=ABILITIES, **settings):
        write_files(self.project, files)
        self.client.initialize(
            [self.project],
            {"discover": [], "models": [{"name": "scripted", "base_url": self.model.url}], **settings},
            experimental={"kognisant": {"version": 1, "editor": abilities}},
        )
        return self

    def uri(self, name):
        return (self.project / name).as_uri()

    def open(self, name, text):
        document = {"uri": self.uri(name), "languageId": "", "version": 1, "text": text}
        self.client.notify("textDocument/didOpen", {"textDocument": document})

    def type(self, name, text):
        change = {"textDocument": {"uri": self.uri(name), "version": 2}, "contentChanges": [{"text": text}]}
        self.client.notify("textDocument/didChange", change)

    def answers(self, answer=None, **fields):
        self.client.answers["kognisant/lookUp"] = answer or (lambda _: {"outcome": "answered", **fields})

    def edit(self, name, *edits):
        return {"kind": "edit", "uri": self.uri(name), "edits": list(edits)}

    def every(self, name, old="total", new="cost", encoding="utf-16", codec="utf-8-sig"):
        """The step that renames each whole word in a file on disk."""
        lines = (self.project / name).read_bytes().decode(codec).split("\n")
        found = [(number, each) for number, line in enumerate(lines) for each in re.finditer(rf"\b{old}\b", line)]
        starts = [(number, width(each.string[: each.start()], encoding)) for number, each in found]
        return self.edit(name, *(span(number, start, start + len(old), new) for number, start in starts))

    def finding(self, name, line, **more):
        return {"uri": self.uri(name), "line": line, **more}

    def call(self, tool, **arguments):
        """What the model is told."""
        self.model.will(calls(tool, **arguments), says("Done."))
        result = self.client.call("kognisant/turn", {"message": TASK, "sessionId": "test"})
        assert result["status"] == "completed", result
        self.proposal = result["proposal"]
        return next(each["content"] for each in self.model.requests[-1]["messages"][::-1] if each["role"] == "tool")

    def rename(self, path="a.py", **more):
        return self.call("rename_symbol", **{"path": path, "symbol": "total", "new_name": "cost", **more})

    def proposed(self):
        def text(file):
            asked = {"proposalId": self.proposal["id"], "uri": file["uri"]}
            return self.client.call("kognisant/preview", asked)["proposed"]

        return {file["newPath"] or file["path"]: text(file) for file in self.proposal["files"]} if self.proposal else {}

    @property
    def questions(self):
        return self.client.params_of("kognisant/lookUp")
