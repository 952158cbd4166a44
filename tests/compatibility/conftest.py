"""Fixtures for scripts/check-compatibility, which installs the release in $RINGFEED_RELEASED."""

import contextlib
import copy
import os
from pathlib import Path

import pytest
from compatibility_samples import write_samples
from daemon_kit import Daemon

pytest.register_assert_rewrite("comparison")


@pytest.fixture(scope="session")
def released_prefix():
    return Path(os.environ["RINGFEED_RELEASED"])


@pytest.fixture
def released(ringfeed, released_prefix):
    """The released command, as `ringfeed` is today's."""
    command = copy.copy(ringfeed)
    command.path = str(released_prefix / "bin/ringfeed")
    return command


@pytest.fixture(scope="session")
def samples(tmp_path_factory, released_prefix):
    return write_samples(tmp_path_factory.mktemp("samples"), released_prefix / "bin/ringfeed")


@pytest.fixture(autouse=True)
def in_samples_directory(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(samples)
    # So that the default socket is never that of a real daemon.
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


@pytest.fixture
def serve(tmp_path_factory):
    """Starts a command's daemon, and gives its socket's path. Each calls its socket the same."""
    with contextlib.ExitStack() as daemons:

        def start(command, *arguments):
            home = tmp_path_factory.mktemp("daemon")
            daemon = Daemon(*arguments, program=command.path, path="ringfeed.sock", cwd=home)
            return home / daemons.enter_context(daemon).socket

        yield start
