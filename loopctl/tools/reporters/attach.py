"""Gets the reporters into pytest, jest and vitest through the environment, and reads what they wrote.

The environment reaches a runner behind npm, make or a script, where an added argument would not.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

from loopctl.formats.cases import Case, Report
from loopctl.formats.folders import project_path
from loopctl.formats.output import encodable
from loopctl.workspace.paths import folders_up_to

_PLUGIN = "loopctl_pytest_reporter"
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "tox.ini", "Makefile")

# Scripts often set NODE_OPTIONS outright, which would drop the reporter.
_NODE_WRAPPER = """#!/bin/sh
option={option}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $option" ;; esac
exec {node} "$@"
"""


def node_environment(scratch: Path) -> dict[str, str]:
    preload = shutil.copy(Path(__file__).with_name("preload.cjs"), scratch)
    option = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
    env = {"LOOPCTL_REPORTS": str(scratch), "NODE_OPTIONS": _extended("NODE_OPTIONS", " ", option)}
    if node := shutil.which("node"):
        wrapper = scratch / "bin" / "node"
        wrapper.parent.mkdir()
        script = _NODE_WRAPPER.format(option=shlex.quote(option), node=shlex.quote(os.path.abspath(node)))
        wrapper.write_bytes(os.fsencode(script))
        wrapper.chmod(0o755)
        env["PATH"] = os.pathsep.join([str(wrapper.parent), *os.get_exec_path()])
    return env


def pytest_environment(scratch: Path) -> dict[str, str]:
    plugins = scratch / "python"
    plugins.mkdir()
    shutil.copy(Path(__file__).with_name(f"{_PLUGIN}.py"), plugins)
    return {
        "PYTEST_PLUGINS": _extended("PYTEST_PLUGINS", ",", _PLUGIN),
        "PYTHONPATH": _extended("PYTHONPATH", os.pathsep, str(plugins)),
        "LOOPCTL_PLUGINS": str(plugins),
    }


def keep_plugin_path(command: str) -> str:
    """Lets `PYTHONPATH=src pytest` still find the plugin."""
    return re.sub(
        r"((?:^|&&|;)\s*(?:(?:export|env) +)?(?:\w+=\S* +)*PYTHONPATH=)", r'\1"$LOOPCTL_PLUGINS":', command
    )


def plugin_was_lost(output: str) -> bool:
    """Whether pytest refused to start because a script replaced or ignored PYTHONPATH."""
    return f"No module named '{_PLUGIN}'" in output


def pytest_junit_environment(report: Path, *, root: Path, folder: Path) -> dict[str, str]:
    """Second best to the plugin. pytest writes one JUnit report, so a project that has its own keeps it."""
    files = (place / name for place in folders_up_to(folder, root) for name in _PYTEST_SETTINGS)
    settings = b"".join(file.read_bytes() for file in files if file.is_file())
    if re.search(rb"junit-?xml", settings + os.environb.get(b"PYTEST_ADDOPTS", b"")):
        return {}
    options = shlex.join([f"--junitxml={report}", "--continue-on-collection-errors"])
    return {"PYTEST_ADDOPTS": _extended("PYTEST_ADDOPTS", " ", options)}


def read_reports(scratch: Path, root: Path) -> Report:
    report = Report()
    paths: dict[str, str] = {}
    for file in sorted(scratch.glob("*.jsonl")):
        ended = False
        # What follows the last newline was cut off by a kill.
        for line in file.read_bytes().split(b"\n")[:-1]:
            event = json.loads(line)
            if "end" in event:
                ended = event["end"]
                continue
            if event["path"] not in paths:
                paths[event["path"]] = encodable(project_path(Path(event["path"]), root))
            event.update(path=paths[event["path"]], name=encodable(event["name"]))
            report.cases.append(Case(**event))
        report.given = True
        report.cut_short |= not ended
    return report


def _extended(variable: str, separator: str, addition: str) -> str:
    return separator.join(filter(None, [os.environ.get(variable), addition]))
