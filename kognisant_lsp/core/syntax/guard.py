"""The last check on any change to a file: no new syntax error, and nothing lost that was not asked for."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass

from kognisant_lsp.core.syntax.comparison import decorator_name, identity, is_untouched, successors
from kognisant_lsp.core.syntax.faults import new_syntax_fault
from kognisant_lsp.core.syntax.indented_blocks import indented_definitions
from kognisant_lsp.core.syntax.languages import UNKNOWN, Language, language_of
from kognisant_lsp.core.syntax.outcomes import Refused
from kognisant_lsp.core.syntax.outline import Definition, Outline, outline_of
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.text.lines import Lines

_MOST_NOTES = 12
_MOST_DATA_LINES = 5000


@dataclass(frozen=True)
class Passed:
    notes: tuple[str, ...] = ()
    """Sentences for the proposal, one for each thing that goes."""


@dataclass(frozen=True)
class _Loss:
    note: str
    reason: str
    is_asked: bool


def check_change(
    name: str,
    before: Lines | None,
    after: Lines,
    request: str = "",
    *,
    is_explicit: bool = False,
    may_go: Collection[str] = (),
) -> Passed | Refused:
    """`before` is None for a new file.

    `is_explicit` says that the model spelled out the text that goes, as in a diff or `edit_file`. Losses are then only
    named. `may_go` holds the qualified names of definitions that the caller has already accounted for.
    """
    old, new = outline_of(name, before or ()), outline_of(name, after)
    if fault := new_syntax_fault(name, old, new):
        return Refused(not_valid(new.language, f" in its place: {fault}"))
    if not is_explicit and before and (repeated := _repeated(old, new)):
        return Refused(f"The new code would repeat {repeated}: give only the code that was asked for.")
    if is_explicit and _is_long_data(name, after):
        return Passed()
    losses = list(_losses(old, new, Request(request), may_go))
    if refused := next((loss for loss in losses if not (loss.is_asked or is_explicit)), None):
        return Refused(f"{refused.reason} Give it in full or, if that is meant, reply with a diff.")
    return Passed(_notes(losses))


def named_losses(name: str, before: Lines, after: Lines) -> tuple[str, ...]:
    """Give a sentence for each definition, body and decorator that goes, asked for or not."""
    if _is_long_data(name, after):
        return ()
    return _notes(_losses(outline_of(name, before), outline_of(name, after), Request(""), ()))


def unasked_loss(name: str, before: Lines, after: Lines, request: str) -> str | None:
    """A sentence on the first thing that goes although the request does not ask for that."""
    losses = _losses(outline_of(name, before), outline_of(name, after), Request(request), ())
    return next((loss.reason for loss in losses if not loss.is_asked), None)


def not_valid(language: Language, detail: str) -> str:
    name = language.name.upper() if language.kind == "data" else language.name.capitalize()
    return f"The new code is not valid{'' if language is UNKNOWN else ' ' + name}{detail}."


def asks_to_drop(request: Request, decorator: str) -> bool:
    short = decorator_name(decorator).rpartition(".")[2]
    is_general = request.removes_something and request.speaks_of(r"decorator|annotation|attribute")
    return is_general or request.replaces(short) or (request.removes_something and request.names(short))


def asks_to_empty(request: Request) -> bool:
    return request.speaks_of(
        r"\b(?:stub|no-?op|do nothing|comment (?:\w+ )?out|(?:empty|remove|delete|clear) (?:the|its) body)"
    )


def _is_long_data(name: str, lines: Lines) -> bool:
    """Whether it is a file such as a lock file, whose lost keys would take seconds to name."""
    return language_of(name).kind == "data" and len(lines) > _MOST_DATA_LINES


def _notes(losses: Iterable[_Loss]) -> tuple[str, ...]:
    notes = list(dict.fromkeys(loss.note for loss in losses))
    more = [f"Makes {len(notes) - _MOST_NOTES} more such changes."] if len(notes) > _MOST_NOTES else []
    return (*notes[:_MOST_NOTES], *more)


def _losses(old: Outline, new: Outline, request: Request, may_go: Collection[str]) -> Iterator[_Loss]:
    if old.language.kind == "code" and not old.language.grammar:
        names = {name for name, _ in indented_definitions(old.lines)} - {
            name for name, _ in indented_definitions(new.lines)
        }
        for name in sorted(names):
            is_asked = request.replaces(name) or request.reshapes(name) or request.renames_something
            yield _Loss(f"Removes `{name}`.", f"The new code lacks {name}.", is_asked)
    paired = successors(old, new)
    added = set(new.definitions) - set(paired.values())
    for each, successor in paired.items():
        if each.is_local or (each.parent and not paired[each.parent]):
            continue
        name = each.qualified_name
        if successor is None:
            if name not in may_go and not _is_misread(each, new):
                yield _Loss(f"Removes `{name}`.", f"The new code lacks {name}.", _may_vanish(each, new, added, request))
        elif not is_untouched(each, successor):
            if successor.is_empty and not each.is_empty:
                yield _Loss(f"Empties `{name}`.", f"The new {name} has no body.", asks_to_empty(request))
            kept = Counter(map(decorator_name, successor.decorators))
            for decorator in each.decorators:
                kept[decorator_name(decorator)] -= 1
                if kept[decorator_name(decorator)] < 0:
                    note, reason = f"Removes `{decorator}` from `{name}`.", f"The new {name} lacks {decorator}."
                    yield _Loss(note, reason, asks_to_drop(request, decorator))


def _is_misread(old: Definition, new: Outline) -> bool:
    """Around a syntax error, the same text may be a definition in one parse and not in the next."""
    return (
        bool(old.source.errors)
        and old.source.texts[old.head] in new.texts
        and (bool(new.errors) or old.node.has_error or bool(new.named(old.name)))
    )


def _may_vanish(old: Definition, new: Outline, added: Collection[Definition], request: Request) -> bool:
    if request.replaces(old.name) or request.reshapes(old.name) or request.removes_definitions:
        return True
    siblings = [each for each in added if each.kind == old.kind]
    if old.source.language.kind == "document":
        return bool(siblings) or request.removes_something
    if siblings and request.renames_something:
        return True
    # A script's variables come and go with its statements.
    is_variable = old.kind == "value" and old.parent is None and old.source.language.kind == "code"
    return is_variable and "export" not in old.tokens[:1] and old.name not in new.words(range(len(new.texts)))


def _repeated(old: Outline, new: Outline) -> str | None:
    """A wrapper or a neighbour from the reply that would now be in the file twice. Grammars let both pass."""
    if new.language.kind == "document":
        return None
    old_headers, new_headers = (Counter(each.texts[row].strip() for row in each.header_rows) for each in (old, new))
    if header := next((text for text, count in new_headers.items() if count > max(1, old_headers[text])), None):
        return f"`{header}`"
    names = {each.name for each in new.definitions if len(new.named(each.name)) > max(1, len(old.named(each.name)))}
    known, slots = (Counter(_slot(each) for name in names for each in side.named(name)) for side in (old, new))
    for each in (each for each in new.definitions if each.name in names):
        slot = _slot(each)
        may_repeat = each.kind == "value" and new.language.kind == "code"
        if may_repeat or slots[slot] <= known[slot] or each.variant in ("impl", "namespace"):
            continue
        is_in_namesake = (
            each.parent and (each.parent.name, each.parent.kind) == (each.name, each.kind) and not each.parent.variant
        )
        if is_in_namesake or (slots[slot] > 1 and each.has_body and not each.is_local and not each.is_empty):
            return each.name
    return None


def _slot(definition: Definition) -> Hashable:
    """The same for two definitions that cannot both stand."""
    overload = tuple(definition.signature_tokens) if definition.source.language.has_overloads else ()
    return identity(definition), definition.has_body, definition.decorators, overload
