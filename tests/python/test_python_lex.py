import importlib.metadata
import json
import platform
import subprocess

import numpy as np
import pytest
import ringfeed


def test_tokens_have_a_start_a_length_and_a_kind():
    start, length, kind = ringfeed.lex("var x = 'é'; // c".encode())
    assert list(start) == [0, 4, 6, 8, 12, 14]
    assert list(length) == [3, 1, 1, 4, 1, 4]
    names = ["var", "IDENTIFIER", "=", "STRING", ";", "SINGLE_LINE_COMMENT"]
    assert [ringfeed.token_name(k) for k in kind] == names


@pytest.mark.parametrize("count", [0, 100_000])
def test_numpy_takes_the_arrays_without_a_copy(count):
    arrays = [np.asarray(array) for array in ringfeed.lex(b";" * count)]
    assert [array.dtype for array in arrays] == [np.uint32, np.uint32, np.uint8]
    assert not any(array.flags.owndata for array in arrays)
    assert np.array_equal(arrays[0], np.arange(count))


def test_an_error_is_a_token():
    kinds = ringfeed.lex(b"a /* open").kind
    assert [kind >= ringfeed.FIRST_ERROR_KIND for kind in kinds] == [False, True]
    assert ringfeed.token_error(kinds[0]) is None
    assert "comment" in ringfeed.token_error(kinds[1])


@pytest.mark.parametrize("wrap", [bytearray, memoryview, lambda b: np.frombuffer(b, np.uint8)])
def test_any_buffer_is_a_source(wrap):
    assert ringfeed.lex(wrap(b"f(1);")) == ringfeed.lex(b"f(1);")


def test_counts_equal_the_commands(examples, command):
    totals = json.loads(subprocess.check_output([command, "lex", "--json", examples / "dart"]))
    sources = [data for _, data in ringfeed.read(examples / "dart", ext="dart")]
    assert sum(len(ringfeed.lex(data).kind) for data in sources) == totals["tokens"]
    assert all(ringfeed.lex(data, lexer="c") == ringfeed.lex(data) for data in sources)


def test_bad_arguments_are_refused():
    with pytest.raises(TypeError, match="encode"):
        ringfeed.lex("text")
    with pytest.raises(TypeError):
        ringfeed.lex(5)
    with pytest.raises(ValueError, match="fast"):
        ringfeed.lex(b"", lexer="fast")
    with pytest.raises(OSError, match="cannot run"):
        ringfeed.lex(b"", lexer="avx2" if platform.machine() == "aarch64" else "neon")
    for kind in (-1, 0, 256):
        with pytest.raises(ValueError, match="kind"):
            ringfeed.token_name(kind)


def test_the_package_and_the_library_have_one_version():
    assert ringfeed.__version__ == importlib.metadata.version("ringfeed")
