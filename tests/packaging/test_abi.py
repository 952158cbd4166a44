import subprocess

from outside import copy_checkout


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_the_abi_check_fails_and_names_each_break(tmp_path):
    copy_checkout(tmp_path)
    header = tmp_path / "include/ringfeed/feed.h"
    replace(header, "    uint64_t size;", "    uint64_t intruder;\n    uint64_t size;")
    replace(header, "RF_WARNING = 3", "RF_WARNING = 9")
    replace(tmp_path / "packaging/abi/libringfeed.map", "rf_batch_number;", "")

    result = subprocess.run([tmp_path / "scripts/check-abi"], capture_output=True, text=True)

    assert result.returncode == 1, result.stderr
    assert "'uint64_t intruder', at offset" in result.stdout
    assert "RF_WARNING 3" in result.stdout
    assert "1 Removed function" in result.stdout
    assert "< rf_batch_number" in result.stdout
    assert len(result.stderr.splitlines()) == 3
