"""Measures the machine that the embedded model would run on."""

import subprocess
import sys
from pathlib import Path

_GPU_FOUND = 7


def memory_bytes(cgroups: Path = Path("/sys/fs/cgroup"), own_cgroups: Path = Path("/proc/self/cgroup")) -> int:
    """The machine's memory, or the limit of this process's container if that is lower."""
    import psutil

    own = Path(_text_of(own_cgroups).rpartition("0::/")[2].partition("\n")[0])
    files = [cgroups / folder / "memory.max" for folder in (own, *own.parents)]
    limits = map(_text_of, [*files, cgroups / "memory" / "memory.limit_in_bytes"])
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())])


def can_use_a_gpu() -> bool:
    """Whether the installed llama.cpp finds a GPU. A child process asks, so that this one does not load it."""
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == _GPU_FOUND


def llama_cpp_has_a_gpu() -> bool:
    """Whether the installed llama.cpp finds a GPU. It loads llama.cpp, so only a child process may call it."""
    import xllamacpp

    return any(device["type"].name.endswith("GPU") for device in xllamacpp.get_device_info())


def _text_of(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""


if __name__ == "__main__":
    sys.exit(_GPU_FOUND if llama_cpp_has_a_gpu() else 0)
