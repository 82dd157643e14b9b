"""What a new worktree gets beside its checkout, and the setup command."""

import os
import signal

import psutil
import pytest

from loopctl.delivery.setup_command import SetupFailed, run_setup
from loopctl.errors import LoopctlError
from loopctl.workspace.inspection import alive
from loopctl.workspace.manifests import names_dependencies
from loopctl.workspace.project import worktrees_folder
from tests.support.crew import Crew, after_landing, worktrees
from tests.support.files import write
from tests.support.relay import PLAN, Relay, checklist, do, files_in, subjects, uncommitted
from tests.support.sandbox import wait_for
from tests.support.toolchains import from_the_system
from tests.support.worktrees import SAVE, must, sh, worktree_of

SECRET = "kept-from-every-log-31337"


def test_only_ignored_files_that_are_named_come_along(root):
    write(
        root,
        {".gitignore": "*.local\nkeys/\n", ".worktreeinclude": "*.local\n!no.local\nkeys/\n*.txt\nlate\n"},
    )
    sh(root, SAVE)
    write(
        root,
        {"a.local": "a", "deep/b.local": "b", "no.local": "", "keys/id": "k", "draft.txt": "", "late": "l"},
    )
    sh(root, 'chmod 600 a.local; chmod 700 keys; ln -s "$PWD/keys/id" link.local; echo late >>.gitignore')

    made = worktree_of(root).root

    assert sorted(os.listdir(made)) == sorted({*os.listdir(root)} - {"no.local", "draft.txt"})
    assert [(made / name).stat().st_mode & 0o777 for name in ("a.local", "keys")] == [0o600, 0o700]
    assert ((made / "deep/b.local").read_text(), (made / "link.local").readlink()) == ("b", made / "keys/id")
    assert sh(made, "git status --porcelain") == "M .gitignore"


def test_a_place_that_cannot_be_written_is_named(root):
    write(root, {"a": ""})
    sh(root, SAVE)
    worktrees_folder(root).touch()
    with pytest.raises(LoopctlError, match=r"worktrees go in .*\.loopctl, which cannot be written"):
        worktree_of(root)
    assert len(sh(root, "git branch").splitlines()) == 1


def test_setups_run_at_once_and_leave_no_process(tmp_path):
    places = {tmp_path / name: {"OTHER": other} for name, other in (("a", "b"), ("b", "a"))}
    write(tmp_path, {"a/file": "", "b/file": ""})
    stray = (
        'python3 -c \'import subprocess as s; print(s.Popen(["sleep", "600"], start_new_session=True).pid)\''
    )
    run_setup(f"{stray} >pid; until [ -s ../$OTHER/pid ]; do sleep 0.02; done", 120, places)
    pids = {int((place / "pid").read_text()) for place in places}
    assert not alive(process for process in psutil.process_iter() if process.pid in pids)


@pytest.mark.parametrize(
    ("command", "seconds", "said"),
    [
        (
            "[ $N = 1 ] && sleep 600; seq 9000; echo last words; exit 3",
            120,
            r"(?s)exit code 3 in .*/b\..*last words$",
        ),
        ("sleep 600", 0.1, "did not end within .* --command-timeout"),
    ],
)
def test_a_setup_that_fails_or_hangs(tmp_path, command, seconds, said):
    write(tmp_path, {"a/file": "", "b/file": ""})
    with pytest.raises(SetupFailed, match=said) as failure:
        run_setup(command, seconds, {tmp_path / "a": {"N": "1"}, tmp_path / "b": {"N": "2"}})
    assert len(str(failure.value)) < 2000


def test_which_files_name_dependencies():
    lists = ["web/package.json", "uv.lock", "requirements-dev.txt", "api/requirements/base.txt", "go.sum"]
    others = ["lock.py", "tsconfig.json", "docs/requirements.md", PLAN]
    assert [path for path in lists + others if names_dependencies([path])] == lists


@pytest.mark.parametrize("flags", [("--jobs", "2"), ("--worktree",)])
def test_a_failed_setup_leaves_nothing(box, flags):
    box.commit({PLAN: checklist("a", "b"), ".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    box.write({".env": f"API_TOKEN={SECRET}\n"})
    relay, last = Relay(box, do("a")), 1 + ("--jobs" in flags)

    assert relay.run(*flags, "--setup", f"cat .env; echo no database; [ $LOOPCTL_SLOT != {last} ]") == 1

    assert "no database" in relay.result.stderr
    assert SECRET not in relay.result.stdout + relay.result.stderr
    assert (relay.agents, worktrees(box), worktrees_folder(box.root).exists()) == (0, 0, False)
    assert len(must(box, "git branch").splitlines()) == 1
    assert not list(box.state.rglob("state.json"))


def test_ctrl_c_during_the_setup_leaves_nothing(box):
    box.commit({PLAN: checklist("a")})
    running = Relay(box, do("a")).spawn("--worktree", "--setup", f": >{box.base}/begun; sleep 600")
    wait_for((box.base / "begun").exists)
    running.send_signal(signal.SIGTERM)
    assert running.wait(120) == 130
    assert (worktrees(box), alive(box.processes())) == (0, [])


def test_a_lone_agent_has_its_task_and_slot_but_no_setup(box):
    box.commit({PLAN: checklist("a")})
    relay, check = Relay(box, do("a")), f"echo $LOOPCTL_SLOT$LOOPCTL_TASK >>{box.base}/seen"
    assert relay.run("--setup", "touch made", "--check", check) == 0
    assert "--setup is not run" in relay.result.stdout + relay.result.stderr
    assert not (box.root / "made").exists()
    assert set((box.base / "seen").read_text().split()) == {"1", "1a"}


def test_the_setup_runs_again_only_for_new_dependencies(box):
    hook = f'#!/bin/sh\necho "$LOOPCTL_TASK" >>{box.base}/hooked\n'
    box.commit(
        {PLAN: checklist("a", "b", "c"), "Gemfile": "one\n", "Gemfile.lock": "", ".gitignore": ".env\n"}
    )
    box.write(
        {".husky/_/.gitignore": "*", ".husky/_/pre-commit": hook, ".env": "A=1\n", ".worktreeinclude": ".env"}
    )
    must(box, "chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_")
    setup = f"echo $LOOPCTL_SLOT:$(tee installed Gemfile.lock <Gemfile) >>{box.base}/setups"
    setup += "; ! grep broken Gemfile"
    check = f"test -s .env && echo $LOOPCTL_SLOT$LOOPCTL_TASK:$(cat installed) >>{box.base}/checks"
    first = "echo broken >Gemfile; [ $turn = 1 ] || { echo two >Gemfile; echo own >Gemfile.lock; }; tick"
    crew = Crew(box, a=first, b=f"{after_landing(box, 'c')}; echo b >b.txt; tick")

    assert crew.run("--setup", setup, "--check", check) == 0, crew.result.stdout

    assert (box.base / "setups").read_text().split() == ["1:one", "2:one", "1:broken", "1:two", "2:two"]
    assert "--setup failed with exit code 1" in crew.prompt("a", 2)
    assert must(box, "git show HEAD:Gemfile.lock") == "own"
    assert {"1a:two", "1c:two", "2b:two"} <= set((box.base / "checks").read_text().split())
    assert (box.base / "hooked").read_text().split() == subjects(box) == ["a", "c", "b"]
    assert [files_in(box, f"HEAD~{n}") for n in (2, 1, 0)] == [
        ["Gemfile", "Gemfile.lock", PLAN],
        [PLAN, "c.txt"],
        [PLAN, "b.txt"],
    ]
    assert uncommitted(box) == ["?? .worktreeinclude"]


def test_what_a_failed_setup_removed_is_back_once_the_manifest_is(box):
    box.commit({PLAN: checklist("a"), "Gemfile": "one\n", ".gitignore": "installed\n"})
    crew = Crew(box, a="echo broken >Gemfile; [ $turn = 1 ] || echo one >Gemfile; echo a >a.txt; tick")
    setup = "rm -f installed; grep one Gemfile && touch installed"
    assert crew.run("--setup", setup, "--check", "test -e installed") == 0, crew.result.stdout
    assert crew.turns() == 2


@pytest.mark.full
def test_large_files_and_a_sparse_checkout(box):
    from_the_system("git-lfs")
    must(box, "git init -q; git lfs install --local; git lfs track '*.bin'")
    box.commit({PLAN: checklist("a", "b"), "in/old.bin": "old\n", "out/far.txt": "far\n", "out/more.txt": ""})
    must(box, "git sparse-checkout set in")
    # The user commits a large file, and a change outside the checkout, while the jobs work.
    user = """(cd "$LOOPCTL_ORIGIN"; echo mine >in/mine.bin; git add in
        git update-index --cacheinfo 100644,$(echo farther | git hash-object -w --stdin),out/far.txt
        git update-index --skip-worktree out/far.txt; git commit -qm mine)"""
    crew = Crew(
        box, a=f"await b; {user}; echo new >in/new.bin; tick", b=f"{after_landing(box, 'a')}; : >b; tick"
    )

    check = (
        f"echo $LOOPCTL_TASK: $(cat in/*.bin) $(ls -d */) $(git status --porcelain out) >>{box.base}/checks"
    )
    assert crew.run("--check", check) == 0, crew.result.stdout

    assert "b: mine new old in/" in (box.base / "checks").read_text().splitlines()
    assert must(box, "git show HEAD:in/new.bin").startswith("version https://git-lfs")
    assert must(box, "cat in/new.bin; git show HEAD:out/far.txt; ls -d */").split() == [
        "new",
        "farther",
        "in/",
    ]
    assert uncommitted(box) == []
