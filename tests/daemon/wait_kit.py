"""Clients that wait for changes, and the events in their answers."""

import contextlib
import json
import subprocess
from pathlib import Path

import pytest
from daemon_kit import eventually

LS = ("ls", "--json", "--events")
INGEST = ("ingest", "--columns=path", "--events")


def events_of(output):
    return [json.loads(line) for line in output.splitlines()]


def cursor_of(daemon, *arguments):
    return events_of(daemon(*arguments).stdout)[-1]["cursor"]


def names_of(events):
    """A removed file's has a minus before it."""
    assert list(events[-1]) == ["cursor"]
    return [
        "reset" if "reset" in event else "-" * ("removed" in event) + Path(event["path"]).name
        for event in events[:-1]
    ]


def statuses_of_threads(pid):
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            yield (thread / "status").read_text()


def is_asleep(process):
    return all("\nState:\tS" in text for text in statuses_of_threads(process.pid))


@contextlib.contextmanager
def waiting(daemon, *arguments):
    """A client whose request the daemon has taken, and has begun to wait on."""
    since = f"--since={cursor_of(daemon, *arguments)}"
    requests = daemon.status()["requests"]
    with daemon.start(*arguments, since, "--wait") as client:
        try:
            eventually(lambda: daemon.status()["requests"] > requests)
            assert_still_waits(client)
            eventually(lambda: is_asleep(client) and is_asleep(daemon.process))
            yield client
        finally:
            client.kill()


def assert_still_waits(client):
    with pytest.raises(subprocess.TimeoutExpired):
        client.wait(0.15)


def answer_of(client):
    output, complaints = client.communicate(timeout=120)
    assert client.returncode == 0, complaints
    return names_of(events_of(output))
