"""Times a list of runs, in pieces. Each piece is a process of its own, so that a wrapper (a lock
on a shared machine, say) can go around it."""

import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from measure import SYSCALLS, Trial, measure
from model import Failure, Unavailable
from volumes import Volume

PIECE_SECONDS = 20
# A warm run that read more than this from the disk was not warm, and is run again.
WARM_DISK_BYTES = 2**20


@dataclass(frozen=True)
class Piece:
    trials: Sequence[Trial]
    events: Sequence[str]
    cold_volume: Volume | None


def time_one(trial: Trial, piece: Piece) -> dict[str, float]:
    if volume := piece.cold_volume:
        with volume.mounted(), volume.opened(trial.case.source) as source:
            return measure(replace(trial, source=source), piece.events)
    # Counting slows each system call, which only a cold run is long enough to hide.
    events = [event for event in piece.events if event != SYSCALLS]
    sample = measure(trial, events)
    return measure(trial, events) if sample["disk_bytes"] > WARM_DISK_BYTES else sample


def time_all(piece: Piece, wrapper: Sequence[str]) -> Iterator[dict[str, float]]:
    while piece.trials:
        command = [*wrapper, sys.executable, "-B", __file__]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            try:
                output, _ = child.communicate(pickle.dumps(piece))
            except BaseException:
                child.terminate()  # Not a kill: it has mounts to undo.
                child.wait()
                raise
        if child.returncode != 0 or not output:
            raise Failure("a timed run failed")
        samples = pickle.loads(output)
        yield from samples
        piece = replace(piece, trials=piece.trials[len(samples) :])


def serve_piece() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    piece = pickle.load(sys.stdin.buffer)
    deadline = time.monotonic() + PIECE_SECONDS
    samples = []
    try:
        for trial in piece.trials:
            samples.append(time_one(trial, piece))
            if time.monotonic() > deadline:
                break
    except (Failure, Unavailable) as error:
        sys.exit(f"experiment: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    pickle.dump(samples, sys.stdout.buffer)


if __name__ == "__main__":
    serve_piece()
