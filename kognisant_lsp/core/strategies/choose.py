"""Which turns take the guided path."""

import re

from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.turn.checks import MEANT_TO_FIX
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.classify_clauses import Mood, clauses_of, prose_of
from kognisant_lsp.core.turn.turn_context import Turn

_MISSES_IN_A_TURN, _MISSED_TURNS = 3, 2
_MISSED = "turns_with_missed_edits"
_NAMES_CODE = re.compile(r"`|\w\(|\w_\w|\w\.[a-z]{1,4}\b")
_ERRAND = re.compile(
    r"(?:(?:re)?run|execute|build|deploy|lint|test|verify|search|grep|list|locate|open|read|review|continue|go|inspect"
    r"|(?:show|give|get) me|find (?:all|where|every|the file)|check (?:if|whether|that))\b"
)
_NEEDS_TOOLS = re.compile(
    r"(?:^|\b(?:and|then) )(?:commit|push|install|remember)\b"
    r"|^(?:delete|remove|rename|move) (?:the )?(?:file |folder |\S+\.\w{1,4}(?: to |$))"
    r"|\b(?:do not|without) (?:chang|edit|modify|touch)\w* (?:anything|any)\b"
)


def may_be_guided(turn: Turn) -> bool:
    """The request is for a change to code and nothing else, and the user has left the protocol to the runtime."""
    if turn.settings.mode == "plan" or not turn.model.chooses_tool_protocol or len(turn.current) > 1:
        return False
    clauses = clauses_of(prose_of(turn.request.message))
    if turn.classification is not Classification.COMPLEX or any(_NEEDS_TOOLS.search(each.text) for each in clauses):
        return False
    # A report of what the code does, such as "the last page is missing", asks for a change without saying so.
    moods, request = {clause.mood for clause in clauses}, turn.request
    is_about_code = request.focus or _NAMES_CODE.search(request.message) or MEANT_TO_FIX.search(request.message)
    only_asks = Mood.QUESTION in moods and Mood.WISH not in moods
    is_errand = any(clause.mood is Mood.ACTION and _ERRAND.match(clause.text) for clause in clauses)
    return turn.wants_change or (not only_asks and not is_errand and bool(is_about_code or turn.settings.check_command))


def is_small(model: Model) -> bool:
    """Whether the model is too small to drive tools. An explicit protocol overrides this."""
    return model.profile == "small" and model.chooses_tool_protocol


def starts_guided(turn: Turn) -> bool:
    return (is_small(turn.model) or _missed_turns(turn) >= _MISSED_TURNS) and may_be_guided(turn)


def keeps_missing(turn: Turn) -> bool:
    edits = [succeeded for name, succeeded in turn.tally.tool_uses if name == EditFile.tool_name]
    all_missed = len(edits) >= _MISSES_IN_A_TURN and not any(edits)
    return all_missed and not turn.tally.denied and not turn.fork.files and may_be_guided(turn)


def note_missed_turns(turn: Turn, change: int) -> None:
    """The count falls again when a guided turn fails, so that no model is kept from its tools for good."""
    if (count := max(0, min(_missed_turns(turn) + change, _MISSED_TURNS))) != _missed_turns(turn):
        turn.tally.capabilities[_MISSED] = count


def _missed_turns(turn: Turn) -> int:
    count = turn.self_model.capabilities(turn.model.name).get(_MISSED)
    return count if isinstance(count, int) else 0
