"""Measures the machine that the embedded model would run on."""

import re
from dataclasses import dataclass
from pathlib import Path

_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
"""For each of the two kinds of control group: its folder, then its limit, its use, and what of that can be freed."""


@dataclass(frozen=True)
class Memory:
    """In bytes, within the limit of this process's container."""

    total: int
    available: int
    """What a new program can have without making the machine swap."""


def measure_memory(cgroups: Path = Path("/sys/fs/cgroup"), own_cgroups: Path = Path("/proc/self/cgroup")) -> Memory:
    import psutil

    machine = psutil.virtual_memory()
    total, available = machine.total, machine.available
    own = Path(_text_of(own_cgroups).rpartition("0::/")[2].partition("\n")[0])
    for kind, (limit_file, use_file, freeable) in _CGROUP_FILES.items():
        for folder in (cgroups / kind / each for each in (own, *own.parents)):
            if (limit := _text_of(folder / limit_file)).isdecimal():
                cached = re.search(rf"^{freeable} (\d+)", _text_of(folder / "memory.stat"), re.MULTILINE)
                used = int(_text_of(folder / use_file) or 0) - (int(cached[1]) if cached else 0)
                total, available = min(total, int(limit)), min(available, int(limit) - used)
    return Memory(total, available)


def has_unused_instructions(cpu_facts: Path = Path("/proc/cpuinfo")) -> bool:
    """Whether the processor has vector instructions that the wheel leaves out. It is known only on Linux."""
    return bool(re.search(r"\b(?:avx512_vnni|avx_vnni|amx_int8|i8mm)\b", _text_of(cpu_facts)))


def _text_of(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""
