"""File systems of the experiment's own, so that a cold run need not drop the machine's caches."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from model import Failure, Unavailable
from servers import slow_mount
from sources import MOUNTED_FROM, Workshop, require

FILE_SYSTEMS = ("ext4", "xfs", "tmpfs", "overlayfs", "native")
MKFS = {
    # Lazy initialization would write to the disk during the first timed runs.
    "ext4": ("mkfs.ext4", "-qF", "-E", "lazy_itable_init=0,lazy_journal_init=0"),
    "xfs": ("mkfs.xfs", "-qf"),
}


def privileged(*command: str | Path, cwd: Path | None = None) -> str:
    require(str(command[0]))
    done = subprocess.run(command, cwd=cwd, capture_output=True, errors="backslashreplace")
    if done.returncode != 0:
        raise Unavailable(" ".join(done.stderr.split()))
    return done.stdout.strip()


@contextmanager
def mount(point: Path, *arguments: str | Path, cwd: Path | None = None) -> Iterator[Path]:
    if os.geteuid() != 0:
        raise Unavailable("mounting needs root")
    point.mkdir(parents=True, exist_ok=True)
    privileged("mount", *arguments, point, cwd=cwd)
    try:
        yield point
    except BaseException:
        subprocess.run(["umount", "--lazy", point])  # An interrupted program may still be in it.
        raise
    if subprocess.run(["umount", point]).returncode != 0:
        raise Failure(f"{point} is still mounted")


@contextmanager
def mount_image(image: Path, point: Path, options: str = "rw") -> Iterator[Path]:
    # A loop device that mount(8) makes goes with the mount, whenever we are interrupted.
    with mount(point, "-o", f"loop,{options}", image):
        device = privileged("findmnt", "--noheadings", "--output=SOURCE", "--mountpoint", point)
        # Without direct I/O, the image's own pages would stay cached from one mount to the next.
        privileged("losetup", "--direct-io=on", device)
        yield point


def mounts_under(directory: Path) -> list[Path]:
    """The latest first."""

    def unescape(word: bytes) -> Path:
        return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), word)))

    points = (
        unescape(line.split(b" ")[1])
        for line in Path("/proc/self/mounts").read_bytes().splitlines()
    )
    return [point for point in points if point.is_relative_to(directory)][::-1]


def unmount_all(work: Path) -> None:
    """For an interrupt that came in the middle of a mount or an unmount."""
    for point in mounts_under(work / "mounts"):
        command = ["umount", "--lazy"] if os.geteuid() == 0 else ["fusermount3", "-uz"]
        subprocess.run([*command, point])


@dataclass
class Volume:
    """Holds copies of the sources. "native" is wherever they already lie."""

    file_system: str
    workshop: Workshop

    @property
    def can_be_cold(self) -> bool:
        return self.file_system not in ("tmpfs", "native")

    @property
    def point(self) -> Path:
        return self.workshop.directory / "mounts" / self.file_system

    @property
    def store(self) -> "Volume":
        """The volume that copies are written to: for an overlay, its lower layer."""
        return Volume("ext4", self.workshop) if self.file_system == "overlayfs" else self

    def image(self) -> Path:
        image = self.workshop.directory / f"{self.file_system}.img"
        if not image.exists():
            require(MKFS[self.file_system][0])
            used = int(self.workshop.run("du", "-sB1", self.workshop.source("tree")).split()[0])
            unfinished = image.with_suffix(".unfinished")
            with unfinished.open("wb") as file:
                file.truncate(7 * used + 2**29)  # Sparse, with room for every other form.
            self.workshop.run(*MKFS[self.file_system], unfinished)
            unfinished.rename(image)
        return image

    @contextmanager
    def mounted(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.file_system != "native" and os.geteuid() != 0:
                raise Unavailable("mounting needs root")
            if self.file_system in MKFS:
                stack.enter_context(mount_image(self.image(), self.point))
            elif self.file_system == "tmpfs":
                stack.enter_context(mount(self.point, "-t", "tmpfs", "tmpfs"))
            elif self.file_system == "overlayfs":
                stack.enter_context(self.store.mounted())
                for name in ("data", "upper", "work"):
                    (self.store.point / name).mkdir(exist_ok=True)
                # Named from where they lie, since a comma or a colon in a path would split it.
                layers = "lowerdir=data,upperdir=upper,workdir=work"
                overlay = ("-t", "overlay", "-o", layers, "overlay")
                stack.enter_context(mount(self.point, *overlay, cwd=self.store.point))
            yield

    def path(self, name: str) -> Path:
        if self.file_system == "native":
            return self.workshop.source(name)
        return self.point / name if self.store is not self else self.point / "data" / name

    def receive(self, name: str) -> None:
        """Copies a source in, unless it is there. The volume is mounted, and is no overlay."""
        path = self.path(MOUNTED_FROM.get(name, name))
        if not path.exists():
            unfinished = self.point / "unfinished"
            path.parent.mkdir(exist_ok=True)
            self.workshop.run("rm", "-rf", unfinished)
            self.workshop.run("cp", "-a", self.workshop.source(path.name), unfinished)
            unfinished.rename(path)
            self.workshop.run("sync", "--file-system", path)

    @contextmanager
    def opened(self, name: str) -> Iterator[Path]:
        """The path to read a source by, while the volume is mounted."""
        point = self.workshop.directory / "mounts" / name
        with ExitStack() as stack:
            if name == "squashfs":
                yield stack.enter_context(mount_image(self.path(name), point, "ro"))
            elif name == "tenfold":
                for i in range(10):
                    stack.enter_context(mount(point / str(i), "--bind", self.path("tree")))
                yield point
            elif name == "slow":
                stack.enter_context(slow_mount(self.path(MOUNTED_FROM[name]), point))
                yield point
            else:
                yield self.path(name)
