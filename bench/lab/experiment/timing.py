"""Times a list of runs, in pieces. Each piece is a process of its own, so that a wrapper (a lock
on a shared machine, say) can go around it."""

import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from interrupt import unwind_at_end_of_input, unwind_on_signals
from measure import Trial, measure, probe
from model import Failure, Sample, Unavailable
from volumes import Volume

PIECE_SECONDS = 20
PROBE_EVERY_SECONDS = 1
# A sample of a command that takes milliseconds is the median of so many runs, or of so long.
BRIEF_RUNS, BRIEF_SECONDS = 20, 0.2
# A warm run that read more than this from the disk was not warm, and is run again.
WARM_DISK_BYTES = 2**20
WASTED = "wasted_seconds"  # In a sample: what such runs took.
# At Ctrl-C, a Python that is still starting would print a traceback. `nice` only runs the program,
# whose path `env` would take for a variable if it had a "=" in it.
WITH_CTRL_C_BLOCKED = ("/usr/bin/env", "--block-signal=INT", "/usr/bin/nice", "-n0")


@dataclass(frozen=True)
class Turn:
    """What gives one row its sample for one round."""

    trial: Trial
    events: Sequence[str]
    cold_volume: Volume | None
    is_brief: bool
    opens_round: bool


@contextmanager
def cooled(trial: Trial, volume: Volume | None) -> Iterator[Trial]:
    """The trial on a fresh mount of the volume, if there is one."""
    if not volume:
        yield trial
        return
    with volume.mounted(), volume.opened(trial.case.source) as source:
        yield replace(trial, source=source)


def time_once(turn: Turn) -> Sample:
    with cooled(turn.trial, turn.cold_volume) as trial:
        sample = measure(trial, turn.events)
        is_right = turn.cold_volume or sample["disk_bytes"] <= WARM_DISK_BYTES
        if is_right:
            return sample
        return measure(trial, turn.events) | {WASTED: sample["seconds"]}


def time_turn(turn: Turn) -> Sample:
    deadline = time.monotonic() + BRIEF_SECONDS
    runs = [time_once(turn)]
    while turn.is_brief and len(runs) < BRIEF_RUNS and time.monotonic() < deadline:
        runs.append(time_once(turn))
    wasted = sum(run.pop(WASTED, 0) for run in runs)
    medians = {metric: statistics.median(run[metric] for run in runs) for metric in runs[0]}
    return medians | {WASTED: wasted}


def run_piece(turns: Sequence[Turn], wrapper: Sequence[str]) -> list[tuple[Sample, float]]:
    command = [*wrapper, *WITH_CTRL_C_BLOCKED, sys.executable, "-B", __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(pickle.dumps(turns))
                child.stdin.flush()
            output = child.stdout.read()
        except BaseException:
            child.terminate()  # A wrapper may still be waiting for its lock.
            raise
        finally:
            # A wrapper need not pass a signal on, so the piece also stops at the end of its input.
            # Its output ends once it has undone its mounts.
            with suppress(BrokenPipeError):
                child.stdin.close()
            child.stdout.read()
    if child.returncode != 0 or not output:
        raise Failure("a timed run failed")
    results: list[tuple[Sample, float]] = pickle.loads(output)
    return results


def time_all(turns: Sequence[Turn], wrapper: Sequence[str]) -> Iterator[tuple[Sample, float]]:
    """Yields each turn's sample, and the seconds that the turn took in all."""
    while turns:
        results = run_piece(turns, wrapper)
        yield from results
        turns = turns[len(results) :]


def time_piece(turns: Sequence[Turn]) -> Iterator[tuple[Sample, float]]:
    started = probed = time.monotonic()
    for turn in turns:
        began = time.monotonic()
        noise: Sample = {}
        if turn.opens_round or began - probed >= PROBE_EVERY_SECONDS:
            noise, probed = probe(), began
        try:
            yield time_turn(turn) | noise, time.monotonic() - began
        except Unavailable as reason:
            raise Failure(f"{turn.trial.case.name}: {reason}") from None
        if time.monotonic() - started > PIECE_SECONDS:
            return


def serve_piece() -> None:
    try:
        unwind_on_signals()
        turns = pickle.load(sys.stdin.buffer)
        unwind_at_end_of_input()
        pickle.dump(list(time_piece(turns)), sys.stdout.buffer)
    except Failure as error:
        sys.exit(f"experiment: {error}")
    except (KeyboardInterrupt, EOFError, pickle.UnpicklingError):
        sys.exit(130)


if __name__ == "__main__":
    serve_piece()
