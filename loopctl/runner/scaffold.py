"""`loopctl init`: starter files, of which none replaces or outranks one that the project has."""

import json
from pathlib import Path

from loopctl.checks.suite.detect import detect_suites, detect_test_command
from loopctl.model.scope import Scope
from loopctl.runner.prompts import BUILD_PROMPTS, PLAN_PROMPTS, STARTERS, usual_prompt
from loopctl.settings.loading import FORMAT_VERSION, project_file
from loopctl.toolkit.interpreter import project_python, shell_python
from loopctl.workspace.tree import scan

_AGENTS = """\
# Working on this project

Every agent reads this first. Keep it short: how to build, run and check. Progress belongs in the plan.

## Validation

- Tests: `{tests}`
- Types and security rules: `loopctl check`
"""
_SETTINGS = """\
# Each setting has the name of its flag: see `loopctl run --help`.
version = {version}
{tests}
# agent = "claude"
# max-cost = 20
# allow-tool = ["Bash(npm install:*)"]
# protect = [".env"]
"""


def scaffold(root: Path, folder: Path) -> tuple[list[str], list[str]]:
    """Write the starter files. Return the names that were written, and those that were there already."""
    scope = Scope(
        root=str(root), folder="/".join(folder.relative_to(root).parts), shell_python=shell_python()
    )
    python = project_python(scope)
    tests = detect_test_command(root, folder, python)
    # These files are shared, and this machine's interpreter is not. A setting would also outlast it,
    # while the command in AGENTS.md is run with whichever environment the project has by then.
    is_settled = tests is not None and python not in tests
    # The setting would also take the place of every other suite.
    is_settled = is_settled and len(detect_suites(scope, list(scan(scope).files))) < 2
    tests = tests and tests.replace(python, Path(python).name)
    setting = f"test-command = {json.dumps(tests or 'make test', ensure_ascii=False)}"
    settings_text = _SETTINGS.format(version=FORMAT_VERSION, tests=setting if is_settled else f"# {setting}")
    ralph_agents = ".ralph/AGENT.md" if (folder / ".ralph/AGENT.md").exists() else ""
    settings = project_file(root, folder)
    wanted = {
        PLAN_PROMPTS[0]: (usual_prompt(folder, drafts=True), (STARTERS / PLAN_PROMPTS[0]).read_text()),
        BUILD_PROMPTS[0]: (usual_prompt(folder, drafts=False), (STARTERS / BUILD_PROMPTS[0]).read_text()),
        "AGENTS.md": (ralph_agents, _AGENTS.format(tests=tests or "[test command]")),
        ".loopctl.toml": (settings.name if settings else "", settings_text),
        "specs/": ("", ""),
    }
    written: list[str] = []
    kept: list[str] = []
    for name, (rival, text) in wanted.items():
        try:
            if name.endswith("/"):
                (folder / name).mkdir()
            elif not rival:
                with (folder / name).open("x", encoding="utf-8") as file:
                    file.write(text)
            (kept if rival else written).append(rival or name)
        except FileExistsError:
            kept.append(name)
    return written, kept
