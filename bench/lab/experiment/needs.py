"""What the chosen rows lack on this machine, in the words that bench/lab/prepare takes."""

import os
import shutil
from collections.abc import Sequence

from cases import PEERS_PYTHON, SLOWFS
from model import Group
from sources import RECIPES

# By program.
PACKAGES = {
    "rg": "ripgrep",
    "fdfind": "fd-find",
    "mksquashfs": "squashfs-tools",
    "mkfs.ext4": "e2fsprogs",
    "mkfs.xfs": "xfsprogs",
    "perf": "linux-perf",
    "fusermount3": "fuse3",
    SLOWFS: "libfuse3-dev",
    PEERS_PYTHON: "dataset-peers",
    **{
        name: name
        for name in ("ugrep", "bfs", "git", "zstd", "lz4", "zip", "sqlite3", "time", "tokei")
    },
}


def missing(groups: Sequence[Group], file_systems: Sequence[str]) -> list[str]:
    programs = {"perf"}
    if os.geteuid() == 0:
        programs |= {f"mkfs.{name.replace('overlayfs', 'ext4')}" for name in file_systems}
    for case in (case for group in groups for case in group.cases):
        programs.add(case.program)
        programs |= {RECIPES[case.source][0]} if case.source in RECIPES else set()
        programs |= {SLOWFS, "fusermount3"} if case.source == "slow" else set()
        programs |= {"time"} if case.reports_memory else set()
    return sorted(PACKAGES[name] for name in programs & set(PACKAGES) if not shutil.which(name))
