import pytest


@pytest.fixture
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def routed(ringfeed, route):
    """The command, embedded and through the daemon. No engine has a part in reading an archive."""
    return type(ringfeed)(*route)
