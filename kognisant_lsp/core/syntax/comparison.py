"""Which definition of a file's new text is which of its old."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from kognisant_lsp.core.syntax.outline import Definition, Outline

_LIKENESSES: tuple[Callable[[Definition], Hashable], ...] = (
    lambda each: each.source.text_of(each.node),
    lambda each: (each.signature, each.decorators, each.parent and each.parent.signature),
    lambda each: (tuple(each.parameters), each.has_body),
    lambda each: each.has_body,
    lambda each: True,
)


def successors(before: Outline, after: Outline) -> dict[Definition, Definition | None]:
    """For each old definition, the new one of the same qualified name. Among namesakes, the most alike are paired."""
    groups: dict[Hashable, tuple[list[Definition], list[Definition]]] = defaultdict(lambda: ([], []))
    for side, outline in enumerate((before, after)):
        for each in outline.definitions:
            groups[identity(each)][side].append(each)
    paired: dict[Definition, Definition | None] = dict.fromkeys(before.definitions)
    for olds, news in groups.values():
        for likeness in _LIKENESSES if len(olds) > 1 or len(news) > 1 else _LIKENESSES[-1:]:
            waiting = defaultdict(list)
            for new in reversed(news):
                waiting[likeness(new)].append(new)
            for old in olds:
                if alike := waiting[likeness(old)]:
                    paired[old] = alike.pop()
            taken = {paired[old] for old in olds}
            olds, news = [old for old in olds if not paired[old]], [new for new in news if new not in taken]
    return paired


def identity(definition: Definition) -> Hashable:
    return definition.qualified_name, definition.variant, definition.parent.variant if definition.parent else ""


def is_untouched(old: Definition, new: Definition) -> bool:
    return old.source.texts[old.span.start : old.span.stop] == new.source.texts[new.span.start : new.span.stop]


def decorator_name(decorator: str) -> str:
    """Without its sign and arguments, which a request may well change."""
    return decorator.lstrip("@#[").partition("(")[0].rstrip("] ")
