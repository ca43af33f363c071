"""What a pipeline may use. `inside/values.py` holds the limits on values, and docs/pipelines.md lists them all."""

from dataclasses import dataclass

MAX_SOURCE_BYTES = 32_000
MAX_BRACKETS = 30
# The next two keep generated code within what monty compiles: a tree 200 deep, 255 arguments or captured variables.
MAX_TREE_DEPTH = 80
MAX_NAMES = 200


@dataclass(frozen=True)
class RunLimits:
    """What one run of a pipeline may use."""

    computing_seconds: float = 10
    memory_megabytes: int = 128
    call_depth: int = 250
    host_calls: int = 10_000
    prints: int = 1_000
    output_characters: int = 100_000
    answer_characters: int = 5_000_000
    nested_runs: int = 8
