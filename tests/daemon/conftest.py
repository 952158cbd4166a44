import pytest
from daemon_kit import Daemon

pytest.register_assert_rewrite("tree_kit")

from tree_kit import fill  # noqa: E402


@pytest.fixture
def top(tmp_path):
    return fill(tmp_path / "top")


@pytest.fixture
def daemon(top):
    """A daemon that watches `top`."""
    with Daemon("--watch", top) as daemon:
        yield daemon
