"""Archives made by other programs, and a way to see what ringfeed reads from them."""

import bz2
import gzip
import io
import lzma
import random
import sqlite3
import struct
import subprocess
import tarfile
import zipfile
import zlib

MTIME = 1_700_000_000


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def source_text(lines, seed=1):
    numbers = random.Random(seed)
    return "".join(f"var v{i} = {numbers.randrange(10**6)};\n" for i in range(lines)).encode()


FEW = {"a.dart": source_text(20), "lib/b.dart": source_text(40, 2), "lib/c.txt": b"plain\n"}

# Sizes around a tar block, and files larger than a decoder's buffers and than a batch.
VARIED = {
    **{f"lib/n{size}.bin": noise(size) for size in (0, 1, 511, 512, 513, 300_000)},
    **{f"lib/src/f{i:03}.dart": source_text(i, i) for i in range(120)},
    "lib/src/large.dart": source_text(500) * 250,
    "long/" + "d" * 120 + "/" + "f" * 130 + ".dart": b"var long;\n",
    "naïve/e\u0301.dart": b"var decomposed;\n",
}
VARIED = dict(sorted(VARIED.items(), key=lambda item: item[0].encode()))


def pipe(command, data=b"", **keywords):
    return subprocess.run(command, input=data, capture_output=True, check=True, **keywords).stdout


def write_tree(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def hard_link(target):
    return {"type": tarfile.LNKTYPE, "linkname": target}


def tar_of(members, dialect=tarfile.GNU_FORMAT):
    """Each member is its content, or a dict of header fields. Nothing follows the end blocks."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=dialect) as tar:
        for name, what in members.items() if isinstance(members, dict) else members:
            header = tarfile.TarInfo(name)
            header.mtime = MTIME
            for field, value in (what if isinstance(what, dict) else {"size": len(what)}).items():
                setattr(header, field, value)
            tar.addfile(header, io.BytesIO(what) if header.size else None)
        end = tar.offset + 1024
    return out.getvalue()[:end]


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2020, 1, 2, 3, 4, 6)), data, method, 1)
    return out.getvalue()


def write_sqlar(path, files):
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode, mtime, sz INT, data BLOB)")
    for name, data in files.items():
        stored = min(data, zlib.compress(data, 1), key=len)
        row = (name, 0o100644, MTIME, len(data), stored)
        database.execute("INSERT INTO sqlar VALUES (?, ?, ?, ?, ?)", row)
    database.commit()
    database.close()
    return path


def bgzf(data):
    def block(piece):
        body = zlib.compress(piece, 1)[2:-4]
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
        return header + body + struct.pack("<II", zlib.crc32(piece), len(piece))

    return b"".join(block(data[i : i + 60_000]) for i in range(0, len(data), 60_000)) + block(b"")


COMPRESSORS = {
    "gz": lambda data: gzip.compress(data, 1, mtime=0),
    "bgz": bgzf,
    "zst": lambda data: pipe(["zstd", "-1"], data),
    "lz4": lambda data: pipe(["lz4"], data),
    "xz": lambda data: lzma.compress(data, preset=0),
    "bz2": lambda data: bz2.compress(data, 1),
}


def flipped(data, offset, bit=0):
    return data[:offset] + bytes([data[offset] ^ 1 << bit]) + data[offset + 1 :]


def seek_table(pack):
    """The offset, size and content size of each frame, read as docs/pack-format.md says."""
    count, flags, magic = struct.unpack("<IBI", pack[-9:])
    assert (flags, magic) == (0, 0x8F92EAB1)
    frames, offset = [], 0
    for size, content_size in struct.iter_unpack("<II", pack[-9 - 8 * count : -9]):
        frames.append((offset, size, content_size))
        offset += size
    assert pack[offset : offset + 8] == struct.pack("<II", 0x184D2A5E, 8 * count + 9)
    return frames


def untar(stream):
    with tarfile.open(fileobj=io.BytesIO(stream), mode="r:") as tar:
        return [(member.name, tar.extractfile(member).read()) for member in tar]


def read(ringfeed, *arguments, **keywords):
    """The names and contents that `cat` delivers, and its complaints."""
    result = ringfeed("cat", "--tar", *arguments, **keywords)
    return untar(result.stdout), result.stderr.decode()


def under(archive, files):
    return [(f"{archive}/{name}", data) for name, data in files.items()]
