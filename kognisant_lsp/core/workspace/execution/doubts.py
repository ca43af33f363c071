"""Reasons why a command that ran on a draft may have tested something else."""

import contextlib
import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from kognisant_lsp.core.workspace.execution.confinement import Method
from kognisant_lsp.core.workspace.execution.draft_view import DraftView
from kognisant_lsp.core.workspace.execution.project_copy import ProjectCopy
from kognisant_lsp.core.workspace.folders import Folders, real_path

_PROSE = (".md", ".rst", ".txt", ".log")
_RECORDS = ("Lib" if sys.platform == "win32" else "lib/*") + "/site-packages/*.dist-info/direct_url.json"


def doubts_of_the_view(view: DraftView, folders: Folders, variables: Mapping[str, str]) -> Iterator[str]:
    for path in view.unseen:
        yield f"it cannot see the draft of {folders.name(path)}"
    python_files = [path for path in view.texts if path.suffix == ".py"]
    environment = variables.get("VIRTUAL_ENV") or variables.get("CONDA_PREFIX")
    for record in Path(environment).glob(_RECORDS) if environment and python_files else ():
        if copied := next((path for path in python_files if _is_installed_as_a_copy(path, record)), None):
            yield f"Python may import the installed copy of {folders.name(copied)}, so install it with -e"


def doubts_of_the_copy(
    copy: ProjectCopy, method: Method, view: DraftView, folders: Folders, command: str, output: str
) -> Iterator[str]:
    """`output` is as the command printed it."""
    for path in view.texts:
        if any(map(path.is_relative_to, copy.read_only)):
            yield f"{folders.name(path)} lies in a folder that is too large to copy"
    for path in copy.naming_the_root:
        # Under the kernel's guard the real folder cannot be read, so only a script that passes without it is a risk.
        if (path.suffix not in _PROSE) if method == "bare_copy" else (path.name in command):
            yield f"{folders.name(path)} names the real folder, not the draft's copy"
    if copy.to_copy.is_in(output):
        yield "its output names the real folder, not the draft's copy"


def _is_installed_as_a_copy(path: Path, record: Path) -> bool:
    from urllib.request import url2pathname

    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        origin = json.loads(record.read_bytes())
        source = real_path(Path(url2pathname(urlsplit(origin["url"]).path)))
        if not origin["dir_info"].get("editable") and path.is_relative_to(source):
            installed = (row.partition(",")[0] for row in record.with_name("RECORD").read_text("utf-8").splitlines())
            return any(path.as_posix().endswith(f"/{name}") for name in installed)
    return False
