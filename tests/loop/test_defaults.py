"""What applies to a loop besides the criteria given, and what it adopts on the way."""

import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from loopctl.errors import LoopctlError
from loopctl.judge.decision import counted
from loopctl.loop.defaults import with_defaults
from loopctl.messages.feedback import briefing, reprompt
from loopctl.messages.iteration_notes import note
from loopctl.messages.status import status_text
from loopctl.model.terms import Criteria
from loopctl.views.summaries import start_text
from tests.support.looping import Run
from tests.support.relay import PLAN, Relay, blocked, checklist, subjects, tick
from tests.support.sandbox import BAD, DONE, GOOD

pytestmark = pytest.mark.full

FEATURE = "Add CSV export."
NO_TYPES = {"checker": "ast-grep", "python": sys.executable}
ADD = "def add(a, b):\n    return a + b\n"
TEST_ADD = "from calc import add\n\n\ndef test_add():\n    assert add(2, 2) == 4\n"
RED = "def test_old():\n    assert 1 == 2\n"
full = pytest.mark.full


def open_rules(run):
    return [f.rule for f in counted(run.loop.terms.criteria, run.loop.results.standing.ledger)]


def switched_on(criteria):
    names = ("standing", "zero_errors", "tests_pass", "no_new_failures", "needs_marker")
    return " ".join(name for name in names if getattr(criteria, name))


@pytest.mark.parametrize(
    ("is_run", "given", "task", "expected"),
    [
        (True, {}, FEATURE, "standing tests_pass needs_marker"),
        (True, {"plan": "p"}, FEATURE, "standing tests_pass"),
        (True, {"checks": ("make",)}, FEATURE, "standing no_new_failures"),
        (True, {"no_new_failures": True}, FEATURE, "standing no_new_failures"),
        (True, {"promise": "OK"}, FEATURE, "standing tests_pass needs_marker"),
        (True, {}, "Make the tests pass", "standing tests_pass"),
        (True, {}, "Fix all TypeScript errors", "standing zero_errors tests_pass"),
        (False, {"plan": "p"}, FEATURE, "standing tests_pass"),
        (False, {}, FEATURE, "standing zero_errors no_new_failures needs_marker"),
        (False, {}, "Please fix the type errors.\n", "standing zero_errors no_new_failures"),
        (False, {}, "Fix all errors, and make the failing tests pass!", "standing zero_errors tests_pass"),
        (False, {}, "Fix all errors and add CSV export", "standing zero_errors no_new_failures needs_marker"),
        (False, {}, "Fix the login errors", "standing zero_errors no_new_failures needs_marker"),
        (False, {}, f"Fix errors{' ' * 300}in x", "standing zero_errors no_new_failures needs_marker"),
        (False, {"tests_pass": True}, FEATURE, "tests_pass"),
        (False, {"plan": "p", "zero_errors": True}, FEATURE, "zero_errors"),
    ],
)
def test_what_applies(is_run, given, task, expected):
    assert switched_on(with_defaults(Criteria(**given), task, is_run=is_run)) == expected


@pytest.mark.quick
def test_a_stored_test_command_is_a_suite_that_must_pass():
    criteria = Criteria.model_validate({"test_command": "make test", "no_new_errors": True})
    assert criteria.describe() == ["no new errors", "tests pass (`make test`)"]
    assert Criteria.model_validate(criteria.model_dump()) == criteria


def test_an_empty_project_adopts_its_tests_and_keeps_them(root):
    run = Run(root, {"README.md": ""}, FEATURE, **NO_TYPES)
    assert "unverified" in start_text(run.loop)
    assert run.respond({"calc.py": ADD.replace("+", "-"), "test_calc.py": TEST_ADD}, DONE) == "running"
    assert open_rules(run) == ["test-failed"]
    assert "Judged from iteration 1 on: `" in status_text(run.loop)
    (root / "test_calc.py").unlink()
    assert (run.respond({}, DONE), open_rules(run)) == ("running", ["no-tests"])
    assert run.respond({"calc.py": ADD, "test_calc.py": TEST_ADD}, DONE) == "complete"
    assert not run.loop.is_unverified


def test_with_nothing_to_measure_the_ending_is_unverified_too(root):
    run = Run(root, {"notes.txt": "", "test_connection.py": "print('up')\n"}, FEATURE, **NO_TYPES)
    assert run.respond({"notes.txt": "more"}, DONE) == "complete"
    assert run.loop.status.reason.startswith("unverified")


def test_tests_pass_starts_in_a_new_project_and_cannot_pass(root):
    run = Run(root, {"README.md": ""}, tests_pass=True, **NO_TYPES)
    assert (run.respond({}, DONE), open_rules(run)) == ("running", ["no-tests"])
    assert run.respond({"calc.py": ADD, "test_calc.py": TEST_ADD}) == "complete"


def test_an_old_failure_may_stay_and_hides_no_new_one(root):
    files = {"calc.py": ADD, "test_calc.py": TEST_ADD, "test_old.py": RED}
    run = Run(root, files, FEATURE, no_new_failures=True, **NO_TYPES)
    assert "need no fixing: 1 failing test(s). The tests: test_old.py test_old." in briefing(run.loop, "")
    draft = TEST_ADD + "\n\ndef test_draft():\n    assert False\n"
    assert run.respond({"calc.py": ADD.replace("+", "-"), "test_calc.py": draft}, DONE) == "running"
    assert open_rules(run) == ["test-failed"] * 2
    # The agent may drop a test of its own that never passed.
    assert run.respond({"calc.py": f"{ADD}# sums\n", "test_calc.py": TEST_ADD}, DONE) == "complete"


def test_a_red_suite_that_names_no_test_cannot_show_new_failures(root):
    with pytest.raises(LoopctlError, match=r"--no-new-failures cannot be measured: .* names no test"):
        Run(root, {"a.txt": ""}, no_new_failures=True, test_command="false")
    run = Run(root, {}, FEATURE, test_command="echo >> ../runs; false")
    assert "Tests are not judged" in start_text(run.loop)
    assert (run.respond({"b.txt": ""}, DONE), run.runs) == ("complete", 1)
    assert "Tests are not judged" in status_text(run.loop)


def test_a_missing_runner_is_adopted_once_it_is_there(root):
    run = Run(root, {"a.txt": ""}, FEATURE, test_command="./run-tests")
    assert run.loop.terms.criteria.unverified
    (root / "run-tests").touch(0o755)
    assert run.respond({"run-tests": "exit 0"}, DONE) == "complete"
    assert (run.loop.is_unverified, run.loop.caveats) == (False, ())


def test_failures_that_a_run_had_not_reached_are_old_and_fixing_them_is_progress(root):
    tests = {f"test_{n}.py": f"import m\n\n\ndef test_{n}():\n    assert m.N >= {n}\n" for n in (1, 2, 3)}
    command = " && ".join(f"'{sys.executable}' -m pytest -q {name}" for name in tests)
    settings = {"tests_pass": True, "test_command": command, "stagnation_limit": 1, **NO_TYPES}
    run = Run(root, {"m.py": "N = 0\n", **tests}, **settings)
    for number in (1, 2):
        assert (run.respond({"m.py": f"N = {number}\n"}), run.verdict.accepted) == ("running", True)
    assert "All of these are older than your work." in reprompt(run.loop, run.verdict, "")


def test_tests_that_an_old_failure_keeps_from_running_are_named(root):
    files = {"calc.py": ADD, "test_calc.py": TEST_ADD, "test_old.py": RED}
    command = " && ".join(f"'{sys.executable}' -m pytest -q test_{name}.py" for name in ("old", "calc"))
    run = Run(root, files, FEATURE, no_new_failures=True, test_command=command, **NO_TYPES)
    assert "Tests that did not run at the start: test_calc.py." in start_text(run.loop)


def test_what_the_next_step_of_a_check_shows_in_old_code_holds_back_no_tick(root):
    files = {"a.txt": "BAD\n", "b.txt": "UGLY\nUGLY\n", "p.md": checklist("One", "Two")}
    run = Run(root, files, plan="p.md", check=["! grep -Hn BAD a.txt && ! grep -Hn UGLY b.txt"], **NO_TYPES)
    run.respond({"a.txt": "good\n", "p.md": "- [x] One\n- [ ] Two\n"})
    assert (run.verdict.accepted, open_rules(run)) == (True, ["check", "check", "open-task"])
    run.respond({"a.txt": "good\nBAD too\n", "b.txt": "", "p.md": "- [x] One\n- [x] Two\n"})
    assert (run.verdict.accepted, len(run.verdict.ticks.refused)) == (False, 1)


@full
def test_a_suite_follows_its_package_and_takes_to_its_new_environment(root, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    files = {"api/calc.py": ADD, "api/test_calc.py": TEST_ADD, "api/pyproject.toml": ""}
    run = Run(root, files | {".gitignore": ".venv\n"}, FEATURE, checker="ast-grep")
    (root / "api").rename(root / "server")
    run.respond()
    assert ([suite.name for suite in run.loop.terms.criteria.suites], open_rules(run)) == (
        ["Python in server"],
        [],
    )
    venv.create(root / "server/.venv", symlinks=True)
    [packages] = root.glob("server/.venv/lib/*/site-packages")
    (packages / "pytest.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "dependency.py").touch()
    assert run.respond({"server/calc.py": f"import dependency\n{ADD}"}, DONE) == "complete"
    assert "Judged from iteration 2 on: `cd server && .venv/bin/python -m pytest`" in status_text(run.loop)


@full
def test_each_suite_has_its_own_results(root):
    label = 'require("node:test")("has a label", () => require("assert").ok(require("./label").label));\n'
    files = {
        "calc.py": ADD, "test_calc.py": TEST_ADD, "web/label.js": 'exports.label = "a";\n',
        "web/label.test.js": label, "web/package.json": '{"scripts": {"test": "node --test"}}',
    }  # fmt: skip
    run = Run(root, files, FEATURE, **NO_TYPES)
    assert "JavaScript in web: `cd web && npm test` (1 test, 0 failing)" in start_text(run.loop)
    assert "`cd web && npm test`" in briefing(run.loop, "")
    assert run.respond({"web/label.js": 'exports.text = "a";\n'}, DONE) == "running"
    assert [(result.ran, result.failing) for result in run.loop.results.last_tests.suites] == [(1, 0), (1, 1)]


@full
def test_without_a_chosen_type_checker_only_code_that_cannot_run_counts(root):
    run = Run(root, {"m.py": GOOD, "old.py": "def f(x): ...\n", "PLAN.md": checklist("One")}, plan="PLAN.md")
    run.respond({"m.py": f"{BAD}print(nothing)\n", "n.py": "return\n", "o.py": "def (\n"})
    broken = {(f.path, f.line) for f in counted(run.loop.terms.criteria, run.loop.results.standing.ledger)}
    assert broken == {("m.py", 2), ("n.py", 1), ("o.py", 1), ("o.py", 2), ("PLAN.md", 3)}
    assert "reportAssignmentType" not in note(run.loop, run.verdict, ()) + reprompt(run.loop, run.verdict, "")
    # Once the project has chosen pyright, all of its errors count, but for those in old code.
    settings = '{"reportMissingParameterType": "error"}'
    run.respond({"m.py": BAD, "n.py": "", "o.py": "", "pyrightconfig.json": settings})
    assert open_rules(run) == ["reportAssignmentType", "open-task"]


@full
def test_a_linter_is_adopted_with_its_old_findings_and_its_settings_are_then_guarded(root):
    files = {"old.py": "import os\n", "PLAN.md": checklist("One")}
    run = Run(root, files, plan="PLAN.md", python=sys.executable)
    settings = '[lint]\nignore = ["E501"]\nextend-select = ["T201"]\n'
    run.respond({"ruff.toml": settings, "old.py": "import os\n\nprint(1)\n"})
    assert open_rules(run) == ["T201", "open-task"]
    assert "Judged from iteration 1 on: ruff" in status_text(run.loop)
    run.respond({"ruff.toml": ""})
    assert run.shortcuts == [("config", "ruff.toml")]
    done = {"ruff.toml": settings, "old.py": "import os\n", "PLAN.md": "- [x] One\n"}
    assert run.respond(done) == "complete"


def test_a_flag_keeps_the_plan_and_the_standing_checks(box):
    box.commit({PLAN: checklist("One"), "calc.py": ADD, "test_calc.py": TEST_ADD, "test_old.py": RED})
    relay = Relay(box)

    def prompt(*flags):
        assert relay.run("--dry-run", "--checker", "ast-grep", *flags) == 0
        return relay.result.stdout.partition("Criteria: ")[2].partition("\n")[0]

    assert prompt("--check", "true").startswith(
        f"no open task in {PLAN}, no new security findings, no new test"
    )
    assert prompt("--check", "true", "--task", "Go.").startswith("no new security findings")
    assert prompt("--check", "true", "--no-defaults").startswith("`true` exits 0.")
    # A plan that is finished cannot tell when a new task is.
    box.commit({PLAN: "- [x] One\n"})
    assert prompt("--task", FEATURE).startswith(f"no open task in {PLAN}")
    assert f"end with {DONE}" in relay.result.stdout


def test_parked_work_takes_its_suite_along_and_the_next_attempt_is_told(box):
    box.commit({PLAN: checklist("One", "Two")})
    failing = f"printf '{RED}' > test_new.py; {blocked('Which sum?')}"
    relay = Relay(box, failing, f"touch two; {tick('Two')}", f"touch one; {tick('One')}")
    assert relay.run("--checker", "ast-grep") == 5
    assert subjects(box) == ["Two"]
    assert box.loopctl("tasks", "answer", "One", "Any.").returncode == 0
    assert box.loopctl("resume").returncode == 0
    assert (
        'An earlier attempt at "One" was parked: "Which sum?" `loopctl checkpoint show parked-'
        in relay.prompt(2)
    )


@full
def test_a_package_that_lacks_its_linter_does_not_switch_off_the_others(root, monkeypatch):
    ruff = Path(sys.executable).with_name("ruff")
    monkeypatch.setenv("PATH", os.defpath)

    def install(package, *programs):
        (folder := root / package / ".venv/bin").mkdir(parents=True, exist_ok=True)
        for name, program in programs:
            (folder / name).symlink_to(program)

    install("api", ("python", sys.executable), ("ruff", ruff))
    install("docs", ("python", sys.executable))
    files = {f"{package}/{name}": "" for package in ("api", "docs") for name in ("ruff.toml", "a.py")}
    run = Run(
        root, files | {".gitignore": ".venv\n", "docs/a.py": "import os\n", "p.md": "- [ ] A\n"}, plan="p.md"
    )
    assert "ruff is not installed" in start_text(run.loop)
    run.respond({"api/a.py": "import os\n"})
    assert open_rules(run) == ["F401", "open-task"]
    # Once it is installed there too, that package's old finding is no new one.
    install("docs", ("ruff", ruff))
    assert (run.respond({"api/a.py": "a = 1\n", "p.md": "- [x] A\n"}), run.loop.caveats) == ("complete", ())
    assert [finding.rule for finding in run.loop.results.files["docs/a.py"]] == ["F401"]
