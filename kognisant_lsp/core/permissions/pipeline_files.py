"""A pipeline file's text, and the digest by which the user's approval of that text is stored."""

import contextlib
import hashlib

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.storage.files import ProjectState, Warn
from kognisant_lsp.core.storage.permits import Permits
from kognisant_lsp.core.workspace import disk


def read_source(project: ProjectState, name: str) -> str:
    return "".join(disk.read_lines(project.path("pipelines", name)) or ())


def digest_of(source: str) -> str:
    """The digest of a pipeline file's text. It is the same whatever line ends a checkout or an editor gave the file."""
    text = source.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def approve_present_files(project: ProjectState, permits: Permits, warn: Warn) -> None:
    """Approve every pipeline file as it is now. It blocks on the disk."""
    folder = project.readable("pipelines", warn=warn)
    digests = []
    for path in folder.glob("*.[sS][oO][vV]") if folder else ():
        with contextlib.suppress(KognisantError):  # What cannot be read is reported when it is loaded.
            digests.append(digest_of(read_source(project, path.name)))
    if digests:
        permits.add("pipelines", *digests)
