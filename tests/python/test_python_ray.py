import os
import socket
import subprocess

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
    columns = ["path", "size", "mtime", "hash", "tokens"]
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


@pytest.mark.parametrize("options", [{"shard": (0, 2)}, {"since": "x"}, {"shards": 0}, {"jobs": 0}])
def test_a_bad_option_is_refused_on_the_driver(tmp_path, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ringfeed.ray.read(tmp_path, **options)
