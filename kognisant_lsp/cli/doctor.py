"""`doctor`: the findings as marked lines."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from kognisant_lsp.cli import exit_status
from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.facade.doctor import DoctorFinding, examine

_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "dim")}


async def print_findings() -> int:
    console = Console(highlight=False, soft_wrap=True)

    def show(finding: DoctorFinding) -> None:
        console.print(Text.assemble(_MARKS[finding.is_fine], " ", printable(finding.text)))

    if not await examine(Path.cwd(), show):
        return exit_status.FAILED
    show(DoctorFinding(True, 'Ready. Try: kognisant-lsp run "what does this project do?"'))
    return exit_status.COMPLETED
