"""A read-only FUSE file system that misbehaves on demand, speaking the kernel's protocol itself.

It turns races into certainties: a listing can promise a regular file that is a FIFO, a link or gone
by the time it is opened.
"""

import contextlib
import ctypes
import errno
import functools
import os
import stat
import struct
import threading
from dataclasses import dataclass, field

LOOKUP, FORGET, GETATTR, READLINK, OPEN, READ, STATFS, RELEASE = 1, 2, 3, 5, 14, 15, 17, 18
INIT, OPENDIR, READDIR, RELEASEDIR, INTERRUPT, BATCH_FORGET = 26, 27, 28, 29, 36, 42
FOPEN_DIRECT_IO = 1
MNT_DETACH = 2
DT_UNKNOWN, DT_DIR, DT_REG = 0, 4, 8


class Gate:
    """Holds answers back: each for `delay` seconds, or all until `opens_at` are waiting."""

    def __init__(self, opens_at=None, delay=None):
        self.opens_at, self.delay = opens_at, delay
        self.lock = threading.RLock()
        self.waiting = []
        self.most = 0
        self.is_open = False

    def hold(self, send):
        with self.lock:
            self.waiting.append(send)
            self.most = max(self.most, len(self.waiting))
            if self.is_open or len(self.waiting) == self.opens_at:
                self.open()
            elif self.delay:
                threading.Timer(self.delay, self.pass_one).start()

    def pass_one(self):
        with self.lock:
            if self.waiting:
                self.waiting.pop(0)()

    def open(self):
        with self.lock:
            self.is_open = True
            while self.waiting:
                self.pass_one()


@dataclass
class Node:
    mode: int = stat.S_IFREG | 0o644
    data: bytes = b""
    children: dict = field(default_factory=dict)
    listed_as: int | None = None  # The d_type, if not the true one.
    stated_size: int | None = None
    most_per_read: int = 1 << 30
    fails_at: int | None = None  # The offset from which reading or listing gives EIO.
    gone: bool = False
    gate: "Gate | None" = None  # Opening it waits there.


def directory(children, **options):
    return Node(stat.S_IFDIR | 0o755, children=children, **options)


class Server:
    def __init__(self, root):
        self.nodes = {}
        self.numbers = {}
        self.add(root)

    def add(self, node):
        self.numbers[id(node)] = len(self.nodes) + 1
        self.nodes[len(self.nodes) + 1] = node
        for child in node.children.values():
            self.add(child)

    def attributes(self, node):
        size = len(node.data) if node.stated_size is None else node.stated_size
        return struct.pack("<QQ44xII20x", self.numbers[id(node)], size, node.mode, 1)

    def look_up(self, node, name):
        child = node.children.get(name)
        if child is None or child.gone:
            raise OSError(errno.ENOENT, name)
        return struct.pack("<Q32x", self.numbers[id(child)]) + self.attributes(child)

    def list(self, node, offset, size):
        reply = b""
        for index, (name, child) in enumerate(list(node.children.items())[offset : node.fails_at]):
            kind = child.mode >> 12 if child.listed_as is None else child.listed_as
            raw = name.encode()
            record = struct.pack(
                "<QQII", self.numbers[id(child)], offset + index + 1, len(raw), kind
            )
            record += raw + bytes(-len(raw) % 8)
            if len(reply) + len(record) > size:
                break
            reply += record
        return reply

    def read(self, operation, node, body):
        offset, size = struct.unpack_from("<8xQI", body)
        if node.fails_at is not None and offset >= node.fails_at:
            raise OSError(errno.EIO, "as asked")
        if operation == READDIR:
            return self.list(node, offset, size)
        return node.data[offset : offset + min(size, node.most_per_read)]

    def answer(self, operation, node, body):
        if operation == INIT:
            return struct.pack("<IIIIHHI40x", 7, 31, 0, 0, 16, 12, 4096)
        if operation == LOOKUP:
            return self.look_up(node, body.rstrip(b"\0").decode())
        if operation == GETATTR:
            return bytes(16) + self.attributes(node)
        if operation in (READ, READDIR):
            return self.read(operation, node, body)
        if operation == READLINK:
            return node.data
        if operation in (OPEN, OPENDIR):
            return struct.pack("<QI4x", 0, FOPEN_DIRECT_IO if operation == OPEN else 0)
        if operation == STATFS:
            return struct.pack("<40xIII28x", 4096, 255, 4096)
        if operation in (RELEASE, RELEASEDIR):
            return b""
        raise OSError(errno.ENOSYS, "not needed")

    def serve(self, device):
        while True:
            try:
                request = os.read(device, 1 << 16)
            except OSError:  # Unmounted.
                os.close(device)
                return
            operation, unique, number = struct.unpack_from("<4xIQQ", request)
            if operation in (FORGET, BATCH_FORGET, INTERRUPT):
                continue
            node = self.nodes.get(number)
            try:
                error, reply = 0, self.answer(operation, node, request[40:])
            except OSError as failure:
                error, reply = -failure.errno, b""
            packet = struct.pack("<IiQ", 16 + len(reply), error, unique) + reply
            if operation in (OPEN, OPENDIR) and node.gate:
                node.gate.hold(functools.partial(send, device, packet))
            else:
                send(device, packet)


def send(device, packet):
    with contextlib.suppress(OSError):  # Its asker has gone.
        os.write(device, packet)


@contextlib.contextmanager
def mounted(root, path):
    """Serves `root` at `path`, for other processes. Raises OSError where FUSE is not allowed."""
    libc = ctypes.CDLL(None, use_errno=True)
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
    if libc.mount(b"odd", bytes(path), b"fuse", ctypes.c_ulong(0), options.encode()) != 0:
        os.close(device)
        raise OSError(ctypes.get_errno(), "cannot mount FUSE")
    server = Server(root)
    threading.Thread(target=server.serve, args=(device,), daemon=True).start()
    try:
        yield path
    finally:
        for gate in {node.gate for node in server.nodes.values() if node.gate}:
            gate.open()
        libc.umount2(bytes(path), MNT_DETACH)
