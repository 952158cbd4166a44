"""Makes each form of the corpus, once, in the work directory."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import LEXED, PEERS_PYTHON, RINGFEED
from model import Failure, Unavailable

# The programs that each form needs, and a script that makes it as $2 from within the tree.
TAR = "tar --sort=name --hard-dereference -cf - ."
RECIPES = {
    "tar": ("tar", f'{TAR} >"$2"'),
    "tar.gz": ("gzip", f'{TAR} | gzip >"$2"'),
    "tar.lz4": ("lz4", f'{TAR} | lz4 -q >"$2"'),
    "tar.zst": ("zstd", f'{TAR} | zstd -q >"$2"'),
    "zip": ("zip", 'zip -qry "$2" .'),
    "sqlar": ("sqlite3", 'sqlite3 "$2" -Ac .'),
    "pack": (RINGFEED, '"$1" pack -o "$2" .'),
    "squashfs": (
        "mksquashfs",
        'mksquashfs . "$2" -quiet -no-progress -no-duplicates -comp zstd -Xcompression-level 3',
    ),
    "git": (
        "git",
        """export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null GIT_DIR=$2
        git init -q --bare
        echo '* -text -ident -working-tree-encoding' >"$2/info/attributes"
        git --work-tree=. -c core.bigFileThreshold=0 add -f .
        git -c user.name=lab -c user.email=lab@localhost --work-tree=. commit -qm corpus""",
    ),
}
# The sources that are mounts of another.
MOUNTED_FROM = {"tenfold": "tree", "slow": "sample"}
SAMPLE_FILES = 4000


def require(program: str) -> None:
    if not shutil.which(program):
        name = (
            "a Python with its packages" if program == PEERS_PYTHON else os.path.basename(program)
        )
        raise Unavailable(f"{name} is not installed")


def regular_files(tree: Path) -> Iterator[Path]:
    """In the same order each time, with a directory's files together. It passes over a directory
    that cannot be read, which the plain loop reports."""
    pending = [tree]
    while pending:
        if not os.access(directory := pending.pop(), os.R_OK | os.X_OK):
            continue
        with os.scandir(directory) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        yield from (Path(e) for e in entries if e.is_file(follow_symlinks=False))
        pending += [Path(e) for e in reversed(entries) if e.is_dir(follow_symlinks=False)]


def copy_files(files: Iterable[Path], tree: Path, copy: Path) -> None:
    copy.mkdir()
    for file in files:
        target = copy / file.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


@dataclass
class Workshop:
    corpus: Path
    copies: int
    directory: Path
    wrapper: Sequence[str]  # Goes around each command that is not timed.

    def run(self, *command: str | Path, cwd: Path | None = None) -> str:
        done = subprocess.run(
            [*self.wrapper, *command],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="backslashreplace",
        )
        if done.returncode != 0:
            raise Failure(f"{command[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def source(self, name: str) -> Path:
        if name == "tree" and self.copies == 1:
            return self.corpus
        path = self.directory / "sources" / f"corpus.{name}"
        if not path.exists():
            # Under another name until whole, so that an interrupted run leaves no half to reuse.
            unfinished = path.with_name(f"unfinished.{name}")
            path.parent.mkdir(exist_ok=True)
            self.run("rm", "-rf", unfinished)
            self.make(name, unfinished)
            unfinished.rename(path)
        return path

    def original(self, name: str) -> Path:
        """The directory that holds the files of that source."""
        name = MOUNTED_FROM.get(name, name)
        return self.source("tree" if name in RECIPES else name)

    def make(self, name: str, path: Path) -> None:
        if name == "tree":
            path.mkdir()
            for i in range(self.copies):
                self.run("cp", "-a", "--reflink=never", self.corpus, path / str(i))
        elif name.startswith("flat-"):
            self.make_flat(int(name.removeprefix("flat-")), path)
        elif name in ("sample", "lexed"):
            tree = self.source("tree")
            files = regular_files(tree)
            if name == "sample":
                copy_files(itertools.islice(files, SAMPLE_FILES), tree, path)
            else:
                # `ringfeed count` never enters .git.
                lexed = (
                    f
                    for f in files
                    if f.suffix[1:] in LEXED.split(",") and ".git" not in f.relative_to(tree).parts
                )
                copy_files(lexed, tree, path)
        else:
            program, script = RECIPES[name]
            require(program)
            tree = self.source("tree")
            try:
                self.run("bash", "-eo", "pipefail", "-c", script, "", RINGFEED, path, cwd=tree)
            except Failure as failure:
                raise Unavailable(f"making the {name}: {failure}") from None

    def make_flat(self, count: int, path: Path) -> None:
        """One directory of files of the corpus's median size and thereabouts."""
        files = sorted(regular_files(self.corpus), key=lambda p: (p.stat().st_size, p))
        first = max(0, (len(files) - count) // 2)
        path.mkdir()
        for i, file in zip(range(count), itertools.cycle(files[first:])):
            shutil.copyfile(file, path / f"{i:05}.dart")
