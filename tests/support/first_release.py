"""Unpacking the home folder and the project that the first release wrote, and an editor to open them with."""

import hashlib
import json
import os
from pathlib import Path

FIXTURE = Path(__file__).parents[2] / "fixtures" / "release_1"
WRITTEN_AT = "/srv/shop"


def _digest(project_key):
    return hashlib.sha256(os.fsencode(project_key)).hexdigest()[:16]


def _in_json(text):
    return json.dumps(text)[1:-1]


def unpack_first_release(project, home):
    """Lay the files out as if that release had run in `project`, which must be a real path."""
    key = os.path.normcase(project)
    for source, target in ((FIXTURE / "project", project), (FIXTURE / "home", home)):
        for file in filter(Path.is_file, source.rglob("*")):
            name = file.relative_to(source).as_posix().replace("dot_", ".").replace(_digest(WRITTEN_AT), _digest(key))
            content = file.read_bytes()
            # Only JSON holds the path: alone as the project's key, before a file's name, or in a prompt.
            for old, new in (
                (f'"{WRITTEN_AT}"', f'"{_in_json(key)}"'),
                (f"{WRITTEN_AT}/", _in_json(f"{project}{os.sep}")),
            ):
                content = content.replace(old.encode(), new.encode())
            content = content.replace(WRITTEN_AT.encode(), _in_json(str(project)).encode())
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(content)


class SavingEditor:
    """An editor that has every Python file of the project open, and saves each edit. Its files are ASCII."""

    def __init__(self, client, project):
        self._client = client
        self._paths = {path.as_uri(): path for path in project.glob("*.py")}
        self._version = 1
        client.answers["workspace/applyEdit"] = self._apply
        for uri, path in self._paths.items():
            document = {"uri": uri, "languageId": "python", "version": 1, "text": path.read_text("utf-8")}
            client.notify("textDocument/didOpen", {"textDocument": document})

    def _apply(self, params):
        edit = params["edit"]
        changes = {change["textDocument"]["uri"]: change["edits"] for change in edit.get("documentChanges") or ()}
        for uri, edits in (changes or edit["changes"]).items():
            text = self._paths[uri].read_text("utf-8")
            lines = text.splitlines(keepends=True)
            for each in reversed(edits):
                start, end = (_offset(lines, each["range"][side]) for side in ("start", "end"))
                text = text[:start] + each["newText"] + text[end:]
            self._paths[uri].write_bytes(text.encode())
            self._version += 1
            change = {"textDocument": {"uri": uri, "version": self._version}, "contentChanges": [{"text": text}]}
            self._client.notify("textDocument/didChange", change)
        return {"applied": True}


def _offset(lines, position):
    return sum(map(len, lines[: position["line"]])) + position["character"]
