"""Ctrl-C, a hang-up and SIGTERM all unwind the program once, and cannot disturb that."""

import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def ignore_signals() -> None:
    """The commands that clean up inherit the mask. The handler is for a signal on its way."""
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    for number in SIGNALS:
        signal.signal(number, lambda *_: None)


def unwind(_number: int, _frame: FrameType | None) -> None:
    ignore_signals()
    raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[Iterable[int]]:
    """Blocks the signals, also for a thread or a process that it starts. Yields the old mask."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield mask
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def unwind_on_signals() -> None:
    for number in SIGNALS:
        # nohup ignores a hang-up on purpose.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)


def unwind_at_end_of_input() -> None:
    def wait(main: int) -> None:
        os.read(0, 1)
        signal.pthread_kill(main, signal.SIGTERM)

    with deferred():  # Or this thread would take the signals that the main one defers.
        threading.Thread(target=wait, args=[threading.get_ident()], daemon=True).start()
