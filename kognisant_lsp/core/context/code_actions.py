"""The code actions: what each asks of the model, and on which lines."""

from collections.abc import Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Contract, Focus, Style, TurnRequest
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.text.lines import clipped

_MOST_PROBLEMS, _MOST_PROBLEM_CHARACTERS = 3, 150


@dataclass(frozen=True)
class Action:
    """A code action that the editor offers."""

    id: str
    title: str
    prompt: str
    style: Style = "rewrite"
    whole_block: bool = False
    """It needs the definition around a selection too."""
    wants_tests: bool = False

    def request(self, focus: Focus, problems: Sequence[str] = ()) -> TurnRequest:
        """The turn that the action asks for. `problems` are the editor's diagnostics at the focus."""
        listed = "".join(
            f"\n- {clipped(one_line(each), _MOST_PROBLEM_CHARACTERS)}" for each in problems[:_MOST_PROBLEMS]
        )
        message = f"Fix this problem:{listed}" if problems else self.prompt
        whole_block = self.whole_block or bool(problems)
        contract = next((each for each in Contract if each == self.id and not problems), None)
        return TurnRequest(
            message,
            focus=focus,
            style=self.style,
            whole_block=whole_block,
            contract=contract,
            wants_tests=self.wants_tests,
        )


FIX = Action("fix", "Fix", "Find the bug in this code and fix it.")
BUILT_IN = (
    FIX,
    Action("simplify", "Simplify", "Simplify this code. Keep its behaviour and names, and add no documentation."),
    Action(
        "document", "Document", "Add a short doc comment to this code. Do not change the code itself.", whole_block=True
    ),
    Action(
        "types",
        "Add types",
        "Add type annotations to the parameters and return values. Change nothing else.",
        whole_block=True,
    ),
    Action(
        "extract",
        "Extract function",
        "Move the selected part, or else one separable step, into one new well-named function, and call it. "
        "Give the new function, then the changed code.",
        whole_block=True,
    ),
    Action(
        "tests",
        "Write tests",
        "Write three short tests, each whole and with a name of its own, for the selected code and nothing else.",
        "task",
        wants_tests=True,
    ),
    Action("explain", "Explain", "Explain what this code does.", "answer"),
    Action("repair", "Fix the failing tests", "/fix", "chat"),
)


def all_actions(settings: Settings) -> list[Action]:
    return [*BUILT_IN, *(Action(f"user:{each.title}", each.title, each.prompt, each.kind) for each in settings.actions)]
