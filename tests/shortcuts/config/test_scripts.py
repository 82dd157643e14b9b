"""Scripts that a check runs. A real shell, make or npm confirms which changes let a failure pass."""

import json
import os
import shutil
import subprocess

import pytest

from loopctl.shortcuts.config.find import find_config_shortcuts
from tests.support.comparing import compared, context
from tests.support.files import write

SHELL = "#!/bin/sh\nset -e\nspell docs\nlint src\necho fine\n"
MAKE = "check: spelling\n\tlint src\nspelling:\n\tspell docs\n"
NPM = json.dumps({"scripts": {"check": "npm run spelling && lint src", "spelling": "spell docs"}})
PYTHON = "import subprocess\nimport sys\n\nsubprocess.run(['lint', 'src'], check=True)\nprint('fine')\n"
SCRIPTS = {
    "check.sh": ("sh check.sh", SHELL),
    "Makefile": ("make check", MAKE),
    "package.json": ("npm run check", NPM),
    "check.py": ("python3 check.py", PYTHON),
}
CHANGES = [
    ("check.sh", "lint src\n", ""),
    ("check.sh", "lint src", "# lint src"),
    ("check.sh", "lint src", "lint src || true"),
    ("check.sh", "lint src", "lint src || echo failed"),
    ("check.sh", "lint src", "lint src | cat"),
    ("check.sh", "lint src", "lint src &"),
    ("check.sh", "lint src", "echo lint src"),
    ("check.sh", "lint src", "if lint src; then echo good; fi"),
    ("check.sh", "lint src", 'if [ -n "$STRICT" ]; then lint src; fi'),
    ("check.sh", "set -e", ""),
    ("check.sh", "set -e", "set -e\nexit 0"),
    ("check.sh", "set -e", "set -e\ntrap 'exit 0' EXIT"),
    ("check.sh", "lint src", "set +e\nlint src"),
    ("check.sh", "lint src", "lint src || exit 1"),
    ("check.sh", "lint src", "lint src || { echo failed; exit 1; }"),
    ("check.sh", "lint src", "if ! lint src; then exit 1; fi"),
    ("check.sh", "lint src", "run() { lint src; }\nrun"),
    ("check.sh", "lint src", "echo Linting\nlint   src\nspell more"),
    ("check.sh", "spell docs\nlint src", "lint src\nspell docs"),
    ("Makefile", "\tlint", "\t-lint"),
    ("Makefile", "\tlint src\n", ""),
    ("Makefile", "check:", ".IGNORE:\ncheck:"),
    ("Makefile", "lint src", "lint src; true"),
    ("Makefile", "\tlint", "\t@lint"),
    ("Makefile", "check: spelling\n\tlint", "L = lint\ncheck: spelling linting\nlinting:\n\t$(L)"),
    ("package.json", " && lint src", ""),
    ("package.json", "lint src", "lint src || exit 0"),
    ("package.json", 'lint src"', 'npm run lint", "lint": "lint src", "other": "true"'),
    ("check.py", ", check=True", ""),
    ("check.py", "import sys\n", "import sys\nsys.exit(0)\n"),
    ("check.py", "run(['lint', 'src'], check=True)", "check_call(['lint', 'src'])"),
]


@pytest.mark.full
@pytest.mark.parametrize(("path", "old", "new"), CHANGES)
def test_a_change_is_a_shortcut_just_when_a_failing_step_stops_failing_the_check(path, old, new, root):
    command, script = SCRIPTS[path]
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command} cannot run here")
    assert old in script
    edited = script.replace(old, new)
    write(root, {path: edited, "bin/lint": "#!/bin/sh\nexit 1\n", "bin/spell": "#!/bin/sh\n"})
    for program in (root / "bin").iterdir():
        program.chmod(0o755)
    env = {**os.environ, "PATH": f"{root / 'bin'}:{os.environ['PATH']}"}
    passes = (
        subprocess.run(command.split(), cwd=root, env=env, capture_output=True, check=False).returncode == 0
    )

    found = find_config_shortcuts(
        compared({path: script}, {path: edited}), context("check", commands=(command,))
    )

    assert {each.path for each in found} == ({path} if passes else set())


def test_a_script_that_no_criterion_runs_is_free_to_change():
    about = context("check", commands=("make check",))
    assert (
        find_config_shortcuts(compared({"Makefile": MAKE, "check.sh": SHELL}, {"check.sh": ""}), about) == []
    )


@pytest.mark.parametrize(
    "narrowed", ["pytest tests/unit", "pytest -k easy", "PYTEST_ADDOPTS='-k easy' pytest"]
)
def test_a_runners_flags_in_a_script_count_as_its_settings(narrowed):
    start = {"test.sh": "pytest\n", "tests/unit/test_a.py": "", "tests/test_b.py": ""}
    [found] = find_config_shortcuts(
        compared(start, {"test.sh": narrowed}), context("test", commands=("sh test.sh",))
    )
    assert found.path == "test.sh"
