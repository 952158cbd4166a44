"""One experiment: sets each group up on each file system, checks it, and times it."""

import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from checks import check, survey
from measure import EVENTS, Trial, count_syscalls, peak_memory, perf_counts, serial_share
from model import Case, Failure, Group, Row, Table, Unavailable
from sources import Workshop, require
from timing import Piece, time_all
from volumes import Volume

BRIEF_ROUNDS_FACTOR = 20
DAEMON_START_SECONDS = 600


@contextmanager
def daemon(trial: Trial) -> Iterator[None]:
    with subprocess.Popen(trial.expand(trial.case.daemon), stderr=subprocess.DEVNULL) as child:
        try:
            deadline = time.monotonic() + DAEMON_START_SECONDS
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
                while probe.connect_ex(str(trial.socket)) != 0:
                    if child.poll() is not None or time.monotonic() > deadline:
                        raise Failure(f"{trial.case.name}: the daemon did not start")
                    time.sleep(0.02)
            yield
        finally:
            child.terminate()


@dataclass
class Session:
    workshop: Workshop
    rounds: dict[str, int]  # For "warm" and "cold".
    wrapper: Sequence[str]  # Goes around each piece of timing.
    tables: list[Table] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)
            print(f"experiment: {text}", file=sys.stderr)

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as reason:
            self.remark(f"Left out {what}: {reason}.")

    def stock(self, volume: Volume, cases: Sequence[Case]) -> list[Case]:
        """Returns the cases whose programs and sources there are."""
        ready = []
        for case in cases:
            with self.optional(case.name):
                require(case.command[0])
                if case.command[0] == "taskset":
                    require(case.command[3])
                volume.receive(case.source)
                ready.append(case)
        return ready

    def examine(self, trial: Trial) -> Row:
        setup = tuple(self.workshop.wrapper)
        name = trial.case.source
        original = self.workshop.source(name if name.startswith("flat-") else "tree")
        if remark := check(trial, survey(original, setup), setup):
            self.remark(remark)
        row = Row(trial.case)
        if self.rounds["warm"]:
            row.syscalls = count_syscalls(trial, setup)
            if trial.case.evidence == "totals" and not trial.case.profiled:
                row.peak_bytes = peak_memory(trial, setup)
            if trial.case.serial:
                with self.optional("the serial share"):
                    row.serial_share = serial_share(trial, setup)
        return row

    def time(self, group: Group, volume: Volume, cache: str, rows: dict[Trial, Row]) -> None:
        rounds = self.rounds[cache] * (BRIEF_ROUNDS_FACTOR if group.brief else 1)
        if not rows or not rounds:
            return
        table = Table(group.title, volume.file_system, cache, list(rows.values()))
        print(f"experiment: timing {table.heading}", file=sys.stderr)
        # A new order each round, so that no case always inherits the same neighbour's leavings.
        shuffler = random.Random(0)
        order = [trial for _ in range(rounds) for trial in shuffler.sample(list(rows), len(rows))]
        events = [] if group.brief else [event for event in EVENTS if perf_counts(event)]
        piece = Piece(order, events, volume if cache == "cold" else None)
        for trial, sample in zip(order, time_all(piece, self.wrapper), strict=True):
            rows[trial].samples.append(sample)
        self.tables.append(table)

    def run(self, group: Group, volume: Volume) -> None:
        print(f"experiment: checking {group.title}: {volume.file_system}", file=sys.stderr)
        rows: dict[Trial, Row] = {}
        with ExitStack() as stack:
            stack.enter_context(volume.store.mounted())
            cases = self.stock(volume.store, group.cases)
            if volume.store is not volume:
                stack.close()
                stack.enter_context(volume.mounted())
            # A socket's path must be short, and the work directory's may not be.
            sockets = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for number, case in enumerate(cases):
                with self.optional(case.name):
                    source = stack.enter_context(volume.opened(case.source))
                    trial = Trial(case, source, sockets / str(number))
                    if case.daemon:
                        stack.enter_context(daemon(trial))
                    rows[trial] = self.examine(trial)
            self.time(group, volume, "warm", rows)

        cold = {trial: Row(trial.case) for trial in rows if trial.case.cold}
        if volume.can_be_cold:
            self.time(group, volume, "cold", cold)
        elif cold and self.rounds["cold"]:
            self.remark(f"Left out cold runs on {volume.file_system}: they need a loop image.")
