"""Threads, signals and fork(). A feed of standard input, left silent, is one that waits."""

import gc
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import ringfeed

HASHED = "columns=['path', 'content', 'hash']"
each_reader = pytest.mark.parametrize(
    ("function", "extra"), [("read", ""), ("batches", ""), ("batches", HASHED)]
)


def succeeds(process):
    assert process.wait(60) == 0, process.stderr.read()


def threads_of(pid):
    return len(os.listdir(f"/proc/{pid}/task"))


@pytest.mark.parametrize(
    "wait", ["list(read('-'))", f"list(batches('-', {HASHED}))", "table(batches('-'))"]
)
def test_ctrl_c_ends_a_wait(python, wait):
    process = python(f"""
        import signal, sys
        {"from pyarrow import table" if "table" in wait else ""}
        from ringfeed import batches, read
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print(flush=True)
        sys.stdin.buffer.raw.read(1)
        {wait}
    """)
    process.stdout.readline()
    idle = threads_of(process.pid)
    print(file=process.stdin, flush=True)
    while threads_of(process.pid) <= idle:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    # Through a stream, it comes as the Arrow library's own error.
    assert process.wait(60) == (1 if "table" in wait else -signal.SIGINT)
    assert "KeyboardInterrupt" in process.stderr.read()


@each_reader
def test_other_threads_run_during_a_wait_and_can_end_it(python, function, extra):
    succeeds(
        python(f"""
            import os, time, ringfeed
            from concurrent.futures import ThreadPoolExecutor
            reader = ringfeed.{function}("-", {extra})
            waiting = ThreadPoolExecutor().submit(next, reader)
            while len(os.listdir("/proc/self/task")) <= 2:
                time.sleep(0.01)
            assert "another thread" in str(ThreadPoolExecutor().submit(next, reader).exception())
            reader.close()
            assert "closed" in str(waiting.exception())
        """)
    )


def test_lexing_lets_other_threads_run(python):
    # With so long an interval, the other thread runs only if this one gives the GIL up.
    succeeds(
        python("""
            import sys, threading, ringfeed
            sys.setswitchinterval(1000)
            go, ran = threading.Event(), []
            threading.Thread(target=lambda: ran.append(go.wait())).start()
            go.set()
            assert any(ringfeed.lex(b"a = 1; " * 100_000) and ran for _ in range(1000))
        """)
    )


def test_readers_in_many_threads_do_not_mix(tree, route):
    directory, files = tree
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: dict(ringfeed.read(directory, **route)), range(8))
        assert all(result == files for result in results)


@each_reader
def test_parent_and_child_both_survive_a_fork(python, long_tree, route, function, extra):
    code = f"""
        import os, sys, pyarrow, ringfeed
        def start():
            return ringfeed.{function}(sys.argv[1], socket=sys.argv[2] or None, {extra})
        def files(item):
            if isinstance(item, tuple):
                return [item]
            return [(row["path"], row["content"]) for row in pyarrow.table(item).to_pylist()]
        def count_right(items):
            return sum(open(p, "rb").read() == data for item in items for p, data in files(item))

        reader = start()
        held = next(reader)
        parent_done, tell = os.pipe()
        if not os.fork():
            os.read(parent_done, 1)
            assert count_right([held]) == len(files(held))
            try:
                next(reader)
                sys.exit("the child read its parent's feed")
            except RuntimeError:
                reader.close()
            assert count_right(start()) == 400
            sys.exit(0)
        if not os.fork():
            del reader
            sys.exit(0)
        try:
            assert os.wait()[1] == 0
            assert count_right([held, *reader]) == 400
        finally:
            os.write(tell, b".")
        assert os.wait()[1] == 0
    """
    succeeds(python(code, long_tree[0], route.get("socket", "")))


@each_reader
def test_the_interpreter_exits_with_a_reader_half_read(python, long_tree, function, extra):
    code = f"import sys, ringfeed; reader = ringfeed.{function}(sys.argv[1], {extra}); next(reader)"
    succeeds(python(code, long_tree[0]))


@each_reader
def test_abandoned_readers_leave_nothing_behind(long_tree, route, function, extra):
    def usage():
        gc.collect()
        shared = Path("/proc/self/maps").read_text().count("memfd:")
        return len(os.listdir("/proc/self/fd")), shared

    columns = {"columns": ["hash"]} if extra else {}
    before = usage()
    for _ in range(5):
        next(getattr(ringfeed, function)(long_tree[0], **route, **columns))
    assert usage() == before


def test_streaming_takes_no_more_memory_for_more_files(python, long_tree):
    code = """
        import functools, sys, time, ringfeed
        def peak_mib():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
        hashed = functools.partial(ringfeed.batches, columns=["content", "hash"])
        for function in (ringfeed.read, ringfeed.batches, hashed):
            for _ in function([sys.argv[1]] * 4, jobs=2):  # 480 MB.
                time.sleep(0.0001)
        assert peak_mib() < 250, peak_mib()
    """
    succeeds(python(code, long_tree[0]))
