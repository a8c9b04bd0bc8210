"""Hearing Enter on the terminal, from a process whose standard input a launcher has taken."""

import os
import select
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def enter_key() -> Iterator[Callable[[], bool]]:
    """A function that says, without waiting, whether Enter has been pressed since. With no terminal it never has."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        yield lambda: False
        return

    def in_foreground() -> bool:  # the kernel stops a background job that touches its terminal
        return os.tcgetpgrp(terminal) == os.getpgrp()

    def pressed() -> bool:
        try:
            return in_foreground() and bool(select.select([terminal], [], [], 0)[0] and os.read(terminal, 4096))
        except OSError:  # the terminal has gone
            return False

    try:
        if in_foreground():
            termios.tcflush(terminal, termios.TCIFLUSH)  # a key pressed earlier answers nothing
        yield pressed
    finally:
        os.close(terminal)
