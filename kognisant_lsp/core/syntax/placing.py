"""The one way from a model's reply to the new text of files. It parses, so it must not run on the event loop."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.turns import Contract
from kognisant_lsp.core.syntax.contracts import lost_comments, prove
from kognisant_lsp.core.syntax.definitions import DefinitionMerge
from kognisant_lsp.core.syntax.diffs import edits_of_diffs, is_diff
from kognisant_lsp.core.syntax.documents import document_edits
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.guard import check_change
from kognisant_lsp.core.syntax.imports import Import, imports_of, with_imports
from kognisant_lsp.core.syntax.outcomes import HalfRename, Placed, Placement, Prose, Refused, Unchanged
from kognisant_lsp.core.syntax.outline import outline_of
from kognisant_lsp.core.syntax.passage import Passage, ShownFile
from kognisant_lsp.core.syntax.plan import Plan
from kognisant_lsp.core.syntax.python_imports import with_forgotten_imports
from kognisant_lsp.core.syntax.reply import Reading, ReplyReader, reply_lines
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.restoring import with_omissions_restored
from kognisant_lsp.core.syntax.selection import LEFT_OUT_STATEMENTS, plan_for_passage, without_broken_asides
from kognisant_lsp.core.syntax.splicing import Edit, edited
from kognisant_lsp.core.text.fences import scan
from kognisant_lsp.core.text.lines import Lines, split_lines

_MOST_REPLY_CHARACTERS = 400_000
_TOO_LONG = Refused("The reply is too long to be placed: give only the code that changes.")


def place_in_passage(
    passage: Passage, reply: str, request: str = "", *, contract: Contract | None = None, about: Passage | None = None
) -> Placement:
    """For a selection, an insertion, or a whole or new file. `about` is code in another file that the reply may use."""
    if len(reply) > _MOST_REPLY_CHARACTERS:
        return _TOO_LONG
    passage = _script_if_only_that_is_given(passage, reply)
    file = ShownFile(passage.name, passage.lines, (passage.filled_span,))
    try:
        plan = _plan_for(passage, file, reply, Request(request))
        if plan is None:
            return Prose()
        others = {about.name: about.lines} if about else {}
        placement = _checked(
            [file], _carried_out([file], plan, Request(request), others, is_strict=False), plan, request
        )
    except Refusal as refusal:
        return Refused(str(refusal))
    if contract is None or not isinstance(placement, Placed):
        return placement
    change = passage.name, passage.lines, split_lines(placement.texts[passage.name])
    if isinstance(verdict := prove(contract, *change), Refused):
        return verdict
    return replace(placement, notes=(verdict.sentence, *lost_comments(*change), *placement.notes))


def place_in_files(
    files: Sequence[ShownFile],
    replies: Sequence[str],
    request: str = "",
    symptoms: str = "",
    *,
    is_tested: bool = False,
) -> Placement:
    """For any definitions of `files`, the first of which is the likeliest. A later reply corrects an earlier one.

    `is_tested` says that a failing check will judge the result. A later block then corrects an earlier one too.
    """
    if sum(map(len, replies)) > _MOST_REPLY_CHARACTERS:
        return _TOO_LONG
    reader, wishes = ReplyReader(files, files[0].outline.language), Request(request)
    try:
        readings = [reader.read(reply) for reply in replies]
        if not readings or not (readings[-1].fragments or readings[-1].diffs):
            return Prose()
        if _is_only_diffs(readings[-1]):
            plan = Plan(edits_of_diffs(readings[-1].diffs, files), is_explicit=True)
            return _checked(files, _carried_out(files, plan, wishes, {}, is_strict=True), plan, request)
        merge = DefinitionMerge(files, wishes, is_selection=False, hints=symptoms, takes_the_last=is_tested)
        fragments: list[Fragment] = []
        for reading in readings:
            usable = without_broken_asides(reading.fragments, files)
            merge.read(usable)
            fragments += usable
        plan = merge.plan()
        if in_use := _still_in_use(merge.names_that_go(), files, plan):
            plan = merge.plan(may_remove=False)
            plan.notes += [f"Keeps `{name}`, which {file} still uses." for name, file in in_use.items()]
        else:
            _rename_in_imports(merge.renamed(), files, plan)
        plan.imports += [
            each for fragment in fragments for each in imports_of(fragment) if "__future__" not in each.text
        ]
        known = {text.strip() for file in files for text in file.outline.texts}
        if any(each.texts[row].strip() not in known for each in fragments if each.outermost for row in each.loose):
            plan.notes.append(LEFT_OUT_STATEMENTS)
        if not any(each.outermost or each.imports for each in fragments):
            plan.fault = "The reply has no definition: give each changed function whole."
        texts = _carried_out(files, plan, wishes, {}, is_strict=True)
        for file in files:
            _refuse_a_second_definition(file, texts[file.name])
        placement = _checked(files, texts, plan, request)
        halves = tuple(HalfRename(old, new, in_use[old]) for old, new in merge.renamed().items() if old in in_use)
        return replace(placement, half_renamed=halves) if isinstance(placement, Placed) else placement
    except Refusal as refusal:
        return Refused(str(refusal))


def _refuse_a_second_definition(file: ShownFile, lines: Lines) -> None:
    """A model that was not shown a function makes it up. Added here, that would hide the one that is imported."""
    if tuple(lines) == tuple(file.lines):
        return
    after = outline_of(file.name, lines)
    for name in (each.name for each in imports_of(after) if not file.outline.named(each.name)):
        if any(each.qualified_name == name and not each.margin and not each.variant for each in after.named(name)):
            raise Refusal(f"{file.name} imports {name}, so do not define it there: change the code that is shown.")


def _plan_for(passage: Passage, file: ShownFile, reply: str, request: Request) -> Plan | None:
    if passage.language.kind == "document":
        lines = reply_lines(reply, [file])
        parts = [part for part in scan("\n".join(lines)) if not part.is_blank]
        diffs = [part for part in parts if is_diff(part, [file])]
        if (
            diffs
            and passage.code
            and sum(bool(part.opening) for part in parts) <= len(diffs)
            and "```diff" not in passage.code
        ):
            return Plan(edits_of_diffs(diffs, [file]), is_explicit=True)
        edits = document_edits(passage, lines, request)
        return None if edits is None else Plan({passage.name: edits})
    reading = ReplyReader([file], passage.language).read(reply)
    if _is_only_diffs(reading):
        return Plan(edits_of_diffs(reading.diffs, [file]), is_explicit=True)
    return plan_for_passage(passage, reading.fragments, request) if reading.fragments else None


def _is_only_diffs(reading: Reading) -> bool:
    """Beside the whole new code, a diff only illustrates it."""
    return bool(reading.diffs) and not any(each.defines_more_than_values for each in reading.fragments)


def _script_if_only_that_is_given(passage: Passage, reply: str) -> Passage:
    """Shown all of a component, a model often gives back only its script."""
    span = passage.filled_span
    scripts = [each for each in passage.outline.script_spans if span.start < each.start and each.stop < span.stop]
    if len(scripts) != 1 or any(re.match(r"\s*<(?!/?script|CURSOR)[a-zA-Z]", line) for line in reply.split("\n")):
        return passage
    return replace(passage, span=scripts[0])


def _carried_out(
    files: Sequence[ShownFile], plan: Plan, request: Request, others: Mapping[str, Lines], *, is_strict: bool
) -> dict[str, Lines]:
    """The new lines of every file."""
    texts: dict[str, Lines] = {file.name: edited(file.lines, plan.edits.get(file.name, ())) for file in files}
    for file in files:
        name, lines = file.name, texts[file.name]
        is_edited = lines != tuple(file.lines)
        if is_edited and not plan.is_explicit:
            lines, notes = with_omissions_restored(name, file.lines, lines, request)
            plan.notes += notes
        near = file.spans[0].start if file.spans else 0
        if plan.displaced_imports:
            lines = with_imports(
                name, lines, _forgotten(plan.displaced_imports, file, lines), near=near, even_if_unused=True
            )
        lines = with_imports(
            name, lines, [each for each in plan.imports if _is_for(each, file, files, is_edited)], near=near
        )
        if is_edited:
            shown = {**others, **{other: each for other, each in texts.items() if other != name}}
            lines = with_forgotten_imports(name, file.lines, lines, shown, is_strict=is_strict)
        texts[name] = lines
    return texts


def _is_for(wanted: Import, file: ShownFile, files: Sequence[ShownFile], is_edited: bool) -> bool:
    if len(files) == 1:
        return True
    label = wanted.source.label if isinstance(wanted.source, Fragment) else ""
    theirs, ours = wanted.source.language, file.outline.language
    is_same_language = (theirs.family or theirs.name) == (ours.family or ours.name)
    return is_same_language and (
        label == file.name
        or (is_edited and not label)
        or (bool(wanted.name) and ours.shows_use_of_imports and ours.name == "python")
    )


def _forgotten(displaced: Sequence[Import], file: ShownFile, lines: Lines) -> list[Import]:
    """All but those whose last use the change took away."""
    before, after = (
        each.words(row for row in range(len(each.texts)) if row not in each.import_rows)
        for each in (file.outline, outline_of(file.name, lines))
    )
    return [each for each in displaced if each.name not in before - after]


def _checked(files: Sequence[ShownFile], texts: Mapping[str, Lines], plan: Plan, request: str) -> Placement:
    changed = [file for file in files if tuple(texts[file.name]) != tuple(file.lines)]
    if not changed:
        return Refused(plan.fault) if plan.fault else Unchanged()
    notes = list(plan.notes)
    for file in changed:
        verdict = check_change(
            file.name, file.lines, texts[file.name], request, is_explicit=plan.is_explicit, may_go=plan.may_go
        )
        if isinstance(verdict, Refused):
            return verdict
        notes += verdict.notes
    return Placed({file.name: "".join(texts[file.name]) for file in changed}, tuple(dict.fromkeys(notes)))


def _still_in_use(names: set[str], files: Sequence[ShownFile], plan: Plan) -> dict[str, str]:
    """Give those of the names that code would use after the plan, each with such a file."""
    users: dict[str, str] = {}
    for file in files if names else ():
        after = outline_of(file.name, edited(file.lines, plan.edits.get(file.name, ())))
        used = names & after.words(row for row in range(len(after.texts)) if row not in after.import_rows)
        users = dict.fromkeys(sorted(used), file.name) | users
    return users


def _rename_in_imports(renamed: Mapping[str, str], files: Sequence[ShownFile], plan: Plan) -> None:
    for file in files if renamed else ():
        rows = {each.entry.start_point[0] for each in imports_of(file.outline) if each.entry and each.text in renamed}
        for row in rows:
            line = re.sub(r"(?<![\w./'\"])(?<!from )\w+", lambda word: renamed.get(word[0], word[0]), file.lines[row])
            plan.edit(file.name, Edit(range(row, row + 1), [line]))
