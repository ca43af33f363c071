"""All that an agent is told beside the user's words: where it works, and what has happened since it last ran."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.base.wording import listed
from kognisant_lsp.core.context.attachments import focus_in_draft
from kognisant_lsp.core.storage.agent_sessions import AgentSession
from kognisant_lsp.core.storage.history import HistoryLine, as_title, since_reset
from kognisant_lsp.core.turn.attaching import files_and_symbols_in
from kognisant_lsp.core.turn.trace import shared_start
from kognisant_lsp.core.turn.turn_context import AgentTurn
from kognisant_lsp.core.workspace.execution.harvest import Harvest
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret

_WHERE_IT_WORKS = (
    "You work on a private draft of the user's project, with their unsaved text in it. When you end your turn, the "
    "text files that you changed become a proposal, which the user reviews hunk by hunk. Nothing else is kept: no "
    "commit, branch or stash, no ignored or binary file, and no running process. Untracked secrets files are absent."
)
CHANGES_NOTHING = "Only answer or plan: nothing that you write in this turn is kept."
_ONLY_HERE = "Change only that code, and what the change needs."
_STOPPED = "Your last turn was stopped, and none of its edits are in the files."
GO_ON = "You have already begun on this request. Your edits so far are in the files."
_REWOUND = (
    'The user has gone back to before their message "{message}". It and all after it no longer count, and the files '
    "are as they were then, but for what the user has kept or typed. Read a file again before you edit it."
)
_MOST_RECAP_CHARACTERS, _MOST_NAMED = 30_000, 20


@dataclass(frozen=True)
class Briefing:
    """What goes before the first message of a turn. Making it blocks on the disk."""

    earlier_id: str | None
    """The agent's session that can go on."""
    heard: list[tuple[str, str]]
    """The turns that it will know of, this one included."""
    for_earlier_session: str
    for_new_session: str

    @classmethod
    def of(cls, turn: AgentTurn, request: TurnRequest, news: Sequence[str]) -> "Briefing":
        stores = turn.services.stores
        lines = (each for each in since_reset(stores.history.lines(turn.session.id)) if each.role != "rewind")
        turns = [list(its_lines) for _, its_lines in groupby(lines, key=lambda line: line.turn_id)]
        marks = [(each[0].turn_id, as_title(next((x.typed for x in each if x.typed), ""))) for each in turns]
        known = stores.agent_sessions.get(turn.session.id, turn.agent.name) or AgentSession(id="", heard=[])
        shared = shared_start([key for key, _ in known.heard], [key for key, _ in marks])
        rewound = [_REWOUND.format(message=message) for _, message in known.heard[shared : shared + 1]]
        stopped = GO_ON if request.is_retry else _STOPPED if turn.conversation.is_open else ""
        latest = [stopped if turn.draft.files or not request.is_retry else "", *news, *_about(turn, request)]
        for_new_session = [_WHERE_IT_WORKS, turn.settings.instructions or "", _recap(turns), *latest]
        return cls(
            known.id if shared else None,
            [*marks, (turn.events.turn_id, as_title(turn.services.gate.for_storage(request.message)))],
            "\n".join(filter(None, [*rewound, _recap(turns[shared:]), *latest])),
            "\n".join(filter(None, for_new_session)),
        )


def not_kept(files: Harvest, folders: Folders) -> str | None:
    """Ask for what was lost of its work and can be done again."""
    if files.refusal:
        return f"None of your changes was kept, because {files.refusal}. Make them again in another way."
    if not files.overtaken:
        return None
    names = listed([*map(folders.name, files.overtaken)], _MOST_NAMED)
    return f"The user saved {names} while you worked, so your changes there were not kept. Read, and make them again."


def _recap(turns: Sequence[Sequence[HistoryLine]]) -> str:
    said = (
        f"{'User' if line.role == 'user' else 'Assistant'}: {text}"
        for lines in turns
        for line in lines
        if line.role in ("user", "assistant") and (text := (line.typed or line.content).strip())
    )
    recap = "\n\n".join(said)[-_MOST_RECAP_CHARACTERS:]
    return f"The part of the conversation that you have not seen:\n<earlier>\n{recap}\n</earlier>" if recap else ""


def _about(turn: AgentTurn, request: TurnRequest) -> list[str]:
    """Say where the user is, and which files their message names. The agent reads those itself."""
    folders, said = turn.services.folders, []
    if focus := request.focus:
        name, span = folders.name(focus.path), focus_in_draft(turn.draft, focus)[1]
        if span is None:
            said.append(f"The user is in {name}.")
        elif not span:
            said.append(f"The cursor is on line {span.start + 1} of {name}.")
        else:
            part = f"`{focus.selected_text}` in " if focus.selected_text and not is_secret(focus.path) else ""
            said.append(f"The user selected {part}lines {span.start + 1}-{span.stop} of {name}.")
        said += [_ONLY_HERE] if request.style == "rewrite" else []
    if "@" in request.message and (names := files_and_symbols_in(turn, request.message)[0]):
        said.append(f"The message names {listed(names, _MOST_NAMED)}.")
    return said
