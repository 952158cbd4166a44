"""The daemon's cache of columns never changes an answer, and lives on what content leaves."""

import shutil

import pytest
from daemon_kit import Daemon, eventually, write

SAME = b"// one /* two */\n# three\nclass A { int f() => 'four' + five six seven; } \x01\n"
FILES = {
    **dict.fromkeys(("a.dart", "b.py", "c.h", "d.md", "e", "vendor/f.dart", "g.g.dart"), SAME),
    "binary.dart": b"\0\xff",
    "empty.go": b"",
    "run": b"#!/usr/bin/python\nprint('a b c d e f')  # hi\n",
    "long.rs": b"fn f(x: u8) -> u8 { x } // c\n" * 3000,
}
EVERYTHING = (
    "default,sha256,git_id,alphanumeric_bytes,comment_bytes,string_bytes,token_count,"
    "identifiers,errors,minhash,tokens,text"
)
REQUESTS = [
    ["count"],
    ["ingest", "--columns=path,hash,errors"],
    ["ingest", "--columns=path,tokens"],
    ["ingest", "--columns=path,tokens", "--language=auto"],
    ["ingest", "--language=c", "--columns=default,identifiers"],
    ["ingest", "--text-only", "--no-generated", "--dedup=near"],
    ["ingest", f"--columns={EVERYTHING}"],
    ["ingest", f"--columns={EVERYTHING}", "--language=auto"],
]


@pytest.fixture
def corpus(tmp_path):
    for name, content in FILES.items():
        write(tmp_path / "corpus" / name, content)
    return tmp_path / "corpus"


def cache_bytes(daemon):
    return daemon.status()["cache_bytes"]


@pytest.mark.parametrize("flags", [[], ["--cache-tokens"], ["--memory=90K"]], ids=str)
def test_every_answer_is_that_without_a_daemon_whatever_was_asked_before(ringfeed, corpus, flags):
    expected = [ringfeed(*request, corpus).stdout for request in REQUESTS]
    with Daemon("--watch", corpus, *flags) as daemon:
        for order in range(len(REQUESTS)), reversed(range(len(REQUESTS))):
            for i in order:
                assert daemon(*REQUESTS[i], corpus).stdout == expected[i], REQUESTS[i]
        status = daemon.status()
        assert 0 < status["cache_bytes"] <= status["memory_limit_bytes"] - status["memory_bytes"]
        assert (status["cache_bytes"] > len(FILES["long.rs"])) == ("--cache-tokens" in flags)


def test_only_new_content_adds_to_it(ringfeed, corpus):
    with Daemon("--watch", corpus) as daemon:
        assert cache_bytes(daemon) == 0
        daemon("count", corpus)
        size = cache_bytes(daemon)
        shutil.copy(corpus / "long.rs", corpus / "copy.rs")
        (corpus / "vendor").rename(corpus / "mine")
        (corpus / "b.py").touch()
        assert daemon("count", corpus).stdout == ringfeed("count", corpus).stdout
        assert cache_bytes(daemon) == size

        write(corpus / "a.dart", SAME.replace(b"//", b"x;"))
        assert daemon("count", corpus).stdout == ringfeed("count", corpus).stdout
        assert size < cache_bytes(daemon) < size + 500


def test_it_gives_way_to_content(tmp_path):
    for i in range(300):
        write(tmp_path / f"{i}.dart", b"a b c d e f%d;" % i)
    with Daemon("--watch", tmp_path, "--memory=1M") as daemon:
        daemon("ingest", "--columns=minhash", tmp_path)
        assert cache_bytes(daemon) > 150_000
        write(tmp_path / "large", bytes(1_000_000))
        eventually(lambda: daemon.status()["trees"][0]["resident_files"] == 301)
        status = daemon.status()
        assert 0 < status["cache_bytes"] <= (1 << 20) - status["memory_bytes"]
