"""Reading an image file for a model."""

import base64
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES, too_large

_MEDIA_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _MEDIA_TYPES and path.is_file()


def read_image(path: Path) -> ImagePart:
    try:
        if path.stat().st_size > MOST_FILE_BYTES:
            raise too_large(path)
        data = path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path.name} cannot be read: {error.strerror}.") from error
    return ImagePart(f"image/{_MEDIA_TYPES[path.suffix.lower()]}", base64.b64encode(data).decode())
