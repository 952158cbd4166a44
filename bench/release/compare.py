"""Times two builds of the command on the same jobs, in turns. bench/release/run starts it."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from volumes import MKFS, mount_image


def seconds_of(*command: str | Path) -> float:
    started = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    elapsed = time.perf_counter() - started
    if result.returncode not in (0, 1):  # 1 stands for lexical errors.
        raise SystemExit(f"{command} ended with status {result.returncode}")
    return elapsed


def compare(name: str, rounds: int, time_build: Callable[[int], float]) -> None:
    """Build 0 is the release. Each goes first in every other round, after one uncounted."""
    times: tuple[list[float], list[float]] = ([], [])
    for number in range(rounds + 1):
        for build in (number % 2, 1 - number % 2):
            times[build].append(time_build(build))
    old, new = (seconds[1:] for seconds in times)
    low, middle, high = statistics.quantiles(n / o for o, n in zip(old, new, strict=True))
    medians = f"{statistics.median(old):.4f} | {statistics.median(new):.4f}"
    print(f"| {name} | {rounds} | {medians} | {middle:.3f} ({low:.3f}-{high:.3f}) |", flush=True)


@contextmanager
def watching(command: Path, socket: Path, corpus: Path) -> Iterator[None]:
    arguments: list[str | Path] = [command, "serve", "--socket", socket, "--watch", corpus]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as daemon:
        try:
            if not any(b"listening on" in line for line in daemon.stderr or ()):
                raise SystemExit(f"{command} did not start a daemon")
            yield
        finally:
            daemon.terminate()


def compare_warm(builds: Sequence[Path], corpus: Path, rounds: int) -> None:
    def job(*arguments: str) -> Callable[[int], float]:
        return lambda build: seconds_of(builds[build], *arguments, corpus)

    compare("Load, warm", rounds, job("cat"))
    compare("List with sizes, as JSON", rounds, job("ls", "-l", "--json"))
    compare("`lex`", rounds, job("lex"))
    compare("`lex -j 1`", rounds, job("lex", "-j", "1"))
    compare("`lex --tokens`", max(2, rounds // 4), job("lex", "--tokens"))


def compare_resident(builds: Sequence[Path], corpus: Path, rounds: int, scratch: Path) -> None:
    sockets = [scratch / f"socket-{build}" for build in range(2)]

    def job(name: str) -> Callable[[int], float]:
        return lambda build: seconds_of(builds[build], name, "--socket", sockets[build], corpus)

    with ExitStack() as stack:
        for command, socket in zip(builds, sockets, strict=True):
            stack.enter_context(watching(command, socket, corpus))
        compare("Resident `cat`", rounds, job("cat"))
        compare("Resident `lex`", rounds, job("lex"))


def compare_cold(builds: Sequence[Path], corpus: Path, rounds: int, scratch: Path) -> None:
    if os.geteuid() != 0:
        print("The cold runs are left out: mounting needs root.")
        return
    image = scratch / "image"
    used = int(subprocess.check_output(["du", "-sB1", corpus]).split()[0])
    with image.open("wb") as file:
        file.truncate(4 * used + 2**29)
    subprocess.run([*MKFS["ext4"], "-d", corpus, image], check=True)

    def job(build: int) -> float:
        with mount_image(image, scratch / "mount", "ro") as point:
            return seconds_of(builds[build], "cat", point)

    compare("Load, cold", rounds, job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs=2, type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rounds", nargs="?", type=int, default=40)
    options = parser.parse_args()
    os.environ.pop("RINGFEED_SOCKET", None)
    print("| Job | Rounds | Release, s | Today, s | Today / release (quartiles) |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as scratch:
        compare_warm(options.builds, options.corpus, options.rounds)
        compare_resident(options.builds, options.corpus, options.rounds, Path(scratch))
        compare_cold(options.builds, options.corpus, max(2, options.rounds // 2), Path(scratch))


if __name__ == "__main__":
    main()
