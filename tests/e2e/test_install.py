"""Each way to get loopctl, from a machine that does not have it."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from loopctl import __version__
from tests.support.client import converse
from tests.support.files import CHECKOUT, git
from tests.support.model import shell, text
from tests.support.sandbox import BAD, CLIENT

SCRIPT = [text("Hm."), shell("echo 'count = 1' > m.py"), text("Fixed.")]


@pytest.fixture
def clone(box):
    """The files of this checkout as a repository of their own, without its environment."""
    folder = box.base / "loopctl clone"
    for name in git(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if name and (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    box.run("sh", "-c", "git init -q && git add -A && git commit -qm all", cwd=folder).check_returncode()
    return folder


@pytest.fixture
def bare_machine(box):
    """Python, git and the client on PATH, and pip's way to the packages."""
    programs = box.base / "programs"
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    (programs / "git").symlink_to(shutil.which("git"))
    box.env["PATH"] = f"{CLIENT.parent}:{programs}:/usr/bin:/bin"
    for_pip = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    box.env |= {name: value for name, value in os.environ.items() if name.upper().startswith(for_pip)}
    for config in (Path.home() / ".pip/pip.conf", Path.home() / ".config/pip/pip.conf"):
        if config.exists():
            box.env.setdefault("PIP_CONFIG_FILE", str(config))
    assert not shutil.which("loopctl", path=box.env["PATH"])


def succeeds(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
def test_the_client_finds_the_plugin_valid(target, box, clone):
    succeeds(box.run("claude", "plugin", "validate", "--strict", str(clone / target)))


def test_the_manifest_has_the_packages_version():
    assert json.loads((CHECKOUT / "plugin.json").read_text())["version"] == __version__


@pytest.mark.usefixtures("bare_machine")
def test_as_its_own_marketplace_with_nothing_else_installed(box, clone):
    box.commit({"m.py": BAD})
    succeeds(box.run("claude", "plugin", "marketplace", "add", str(clone)))
    succeeds(box.run("claude", "plugin", "install", "loopctl@loopctl"))

    talk = converse(box, SCRIPT, "/loopctl:start-loop Fix errors", plugin=None)

    assert "Ralph Loop: COMPLETE | Iteration: 2/10" in "".join(talk.notices)
    assert "Ralph Loop: COMPLETE | Iteration: 3/10" in succeeds(box.run(str(clone / "bin/loopctl"), "demo"))
    assert not git(clone, "status", "--porcelain")


@pytest.mark.usefixtures("bare_machine")
def test_as_a_package_from_a_git_url(box, clone):
    """Pip builds a wheel from the URL, so this shows that the wheel has all that it needs."""
    box.commit({"m.py": BAD, "test_m.py": "def test_nothing_is_wrong():\n    assert 1\n"})
    environment = box.base / "environment"
    succeeds(box.run("python3", "-m", "venv", str(environment)))
    url = "git+" + clone.as_uri()
    succeeds(box.run(str(environment / "bin/pip"), "install", "-c", "constraints.txt", url, cwd=clone))
    packaged = {path.relative_to(clone) for path in (clone / "loopctl").rglob("*") if path.is_file()}
    shutil.rmtree(clone)
    [site] = environment.glob("lib/*/site-packages")
    assert all((site / path).is_file() for path in packaged)
    loopctl = str(environment / "bin/loopctl")
    assert json.loads(succeeds(box.run(loopctl, "demo", "--json")))["state"] == "complete"

    for _ in range(2):
        succeeds(box.run(loopctl, "install"))
    talk = converse(box, SCRIPT, "/loopctl:start-loop Fix errors", plugin=None)
    assert "Ralph Loop: COMPLETE | Iteration: 2/10" in "".join(talk.notices)

    assert "Removed" in succeeds(box.run(loopctl, "install", "--uninstall"))
    assert "loopctl" not in succeeds(box.run("claude", "plugin", "list", "--json"))
    assert "loopctl" not in (box.home / ".claude/settings.json").read_text()
    assert "not installed" in succeeds(box.run(loopctl, "install", "--uninstall"))


def test_installing_again_replaces_the_clients_cached_copy(box):
    succeeds(box.loopctl("install"))
    [cached] = box.home.glob(".claude/plugins/cache/**/hooks.json")
    cached.write_text('{"hooks": {}}')
    succeeds(box.loopctl("install"))
    assert cached.read_text() == (CHECKOUT / "hooks/hooks.json").read_text()


def test_a_launcher_that_cannot_build_stops_the_command_and_says_why(box, clone):
    tools = box.base / "tools"
    tools.mkdir()
    for name in ("cat", "cksum", "dirname", "grep", "mkdir"):
        (tools / name).symlink_to(shutil.which(name))
    talk = converse(box, [], "/loopctl:start-loop Fix errors", plugin=clone, PATH=str(tools))
    assert "Python 3.11 or later was not found" in str(talk.events)
