"""Where a reply's new definitions go, and the blank lines around one that comes or goes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.imports import end_of_head
from kognisant_lsp.core.syntax.languages import PYTHON
from kognisant_lsp.core.syntax.outline import Definition, Outline
from kognisant_lsp.core.syntax.passage import ShownFile
from kognisant_lsp.core.syntax.plan import Plan
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.splicing import Edit, fitted
from kognisant_lsp.core.text.indentation import indent_step
from kognisant_lsp.core.text.placeholders import refuse_placeholders


@dataclass(frozen=True)
class Addition:
    new: Definition
    container: Definition | None
    """The file's class that the reply put it in."""


@dataclass(frozen=True)
class _Place:
    file: Outline
    row: int
    margin: str
    neighbour: Definition | None = None
    is_above: bool = False
    """It goes above its neighbour, so the blank lines go below it."""


def add_definitions(
    additions: Sequence[Addition],
    anchors: Mapping[Definition, Definition],
    files: Sequence[ShownFile],
    hints: Request,
    plan: Plan,
    *,
    is_selection: bool,
) -> None:
    """`anchors` gives the counterparts of the reply's other definitions, beside which the new ones go."""
    added = set()
    for addition in additions:
        new = addition.new
        if not new.has_own_lines:
            raise Refusal(f"{new.name} shares its lines with other code: put it on lines of its own.")
        place = _beside_an_anchor(addition, anchors, files, is_selection) or _by_its_name(
            addition, files, hints, is_selection
        )
        file = next(each for each in files if each.outline is place.file)
        # A model may give a new method in its class, and then again alone.
        if (key := (file.name, place.row, place.margin, *new.tokens)) in added:
            continue
        added.add(key)
        at = range(place.row, place.row)
        refuse_placeholders("", new.source.text_at(new.span))
        lines = fitted(new.source, new.span, new.margin, place.file, at, place.margin)
        gap = [""] * _gap(new, place)
        if not file.lines and file.name not in plan.edits:
            gap = []
        plan.edit(file.name, Edit(at, [*lines, *gap] if place.is_above else [*gap, *lines]))


def removal(old: Definition) -> Edit:
    """With the blank lines above it or, if it comes first, below it."""
    source, start, stop = old.source, old.span.start, old.span.stop
    while start and not source.texts[start - 1].strip():
        start -= 1
    while start == old.span.start and stop < len(source.texts) and not source.texts[stop].strip():
        stop += 1
    return Edit(range(start, stop), [])


def _beside_an_anchor(
    addition: Addition, anchors: Mapping[Definition, Definition], files: Sequence[ShownFile], is_selection: bool
) -> _Place | None:
    new = addition.new
    label = new.source.label if isinstance(new.source, Fragment) else ""
    siblings = [
        each
        for each in anchors
        if each is not new and each.parent is new.parent and (each.source is new.source or is_selection)
    ]
    siblings = [
        each
        for each in siblings
        if anchors[each].has_own_lines and (new.kind == "value" or each.kind != "value" or is_selection)
    ]
    if label:
        siblings = [
            each
            for each in siblings
            if any(file.name == label and file.outline is anchors[each].source for file in files)
        ]
    if not siblings or (new.kind == "value" and not is_selection):
        return None
    above = [each for each in siblings if _order(each) < _order(new)]
    sibling = above[-1] if above else siblings[0]
    old, is_above = anchors[sibling], not above
    if not addition.container and old.source.language.has_free_functions and not old.is_local:
        is_member = _is_member(new, [each.source for each in siblings])
        if is_member and not old.parent:
            return None
        while not is_member and old.parent and old.parent.variant not in ("namespace", "mod"):
            old = old.parent
    return _Place(old.source, old.span.start if is_above else old.span.stop, old.margin, old, is_above)


def _by_its_name(addition: Addition, files: Sequence[ShownFile], hints: Request, is_selection: bool) -> _Place:
    new, container = addition.new, addition.container
    file = _home(new, files, hints)
    outline = file.outline
    if is_selection and not container:
        last = outline.outermost_in(file.spans[0])[-1]
        if last.kind != "container" or not _is_member(new, [new.source]):
            return _Place(outline, last.span.stop, last.margin, last)
    needs_class = new.source.language.has_overloads and new.source.language.family != "c" and new.kind != "container"
    if not container and (needs_class or _is_member(new, [new.source])):
        container = _class_for(new, files, hints)
    if container:
        members = [
            each
            for each in container.members
            if new.kind != "value" or each.kind == "value" or new.source.language.kind == "data"
        ]
        if members:
            return _Place(container.source, members[-1].span.stop, members[-1].margin, members[-1])
        if container.members:
            first = container.members[0]
            return _Place(container.source, first.span.start, first.margin, first, is_above=True)
        return _Place(
            container.source, container.inner_rows.stop, container.margin + indent_step(container.source.lines)
        )
    top = [each for each in outline.definitions if not each.parent and each.has_own_lines]
    top = [each for each in top if each.margin == min((other.margin for other in top), key=len)]
    definitions = [each for each in top if each.kind != "value"]
    # A constant goes above the functions. A function goes below them, and so above any code that runs them.
    before = (
        definitions
        if new.kind != "value"
        else [each for each in top if not definitions or each.head < definitions[0].head]
    )
    if before:
        return _Place(outline, before[-1].span.stop, before[-1].margin, before[-1])
    if top:
        return _Place(outline, top[0].span.start, top[0].margin, top[0], is_above=True)
    return _Place(outline, max(end_of_head(outline, range(len(outline.texts))), len(outline.texts)), "")


def _home(new: Definition, files: Sequence[ShownFile], hints: Request) -> ShownFile:
    """As in "add fee() to rates.py", "cannot import name 'fee' from 'rates'" and "rename cost to fee"."""
    language = new.source.language
    files = [
        file
        for file in files
        if (file.outline.language.family or file.outline.language.name) == (language.family or language.name)
    ] or files
    label = new.source.label if isinstance(new.source, Fragment) else ""
    name = re.escape(new.name)
    for file in files:
        module = re.escape(PurePath(file.name).stem)
        if hints.speaks_of(
            rf"\b{name}\b[^\n.]{{0,40}} (?:to|in|from) \W?[\w./]*\b{module}\b|{module}\W+has no attribute '{name}'"
        ):
            return file
    fitting = (
        file for file in files if file.name == label or (not label and new.owner and file.outline.named(new.owner))
    )
    return next(fitting, files[0])


def _class_for(new: Definition, files: Sequence[ShownFile], hints: Request) -> Definition | None:
    """The class for a method that came alone: the only one in view, the one named, or the one whose members it uses."""
    classes = [
        each
        for file in files
        for each in file.outline.definitions
        if each.kind == "container" and file.shows_part_of(each.span)
    ]
    classes = [each for each in classes if any(member.kind == "function" for member in each.members)] or classes
    if len(classes) > 1:
        classes = [each for each in classes if hints.names(each.name)] or classes
    if len(classes) > 1:
        classes = [each for each in classes if _attributes(each) & _attributes(new)] or classes
    if len(classes) > 1:
        raise Refusal(f"It is not clear which class {new.name} is for: give it inside its class.")
    return classes[0] if classes else None


def _attributes(definition: Definition) -> set[str]:
    return set(re.findall(r"\b(?:self|this)(?:\.|->)(\w+)", definition.source.text_at(definition.span)))


def _is_member(new: Definition, callers: Sequence[Outline]) -> bool:
    if new.kind == "container" or not new.source.language.has_free_functions:
        return False
    if new.takes_self or (isinstance(new.source, Fragment) and new.source.is_member):
        return True
    if {"@staticmethod", "@classmethod"} & set(new.decorators) or {"private", "public", "protected"} & set(
        new.tokens[:2]
    ):
        return True
    return any(
        re.search(rf"\b(?:[Ss]elf|this|cls|static)(?:\.|->|::){re.escape(new.name)}\b", each.text) for each in callers
    )


def _order(new: Definition) -> tuple[int, int]:
    return (new.source.serial if isinstance(new.source, Fragment) else 0), new.head


def _gap(new: Definition, place: _Place) -> int:
    """How many blank lines set the new definition apart: as many as the file has between its like."""
    file, neighbour = place.file, place.neighbour
    is_value = new.kind == "value" and not (place.is_above and neighbour and neighbour.kind != "value")
    if is_value or file.language.kind == "data":
        return int(not place.margin and file.language.kind == "code")
    scope = neighbour.parent if neighbour else None
    siblings = [each for each in file.definitions if each.parent is scope and each.kind != "value"]
    gaps = [range(above.span.stop, below.span.start) for above, below in pairwise(siblings)]
    usual = next((len(gap) for gap in gaps if gap and not file.filled(gap)), None)
    return usual or (2 if file.language is PYTHON and not place.margin else 1)
