import json
import os

import pytest

from loopctl import __version__
from tests.support.checkers import install_typescript, tsconfig
from tests.support.sandbox import BAD, DONE, GOOD, told, wait_for

START = ("start-loop", "-t", "x")
BROKEN_RULE = {
    "sgconfig.yml": "ruleDirs: [rules]\n",
    "rules/r.yml": "id: r\nlanguage: python\nrule: {kind: nope}\n",
}
NO_TYPESCRIPT = {"tsconfig.json": tsconfig(), "a.ts": "export {};\n"}


@pytest.mark.quick
def test_version_and_help(box):
    assert box.loopctl("--version").stdout == f"loopctl {__version__}\n"
    assert "start-loop" in box.loopctl().stdout


def test_start_echoes_the_terms_and_says_what_to_do_next(box):
    box.commit({"m.py": BAD, "test_m.py": "def test_m():\n    assert 1\n"})
    said = box.start("--zero-errors", "--tests-pass", "--check", "true", "-m", "7", "--max-time=90m")
    for words in (
        "zero errors",
        "-m pytest",
        "`true` exits 0",
        "7 iteration(s)",
        "1h30m",
        "1 error(s)",
        "Next: run `claude`",
    ):
        assert words in said
    assert len(box.daemons()[0].children()) == 1


def test_the_default_names_the_old_errors_and_waits_for_the_agents_word(box):
    box.write({"m.py": BAD})
    assert "1 old error(s) will have to be fixed. --no-new-errors" in box.start(task="Add CSV export.")
    box.write({"m.py": GOOD})
    assert "then give the done marker" in box.stop()["systemMessage"]


@pytest.mark.parametrize(
    ("files", "why"), [({"main.go": ""}, "1 Go file(s)"), (NO_TYPESCRIPT, "npm install")]
)
def test_with_no_checker_a_loop_says_first_and_last_that_it_is_unverified(files, why, box):
    box.write(files)
    said = box.start()
    assert "unverified" in said
    assert why in said
    assert "CONTINUE" in box.stop()["systemMessage"]
    box.write({"work.txt": ""})
    last = box.stop(DONE)["systemMessage"]
    assert last.startswith("Ralph Loop: COMPLETE")
    assert "unverified" in last


@pytest.mark.parametrize(
    ("files", "arguments", "code", "words"),
    [
        ({}, ("start-lop",), 2, "start-loop"),
        ({}, ("start-loop",), 2, "--task"),
        ({}, (*START, "--max-iteration", "3"), 2, "--max-iterations"),
        ({}, (*START, "-m", "many"), 2, "--max-iterations cannot be 'many'"),
        ({}, (*START, "-m"), 2, "requires an argument"),
        ({}, (*START, "--max-time", "soon"), 2, "30s, 5m or 2h"),
        ({}, (*START, "--task-file", "t.md"), 2, "Give one"),
        ({}, ("start-loop", "--task-file", "t.md"), 2, "Check the path"),
        ({}, (*START, "--path", "scr"), 2, "spelling"),
        ({}, (*START, "--python", "nowhere"), 2, "interpreter"),
        ({".loopctl.toml": "zero-error = true"}, START, 2, "Did you mean zero-errors"),
        ({}, (*START, "--zero-errors"), 1, "--check COMMAND"),
        ({}, (*START, "--zero-security"), 1, "--check COMMAND"),
        ({"src/test/AppTest.java": ""}, (*START, "--tests-pass"), 1, "--test-command"),
        ({}, (*START, "--check", "no-such-program"), 1, "no-such-program"),
        ({}, (*START, "--schema", "a.json=s.json"), 1, "s.json"),
        (NO_TYPESCRIPT, (*START, "--zero-errors"), 1, "npm install"),
        (NO_TYPESCRIPT, ("check",), 1, "npm install"),
        (BROKEN_RULE, START, 1, "rules/r.yml"),
        (BROKEN_RULE, ("check",), 1, "rules/r.yml"),
        ({}, ("check",), 1, "--check COMMAND"),
        ({}, ("resume",), 1, "start-loop"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(files, arguments, code, words, box):
    box.write(files)
    result = box.loopctl(*arguments)
    [line] = [line for line in result.stderr.splitlines() if not line.endswith("...")]
    assert (result.returncode, line[:9]) == (code, "loopctl: ")
    assert words in line
    assert box.status()["state"] == "none"


def test_a_refused_start_leaves_no_process(box):
    box.write({"m.py": GOOD})
    assert box.loopctl(*START, "--check", "no-such-program").returncode == 1
    wait_for(lambda: not box.processes(), 5)


def test_no_new_errors_needs_a_baseline_that_tsc_can_see(box):
    install_typescript(box.root, 7)
    box.write({"tsconfig.json": tsconfig(), "a.ts": "const = ;\n"})
    assert "a.ts and hides the other errors" in box.loopctl(*START, "--no-new-errors").stderr


@pytest.mark.quick
def test_a_second_loop_is_refused_by_name_from_anywhere_in_a_plain_folder(box):
    box.write({"sub/a.txt": ""})
    box.start(task="The first")
    result = box.loopctl(*START, cwd=box.root / "sub")
    assert result.returncode == 1
    assert box.status(cwd=box.root / "sub")["id"] in result.stderr
    assert "The first" in result.stderr

    assert json.loads(box.loopctl("cancel-loop", "--json").stdout)["state"] == "cancelled"
    assert "has ended" in box.loopctl("cancel-loop").stdout
    assert json.loads(box.loopctl(*START, "--json").stdout)["state"] == "running"
    assert len(list(box.state.glob("projects/*/loops/*/journal.jsonl"))) == 2


@pytest.mark.parametrize("repeats", [1, 500])
def test_the_task_comes_back_byte_for_byte(repeats, box):
    task = "  $(touch x) `y` \\n {a} %s 'é' \"🙂\"\r\n\t--flag\x1b[2J\n\n" * repeats
    box.write({"../task.md": task})
    assert "\x1b" not in box.loopctl("start-loop", "--task-file", "../task.md").stdout
    assert box.status()["task"] == task
    [file] = box.state.glob("projects/*/loops/*/task.md")
    assert file.read_bytes() == task.encode()
    assert (task if repeats == 1 else str(file)) in told(box.stop())


def test_check_measures_once_and_keeps_nothing(box):
    box.write({"m.py": BAD + "count + 1\n", "sub/run.py": "import os\nos.system('ls ' + input())\n"})

    result = box.loopctl("check", "--json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["errors"], report["warnings"], report["security"]) == (1, 1, 1, 1)
    first = {
        "source": "pyright",
        "rule": "reportAssignmentType",
        "severity": "error",
        "path": "m.py",
        "line": 1,
    }
    assert report["findings"][0].items() >= first.items()
    assert box.loopctl("check", "--exclude", "m.py", "--zero-errors").returncode == 0
    assert box.loopctl("check", cwd=box.root / "sub").stdout.startswith("run.py:2:1 py-shell-injection")
    assert not box.state.exists()
    assert not box.processes()


@pytest.mark.skipif(os.uname().sysname == "Darwin", reason="macOS allows only UTF-8 file names")
def test_a_file_name_that_is_not_utf8(box):
    box.write({"caf\udce9.js": "eval(process.argv[2]);\n"})
    box.start("--zero-security")
    assert "caf\\udce9.js:1:1" in told(box.stop())
    assert "caf\\udce9.js" in box.loopctl("status").stdout


@pytest.mark.quick("demo")
def test_the_demo_refuses_the_false_claim_and_cleans_up(box):
    result = box.loopctl("demo")
    assert result.returncode == 0
    for words in (
        "replay",
        "Everything is fixed",
        "marker was refused",
        "Ralph Loop: COMPLETE | Iteration: 3/10",
    ):
        assert words in result.stdout
    assert not list((box.base / "t").iterdir())
    wait_for(lambda: not box.processes(), 5)


def test_what_is_left_unjudged_is_named(box):
    install_typescript(box.root, 7)
    box.write({
        "tsconfig.json": tsconfig(include=["src"]), "src/a.ts": "export {};\n",
        "examples/tsconfig.json": tsconfig(),
    })  # fmt: skip
    said = box.start("--zero-errors", "--checker", "typescript")
    assert "an example, and not used: examples/tsconfig.json" in said


def test_one_package_without_typescript_does_not_switch_off_the_others(box):
    box.write(
        {f"{package}/{name}": text for package in ("web", "docs") for name, text in NO_TYPESCRIPT.items()}
    )
    install_typescript(box.root / "web", 7)
    box.write({"a.py": BAD})
    assert "--exclude docs/" in box.loopctl(*START).stderr
    assert box.status()["state"] == "none"


@pytest.mark.parametrize("lead", ["./", "/", "{root}/"])
def test_an_excluded_path_excludes_only_itself(box, lead):
    box.write(dict.fromkeys(("gen/a.js", "src/gen/a.js"), "eval(process.argv[2]);\n"))
    result = box.loopctl("check", "--json", "--exclude", lead.format(root=box.root) + "gen")
    assert [finding["path"] for finding in json.loads(result.stdout)["findings"]] == ["src/gen/a.js"]


def test_check_counts_errors_under_a_no_new_errors_setting(box):
    box.write({"a.py": BAD, ".loopctl.toml": 'no-new-errors = true\n[tool.loopctl]\ncheck = ["true"]\n'})
    assert box.loopctl("check").returncode == 1


def test_pyright_settings_with_a_byte_order_mark_are_named(box):
    box.write({"a.py": GOOD, "pyrightconfig.json": "\ufeff{}"})
    assert "byte order mark" in box.loopctl("check").stderr


def test_a_running_loop_goes_before_an_ended_one_in_a_plain_subfolder(box):
    box.write({"sub/a.txt": ""})
    box.start("--check", "false", task="old", cwd=box.root / "sub")
    box.loopctl("cancel-loop", cwd=box.root / "sub")
    box.start("--check", "false", task="new")
    assert box.status(cwd=box.root / "sub")["task"] == "new"
    box.stop()
    assert "Give a higher --max-iterations" in box.loopctl("resume", "-m", "1").stderr


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_task_file_in_utf16_without_a_mark(box, encoding):
    box.write({"task.txt": "Fix the caf\u00e9".encode(encoding)})
    box.loopctl("start-loop", "--task-file", "task.txt", "--check", "false")
    assert box.status()["task"] == "Fix the caf\u00e9"
