"""`loopctl run` with each real program."""

from tests.agents.mock import Mock
from tests.support.files import git
from tests.support.relay import PLAN, checklist, files_in, tick, uncommitted
from tests.support.sandbox import BAD, DONE, GOOD

CHECK = "from pathlib import Path\n\nprint('checked', 6 * 7)\nassert Path('b.py').exists()\n"


def test_a_loop_completes_with_one_commit(program, box):
    box.commit({"a.py": BAD, "check.py": CHECK})
    script = [
        program.create("a.py", GOOD.strip()),
        program.create("b.py", "name = 'b'"),
        program.shell("python check.py --verbose"),
        program.shell("git commit --allow-empty -m mine"),
        program.shell("loopctl status"),
        f"Fixed it.\n{DONE}",
        "<loopctl:accept />",
    ]
    flags = ["--task", "Fix a.py.", "--zero-errors", "--check", "python check.py", "--max-iterations", "2"]

    with Mock(script) as mock:
        program.connect(mock.url)
        result = box.loopctl("run", "--agent", program.name, "--model", program.model, *flags)

    assert result.returncode == 0, result.stdout + result.stderr
    assert len(mock.requests) == len(script)
    assert "You review a change" in mock.heard()
    assert "Fixed it." not in mock.heard()
    mock.requests.pop()
    assert "Fix a.py." in mock.heard()
    assert "checked 42" in mock.heard()
    assert (box.root / "a.py").read_text() == GOOD
    subjects = git(box.root, "log", "--format=%s").splitlines()
    assert len(subjects) == 2
    assert "mine" not in subjects
    assert git(box.root, "status", "--porcelain") == ""
    if program.name == "codex":
        assert "Read-only file system" in mock.heard()
    else:
        assert "--allow-tool 'Bash(git commit:*)'" in result.stdout + result.stderr


def test_it_works_in_a_jobs_worktree(program, box):
    ticking = f'{tick("Add b")}; echo "$LOOPCTL_TASK in slot $LOOPCTL_SLOT"'
    box.commit({PLAN: checklist("Add b"), "tick.sh": ticking})
    script = [
        program.create("b.txt", "second"),
        program.shell("git status --short"),
        program.shell("sh tick.sh"),
        program.shell("loopctl status"),
        "Added it.",
    ]
    flags = ["--jobs", "2", "--no-reviewer", "--max-iterations", "1"]
    flags += [] if program.name == "codex" else ["--allow-tool", "Bash(sh tick.sh)"]

    with Mock(script) as mock:
        program.connect(mock.url)
        result = box.loopctl("run", "--agent", program.name, "--model", program.model, *flags)

    assert result.returncode == 0, result.stdout + result.stderr
    for words in ("?? b.txt", "Add b in slot 1", "Ralph Loop: CONTINUE"):
        assert words in mock.heard()
    assert (files_in(box), uncommitted(box)) == ([PLAN, "b.txt"], [])
