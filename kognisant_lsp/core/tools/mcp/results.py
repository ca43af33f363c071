"""A call's result as text for the model: clipped, with what is not text described."""

import re
from typing import Any

from kognisant_lsp.core.base.wording import one_line, printable, size
from kognisant_lsp.core.models.decoding.loose_json import compact, mapping, mappings, string
from kognisant_lsp.core.text.lines import clipped

_BASE64_RUN = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{2000,}={0,2}")


def result_text(result: dict[str, Any], most_characters: int) -> str:
    blocks = mappings(result.get("content"))
    texts = [*map(_block_text, blocks)]
    if result.get("structuredContent") is not None and not any(block.get("type") == "text" for block in blocks):
        texts.append(_as_text(compact(result["structuredContent"])))
    text = "\n".join(texts).strip() or "[No output.]"
    if len(text) <= most_characters:
        return text
    third = (most_characters - 40) // 3
    return f"{text[: 2 * third]}\n[{len(text) - 3 * third:,} characters left out.]\n{text[-third:]}"


def _block_text(block: dict[str, Any]) -> str:
    body = mapping(block.get("resource")) or block
    if isinstance(body.get("text"), str):
        return _as_text(body["text"])
    facts = [string(body.get(key)) for key in ("name", "uri", "mimeType")]
    if data := string(body.get("data") or body.get("blob")):
        facts += [size(len(data) * 3 // 4), "not shown"]
    kind = string(block.get("type")).replace("_", " ").capitalize()
    return f"[{kind}: {', '.join(clipped(one_line(fact), 200) for fact in facts if fact)}.]"


def _as_text(text: str) -> str:
    if "\0" in text:
        return f"[Binary data: {size(len(text))}, not shown.]"
    return _BASE64_RUN.sub(lambda run: f"[Encoded data: {size(len(run[0]))}, not shown.]", printable(text))
