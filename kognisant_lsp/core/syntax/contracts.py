"""What each refactor may change, proved on the trees of the file before and after."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from kognisant_lsp.core.base.turns import Contract
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.syntax.comparison import is_untouched, successors
from kognisant_lsp.core.syntax.imports import imported_keys
from kognisant_lsp.core.syntax.outcomes import Refused
from kognisant_lsp.core.syntax.outline import Outline, outline_of, without_trailing_commas
from kognisant_lsp.core.text.lines import Lines, clipped


@dataclass(frozen=True)
class Verdict:
    sentence: str
    """For the proposal: what was proved, or that nothing could be."""


def prove(contract: Contract, name: str, before: Lines, after: Lines) -> Verdict | Refused:
    old, new = outline_of(name, before), outline_of(name, after)
    if not old.language.grammar or old.language.kind == "document" or _markup(old) != _markup(new):
        return _with_no_grammar(contract, old, new)
    if contract is Contract.DOCUMENT:
        return _only_comments(old, new)
    if contract is Contract.TYPES:
        return _only_annotations(old, new)
    if refused := _changed_signature(old, new):
        return refused
    return (
        _one_new_function(old, new)
        if contract is Contract.EXTRACT
        else Verdict("Checked: every signature is the same.")
    )


def lost_comments(name: str, before: Lines, after: Lines) -> tuple[str, ...]:
    """Give a sentence if comments go. A small model drops them, and the contracts allow that."""
    old, new = (Counter(_comment_lines(outline_of(name, lines))) for lines in (before, after))
    count = (old - new).total()
    return (f"Removes or rewords {counted(count, 'line')} of comments.",) if count else ()


def _comment_lines(outline: Outline) -> list[str]:
    nodes = (*outline.nodes("comment"), *outline.nodes("docstring"))
    lines = (line.strip(" \t\r\"'#*/-") for node in nodes for line in outline.text_of(node).split("\n"))
    return [line for line in lines if line]


def _only_comments(old: Outline, new: Outline) -> Verdict | Refused:
    if difference := _difference(*(each.tokens(each.root, with_nesting=True) for each in (old, new))):
        return Refused(f"The code itself changed, {difference}. Copy it exactly, and change only comments.")
    return Verdict("Checked: only comments and docstrings changed.")


def _only_annotations(old: Outline, new: Outline) -> Verdict | Refused:
    if difference := _difference(_without_types(old), _without_types(new)):
        return Refused(f"More than the types changed, {difference}. Copy the code exactly, and add only types.")
    if not imported_keys(old) <= imported_keys(new):
        return Refused("An import is gone. Keep every import, and add only types.")
    if old.language.has_types_in_comments:
        return Verdict("Checked: only type annotations, comments and imports changed.")
    if _comments(old) != _comments(new):
        return Refused("Comments or docstrings changed. Leave them as they are, and add only types.")
    return Verdict("Checked: only type annotations and their imports changed.")


def _changed_signature(old: Outline, new: Outline) -> Refused | None:
    for each, successor in successors(old, new).items():
        if each.kind == "value" or each.is_local or (successor and is_untouched(each, successor)):
            continue
        if successor is None:
            return Refused(f"{each.qualified_name} is gone. Keep it, under its name.")
        is_same = (
            not ("body" in each.parts or each.kind == "function") or each.signature_tokens == successor.signature_tokens
        )
        if not is_same or "".join(each.decorators).split() != "".join(successor.decorators).split():
            whole = " ".join([*each.decorators, each.signature])
            return Refused(f"The signature of {each.name} changed. Keep it as `{clipped(whole, 200)}`.")
    return None


def _one_new_function(old: Outline, new: Outline) -> Verdict | Refused:
    kept = set(successors(old, new).values())
    added = [each for each in new.definitions if each not in kept and each.kind != "value" and each.has_body]
    added = [each for each in added if not any(around in added for around in each.ancestors())]
    if len(added) != 1 or added[0].kind != "function":
        return Refused(
            f"The reply adds {len(added) or 'no'} definitions. Add one function, and call it from the old code."
        )
    (function,) = added
    if function.name.strip("#?!") not in new.words(row for row in range(len(new.texts)) if row not in function.span):
        return Refused(f"Nothing calls {function.name}. Also give the old code, changed to call it.")
    return Verdict(f"Checked: `{function.name}` is the one new definition, and every other signature is the same.")


def _with_no_grammar(contract: Contract, old: Outline, new: Outline) -> Verdict | Refused:
    if contract is not Contract.DOCUMENT:
        return Verdict("Not checked: there is no parser for this text.")
    remaining = iter(text.strip() for text in new.texts)
    if lost := next((text for text in map(str.strip, old.texts) if text and text not in remaining), None):
        return Refused(f'"{clipped(lost, 60)}" changed. Copy every line exactly, and only add comments.')
    return Verdict("Checked: lines were only added. There is no parser for this text, to show that they are comments.")


def _markup(outline: Outline) -> list[str]:
    """A component's lines outside its scripts."""
    scripts = {row for span in outline.script_spans for row in span}
    return (
        [text for row, text in enumerate(outline.texts) if row not in scripts]
        if outline.language.is_in_script_tags
        else []
    )


def _without_types(outline: Outline) -> list[str]:
    without = {node.id for node in (*outline.nodes("annotation"), *outline.imports)}
    tokens = without_trailing_commas(outline.tokens(outline.root, without=without, with_nesting=True))
    # The lone parameter of an arrow function needs brackets once it has a type.
    arrows = [
        at
        for at, token in enumerate(tokens)
        if token == "=>" and at > 2 and (tokens[at - 3], tokens[at - 1]) == ("(", ")")
    ]
    brackets = {at - back for at in arrows for back in (1, 3)}
    return [token for at, token in enumerate(tokens) if at not in brackets]


def _comments(outline: Outline) -> list[str]:
    return [
        word
        for node in (*outline.nodes("comment"), *outline.nodes("docstring"))
        for word in outline.text_of(node).split()
    ]


def _difference(old: list[str], new: list[str]) -> str | None:
    at = next((at for at, (ours, theirs) in enumerate(zip_longest(old, new)) if ours != theirs), None)
    if at is None:
        return None
    return f"near `{clipped(' '.join(filter(None, old[max(0, at - 3) : at + 4])), 80)}`"
