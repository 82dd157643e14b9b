"""The interpreter, the checkers and the tests."""

import sys
import venv
from pathlib import Path

import pytest

from loopctl.doctor.interpreter import examine_interpreter
from loopctl.doctor.programs import lack_of
from loopctl.model.scope import Scope
from tests.doctor.consulting import about, consult, program
from tests.support.files import node_modules, write
from tests.support.sandbox import BAD


def test_a_python_project_whose_environment_lacks_the_test_runner(machine):
    machine.write({"m.py": BAD, "test_m.py": "open('ran', 'w')\ndef test_m(): pass\n"})
    venv.create(machine.root / ".venv", symlinks=True)

    findings = consult(machine)

    assert "the project's own environment" in about(findings, "python", "ok")
    assert "pyright with .venv/bin/python" in about(findings, "checker", "ok")
    assert about(findings, level="problem") == (
        "`.venv/bin/python -m pytest` cannot run: that interpreter has no pytest"
        " -> Install pytest in its environment."
    )
    findings = consult(machine, "--python", sys.executable, "--checker", "ast-grep")
    assert "-m pytest` (detected: Python)" in about(findings, "tests", "ok")
    assert not (machine.root / "ran").exists()


def test_checkers_that_are_missing_do_not_start_or_do_not_exist(machine):
    program(machine, "cargo", "echo 'no default toolchain' >&2; exit 1")
    crate = {"Cargo.toml": '[package]\nname = "a"\n', "src/lib.rs": ""}
    machine.write({**crate, "tsconfig.json": "{}", "a.ts": "", "go.mod": "module a\n", "a.go": "package a\n"})
    problems = about(consult(machine), "checker", "problem")
    assert "no default toolchain" in problems
    assert "TypeScript is not installed for tsconfig.json -> Run `npm install`" in problems
    assert "go is not installed" in problems

    (machine.root / "node_modules").symlink_to(node_modules("typescript5"))
    machine.write({**dict.fromkeys([*crate, "go.mod", "a.go"]), "Main.java": ""})
    findings = consult(machine)
    assert "TypeScript 5.9.3 with tsconfig.json" in about(findings, "checker", "ok")
    assert "No checker covers 1 Java" in about(findings, "checker", "warning")
    assert "no test command" in about(findings, "tests", "warning")
    assert not about(findings, level="problem")


def test_a_checker_whose_server_does_not_start_still_judges(machine):
    program(machine, "ruff", '[ "$1" = server ] && exit 1; echo "[]"')
    machine.write({"m.py": ""})
    findings = consult(machine, "--checker", "ruff", "--python", str(Path(sys.executable).resolve()))
    assert about(findings, "checker", "ok").startswith("ruff")
    assert "ruff has no language server" in about(findings, "checker", "warning")


def test_settings_that_ask_for_tests_or_checks_that_cannot_run(machine):
    machine.write({".loopctl.toml": 'tests-pass = true\ncheck = ["lint-it ."]\n'})
    findings = consult(machine)
    assert "no test command" in about(findings, "tests", "problem")
    assert "lint-it was not found" in about(findings, "check", "problem")


def test_why_an_interpreter_is_used(root, tmp_path, monkeypatch):
    def found(**fields):
        diagnoses = examine_interpreter(Scope(root=str(root), **fields), ["m.py"])
        return " | ".join(f"{each.level}: {each.text}" for each in diagnoses)

    venv.create(tmp_path / "active", symlinks=True)
    python = str(tmp_path / "active/bin/python")
    write(root, {"poetry.lock": ""})
    assert "first on PATH, and there is no environment | warning: there is a poetry" in found(
        shell_python=python
    )
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert found(shell_python=python).endswith("because $VIRTUAL_ENV names it")
    assert found(python=python).endswith("the settings name it")
    write(root, {".venv/pyvenv.cfg": ""})
    assert "warning: .venv is passed over" in found(shell_python=python)
    write(root, {".venv/bin/python": "no program"})
    assert found().startswith("problem: .venv/bin/python does not run")


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("CI=1 absent --all", "absent"),
        ("true && true | absent", "absent"),
        ("./run.sh", "./run.sh"),
        ("cd web && ./run.sh 2>&1", None),
        ("cd web && npm test", "absent-runner"),
        ("cd installed && npm test", None),
        (". ./activate && absent", None),
        ("PATH=bin absent", None),
        ("absent || true", None),
        ("$RUNNER tests", None),
        ("test -f 'unclosed", None),
    ],
)
def test_only_what_is_surely_missing_is_called_so(line, missing, root, monkeypatch):
    programs = ["web/run.sh", "programs/npm", "installed/node_modules/.bin/absent-runner"]
    manifests = ["web/package.json", "installed/package.json"]
    write(root, dict.fromkeys([*programs, *manifests], '{"scripts": {"test": "absent-runner run"}}'))
    for name in programs:
        (root / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(root / "programs"))
    lack = lack_of(line, root)
    assert (lack and lack[0]) == (missing and f"{missing} was not found")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("moved/pytest -q", "starts /no/such/python"),
        ("npm run unit", "no package.json has a script unit"),
        ("make test", "no Makefile"),
        ("cd nowhere && pytest", "there is no nowhere"),
        ("sh gone.sh", "there is no gone.sh"),
    ],
)
def test_a_program_that_is_there_may_still_lack_what_it_is_given(root, monkeypatch, line, cause):
    write(root, {"moved/pytest": "#!/no/such/python\n", "bin/npm": "", "bin/make": ""})
    for file in root.glob("*/*"):
        file.chmod(0o755)
    monkeypatch.setenv("PATH", f"{root}/bin:/bin:/usr/bin")
    assert cause in lack_of(line, root)[0]


def test_what_would_keep_a_loop_from_starting_is_a_problem(machine):
    settings = 'prompt-file = "gone.md"\nplan = "empty.md"\nzero-errors = true\nagent = "codex"\n'
    machine.write({".loopctl.toml": settings, "empty.md": "No boxes.\n"})
    program(machine, "codex", "", "/no/such/node")
    problems = {found["topic"] for found in consult(machine) if found["level"] == "problem"}
    assert problems == {"prompt", "plan", "checker", "agent"}
