"""The last check on what `edit_file` and `write_file` make of a file. It parses, so it runs in a worker thread."""

from collections.abc import Iterable
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.tools.tool import ToolContext


def refuse_new_syntax_error(
    context: ToolContext, path: Path, before: Lines | None, after: Lines, later: Iterable[Lines] = ()
) -> None:
    """`later` is the file after each edit that follows in this step. An error that one of them mends is let through."""
    if (fault := _fault(path, before, after)) is None or any(not _fault(path, before, each) for each in later):
        return
    reason = f"{path.name} is unchanged, since that would break its syntax: {fault}."
    if before:
        reason += " Correct it, or send edits that only parse together in one step."
    # A grammar may lack syntax that the project uses, and a new file may be a template or a test's bad input.
    if before and syntax.languages.language_of(path.name) in syntax.faults.WITH_OWN_PARSER:
        raise Refusal(reason)
    _refuse_unless_insisted(context, path, after, reason)


def refuse_unasked_losses(context: ToolContext, path: Path, before: Lines, after: Lines) -> None:
    """For code that is written whole, where a model leaves out what it did not mean to remove."""
    if syntax.languages.language_of(path.name).kind != "code":
        return
    if reason := syntax.guard.unasked_loss(path.name, before, after, context.request):
        _refuse_unless_insisted(context, path, after, f"{reason} Write the file in full, or use edit_file.")


def losses_in_words(path: Path, before: Lines | None, after: Lines) -> str:
    """Sentences that tell the model what its change takes away, each after a space."""
    return "".join(f" {note}" for note in syntax.guard.named_losses(path.name, before or (), after))


def _fault(path: Path, before: Lines | None, after: Lines) -> str | None:
    old, new = (syntax.outline.outline_of(path.name, lines) for lines in (before or (), after))
    return syntax.faults.new_syntax_fault(path.name, old, new)


def _refuse_unless_insisted(context: ToolContext, path: Path, after: Lines, reason: str) -> None:
    if context.doubted_texts is None:
        raise Refusal(reason)
    if (key := (path, hash(tuple(after)))) not in context.doubted_texts:
        context.doubted_texts.add(key)
        raise Refusal(f"{reason} If you are sure that it is right, repeat the call, and the user is warned.")
