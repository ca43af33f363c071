"""What a rewrite is shown beside its own lines: as much of the file as the model's profile has room for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import PurePath

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.text.lines import count_within

_MOST_IMPORT_CHARACTERS = 240
_MOST_CHARACTERS_ON_EACH_SIDE = 8000
_MARKER = "<THE CODE>"
_IMPORT_WORDS = {"import", "from", "as", "use", "using", "type", "const", "self", "static", "require", "local", "pub"}


def surroundings(passage: syntax.passage.Passage, *, is_full_profile: bool) -> str:
    """Give a strong model the code around the passage, and any other the imports that it uses. It parses."""
    if not is_full_profile:
        # In a fence of their own, a small model copies them and then nests the code's fence in that one.
        used = " ".join(f"`{each}`" for each in _used_imports(passage))
        return prompts.IMPORTS_OF_THE_CODE.format(imports=used) if used else ""
    texts, span = passage.outline.texts, passage.filled_span
    imports = [row for row in sorted(passage.outline.import_rows) if row not in span]
    language = PurePath(passage.name).suffix.lstrip(".")
    first = span.start - _rows_within(texts[: span.start][::-1], _MOST_CHARACTERS_ON_EACH_SIDE)
    stop = span.stop + _rows_within(texts[span.stop :], _MOST_CHARACTERS_ON_EACH_SIDE)
    far_imports = [texts[row] for row in imports if row < first]
    before = [*far_imports[: _rows_within(far_imports, _MOST_CHARACTERS_ON_EACH_SIDE)], "…"] if first else []
    before += texts[first : span.start]
    after = [*texts[span.stop : stop], *(["…"] if stop < len(texts) else [])]
    if not "".join([*before, *after]).strip():
        return ""
    code = fenced("\n".join([*before, passage.margin + _MARKER, *after]), language)
    return prompts.AROUND_THE_CODE.format(name=passage.name, marker=_MARKER, code=code)


def _used_imports(passage: syntax.passage.Passage) -> list[str]:
    outline, words = passage.outline, passage.outline.words(passage.filled_span)
    statements = [
        one_line(outline.text_of(node)) for node in outline.imports if node.start_point[0] not in passage.filled_span
    ]
    used = [each for each in statements if not words.isdisjoint(set(re.findall(r"\w+", each)) - _IMPORT_WORDS)]
    return used[: _rows_within(used, _MOST_IMPORT_CHARACTERS)]


def _rows_within(texts: Sequence[str], room: int) -> int:
    return count_within((len(text) + 1 for text in texts), room)
