"""The evidence as one request with no tools, and the reply to it as new text for the files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.strategies.repair.evidence import Evidence
from kognisant_lsp.core.syntax.outcomes import Placed, Placement
from kognisant_lsp.core.text.fences import fenced

_MOST_LINES_REWRITTEN_WHOLE = 60
_TRAILING_MENTIONS = re.compile(r"(?<=[.?!\n])(?:\s*+@\S++)++\s*$")


@dataclass(frozen=True)
class Brief:
    messages: tuple[Message, Message]
    shown: dict[Path, syntax.passage.ShownFile]
    block: tuple[Path, syntax.passage.Passage] | None
    """The one block to give back. Without it, the reply is any functions, and each is placed by its name."""
    request: str
    symptoms: str
    unmask: Callable[[Path, str], str]

    @property
    def code(self) -> str:
        """The most that a reply could sensibly repeat."""
        return self.block[1].code if self.block else "".join(file.code for file in self.shown.values())

    def placement(self, replies: Sequence[str]) -> Placement:
        """A later reply corrects an earlier one. A secret's mask that cannot be filled raises a `Refusal`."""
        if self.block:
            path, passage = self.block
            return syntax.placing.place_in_passage(passage, self.unmask(path, replies[-1]), self.request)
        placement = syntax.placing.place_in_files(list(self.shown.values()), replies, self.request, self.symptoms)
        if not isinstance(placement, Placed):
            return placement
        # Only now is it known which file the code is for, and so whose secrets it may get.
        paths = {file.name: path for path, file in self.shown.items()}
        return replace(
            placement, texts={name: self.unmask(paths[name], text) for name, text in placement.texts.items()}
        )


def brief_from(evidence: Evidence, system: str, request: str, room: int, attempt: int) -> Brief | None:
    """`room` is in characters of code. Each `attempt` points at the next suspect."""
    shown = _fitting(evidence, room)
    if not shown:
        return None
    by_name = all(file.takes_definitions for file in shown.values())
    block = None if by_name else _block_to_rewrite(evidence, shown, attempt)
    parts = []
    if evidence.tests:
        tests = _fenced("\n".join(evidence.tests), next(iter(shown.values())).name)
        parts.append(prompts.FAILING_TESTS.format(tests=tests))
    if evidence.symptoms:
        parts.append(prompts.FAILURE.format(output=fenced(evidence.symptoms)))
    # After the tests, since a small model rewrites whatever code it read last.
    parts += [f"{file.name}:\n{_fenced(file.code, file.name)}" for file in shown.values()]
    parts.append(asked := _TRAILING_MENTIONS.sub("", request))
    if attempt and not block and evidence.symptoms and len(evidence.suspects) > 1:
        parts.append(prompts.LOOK_AT.format(header=_header(evidence, attempt)))
    if block:
        name, code = block[1].name, _fenced(block[1].code, block[1].name)
        parts.append(prompts.GIVE_THIS_BLOCK.format(name=name, code=code, language=PurePath(name).suffix[1:]))
    else:
        # After "or" a small model changes one file, even where the request names two.
        names = [file.name for file in shown.values()]
        joint = " and " if all(PurePath(name).name in asked for name in names) else " or "
        parts.append(prompts.GIVE_CHANGED_FUNCTIONS.format(language=_label(names[0]), name=joint.join(names)))
    return Brief(
        (Message("system", system), Message("user", "\n\n".join(parts))),
        shown,
        block,
        request,
        evidence.symptoms,
        evidence.unmask,
    )


def _fitting(evidence: Evidence, room: int) -> dict[Path, syntax.passage.ShownFile]:
    """The suspects first, and then, as far as there is room, the whole of their files."""
    spans: dict[Path, list[range]] = {path: [] for path in evidence.files}
    sizes = dict.fromkeys(evidence.files, 0)
    for block in evidence.suspects:
        size = len(replace(evidence.files[block.path], span=block.span).code)
        if sum(sizes.values()) + size <= room:
            spans[block.path].append(block.span)
            sizes[block.path] += size
    for path, whole in evidence.files.items():
        if sum(sizes.values()) - sizes[path] + len(whole.code) <= room:
            spans[path], sizes[path] = [whole.span], len(whole.code)
    return {
        path: syntax.passage.ShownFile(whole.name, whole.lines, tuple(spans[path]))
        for path, whole in evidence.files.items()
        if spans[path]
    }


def _label(name: str) -> str:
    """The word that opens the reply's fence."""
    is_python = syntax.languages.language_of(name) is syntax.languages.PYTHON
    return "python" if is_python else PurePath(name).suffix[1:]


def _header(evidence: Evidence, attempt: int) -> str:
    """Left to itself, a small model changes the function that the test calls again and again."""
    block = evidence.suspects[attempt % len(evidence.suspects)]
    outline = evidence.files[block.path].outline
    start = next((each.head for each in outline.definitions if each.span == block.span), block.span.start)
    lines = outline.texts[start : block.span.stop]
    return next((line for line in lines if not line.lstrip().startswith("@")), "").strip().rstrip(":{ ")


def _block_to_rewrite(
    evidence: Evidence, shown: dict[Path, syntax.passage.ShownFile], attempt: int
) -> tuple[Path, syntax.passage.Passage]:
    choices: list[tuple[Path, syntax.passage.Passage]] = []
    for path, file in shown.items():
        whole = evidence.files[path]
        suspects = [each.span for each in evidence.suspects if each.path == path and _within(each.span, file.spans)]
        is_short = len(file.lines) <= _MOST_LINES_REWRITTEN_WHOLE and whole.span in file.spans
        choices += [
            (path, replace(whole, span=span)) for span in ([whole.span] if is_short else suspects or file.spans)
        ]
    return choices[attempt % len(choices)]


def _within(span: range, spans: Sequence[range]) -> bool:
    return any(span.start in each for each in spans)


def _fenced(code: str, name: str) -> str:
    return fenced(code, PurePath(name).suffix.lstrip("."))
