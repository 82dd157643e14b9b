import subprocess
import sys

import pytest

from loopctl.errors import LoopctlError
from loopctl.workspace.locks import is_locked, lock

HOLDER = """import pathlib, sys
from loopctl.workspace.locks import lock
with lock(pathlib.Path(sys.argv[1])):
    input("held\\n")
"""


def test_a_lock_is_held_until_its_block_ends(tmp_path):
    with lock(file := tmp_path / "a.lock"):
        with pytest.raises(TimeoutError):
            lock(file, 0.02)
        with pytest.raises(LoopctlError, match="Wait"):
            lock(file, 0, if_busy="Wait.")
    assert not is_locked(file)


def test_a_killed_holder_lets_go(tmp_path):
    command = [sys.executable, "-u", "-c", HOLDER, file := tmp_path / "a.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert is_locked(file)
        holder.kill()
    assert not is_locked(file)
