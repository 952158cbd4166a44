"""Every strategy and peer, by suite."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from model import Case, Evidence, Group, Kind

ROOT = Path(__file__).resolve().parents[3]
RINGFEED = os.path.abspath(os.environ.get("RINGFEED", "build/ringfeed"))
LAB = str(Path(RINGFEED).with_name("ringfeed-lab"))
SERIAL_TIME = str(Path(RINGFEED).with_name("libserial-time.so"))
SLOWFS = str(Path(RINGFEED).with_name("slowfs"))
PEERS_PYTHON = os.path.abspath(os.environ.get("RINGFEED_TOOLS", ".") + "/dataset-peers/bin/python")
DART_SCAN = os.path.abspath(os.environ.get("RINGFEED_ORACLE", ".") + "/dart-scan")

CPUS = sorted(os.sched_getaffinity(0))
CORES = len(CPUS)
# A disk rewards more threads than there are cores.
THREAD_COUNTS = (CORES, 4 * CORES, 16 * CORES)

# Text that no file holds, so that a search only reads.
NEEDLE = "\x7fabsent\x7f"
CONTAINERS = ("tar", "tar.gz", "tar.lz4", "tar.zst", "zip", "sqlar")
LISTING_SIZES = (10, 100, 1_000, 10_000)
LONG_LISTING = "%M %s %TY-%Tm-%Td %TH:%TM %p\\n"
# The extensions of the languages that have a lexer.
LEXED = "c,h,cc,cpp,cxx,hh,hpp,hxx,java,go,rs,py,pyi,js,mjs,cjs,jsx,ts,mts,cts,tsx,dart"
DATASET_FLAGS = ("--text-only", "--dedup=near", "--columns=default,text", "-o", "OUTPUT.jsonl.zst")
DATASET_JOB = (RINGFEED, "ingest", *DATASET_FLAGS, "SOURCE")
SLOW_OPEN_MS = 2
SLOW_THREADS = 96


def lab(name: str, words: str, source: str = "tree", cold: bool = True) -> Case:
    strategy, *settings = words.split()
    kind: Kind = "ringfeed" if strategy == "feed" else "strategy"
    command = (LAB, strategy, "SOURCE", *settings)
    return Case(name, kind, command, "digest", (*command, "digest=yes"), source, cold=cold)


def shell(script: str) -> tuple[str, ...]:
    return ("bash", "-o", "pipefail", "-c", script, "bash", "SOURCE", LAB)


def search(name: str, options: str, count: str, evidence: Evidence = "lines") -> Case:
    command = (*options.split(), "-F", NEEDLE, "SOURCE")
    return Case(name, "peer", command, evidence, (*command, *count.split()), statuses=(0, 1))


PLAIN = lab("open, fstat, read, close", "plain")


def bare_strategies() -> list[Case]:
    def threaded(name: str, words: str, threads: int = CORES, cold: bool = True) -> Case:
        return lab(f"{name}, -j{threads}", f"{words} threads={threads}", cold=cold)

    apart = "own-credentials=yes own-descriptors=yes"
    phased = "uring submit=phased order=name"
    # Where two strategies differ only in processor time, a cold run would tell nothing new.
    return [
        PLAIN,
        lab("readdir, lstat, stdio", "stdio", cold=False),
        threaded("openat, read, close", "raw", 1, cold=False),
        *(threaded("openat, read, close", "raw", n) for n in THREAD_COUNTS if n > 1),
        threaded("openat, inode order", "raw order=inode", 16 * CORES),
        threaded("openat, own fd table and credentials", f"raw {apart}", cold=False),
        threaded("mmap", "mmap", cold=False),
        threaded("fadvise ahead", "advised depth=64 order=name", 4 * CORES),
        threaded("files left unclosed", "unclosed", cold=False),
        threaded("unclosed, wrapper process", "unclosed exit=wrapped", cold=False),
        *([threaded("io_uring linked, depth 32", "uring", 1, cold=False)] if CORES > 1 else []),
        threaded("io_uring linked, depth 8", "uring depth=8", cold=False),
        threaded("io_uring linked, depth 32", "uring", cold=False),
        threaded("io_uring linked, depth 128", "uring depth=128"),
        threaded("io_uring linked, SQPOLL", "uring sqpoll=yes", max(1, CORES // 2), cold=False),
        threaded("io_uring unlinked, depth 32", phased),
        threaded("io_uring unlinked, depth 128", f"{phased} depth=128"),
        threaded("io_uring unlinked, depth 128", f"{phased} depth=128", 4 * CORES),
        threaded("io_uring unlinked, plain descriptors", f"{phased} direct=no", cold=False),
        threaded("io_uring unlinked, no clean-up", f"{phased} exit=abrupt", cold=False),
        threaded("io_uring for reads only", "uring submit=reads order=name depth=128", 4 * CORES),
    ]


def peers() -> list[Case]:
    cases = [
        search("ripgrep, defaults", "rg --no-config", "-c --include-zero", "some lines"),
        Case(
            "tar -c",
            "peer",
            # tar does not read the files at all for /dev/null.
            ("tar", "--hard-dereference", "-cf", "/dev/zero", "-C", "SOURCE", "."),
            "digest",
            shell('tar --hard-dereference -cf - -C "$1" . | "$2" archive /dev/stdin digest=yes'),
        ),
    ]
    for n in THREAD_COUNTS:
        cat = shell(f'find "$1" -type f -print0 | xargs -0 -P {n} -n 512 cat')
        cases += [
            Case(f"find | xargs cat, -j{n}", "peer", cat, "bytes"),
            search(f"ripgrep -uuu, -j{n}", f"rg --no-config -uuu -j{n}", "-c --include-zero"),
            search(f"ugrep, -j{n}", f"ugrep -r -p -U --hidden -J{n}", "-c"),
        ]
    return cases


def tree() -> list[Group]:
    ours = [
        lab("ringfeed", "feed"),
        lab("ringfeed --engine uring", "feed engine=uring"),
        lab("ringfeed --engine threads", "feed engine=threads"),
    ]
    headline = {
        PLAIN.name,
        f"openat, read, close, -j{CORES}",
        f"io_uring unlinked, depth 32, -j{CORES}",
        "ringfeed",
        f"find | xargs cat, -j{CORES}",
        f"ripgrep -uuu, -j{CORES}",
    }
    cases = bare_strategies() + ours + peers()
    return [Group("Loading the tree", [replace(c, headline=c.name in headline) for c in cases])]


def formats() -> list[Group]:
    serve = (RINGFEED, "serve", "--socket", "SOCKET")
    client = "feed socket=SOCKET"
    cases = [
        lab("ringfeed, tree", "feed"),
        *(lab(f"libarchive, {name}", "archive", name) for name in CONTAINERS if name != "sqlar"),
        lab("SQLite, sqlar", "sqlite", "sqlar"),
        lab("git cat-file", "git", "git"),
        lab(f"mounted SquashFS, -j{CORES}", f"raw order=name threads={CORES}", "squashfs"),
        *(lab(f"ringfeed, {name}", "feed", name) for name in (*CONTAINERS, "pack")),
        replace(lab("ringfeed, daemon", client, cold=False), daemon=serve),
        replace(
            lab("ringfeed, resident daemon", client, cold=False),
            daemon=(*serve, "--watch", "SOURCE"),
        ),
    ]
    return [Group("Loading other forms", cases)]


def lexing(name: str, *command: str, source: str = "tree", cold: bool = False) -> Case:
    command = (*command, "--language=auto", f"--ext={LEXED}", "--json", "SOURCE")
    return Case(name, "ringfeed", command, "totals", source=source, cold=cold, statuses=(0, 1))


def lexing_dart(name: str, *command: str, source: str = "tree") -> Case:
    case = lexing(name, source=source)
    return replace(case, command=(*command, "--json", "SOURCE"), evidence="dart totals")


def stages() -> list[Group]:
    plain = lexing("lex, tree, unprofiled", RINGFEED, "lex", cold=True)
    cases = [plain]
    for name in ("tree", *CONTAINERS, "pack"):
        case = lexing(f"profile, {name}", RINGFEED, "profile", source=name, cold=True)
        cases.append(replace(case, unprofiled=plain.command))
    return [Group("Loading and lexing", cases)]


def pinned(cores: int) -> tuple[str, ...]:
    return ("taskset", "-c", ",".join(map(str, CPUS[:cores])))


def scaling() -> list[Group]:
    def row(job: str, source: str, cores: int) -> Case:
        name = f"{job}, {source}, {cores} core{'s' * (cores > 1)}"
        ours = (*pinned(cores), RINGFEED) if cores < CORES else (RINGFEED,)
        if job == "lex":
            return replace(lexing(name, *ours, "lex", source=source), serial=cores == CORES)
        plain = (*ours, "ingest", "SOURCE")
        columns = "default,text" if job == "ingest with text" else "default"
        command = (*plain, f"--columns={columns}", "-o", "OUTPUT.jsonl.zst")
        return Case(
            name, "ringfeed", command, "rows", plain, source, cold=False, serial=cores == CORES
        )

    counts = sorted({CORES, *(2**power for power in range(CORES.bit_length()))})
    return [
        Group(f"Scaling of {job} on a {source}", [row(job, source, n) for n in counts])
        for job in ("lex", "ingest", "ingest with text")
        for source in ("tree", "pack")
    ]


def lex() -> list[Group]:
    ours = (RINGFEED, "lex", "--engine", "uring")
    scanner = (*pinned(1), DART_SCAN, "run", "SOURCE")
    cases = [
        Case("dart-scan run, 1 core", "peer", scanner, "dart totals", cold=False),
        lexing_dart("lex --engine uring, 1 core", *pinned(1), *ours),
    ]
    if CORES > 1:
        cases.append(lexing_dart("lex --engine uring, 2 cores", *pinned(2), *ours))
    tenfold = lexing_dart("lex --engine uring, ten times the files", *ours, source="tenfold")
    return [Group("Lexing end to end", cases), Group("Lexing ten times the files", [tenfold])]


def listing() -> list[Group]:
    def row(name: str, kind: Kind, source: str, *command: str) -> Case:
        return Case(name, kind, command, "lines", source=source, cold=False)

    fd = "fd" if shutil.which("fd") else "fdfind"
    files = ("SOURCE", "-type", "f")
    groups = []
    for size in LISTING_SIZES:
        flat = f"flat-{size}"
        long = ("ls", "-l", "SOURCE")
        cases = [
            replace(row("GNU ls -l", "peer", flat, *long), check=shell('ls -l "$1" | sed 1d')),
            row("find -printf", "peer", flat, "find", *files, "-printf", LONG_LISTING),
            row("bfs -printf", "peer", flat, "bfs", *files, "-printf", LONG_LISTING),
            row("ringfeed ls -l", "ringfeed", flat, RINGFEED, *long),
            row(
                "ringfeed ls -l --engine uring", "ringfeed", flat, RINGFEED, *long, "--engine=uring"
            ),
        ]
        groups.append(Group(f"Long listing of {size:,} files", cases, brief=True))
    names = [
        row("find", "peer", "tree", "find", *files),
        row("fd", "peer", "tree", fd, "-u", "-t", "f", ".", "SOURCE"),
        row("bfs", "peer", "tree", "bfs", *files),
        row("ringfeed ls", "ringfeed", "tree", RINGFEED, "ls", "SOURCE"),
    ]
    return [*groups, Group("Listing the tree", names)]


def startup() -> list[Group]:
    ten = tuple(f"SOURCE/{i:05}.dart" for i in range(10))
    cat = Case("cat", "peer", ("cat", *ten), "bytes", source="flat-10", cold=False)
    ours = lexing_dart("ringfeed lex DIR", RINGFEED, "lex", source="flat-10")
    named = replace(ours, name="ringfeed lex FILE...", command=(RINGFEED, "lex", "--json", *ten))
    return [Group("Ten files", [cat, ours, named], brief=True)]


def ingest() -> list[Group]:
    def row(name: str, *command: str) -> Case:
        return Case(name, "ringfeed", command, "kept", cold=False)

    script = (PEERS_PYTHON, str(ROOT / "bench/dataset/dataset_job.py"), "SOURCE", "OUTPUT.parquet")
    profiled = row("profile of ingest", RINGFEED, "profile", "--json", *DATASET_FLAGS, "SOURCE")
    cases = [
        replace(row("dataset_job.py, 1 core", *pinned(1), *script), kind="peer"),
        row("ingest, 1 core", *pinned(1), *DATASET_JOB),
        *([row(f"ingest, {CORES} cores", *DATASET_JOB)] if CORES > 1 else []),
        replace(profiled, unprofiled=DATASET_JOB),
    ]
    return [Group("Making a deduplicated dataset", cases)]


def count() -> list[Group]:
    def row(name: str, kind: Kind, *command: str) -> Case:
        return Case(name, kind, (*command, "SOURCE"), "counted", source="lexed", cold=False)

    cases = [
        row("tokei", "peer", "tokei", "--hidden", "--no-ignore", "--compact"),
        row("ringfeed count", "ringfeed", RINGFEED, "count"),
    ]
    return [Group("Counting lines", cases)]


def mount() -> list[Group]:
    many = f"-j{SLOW_THREADS}"
    cases = [
        search("ripgrep -uuu", "rg --no-config -uuu", "-c --include-zero"),
        search(f"ripgrep -uuu, {many}", f"rg --no-config -uuu {many}", "-c --include-zero"),
        lab(f"openat, read, close, {many}", f"raw threads={SLOW_THREADS}"),
        lab("ringfeed", "feed"),
        lab(f"ringfeed, {many}", f"feed threads={SLOW_THREADS}"),
    ]
    slow = [replace(case, source="slow", cold=False) for case in cases]
    return [Group(f"A mount where each open takes {SLOW_OPEN_MS} ms", slow)]


SUITES: dict[str, Callable[[], list[Group]]] = {
    suite.__name__: suite
    for suite in (tree, formats, stages, listing, startup, lex, scaling, ingest, count, mount)
}
