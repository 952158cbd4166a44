"""What the tests of watched trees share."""

import json
import subprocess

import pytest
from daemon_kit import write


def works(*argv):
    return subprocess.run(argv, capture_output=True, check=False).returncode == 0


needs_user_namespace = pytest.mark.skipif(
    not works("unshare", "-Urm", "true"), reason="user namespaces are refused here"
)
needs_mounts = pytest.mark.skipif(
    not works("unshare", "-m", "true"), reason="mounting is refused here"
)


def fill(top):
    for name in ("a.dart", "a/b.dart", "a/c/d.txt", "a.b/e.dart", "a0", "lib/f.dart", "lib/g.g"):
        write(top / name, f"// {name}\n".encode())
    write(top / "empty.dart", b"")
    (top / "hollow").mkdir()
    return top


def with_few_watches(count):
    """A limit of the daemon's own, which leaves the machine's alone."""
    script = f'echo {count} >/proc/sys/user/max_inotify_watches && exec "$@"'
    return ["unshare", "-Ur", "sh", "-c", script, "sh"]


def git(top, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", top, *identity, *arguments], check=True, capture_output=True)


def changes(daemon, top, cursor):
    """The names that changed and those that were removed, from a cursor that must apply."""
    result = daemon("ls", "--json", "--since", cursor, ".", cwd=top)
    assert not result.stderr
    entries = [json.loads(line) for line in result.stdout.splitlines()]
    return tuple(
        {entry["path"][2:] for entry in entries if entry.get("removed", False) == removed}
        for removed in (False, True)
    )


def assert_reset(daemon, cursor, reason, *arguments):
    result = daemon("ls", "--since", cursor, *arguments)
    assert reason in result.stderr.decode()
    assert result.stdout == daemon("ls", *arguments).stdout
