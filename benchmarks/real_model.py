"""Try each built-in code action and some chat requests on a real model, in the sample project.

    .venv/bin/python benchmarks/real_model.py [NAME...]

It uses the model of your settings, or KOGNISANT_MODEL=embedded. A proposal is usable if, once it is accepted,
the trial's check passes and the functions that were right before still are. The model never sees a check.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.cli.door import TerminalDoor
from kognisant_lsp.core.base.turns import Focus, TurnRequest, TurnResult
from kognisant_lsp.core.context.code_actions import BUILT_IN
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.workspace.disk import read_lines
from kognisant_lsp.core.workspace.folders import Folders, real_path

SAMPLE = Path(__file__).parents[1] / "fixtures" / "sample_project"
PREAMBLE = """
import inspect, pathlib, subprocess, sys
from shop import cart, receipt
from shop.cart import *
tea = Item("tea", 350)
assert apply_discount(1000, 10) == 900 and subtotal([tea, tea]) == 700 and "1 x tea: $3.50" in receipt.receipt([tea])
assert ships_free([tea], True) and not ships_free([tea], False)
assert total([tea]) == 350 + SHIPPING
def raises(call):
    try:
        call()
    except ValueError:
        return True
"""


@dataclass(frozen=True)
class Trial:
    name: str
    """An action's id, or any other name for a chat request."""
    check: str
    """A Python expression. `answer` is the turn's text."""
    file: str | None = None
    line: int = 0
    lines: int = 0
    message: str = ""


CART = "shop/cart.py"
TRIALS = (
    Trial("fix", "subtotal([Item('tea', 350, 2)]) == 700", CART, 19),
    Trial(
        "simplify",
        "len(inspect.getsource(ships_free).splitlines()) < 7 and ships_free([Item('x', 5000)], False)",
        CART,
        25,
    ),
    Trial("document", "apply_discount.__doc__", CART, 36),
    Trial("types", "len(apply_discount.__annotations__) == 3", CART, 36),
    Trial("extract", "inspect.getsource(receipt).count('def ') == 2", "shop/receipt.py", 9, 2),
    Trial("tests", "subprocess.run([sys.executable, '-m', 'pytest', '-qk', 'discount']).returncode == 0", CART, 36),
    Trial("explain", "'ship' in answer.lower() and 'member' in answer.lower()", CART, 25),
    Trial(
        "named-bug", "subtotal([Item('tea', 350, 2)]) == 700", message="subtotal in cart.py ignores quantities, fix it"
    ),
    Trial("constant", "SHIPPING == 595", message="Raise the shipping cost to 595 cents"),
    Trial(
        "guard",
        "raises(lambda: apply_discount(100, 101))",
        message="make apply_discount raise ValueError if percent is over 100",
    ),
    Trial(
        "function",
        "count_items([Item('a', 1, 2), tea]) == 3",
        message="Add count_items(items) to shop/cart.py: the sum of the quantities",
    ),
    Trial(
        "new-file",
        "__import__('shop.tax').tax.vat(1000) == 200",
        message="Create shop/tax.py with a function vat(cents) that returns 20% in whole cents",
    ),
)


def request_for(trial: Trial, project: Path) -> TurnRequest:
    if trial.file is None:
        return TurnRequest(trial.message)
    path = project / trial.file
    focus = Focus(path, read_lines(path), range(trial.line - 1, trial.line - 1 + trial.lines))
    return next(action for action in BUILT_IN if action.id == trial.name).request(focus)


def is_usable(trial: Trial, result: TurnResult, project: Path) -> bool:
    program = f"{PREAMBLE}\nanswer = sys.argv[1]\nassert {trial.check}"
    command = [sys.executable, "-B", "-c", program, result.text]
    return subprocess.run(command, cwd=project, capture_output=True, timeout=60, check=False).returncode == 0


async def main(names: list[str]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        project = real_path(Path(folder)) / "shop"
        runtime = Runtime(TerminalDoor(), Folders([project]))
        for trial in (each for each in TRIALS if not names or each.name in names):
            shutil.rmtree(project, ignore_errors=True)
            shutil.copytree(SAMPLE, project)
            print(f"\n===== {trial.name}", file=sys.stderr)
            started = time.monotonic()
            result = await runtime.turn(request_for(trial, project))
            seconds = time.monotonic() - started
            print(result.error or "", file=sys.stderr)
            if result.proposal:
                print("".join(file.diff for file in result.proposal.files), file=sys.stderr)
                await runtime.proposals.accept(result.proposal.id, None)
            usable = await asyncio.to_thread(is_usable, trial, result, project)
            rows.append(f"| {trial.name} | {'usable' if usable else 'not usable'} | {seconds:.0f} s |")
        await runtime.close()
    print("\n".join(rows))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
