"""The boxes that show a step's tool calls: one a call, but one for all its edits."""

from collections.abc import Mapping, Sequence

from kognisant_lsp.core.base.events import ToolEvent, ToolState
from kognisant_lsp.core.base.messages import ToolCall
from kognisant_lsp.core.base.wording import counted, one_line
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.turn.events import TurnEvents
from kognisant_lsp.core.turn.shell.live_output import newest_line

_MOST_TITLE_CHARACTERS, _MOST_DIFF_CHARACTERS = 100, 4000


def box_of(call_id: str, names: Mapping[str, str]) -> str:
    """The id of the box that shows a call. `names` has the tool of each of the step's calls, by id and in order."""
    if names[call_id] != EditFile.tool_name:
        return call_id
    return next(each for each, name in names.items() if name == EditFile.tool_name)


class ToolBoxes:
    """Opens, updates and closes the boxes of one step's tool calls."""

    def __init__(self, events: TurnEvents, calls: Sequence[ToolCall]) -> None:
        self._events = events
        self._names = {call.id: call.name for call in calls}
        self._edits = sum(call.name == EditFile.tool_name for call in calls)
        self._edit_titles: set[str] = set()
        self._edits_applied = 0
        self._edit_faults: list[str] = []
        self._shown: dict[str, ToolEvent] = {}

    def begin(self, call: ToolCall, title: str, uri: str | None) -> None:
        if self._is_shared(call):
            self._edit_titles.add(title)
            title = title if len(self._edit_titles) == 1 else f"Edit {len(self._edit_titles)} files"
        self._show(call, state="running", title=clipped(one_line(title), _MOST_TITLE_CHARACTERS), uri=uri)

    def add_patch(self, call: ToolCall, patch: str) -> None:
        """Keep a call's edits, to show when it ends."""
        earlier = self._shown[box := box_of(call.id, self._names)]
        diff = clipped((earlier.diff or "") + patch, _MOST_DIFF_CHARACTERS)
        self._shown[box] = earlier.model_copy(update={"diff": diff or None})

    def update(self, call: ToolCall, output: str) -> None:
        self._show(call, detail=one_line(newest_line(output)), output=output)

    def end(self, call: ToolCall, state: ToolState, detail: str, line: int | None = None) -> None:
        if self._is_shared(call):
            self._edits_applied += state == "done"
            self._edit_faults += [detail] if state == "failed" else []
            detail = f"{counted(self._edits_applied, 'edit')} applied"
            if self._edit_faults:
                detail += f", {len(self._edit_faults)} failed: {self._edit_faults[-1]}"
            is_last = self._edits_applied + len(self._edit_faults) == self._edits
            state = "running" if not is_last else "failed" if self._edit_faults else "done"
        self._show(call, state=state, detail=one_line(detail), line=line)

    def _is_shared(self, call: ToolCall) -> bool:
        return call.name == EditFile.tool_name and self._edits > 1

    def _show(self, call: ToolCall, **changes: object) -> None:
        box = box_of(call.id, self._names)
        name = clipped(one_line(call.name), _MOST_TITLE_CHARACTERS)
        earlier = self._shown.get(box) or ToolEvent(
            call_id=box, name=name, state="running", title=name or "Tool call", detail=""
        )
        self._shown[box] = earlier.model_copy(update={"output": None, **changes})
        self._events.emit(self._shown[box])
