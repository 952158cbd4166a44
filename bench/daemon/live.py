"""Measures a live daemon. It edits the corpus: bench/daemon/run gives it a copy."""

import argparse
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import ROUNDS, compare, timed
from volumes import MKFS, mount_image

CHECKOUT_FILES = 5000
LONE_WRITES = 40


def in_turns(ours: Callable[[], float], peer: Callable[[], float]) -> list[tuple[float, float]]:
    """Each goes first in every other round, after one round that is not counted."""
    pairs = []
    for number in range(ROUNDS + 1):
        times = {job: job() for job in ((ours, peer) if number % 2 else (peer, ours))}
        pairs.append((times[ours], times[peer]))
    return pairs[1:]


class LiveBench:
    def __init__(self, ringfeed: str, released: str, corpus: Path, home: Path) -> None:
        self.ringfeed, self.released = ringfeed, released
        self.corpus, self.home = corpus, home
        self.socket = home / "socket"
        self.files = sorted(path for path in corpus.rglob("*") if path.is_file())
        self.dice = random.Random(1)

    @contextmanager
    def serving(self, command: str, tree: Path, *prefix: str) -> Iterator[None]:
        """It takes clients at once, and need not have loaded anything yet."""
        argv = [*prefix, command, "serve", "--socket", str(self.socket), "--watch", str(tree)]
        with subprocess.Popen(argv, stderr=subprocess.DEVNULL, start_new_session=True) as daemon:
            try:
                while not self.socket.exists():
                    if daemon.poll() is not None:
                        raise SystemExit(f"{command} did not start a daemon")
                    time.sleep(0.001)
                yield
            finally:
                os.killpg(daemon.pid, signal.SIGINT)
        while self.socket.exists():
            time.sleep(0.001)

    def client(self, *arguments: str | Path) -> list[str]:
        return [self.ringfeed, *map(str, arguments), "--socket", str(self.socket)]

    def first_read(self, command: str, tree: Path, *prefix: str) -> float:
        start = time.perf_counter()
        with self.serving(command, tree, *prefix):
            argv = [command, "cat", "--socket", str(self.socket), str(tree)]
            subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
            return (time.perf_counter() - start) * 1000

    def compare_starts(self, name: str, start: Callable[[str], float]) -> None:
        pairs = in_turns(lambda: start(self.ringfeed), lambda: start(self.released))
        compare(f"start and first read, {name}", "the released daemon", pairs)

    def warm(self) -> None:
        def start(command: str) -> float:
            subprocess.run([command, "cat", self.corpus], stdout=subprocess.DEVNULL, check=True)
            return self.first_read(command, self.corpus)

        self.compare_starts("warm", start)

    def cold(self) -> None:
        if os.geteuid() != 0:
            print("cold: left out, since mounting needs root")
            return
        image = self.home / "image"
        with image.open("wb") as file:
            file.truncate(4 * sum(path.stat().st_size for path in self.files) + 2**29)
        subprocess.run([*MKFS["ext4"], "-d", self.corpus, image], check=True)

        def start(command: str) -> float:
            with mount_image(image, self.home / "mount", "ro") as point:
                return self.first_read(command, point)

        self.compare_starts("cold", start)
        image.unlink()

    def syscalls(self) -> None:
        if not shutil.which("perf") or os.geteuid() != 0:
            print("syscalls: left out, since they need perf and root")
            return
        counts = self.home / "counts"
        events = "raw_syscalls:sys_enter,syscalls:sys_enter_inotify_add_watch"

        def count(command: str) -> int:
            self.first_read(
                command, self.corpus, "perf", "stat", "-x,", "-e", events, f"-o{counts}"
            )
            lines = [line for line in counts.read_text().splitlines() if "sys_enter" in line]
            calls, watches = (int(line.split(",")[0]) for line in lines)
            return calls - watches

        pairs = [(count(self.ringfeed), count(self.released)) for _ in range(3)]
        for ours, peer in pairs:
            print(f"syscalls but for watches: {ours}, released {peer}, ratio {ours / peer:.3f}")

    def edit(self) -> None:
        with self.dice.choice(self.files).open("ab") as file:
            file.write(b"\n// An edit.\n")

    def count(self) -> None:
        tokei = shutil.which("tokei")
        if not tokei:
            raise SystemExit("tokei is not on the PATH")

        def ours(edits: bool) -> float:
            if edits:
                self.edit()
            elapsed, output = timed(self.client("count", self.corpus))
            if output != timed([self.ringfeed, "count", str(self.corpus)])[1]:
                raise SystemExit("count gave another answer through the daemon")
            return elapsed

        def peer() -> float:
            return timed([tokei, str(self.corpus)])[0]

        with self.serving(self.ringfeed, self.corpus):
            compare("a second count", "tokei", in_turns(lambda: ours(False), peer))
            compare("count after one edit", "tokei", in_turns(lambda: ours(True), peer))
            status = json.loads(timed(self.client("status", "--json"))[1])
            print(f"cache: {status['cache_bytes']} bytes")

    def waiter(self, *flags: str) -> subprocess.Popen[bytes]:
        flags = ("--wait", "--cursor-file", str(self.home / "cursor"), *flags)
        return subprocess.Popen(self.client("ls", *flags, self.corpus), stdout=subprocess.PIPE)

    def wait(self) -> None:
        times = []
        with self.serving(self.ringfeed, self.corpus):
            (self.home / "cursor").unlink(missing_ok=True)
            self.waiter().communicate()
            for _ in range(LONE_WRITES):
                waiter = self.waiter()
                time.sleep(0.2)
                start = time.perf_counter()
                self.edit()
                if waiter.communicate()[0].count(b"\n") != 1:
                    raise SystemExit("--wait did not give the one edited file")
                times.append((time.perf_counter() - start) * 1000)
        spread = f"{statistics.median(times):.1f} ms ({min(times):.1f} to {max(times):.1f})"
        print(f"from a lone write until ls --wait has exited: {spread}")

    def git(self, *arguments: str) -> list[str]:
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        places = ["--git-dir", str(self.home / "git"), "--work-tree", str(self.corpus)]
        return ["git", *settings, "-c", "gc.auto=0", *places, *arguments]

    def make_branches(self) -> int:
        files = self.dice.sample(self.files, min(CHECKOUT_FILES, len(self.files)))
        names = b"\0".join(map(bytes, files))
        subprocess.run(self.git("init", "-q"), check=True)
        for branch in "first", "second":
            for path in files:
                with path.open("a") as file:
                    file.write(f"// {branch}\n")
            add = self.git("add", "-f", "--pathspec-from-file=-", "--pathspec-file-nul")
            subprocess.run(self.git("checkout", "-qb", branch), check=True)
            subprocess.run(add, input=names, check=True)
            subprocess.run(self.git("commit", "-qm", branch), check=True)
        return len(files)

    def checkout(self) -> None:
        count = self.make_branches()
        answers = []
        with self.serving(self.ringfeed, self.corpus):
            (self.home / "cursor").unlink(missing_ok=True)
            self.waiter().communicate()
            for number in range(ROUNDS):
                seen: set[bytes] = set()
                answers.append(0)
                with subprocess.Popen(self.git("checkout", "-q", ("first", "second")[number % 2])):
                    while len(seen) < count:
                        seen.update(self.waiter().communicate()[0].splitlines())
                        answers[-1] += 1
                late = self.client("ls", "--cursor-file", self.home / "cursor", self.corpus)
                answers[-1] += bool(timed(late)[1])
        print(f"answers for a git checkout of {count} files: {answers}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ringfeed")
    parser.add_argument("released", help="the command of the last release")
    parser.add_argument("corpus", type=Path, help="a tree that may be changed")
    parts = ["warm", "cold", "syscalls", "count", "wait", "checkout"]
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    os.environ.pop("RINGFEED_SOCKET", None)
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as home:
        corpus = arguments.corpus.resolve()
        bench = LiveBench(arguments.ringfeed, arguments.released, corpus, Path(home))
        for part in arguments.only or parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
