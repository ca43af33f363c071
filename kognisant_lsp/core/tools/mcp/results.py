"""A call's result for the model: its images, and its text clipped, with what is neither described."""

import base64
import re
from typing import Any

from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.base.wording import one_line, printable, size
from kognisant_lsp.core.models.decoding.loose_json import compact, mapping, mappings, string
from kognisant_lsp.core.models.images import MEDIA_TYPES, MOST_BASE64_BYTES
from kognisant_lsp.core.text.lines import clipped

_BASE64_RUN = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{2000,}={0,2}")
_MOST_IMAGES = 8


def read_result(result: dict[str, Any], most_characters: int) -> tuple[str, tuple[ImagePart, ...]]:
    """The result's text, which has a line in the place of each image, and the images that a model can be sent."""
    blocks = mappings(result.get("content"))
    texts: list[str] = []
    images: list[ImagePart] = []
    for block in blocks:
        if image := _image_in(block) if len(images) < _MOST_IMAGES else None:
            images.append(image)
        texts.append(_block_text(block, is_shown=image is not None))
    if result.get("structuredContent") is not None and not any(block.get("type") == "text" for block in blocks):
        texts.append(_as_text(compact(result["structuredContent"])))
    return _without_its_middle("\n".join(texts).strip() or "[No output.]", most_characters), tuple(images)


def _image_in(block: dict[str, Any]) -> ImagePart | None:
    body = mapping(block.get("resource")) or block
    media_type = string(body.get("mimeType")).partition(";")[0].strip().lower().replace("/jpg", "/jpeg")
    data = "".join(string(body.get("data") or body.get("blob")).split())
    if media_type not in MEDIA_TYPES or not 0 < len(data) <= MOST_BASE64_BYTES:
        return None
    try:
        base64.b64decode(data, validate=True)
    except ValueError:  # A provider would refuse the whole request.
        return None
    return ImagePart(media_type, data)


def _without_its_middle(text: str, most_characters: int) -> str:
    if len(text) <= most_characters:
        return text
    third = (most_characters - 40) // 3
    return f"{text[: 2 * third]}\n[{len(text) - 3 * third:,} characters left out.]\n{text[-third:]}"


def _block_text(block: dict[str, Any], *, is_shown: bool) -> str:
    body = mapping(block.get("resource")) or block
    if isinstance(body.get("text"), str):
        return _as_text(body["text"])
    facts = [string(body.get(key)) for key in ("name", "uri", "mimeType")]
    if data := string(body.get("data") or body.get("blob")):
        facts += [size(len(data) * 3 // 4), "" if is_shown else "not shown"]
    kind = string(block.get("type")).replace("_", " ").capitalize()
    return f"[{kind}: {', '.join(clipped(one_line(fact), 200) for fact in facts if fact)}.]"


def _as_text(text: str) -> str:
    if "\0" in text:
        return f"[Binary data: {size(len(text))}, not shown.]"
    return _BASE64_RUN.sub(lambda run: f"[Encoded data: {size(len(run[0]))}, not shown.]", printable(text))
