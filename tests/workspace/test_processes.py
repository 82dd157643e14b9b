import psutil
import pytest

from loopctl.workspace.processes import KEPT_BYTES, run_shell
from tests.support.sandbox import wait_for


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("ending", "code"), [("exit 3", 3), ("trap '' TERM; wait", None)])
def test_nothing_outlives_a_command(ending, code, root):
    result = run_shell(f"sleep 600 & echo $!; {ending}", root, 2)
    assert result.code == code
    wait_for(lambda: is_dead(int(result.output)))


def test_endless_output_is_bounded(root):
    result = run_shell("yes", root, 0.5)
    assert (result.code, len(result.output)) == (None, KEPT_BYTES)
