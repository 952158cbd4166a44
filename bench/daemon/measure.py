"""Measures a resident corpus. It edits the corpus: bench/daemon/run gives it a copy."""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROUNDS = 9
SETTLE_SECONDS = 0.5  # The daemon gives replaced content back after it has answered.


def timed(argv: list[str]) -> tuple[float, bytes]:
    """Milliseconds from spawning a process to reaping it, and its output."""
    with tempfile.TemporaryFile() as output, open(os.devnull, "wb") as null:
        actions = [
            (os.POSIX_SPAWN_DUP2, output.fileno(), 1),
            (os.POSIX_SPAWN_DUP2, null.fileno(), 2),
        ]
        environment = {"PATH": os.environ["PATH"]}
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(argv[0], argv, environment, file_actions=actions), 0)
        elapsed = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) not in (0, 1):  # 1: the corpus has lexical errors.
            raise SystemExit(f"failed: {' '.join(argv)}")
        output.seek(0)
        return elapsed * 1000, output.read()


def compare(ours: str, peer: str, pairs: list[tuple[float, float]]) -> None:
    for name, times in zip((ours, peer), zip(*pairs, strict=True), strict=True):
        print(f"{name:34}{statistics.median(times):8.2f} ms ({min(times):.2f} to {max(times):.2f})")
    ratios = [slow / fast for fast, slow in pairs]
    print(
        f"{'  ratio':34}{statistics.median(ratios):8.1f} ({min(ratios):.1f} to {max(ratios):.1f})"
    )


class Bench:
    def __init__(self, build: Path, corpus: Path, home: Path) -> None:
        self.ringfeed = str(build / "ringfeed")
        self.read_all = str(build / "bench/daemon/read_all")
        self.corpus = str(corpus)
        self.home = home
        self.socket = str(home / "socket")
        self.files = sorted(p for p in corpus.rglob("*") if p.is_file() and not p.is_symlink())
        self.dice = random.Random(1)

        start = time.perf_counter()
        argv = [self.ringfeed, "serve", "--socket", self.socket, "--watch", self.corpus]
        self.daemon = subprocess.Popen(argv, stderr=subprocess.PIPE, text=True)
        assert self.daemon.stderr
        if not any("listening on" in line for line in self.daemon.stderr):
            raise SystemExit("the daemon did not start")
        print(f"{len(self.files)} files, loaded in {time.perf_counter() - start:.2f} s")

    def client(self) -> list[str]:
        return [self.read_all, "daemon", self.socket, self.corpus]

    def fresh_client(self) -> None:
        time.sleep(10 * SETTLE_SECONDS)  # And it asks for huge pages once it is idle.
        listing = self.home / "list"
        listing.write_bytes(b"".join(bytes(path) + b"\0" for path in self.files))
        pairs = []
        for _ in range(ROUNDS + 1):
            (ours, our_sum), (peer, peer_sum) = map(
                timed, (self.client(), [self.read_all, "loop", str(listing)])
            )
            if our_sum != peer_sum:
                raise SystemExit("the client and the loop read different bytes")
            pairs.append((ours, peer))
        compare("a fresh client reads every byte", "open, fstat, read, close", pairs[1:])

    def syscalls(self) -> None:
        def count(*target: str) -> int:
            argv = ["perf", "stat", "-x,", "-e", "raw_syscalls:sys_enter", *target, "--"]
            result = subprocess.run([*argv, *self.client()], capture_output=True, check=True)
            return int(result.stderr.split(b",")[0])

        if not shutil.which("perf") or os.geteuid() != 0:
            print("syscalls: left out, since they need perf and root")
            return
        client, daemon = count(), count("-p", str(self.daemon.pid))
        print(f"syscalls: {client} in the client, {daemon} in the daemon, {client + daemon} in all")

    def edit(self, path: Path) -> None:
        with path.open("ab") as file:
            file.write(b"\n// An edit.\n")

    def since(self) -> None:
        lex = [self.ringfeed, "lex", "--json", self.corpus]
        cursor = json.loads(timed([*lex, "--socket", self.socket])[1])["cursor"]
        dart_files = [path for path in self.files if path.suffix == ".dart"]
        pairs, resident = [], []
        for _ in range(ROUNDS):
            resident.append(timed([*lex, "--socket", self.socket])[0])
            peer, _ = timed(lex)
            self.edit(self.dice.choice(dart_files))
            ours, output = timed([*lex, "--socket", self.socket, "--since", cursor])
            totals = json.loads(output)
            if totals["files"] != 1:
                raise SystemExit("--since did not give the one edited file")
            cursor = totals["cursor"]
            pairs.append((ours, peer))
        compare("lex --since, after one edit", "lex on the warm tree", pairs)
        print(f"{'lex on the whole resident tree':34}{statistics.median(resident):8.2f} ms")

    def held(self) -> float:
        """The daemon's private memory and all of its memfds, over the corpus's bytes."""
        timed([self.ringfeed, "ls", "--socket", self.socket, self.corpus])
        time.sleep(SETTLE_SECONDS)
        _, output = timed([self.ringfeed, "status", "--json", "--socket", self.socket])
        process = Path(f"/proc/{self.daemon.pid}")
        size = int((process / "status").read_text().split("RssAnon:")[1].split()[0]) * 1024
        for fd in (process / "fd").iterdir():
            if "memfd:" in os.path.realpath(fd):
                size += fd.stat().st_blocks * 512
        return size / int(json.loads(output)["trees"][0]["bytes"])

    def memory(self) -> None:
        ratios = [self.held()]
        for _ in range(50):
            for path in self.dice.sample(self.files, max(1, len(self.files) // 50)):
                self.edit(path)
            ratios.append(self.held())
        print(f"memory over corpus: {ratios[0]:.3f} at first, at most {max(ratios):.3f}", end=" ")
        print(f"in 50 rounds that each edit 2% of the files, {ratios[-1]:.3f} after them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build directory with the benchmarks")
    parser.add_argument("corpus", type=Path, help="a tree that may be changed")
    parts = ["fresh_client", "syscalls", "since", "memory", "fresh_client"]
    parser.add_argument("--only", action="append", choices=set(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(arguments.build.resolve(), arguments.corpus.resolve(), Path(home))
        try:
            for part in arguments.only or parts:
                getattr(bench, part)()
        finally:
            bench.daemon.terminate()
            bench.daemon.wait()


if __name__ == "__main__":
    main()
