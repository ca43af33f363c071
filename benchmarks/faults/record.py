"""What happened in a sequence: a log to print if it fails, and counts that show what it covered."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Record:
    seed: int
    log: list[str] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)
    violation: str | None = None

    def note(self, kind: str, line: str | None = None) -> None:
        self.tally[kind] += 1
        self.log.append(line or kind)

    def failure(self) -> str:
        replay = f"python -m benchmarks.faults --replay {self.seed}"
        return "\n".join([*self.log, f"Seed {self.seed} failed: {self.violation}", f"Replay it with: {replay}"])
