"""Kills the process named in its argument when its input, a pipe from that process's parent, closes.

A thread could not do this while native code holds the interpreter's lock.
"""

import contextlib
import sys

import psutil

if __name__ == "__main__":
    with contextlib.suppress(psutil.NoSuchProcess):
        watched = psutil.Process(int(sys.argv[1]))  # Taken now, so that psutil can tell if the id is reused.
        sys.stdin.buffer.read()
        watched.kill()
