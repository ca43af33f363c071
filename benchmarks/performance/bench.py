"""What every group of measurements works with."""

import itertools
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from benchmarks.quality.processes import ROOT

T = TypeVar("T")
Samples = dict[str, dict[str, list[float]]]
"""By measure, then by contender."""

EDIT = "Make the cart's subtotal count each item's quantity."


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self.samples: Samples = defaultdict(lambda: defaultdict(list))
        self._numbers = itertools.count(1)

    def note(self, measure: str, contender: str, value: float) -> None:
        self.samples[measure][contender].append(round(value, 4))
        print(f"{measure}, {contender}: {value:,.3f}", file=sys.stderr, flush=True)

    def project(self) -> Path:
        """A fresh copy of the sample project."""
        return Path(shutil.copytree(ROOT / "fixtures" / "sample_project", self.folder / f"shop-{next(self._numbers)}"))

    def home(self, name: str | None = None) -> Path:
        """A fresh one, or the one kept under `name`, as a regular user's is."""
        return self.folder / f"home-{name or next(self._numbers)}"

    def interleaved(self, contenders: Sequence[T], most_rounds: int | None = None) -> Iterator[T]:
        """Each round starts with the next contender, so that a drift in the machine's speed favours none."""
        for number in range(min(self.rounds, most_rounds or self.rounds)):
            first = number % len(contenders)
            yield from (*contenders[first:], *contenders[:first])
