"""The tables of bench/loader/run. In each, the contestants take turns in shuffled rounds."""

import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

Command = Sequence[str | Path]

RIPGREP = ("rg", "--no-config", "-uuu", "-j96", "-F", "absent")
READERS = {
    "rg -uuu -j 96": RIPGREP,
    "ringfeed cat": ("ringfeed", "cat"),
    "ringfeed cat -j 96": ("ringfeed", "cat", "-j96"),
    "ringfeed cat -j 96 --unordered": ("ringfeed", "cat", "-j96", "--unordered"),
}
SLOW_FILE_BYTES = 2000
# Directories, files in each, and other settings of slowfs.
MOUNTS = {
    "Slow opens": (128, 128, "list_us=0"),
    "Slow listings too": (128, 128, "list_us=5000"),
    "One file a directory": (16384, 1, "list_us=0"),
    "The same, with slow listings": (16384, 1, "list_us=5000"),
    "A server that does 24 opens at once": (128, 128, "capacity=24"),
}
# How to compress, and the decoder alone. gzip's own is slower than ISA-L's, which ringfeed uses.
CODECS = {"zst": ("zstd", "zstd"), "lz4": ("lz4", "lz4"), "gz": ("gzip", "igzip")}


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.3g} ({min(values):.3g}-{max(values):.3g})"


def seconds_of(command: Command) -> float:
    """Some programs do less when they see /dev/null."""
    with open("/dev/zero", "wb") as output:
        started = time.perf_counter()
        status = subprocess.call(command, stdout=output)
        seconds = time.perf_counter() - started
    if status != (1 if command[0] == "rg" else 0):
        sys.exit(f"{command[0]} ended with {status}")
    return seconds


def output_size(command: Command) -> int:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        return int(subprocess.check_output(["wc", "-c"], stdin=child.stdout))


def take_turns(
    names: Sequence[str], rounds: int, run: Callable[[str], float]
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in names}
    shuffler = random.Random(0)
    for _ in range(rounds):
        for name in shuffler.sample(names, len(names)):
            times[name].append(run(name))
    return times


def ratios(times: Sequence[float], others: Sequence[float]) -> str:
    return spread([one / other for one, other in zip(times, others, strict=True)])


@contextmanager
def slow_mount(settings: str, opens: list[tuple[float, float]]) -> Iterator[Path]:
    """Appends the most opens in flight, and their mean."""
    with (
        tempfile.TemporaryDirectory() as name,
        subprocess.Popen(["slowfs", "-o", settings, name], stdout=subprocess.PIPE) as server,
    ):
        while not Path(name).is_mount():
            if server.poll() is not None:
                sys.exit("slowfs could not be mounted")
            time.sleep(0.01)
        try:
            yield Path(name)
        finally:
            subprocess.run(["fusermount3", "-uz", name], check=True)
        most, mean = map(float, server.communicate()[0].split())
        opens.append((most, mean))


def measure_mount(title: str, rounds: int) -> None:
    directories, files, more = MOUNTS[title]
    settings = f"directories={directories},files={files},{more}"
    opens: dict[str, list[tuple[float, float]]] = {name: [] for name in READERS}

    def run(name: str) -> float:
        with slow_mount(settings, opens[name]) as mount:
            return seconds_of([*READERS[name], mount])

    for name in list(READERS)[1:]:
        with slow_mount(settings, []) as mount:
            if output_size([*READERS[name], mount]) != directories * files * SLOW_FILE_BYTES:
                sys.exit(f"{name} did not read every byte")
    times = take_turns(list(READERS), rounds, run)
    for name, own in times.items():
        most, mean = map(statistics.median, zip(*opens[name], strict=True))
        speed = ratios(next(iter(times.values())), own)
        print(f"| {title} | `{name}` | {spread(own)} | {speed} | {most:.0f} | {mean:.0f} |")
        title = ""


def measure_mounts(rounds: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))  # As many systems have it.
    print("| Mount | Command | Seconds | Times ripgrep's speed | Most opens | Mean |")
    print("|---|---|--:|--:|--:|--:|")
    for title in MOUNTS:
        measure_mount(title, rounds)


def measure_tars(corpus: Path, rounds: int, work: Path) -> None:
    tar = work / "corpus.tar"
    subprocess.run(["tar", "--sort=name", "-cf", tar, "-C", corpus, "."], check=True)
    commands: dict[str, Command] = {
        "tar": ["ringfeed", "cat", tar],
        "tar's peer": ["ringfeed", "cat", corpus],
    }
    peers = {"tar": "`ringfeed cat` on the tree"}
    for extension, (compressor, decoder) in CODECS.items():
        name = f"tar.{extension}"
        with (path := work / f"corpus.{name}").open("wb") as output:
            subprocess.run([compressor, "-c", tar], stdout=output, check=True)
        commands[name] = ["ringfeed", "cat", path]
        commands[f"{name}'s peer"] = [decoder, "-q", "-d", "-c", path]
        peers[name] = f"`{decoder} -dc`"
    subprocess.run(["sync", "-f", work], check=True)
    if len({output_size(commands[name]) for name in (*peers, "tar's peer")}) != 1:
        sys.exit("the tars do not hold what the tree does")

    times = take_turns(list(commands), rounds, lambda name: seconds_of(commands[name]))
    print("| Source | Seconds | Peer | Seconds | Times the peer's time |\n|---|--:|---|--:|--:|")
    for name, peer in peers.items():
        ours, theirs = times[name], times[f"{name}'s peer"]
        print(f"| {name} | {spread(ours)} | {peer} | {spread(theirs)} | {ratios(ours, theirs)} |")


def main(what: str, *arguments: str) -> None:
    if what == "mounts":
        measure_mounts(int(arguments[0]) if arguments else 5)
        return
    with tempfile.TemporaryDirectory(dir="/var/tmp") as work:
        measure_tars(Path(arguments[0]), int(arguments[1]) if arguments[1:] else 15, Path(work))


if __name__ == "__main__":
    main(*sys.argv[1:])
