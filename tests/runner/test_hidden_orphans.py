"""A killed run whose agent shows no mark, like a system program on macOS."""

import sys

import psutil
import pytest

from loopctl.workspace.inspection import alive
from tests.support.crew import Crew
from tests.support.relay import PLAN, checklist
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it removes the mark as Linux keeps it")

UNMARKED = """
import os, psutil, resource, sys
resource.setrlimit(psutil.RLIMIT_LOCKS, (resource.getrlimit(psutil.RLIMIT_LOCKS)[1],) * 2)
os.execve("/bin/sh", ["sh", "-c", sys.argv[1]], {})
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_its_orphans_are_ended(box, jobs):
    box.run("git", "init", "-q")
    box.commit({PLAN: checklist("Alpha")})
    script = "(sleep 90 & echo \\$! > $here/new; mv $here/new $here/pid); sleep 90"
    crew = Crew(box, Alpha=f"exec {sys.executable} -c '{UNMARKED}' \"{script}\"")
    with crew.spawn("--plan", PLAN, jobs=jobs) as runner:
        wait_for(lambda: crew.has_told("pid"))
        orphan = psutil.Process(int((crew.folder / "pid").read_text()))
        assert not any(name.startswith("LOOPCTL") for name in orphan.environ())
        runner.kill()
    wait_for(lambda: not alive([orphan]))
