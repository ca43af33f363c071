"""Single keys from the terminal, while something on the screen takes them."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator

UP, DOWN = "k", "j"
_ARROWS = {"A": UP, "B": DOWN}
_KEY = re.compile(r"\x1b[\[O][\d;]*(.)|(.)", re.DOTALL)


def has_keyboard() -> bool:
    """Whether keys can be read: not on Windows, nor in a background job, which the system would stop for it."""
    with contextlib.suppress(OSError):
        return sys.platform != "win32" and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return False


@contextlib.contextmanager
def reading_keys(on_key: Callable[[str], None]) -> Iterator[None]:
    if sys.platform == "win32":
        raise NotImplementedError
    import termios
    import tty

    keyboard, loop = sys.stdin.fileno(), asyncio.get_running_loop()

    def read() -> None:
        typed = b""
        with contextlib.suppress(OSError):
            typed = os.read(keyboard, 64)
        if not typed:  # The terminal has gone.
            loop.remove_reader(keyboard)
        for arrow, key in _KEY.findall(typed.decode(errors="ignore")):
            on_key(key or _ARROWS.get(arrow, ""))

    before = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard)
    loop.add_reader(keyboard, read)
    try:
        yield
    finally:
        loop.remove_reader(keyboard)
        with contextlib.suppress(termios.error):
            # Flushed, so that a key meant for the rows cannot answer the question that follows.
            termios.tcsetattr(keyboard, termios.TCSAFLUSH, before)
