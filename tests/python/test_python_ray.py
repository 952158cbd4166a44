import io
import json
import os
import random
import socket
import subprocess
import tarfile

import pytest
import ray
import ringfeed
import ringfeed.ray


@pytest.fixture(scope="module", autouse=True)
def cluster():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.fail("Ray contacts cloud metadata addresses: run this under scripts/without-network")
    ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=200 << 20)
    ray.data.DataContext.get_current().enable_progress_bars = False
    yield
    ray.shutdown()


def pairs(dataset):
    return sorted((row["path"], row["content"]) for row in dataset.take_all())


def test_a_tree_arrives_once_with_a_shard_for_each_cpu(tree):
    directory, files = tree
    dataset = ringfeed.ray.read(directory).materialize()
    assert pairs(dataset) == sorted(files.items())
    assert dataset.num_blocks() == 2


def test_a_pack_arrives_once_from_the_drivers_directory(tree, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run([command, "pack", "-o", tmp_path / "p.tar.zst", "-C", tree[0], "."], check=True)
    expected = [(f"p.tar.zst/{os.path.relpath(p, tree[0])}", data) for p, data in tree[1].items()]
    assert pairs(ringfeed.ray.read("p.tar.zst", shards=5)) == sorted(expected)


def test_columns_and_filters_apply_with_more_shards_than_files(examples):
    columns = ["path", "size", "mtime", "hash", "tokens", "language", "errors", "minhash"]
    dataset = ringfeed.ray.read(examples / "dart", columns=columns, shards=9, ext=iter(["dart"]))
    assert dataset.schema().names == columns
    files = ringfeed.read(examples / "dart", ext="dart")
    expected = sorted((path, len(ringfeed.lex(data).kind)) for path, data in files)
    assert sorted((row["path"], len(row["tokens"])) for row in dataset.take_all()) == expected


def test_a_language_reaches_every_shard(tmp_path, write):
    write(tmp_path, {"a.py": b"a // b", "b.go": b"a // b", "c.rs": b"c"})
    dataset = ringfeed.ray.read(tmp_path, columns=["tokens"], language=iter(["go", "python"]))
    assert sorted(len(row["tokens"]) for row in dataset.take_all()) == [2, 3]


def test_no_files_make_an_empty_dataset(tmp_path):
    assert ringfeed.ray.read(tmp_path).count() == 0


def test_an_error_reaches_the_driver_or_a_handler(tmp_path, write):
    write(tmp_path, {"a": b"1", "big": b"too long"})
    with pytest.raises(OSError, match="big"):
        ringfeed.ray.read(tmp_path, max_file_size=4).materialize()
    assert ringfeed.ray.read(tmp_path, max_file_size=4, on_error=lambda _: None).count() == 1


@pytest.mark.parametrize(
    "options",
    [
        {"shard": (0, 2)},
        {"since": "x"},
        {"shards": 0},
        {"jobs": 0},
        {"similarity": 0.5},
        {"dedup": "some"},
    ],
)
def test_a_bad_option_is_refused_on_the_driver(tmp_path, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ringfeed.ray.read(tmp_path, **options)


def test_the_datasource_refuses_to_deduplicate_each_shard_alone(tmp_path):
    with pytest.raises(ValueError, match=r"use ringfeed\.ray\.read"):
        ringfeed.ray.RingfeedDatasource(tmp_path, dedup="exact")


def assert_same_as_the_command(ingest, log, sources, **options):
    """Returns the reasons for which files were dropped."""

    def note(dropped):
        with open(log, "a") as file:
            file.write(json.dumps(dropped) + "\n")

    columns = ["path", "source", "size"]
    rows, drops = ingest(*sources, columns=columns, **options)
    dataset = ringfeed.ray.read(sources, columns=columns, shards=3, on_drop=note, **options)
    found = sorted(tuple(row.items()) for row in dataset.take_all())
    assert found == sorted(tuple(row.items()) for row in rows)
    noted = [tuple(json.loads(line)) for line in log.read_text().splitlines()]
    assert sorted(noted, key=str) == sorted(drops, key=str)
    return {reason for _, reason, _ in drops}


def test_the_first_exact_copy_in_the_order_of_the_sources_is_kept(tmp_path, write, ingest, command):
    rng = random.Random(6)

    def files(count, kinds):
        return {
            f"{rng.choice('ab')}{rng.choice('/.-')}{i}": b"%d" % rng.randrange(kinds)
            for i in range(count)
        }

    for name, kinds in {"z": 30, "packed": 120, "a": 160, "listed": 200}.items():
        write(tmp_path / name, files(60, kinds))
    subprocess.run([command, "pack", "-o", "p.tar.zst", "packed"], cwd=tmp_path, check=True)
    listed = sorted(str(path) for path in (tmp_path / "listed").rglob("*") if path.is_file())
    (tmp_path / "list").write_text("\n".join(reversed(listed)))
    # The members are not sorted, and one name comes three times, first as a binary.
    members = [("again", b"\0"), *files(100, 80).items(), ("again", b"x"), ("again", b"x")]
    members.insert(50, ("first", b"x"))
    with tarfile.open(tmp_path / "m.tar", "w") as archive:
        for name, data in [*members, ("same", b"y"), ("same", b"y")]:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))

    sources = [tmp_path / name for name in ("z", "m.tar", "p.tar.zst", "a", "z")]
    options = {"dedup": "exact", "text_only": True, "files_from": tmp_path / "list"}
    reasons = assert_same_as_the_command(ingest, tmp_path / "log", sources, **options)
    assert reasons == {"binary", "duplicate"}


def test_near_duplicates_are_those_of_the_command(tmp_path, write, ingest, corpus):
    rng = random.Random(7)
    words = [b"w%d" % rng.getrandbits(32) for _ in range(2000)]
    # Each is like the next, but the ends of the chain have nothing in common.
    chain = {f"chain/{i:02}": b" ".join(words[i * 20 : i * 20 + 400]) for i in range(60)}
    crowd = {f"crowd/{i}": b" ".join([*words[1700:], b"x%d" % i]) for i in range(500)}
    write(tmp_path / "in", chain | crowd)
    sources = [tmp_path / "in", corpus]
    reasons = assert_same_as_the_command(ingest, tmp_path / "log", sources, dedup="near")
    assert reasons == {"duplicate", "near_duplicate"}


def test_files_with_no_duplicate_are_all_kept(tmp_path, write):
    assert ringfeed.ray.read(tmp_path, dedup="near", shards=1).count() == 0
    files = write(tmp_path, {"a": b"1", "b": b"2"})
    assert pairs(ringfeed.ray.read(tmp_path, dedup="near", shards=1)) == list(files.items())
