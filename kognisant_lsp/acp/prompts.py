"""A client's prompt as the request for a turn."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kognisant_lsp.acp.messages import Block, Resource
from kognisant_lsp.core.base.errors import Refusal, UsageError
from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.base.turns import Attachment, Focus, TurnRequest
from kognisant_lsp.core.facade.editor_text import Folders

_LINES = re.compile(r"L(\d{1,9})(?:[-:]L?(\d{1,9}))?")


def request_of(blocks: Sequence[Block], folders: Folders, session_id: str, turn_id: str) -> TurnRequest:
    """A file of the project becomes an `@` in the message, and the first selection in one the focus. It blocks."""
    words: list[str] = []
    images: list[ImagePart] = []
    attachments: list[Attachment] = []
    focus = None
    for block in blocks:
        resource = block.resource or Resource(uri=block.uri or "")
        path, span = _place_in(resource.uri, folders)
        if block.type == "text":
            words.append(block.text)
        elif block.type == "image" or (resource.blob and (resource.mime_type or "").startswith("image/")):
            images.append(ImagePart(block.mime_type or resource.mime_type or "", resource.blob or block.data))
        elif path and span and focus is None and path.is_file():
            focus = Focus(path, None, span)
        elif path and not span:
            words.append(f'@"{folders.name(path)}/"' if path.is_dir() else f'@"{folders.name(path)}"')
        elif resource.text is not None:
            name = f"{folders.name(path)}, lines {span.start + 1}-{span.stop}" if path and span else resource.uri
            attachments.append(Attachment(name=name, text=resource.text))
        elif resource.blob:
            raise UsageError(f"{resource.uri[:200]} is neither text nor an image, so it cannot be attached.")
        else:
            words.append(resource.uri)
    message = "".join(f" {x}" if n and words[n - 1][-1:].strip() and x[:1].strip() else x for n, x in enumerate(words))
    if not message.strip() and (images or attachments or focus):
        message = "Look at this."
    return TurnRequest(message, session_id, turn_id, focus, images=tuple(images), attachments=tuple(attachments))


def _place_in(uri: str, folders: Folders) -> tuple[Path | None, range | None]:
    """Give the project's file that an address names, and the lines in it."""
    with contextlib.suppress(Refusal, ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "file":
            found = _LINES.fullmatch(parts.fragment)
            span = range(max(int(found[1]) - 1, 0), int(found[2] or found[1])) if found else None
            return folders.resolve(url2pathname(parts.path)), span
    return None, None
