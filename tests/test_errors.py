import errno
import shlex
import sys
from pathlib import Path

import pytest

from roadwitness.errors import InputError, require_extra, writing_to


def test_a_missing_extra_gives_a_command_for_this_python_that_needs_no_checkout():
    with pytest.raises(InputError, match="Flying needs no_such_wings") as refusal:
        require_extra("fleet", "Flying", "json", "no_such_wings")
    command = shlex.split(str(refusal.value).partition("Run: ")[2])
    assert command == [sys.executable, "-m", "pip", "install", "roadwitness[fleet]"]


def test_a_place_that_cannot_be_written_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot write to .*file: Not a directory"), writing_to(tmp_path / "file"):
        (tmp_path / "file/folder").mkdir()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_not_bad_input(tmp_path):
    with pytest.raises(OSError, match=tmp_path.name) as failure, writing_to(tmp_path):
        Path("/dev/full").write_text("more")
    assert failure.value.errno == errno.ENOSPC
