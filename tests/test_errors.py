import shlex
import sys

import pytest

from roadwitness.errors import InputError, require_extra


def test_a_missing_extra_gives_a_command_for_this_python_that_needs_no_checkout():
    with pytest.raises(InputError, match="Flying needs no_such_wings") as refusal:
        require_extra("fleet", "Flying", "json", "no_such_wings")
    command = shlex.split(str(refusal.value).partition("Run: ")[2])
    assert command == [sys.executable, "-m", "pip", "install", "roadwitness[fleet]"]
