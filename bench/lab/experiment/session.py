"""One experiment: sets each group up on each file system, checks it, and times it."""

import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import counters
import rounds
from cases import CORES
from checks import check, survey, work_of
from header import printable
from measure import Trial, count_apart, peak_memory, serial_share
from model import Case, Group, Row, Table, Unavailable
from servers import daemon
from sources import Workshop, require
from summary import ROUNDS_FOR_INTERVAL
from timing import WASTED, Turn, cooled, time_all
from volumes import Volume

WARM_SHARE = 0.6  # Of a file system's budget, if cold rounds follow.


def say(text: str) -> None:
    print(f"experiment: {printable(text)}", file=sys.stderr)


@dataclass(frozen=True)
class Effort:
    rounds: dict[str, int | None]  # For "warm" and "cold". None leaves it to the next two.
    precision: float
    wrapper: Sequence[str]  # Goes around each piece of timing.


@dataclass
class Contest(rounds.Progress):
    """A table that is being filled."""

    trials: list[Trial] = field(default_factory=list)  # One for each row.
    is_brief: bool = False


@dataclass
class Session:
    workshop: Workshop
    effort: Effort
    contests: list[Contest] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    shuffler: random.Random = field(default_factory=lambda: random.Random(0))

    @property
    def tables(self) -> list[Table]:
        return [contest.table for contest in self.contests if contest.table.rounds]

    @property
    def spent(self) -> float:
        return sum(contest.spent for contest in self.contests)

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)
            say(text)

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
                require(case.program)
                volume.receive(case.source)
                ready.append(case)
        return ready

    def count(self, row: Row, trial: Trial, cold_volume: Volume | None) -> None:
        """Cold rounds count their own system calls, but for a profiled row."""
        counts_calls = not cold_volume or trial.case.unprofiled
        for events in (counters.call_events() if counts_calls else [], counters.hardware_events()):
            if events:
                with cooled(trial, cold_volume) as own:
                    row.counts |= count_apart(own, events, self.workshop.wrapper)
        row.calls = counters.calls_by_name(row.counts)

    def examine(self, trial: Trial) -> Row:
        setup = tuple(self.workshop.wrapper)
        contents = survey(self.workshop.original(trial.case.source), setup)
        if remark := check(trial, contents, setup):
            self.remark(remark)
        row = Row(trial.case, work_of(trial, contents)[0])
        if self.effort.rounds["warm"] != 0:
            self.count(row, trial, None)
            if trial.case.reports_memory:
                with self.optional("peak memory"):
                    row.peak_bytes = peak_memory(trial, setup)
            if trial.case.serial:
                with self.optional("the serial share"):
                    row.serial_share = serial_share(trial, setup)
        return row

    def set_up(self, groups: Sequence[Group], volume: Volume, stack: ExitStack) -> list[Contest]:
        """Leaves the volume mounted, with the sources opened and the daemons running."""
        stack.enter_context(volume.store.mounted())
        say(f"preparing the sources: {volume.file_system}")
        stocked = [self.stock(volume.store, group.cases) for group in groups]
        if volume.store is not volume:
            stack.close()
            stack.enter_context(volume.mounted())
        # A socket's path must be short, and the work directory's may not be.
        sockets = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sources: dict[str, Path] = {}
        contests: list[Contest] = []
        for group, cases in zip(groups, stocked, strict=True):
            say(f"checking {group.title}: {volume.file_system}")
            contest = Contest(
                Table(group.title, volume.file_system, "warm", [], CORES), is_brief=group.brief
            )
            for number, case in enumerate(cases):
                with self.optional(case.name):
                    if case.source not in sources:
                        sources[case.source] = stack.enter_context(volume.opened(case.source))
                    trial = Trial(case, sources[case.source], sockets / f"{len(contests)}.{number}")
                    if case.daemon:
                        stack.enter_context(daemon(trial.expand(case.daemon), trial.socket))
                    contest.table.rows.append(self.examine(trial))
                    contest.trials.append(trial)
            contests.append(contest)
        return [contest for contest in contests if contest.trials]

    def time_round(self, contests: Sequence[Contest], cold_volume: Volume | None) -> None:
        timed = [event for event in counters.TIMED if counters.can_count(event)]
        uncounted = [event for event in timed if event != counters.SYSCALLS]
        places, turns = [], []
        for contest in contests:
            # A new order each round, so that no case always inherits the same neighbour's leavings.
            order = self.shuffler.sample(range(len(contest.trials)), len(contest.trials))
            for index in order:
                trial = contest.trials[index]
                # Counting slows each system call, which only a cold run is long enough to hide.
                events = timed if cold_volume and not trial.case.unprofiled else uncounted
                events = [] if contest.is_brief else events
                places.append((contest, index))
                turns.append(Turn(trial, events, cold_volume, contest.is_brief, index == order[0]))
        # A table takes a round whole or not at all, so that an interrupt leaves its rows in step.
        samples = {}
        results = time_all(turns, self.effort.wrapper)
        for (contest, index), (sample, seconds) in zip(places, results, strict=True):
            contest.spent += seconds
            contest.wasted += sample.pop(WASTED)
            samples[index] = sample
            if len(samples) == len(contest.trials):
                for number, row in enumerate(contest.table.rows):
                    row.samples.append(samples.pop(number))

    def time(self, contests: Sequence[Contest], cold_volume: Volume | None, budget: float) -> None:
        cache = "cold" if cold_volume else "warm"
        fixed = self.effort.rounds[cache]
        self.contests += contests
        for number in range(1, 1 + (rounds.MOST_ROUNDS if fixed is None else fixed)):
            chosen = (
                rounds.choose(contests, self.effort.precision, budget)
                if fixed is None
                else contests
            )
            if not chosen:
                break
            if sys.stderr.isatty() or number == 1 or number % 10 == 0:
                spent = sum(contest.spent for contest in contests)
                end = (
                    f"{spent:.0f} of at most {budget:.0f} s spent"
                    if fixed is None
                    else f"of {fixed}"
                )
                say(f"timing {cache} round {number}, {end}")
            self.time_round(chosen, cold_volume)
            if fixed is None and number == 1:
                parts = headline_parts(contests, budget)
                contests = [*contests, *parts]
                self.contests += parts
        short = [c for c in contests if fixed is None and c.table.rounds < ROUNDS_FOR_INTERVAL]
        if short:
            self.remark(
                f"Left out the intervals of {len(short)} of {len(contests)} {cache} tables: they"
                f" would take another {sum(c.need for c in short):,.0f} s. Raise --budget, or"
                " choose fewer rows."
            )

    def run(self, groups: Sequence[Group], volume: Volume, budget: float) -> None:
        end = self.spent + budget
        wants_cold = self.effort.rounds["cold"] != 0
        with ExitStack() as stack:
            warm = self.set_up(groups, volume, stack)
            cold = [contest for contest in map(cold_part, warm) if contest.trials and wants_cold]
            if cold and not volume.can_be_cold:
                need = "a loop image of ext4 or xfs" + ", and so root" * (os.geteuid() != 0)
                self.remark(f"Left out cold runs on {volume.file_system}: they need {need}.")
                cold = []
            self.time(warm, None, budget * (WARM_SHARE if cold else 1))
        for contest in cold:
            for row, trial in zip(contest.table.rows, contest.trials, strict=True):
                self.count(row, trial, volume)
        self.time(cold, volume, end - self.spent)


def part_of(contest: Contest, keeps: Callable[[Case], bool], title: str, cache: str) -> Contest:
    """Some of its rows, with no rounds yet."""
    rows = [Row(row.case, row.files) for row in contest.table.rows if keeps(row.case)]
    trials = [trial for trial in contest.trials if keeps(trial.case)]
    return Contest(replace(contest.table, title=title, cache=cache, rows=rows), trials=trials)


def cold_part(warm: Contest) -> Contest:
    return part_of(warm, lambda case: case.cold, warm.table.title, "cold")


def headline_parts(contests: Sequence[Contest], budget: float) -> list[Contest]:
    """The headline rows of a table that is too dear for an interval become a table of their own."""
    left = budget - sum(contest.spent for contest in contests)
    return [
        part_of(
            contest,
            lambda case: case.headline,
            f"{contest.table.title}, headline rows",
            contest.table.cache,
        )
        for contest in contests
        if contest.need > left > 0
        and 1 < sum(t.case.headline for t in contest.trials) < len(contest.trials)
    ]
