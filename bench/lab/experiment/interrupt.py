"""Ctrl-C, a hang-up and SIGTERM all unwind the program once, and cannot disturb that."""

import signal
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def ignore_signals() -> None:
    """The commands that clean up inherit this."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def unwind(_number: int, _frame: FrameType | None) -> None:
    ignore_signals()
    raise KeyboardInterrupt


def unwind_on_signals() -> None:
    for number in SIGNALS:
        # nohup ignores a hang-up on purpose.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
