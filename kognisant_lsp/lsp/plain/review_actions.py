"""The code actions that stand in for a plugin's buttons: accept, reject, redo, allow, deny and stop."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.base.proposal import Proposal, ProposedFile, ProposedHunk
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.names import command_of
from kognisant_lsp.lsp.plain.door import PlainDoor, choices_of

_MOST_PROPOSALS_OFFERED = 3


def review_commands(door: PlainDoor, runtime: Runtime, path: Path, uri: str, lines: range) -> Iterator[types.Command]:
    for key, (approval, _) in door.questions.items():
        for decision, label in choices_of(approval).items():
            yield command_of(f"{label}: {one_line(approval.title)}", names.DECIDE, [key, decision])
    pending = runtime.review.pending
    if page := door.diff_pages.get(path):
        yield from _in_diff_page(pending, page.proposal, page.place_at(lines.start))
    else:
        here = sorted(pending, key=lambda proposal: all(file.uri != uri for file in proposal.files))
        for number, proposal in enumerate(here[:_MOST_PROPOSALS_OFFERED], 1):
            file = next((file for file in proposal.files if file.uri == uri), None)
            touched = [hunk for hunk in (file.hunks if file else ()) if _touches(hunk, lines)]
            show = command_of("Show the proposal", names.SHOW, [proposal.id])
            for command in (*_decisions(proposal, file, touched), show):
                if proposal.pipeline:
                    command.title += f" from {proposal.pipeline}"
                if len(here) > 1:  # Eglot tells actions apart by their titles alone.
                    command.title += f" [proposal {number}]"
                yield command
    for key in door.unopened_questions:
        yield command_of("Review the new or changed pipeline", names.DECIDE, [key, "show"])
    if refused := runtime.pipelines.last_refused():
        yield command_of(f"Let {refused.pipeline} run: {refused.command}", names.ASK, [refused.allowing])
    if running := len(runtime.running_turns):
        yield command_of("Stop the running turn" if running == 1 else f"Stop the {running} running turns", names.STOP)


def _in_diff_page(
    pending: Sequence[Proposal], shown: Proposal, place: tuple[ProposedFile, ProposedHunk | None] | None
) -> Iterator[types.Command]:
    """Offer a page's decisions, only for the revision that it shows and for hunks that are still pending."""
    for proposal in (each for each in pending if each.session_id == shown.session_id):
        if proposal.id != shown.id:
            yield command_of("Show the revised proposal", names.SHOW, [proposal.id])
            continue
        file = next((each for each in proposal.files if place and each.path == place[0].path), None)
        wanted = place[1].id if place and place[1] else None
        yield from _decisions(proposal, file, [hunk for hunk in (file.hunks if file else ()) if hunk.id == wanted])


def _decisions(proposal: Proposal, file: ProposedFile | None, hunks: Sequence[ProposedHunk]) -> Iterator[types.Command]:
    everywhere = [(each, hunk) for each in proposal.files for hunk in each.hunks]
    scopes: list[tuple[str, list[str] | None]] = [
        (f"all ({one_line(proposal.line)}){_evidence_of([hunk for _, hunk in everywhere])}", None)
    ]
    if file and len(proposal.files) > 1:
        scopes.append(
            (f"this file ({one_line(file.path)}){_evidence_of(file.hunks)}", [hunk.id for hunk in file.hunks])
        )
    if file and 0 < len(hunks) < len(file.hunks):
        scope = f"this hunk{_evidence_of(hunks)}" if len(hunks) == 1 else f"these {len(hunks)} hunks"
        scopes.append((scope, [hunk.id for hunk in hunks]))
    acceptable = {hunk.id for _, hunk in everywhere if not hunk.conflict}
    for scope, ids in scopes:
        if acceptable.intersection(ids or acceptable):
            yield command_of(f"Accept {scope}", names.ACCEPT, [proposal.id, *([ids] if ids else [])])
    # The conflict at the cursor, or else the first: nothing in the file shows where they are.
    if conflicts := [(each, hunk) for each, hunk in everywhere if hunk.conflict]:
        where, hunk = min(conflicts, key=lambda pair: (pair[1] not in hunks, pair[0] is not file))
        title = f"Redo the conflict at {one_line(where.path)}:{hunk.start_line + 1}"
        yield command_of(title, names.REDO, [proposal.id, hunk.id])
    for scope, ids in scopes:
        yield command_of(f"Reject {scope}", names.REJECT, [proposal.id, *([ids] if ids else [])])


def _evidence_of(hunks: Sequence[ProposedHunk]) -> str:
    """For the title of an action on just one hunk. It comes later than the page, which cannot change once shown."""
    evidence = hunks[0].evidence if len(hunks) == 1 else None
    return f" · {one_line(evidence.line)}" if evidence else ""


def _touches(hunk: ProposedHunk, lines: range) -> bool:
    # An insertion has no lines of its own, so the line on either side of it counts.
    margin = hunk.start_line == hunk.end_line
    return hunk.change != "move" and hunk.start_line - margin < lines.stop and lines.start < hunk.end_line + margin
