import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import tiers
from tests.support.contracts import check_events
from tests.support.sandbox import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", deadline=None, database=None, max_examples=10_000)
settings.load_profile("seeded")

# Under nohup or `&` these are ignored, and the programs under test would inherit that. A handler is not.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the whole quick tier, so that `-m quick` selects it."""
    for test in filter(tiers.is_quick, items):
        test.add_marker("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    tiers.running[:] = [item]


@pytest.fixture(autouse=True, scope="session")
def quick_starts(tmp_path_factory):
    """Node compiles a program once, and a project's pytest does not load this environment's plugins."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NODE_COMPILE_CACHE", str(tmp_path_factory.mktemp("node")))
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        # Where CI is set, tox would ask pip for a list of packages, and the tests give it no pip.
        patch.setenv("TOX_LIST_DEPENDENCIES", "0")
        yield


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test reads the developer's settings or session, or writes to their state."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LOOPCTL_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    (home / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    for name in ("CLAUDE_CODE_SESSION_ID", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def root(tmp_path):
    """An empty project folder, with a name that trips careless quoting."""
    folder = tmp_path.resolve() / "my projé"
    folder.mkdir()
    return folder


@pytest.fixture
def box():
    # Not under tmp_path, which is too long for the client's own sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        sandbox = Sandbox(Path(scratch).resolve())
        yield sandbox
        sandbox.close()
        check_events(sandbox.state)
