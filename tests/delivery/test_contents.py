"""A commit holds the accepted work and nothing else, or the run says what is missing."""

import os

import pytest

from tests.support.relay import PLAN, subjects, tick, uncommitted
from tests.support.repository import HOLD, LINES, TICK
from tests.support.sandbox import command_line
from tests.support.toolchains import from_the_system

GROW = "dd if=/dev/zero bs=1048576 count=51 2>/dev/null >>"


def replace(path, old, new):
    return f"sed 's/^{old}$/{new}/' {path} > $TMPDIR/new; cat $TMPDIR/new > {path}"


def test_the_users_staged_unstaged_and_untracked_changes_stay_theirs(repo, box):
    repo.start({"a": LINES, "b": LINES, "c": LINES}, ["#1 Alpha"])
    box.write({"a": LINES.replace("1", "staged"), "b": "staged\n", "mine": "draft\n"})
    repo.sh(f"git add a b; {replace('a', 5, 'unstaged')}")

    assert repo.run(f"{replace('a', 9, 'agent')}; rm c; mkdir d; echo new > 'd/*é'; {tick('#1')}") == 0

    assert (repo.committed("a"), repo.committed("c"), repo.committed("d/*é")) == (
        LINES.replace("9", "agent"),
        None,
        "new\n",
    )
    assert uncommitted(box) == ["MM a", "M  b", "?? mine"]
    assert repo.sh("git diff -U0 | grep '^[-+][^-+]'").split() == ["-5", "+unstaged"]
    assert subjects(box) == ["#1 Alpha"]
    assert "measured with changes that no commit holds: a, b, mine." in repo.said


@pytest.mark.parametrize("path", ["tracked", "untracked"])
def test_work_on_the_users_own_lines_is_named_until_they_commit_it(path, repo, box):
    repo.start({"tracked": LINES})
    box.write({path: LINES.replace("1", "user")})
    assert repo.run(f"{replace(path, 'user', 'both')}; echo b > b; {TICK}") == 1
    assert (repo.committed("b"), uncommitted(box)[0][3:]) == ("b\n", path)
    assert f"{path} is NOT committed: it also holds changes of yours" in repo.concerns()
    assert repo.go_on() == 1
    repo.sh(f"git add {path}; git commit -qm Mine")
    assert (repo.go_on(), box.status()["undelivered"]) == (0, [])


def test_filters_modes_links_and_by_products(repo, box):
    repo.start({"a": LINES, "b": LINES, "c": LINES})
    repo.sh("git config core.autocrlf true; rm a; git checkout -q a")
    work = r"printf 'one\r\n' > a; echo dist/ >> .gitignore; mkdir dist; touch dist/out"
    work += "; rm b; mkdir b; echo x > b/inner"
    assert repo.run(f"{work}; chmod +x c; ln -s a link; {TICK}") == 0
    assert (uncommitted(box), repo.concerns()) == ([], "[]")
    assert repo.sh("git ls-files").split() == [".gitignore", PLAN, "a", "b/inner", "c", "link"]
    assert repo.sh("git cat-file -s HEAD:a; git ls-tree HEAD c").split()[:2] == ["4", "100755"]


@pytest.mark.parametrize(
    "setting", ["git config core.autocrlf input", "echo '* text=auto' > .git/info/attributes"]
)
def test_a_file_that_was_committed_with_crlf_keeps_it(setting, repo):
    repo.start({"dos": LINES.replace("\n", "\r\n")})
    repo.sh(setting)
    assert repo.run(rf"printf '10\r\n' >> dos; {TICK}") == 0
    assert repo.sh("git show --numstat --format= HEAD -- dos").split() == ["1", "0", "dos"]


def test_index_flags_and_a_sparse_checkout_stay(repo, box):
    repo.start({"skipped": LINES, "assumed": LINES, "far/away": "far\n", "near/by": "near\n"})
    repo.sh("git sparse-checkout set near; git config sparse.expectFilesOutsideOfPatterns true")
    repo.sh("git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed")
    repo.sh(replace("skipped", 1, "local"))
    flags = repo.sh("git ls-files -v")
    assert repo.run(f"echo 10 >> skipped; echo 10 >> assumed; {TICK}") == 0
    assert (repo.sh("git ls-files -v"), uncommitted(box)) == (flags, [])
    assert [repo.committed(path) for path in ("skipped", "assumed", "far/away")] == [
        f"{LINES}10\n",
        f"{LINES}10\n",
        "far\n",
    ]
    assert repo.read("skipped").startswith("local")


def test_the_first_commit_needs_no_identity(repo, box):
    (box.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    repo.sh(f"git init -q; echo '- [ ] Alpha' > {PLAN}")
    assert repo.run(f"echo a > a; {TICK}") == 0
    assert (repo.sh("git log --format=%an"), uncommitted(box)) == ("loopctl\n", [])


def test_a_file_that_outgrows_snapshots_is_named_and_never_deleted(repo):
    repo.start({"data.bin": "small"})
    assert repo.run(f"{GROW} data.bin; {GROW} new.bin; {TICK}") == 1
    assert (repo.committed("data.bin"), repo.committed("new.bin")) == ("small", None)
    assert all(f"{name} is NOT committed: it is over 50 MB" in repo.said for name in ("data.bin", "new.bin"))
    repo.sh("rm new.bin; git commit -qam Mine")
    assert repo.go_on() == 0


def test_work_under_lfs_is_delivered_at_any_size(repo, box):
    from_the_system("git-lfs")
    repo.sh(f"git init -q -b main; git lfs install --local; git lfs track '*.bin'; {GROW} large.bin")
    repo.start({"small.bin": "small"})
    repo.add_remote()
    assert (
        repo.run(f"echo more | tee -a small.bin >> large.bin; {GROW} new.bin; {TICK}", flags=["--push"]) == 0
    )
    repo.sh("git clone -q ../remote ../clone; cd ../clone; git lfs install --local; git lfs pull")
    for name in ("small.bin", "large.bin", "new.bin"):
        assert repo.committed(name).startswith("version https://git-lfs")
        assert (box.base / "clone" / name).read_bytes() == (box.root / name).read_bytes()
    assert uncommitted(box) == []


@pytest.mark.parametrize(
    "hide",
    [
        "touch sub/CACHEDIR.TAG",
        pytest.param(
            "chmod 0 sub", marks=pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
        ),
    ],
)
def test_files_that_go_out_of_sight_are_not_taken_for_deleted(hide, repo):
    repo.start({"sub/a": "a\n"})
    assert (repo.run(f"{hide}; {TICK}"), repo.committed("sub/a")) == (1, "a\n")
    assert "sub/a is NOT committed" in repo.said


def test_work_in_a_submodule_is_delivered_once_its_remote_has_it(repo, box):
    repo.start()
    repo.sh("git init -q -b main ../lib; cd ../lib; echo old > l; git add l")
    repo.sh("cd ../lib; git commit -qm l; git checkout -q --detach")
    repo.sh("git -c protocol.file.allow=always submodule add -q -b main ../lib lib; git commit -qm Library")
    assert repo.run(f"echo new > lib/l; {TICK}") == 1
    assert "lib/l is NOT committed: it is in the submodule lib" in repo.concerns()
    repo.sh("git -C lib commit -qam new")
    assert repo.go_on() == 1
    repo.sh("git -C lib push -q")
    assert (repo.go_on(), uncommitted(box)) == (0, [])


def test_a_repository_that_the_agent_made_inside_the_project_is_named(repo):
    repo.start()
    assert repo.run(f"git init -q app; echo a > app/a; {TICK}") == 1
    repo.sh("rm -rf app/.git")
    assert (repo.go_on(), repo.committed("app/a")) == (0, "a\n")


def test_a_new_file_that_is_no_longer_ignored_is_work_and_an_old_one_is_the_users(repo, box):
    repo.start({".gitignore": "lib/\nnotes.txt\n"})
    box.write({"notes.txt": "for my eyes\n"})
    assert repo.run(f": > .gitignore; mkdir lib; echo new > lib/new; {TICK}") == 0
    assert (repo.committed("lib/new"), uncommitted(box)) == ("new\n", ["?? notes.txt"])
    assert "notes.txt" in repo.concerns()
    assert "for my eyes" not in box.loopctl("report", "--full").stdout


def test_work_that_a_new_ignore_rule_swallows_is_named(repo):
    repo.start()
    assert repo.run(f"echo lib/ >> .gitignore; mkdir lib; echo new > lib/new; {TICK}") == 1
    assert "lib/new is NOT committed: git ignores it" in repo.said
    repo.sh("git checkout -q HEAD~ -- .gitignore")
    assert (repo.go_on(), repo.committed("lib/new")) == (0, "new\n")


def test_a_file_that_the_agent_stops_tracking_leaves_the_commit_and_stays_on_disk(repo, box):
    repo.start({"local.cfg": "mine\n"})
    assert repo.run(f"echo local.cfg >> .gitignore; git rm -q --cached local.cfg; {TICK}") == 0
    assert (repo.committed("local.cfg"), repo.read("local.cfg"), uncommitted(box)) == (None, "mine\n", [])


def test_work_that_needs_the_users_uncommitted_file_is_no_success(repo, box):
    repo.start()
    box.write({"helper": "true\n"})
    assert (
        repo.run(f"ln -s helper a; {TICK}", flags=["--plan", PLAN, "--check", "test ! -L a || test -e a"])
        == 1
    )
    assert "A fresh clone does NOT pass: it lacks the uncommitted changes to helper." in repo.said
    repo.sh("git add helper; git commit -qm Helper")
    assert repo.go_on() == 0


def test_work_that_needs_a_new_file_under_an_old_ignore_rule_is_no_success(repo):
    repo.start({".gitignore": "build/\n"})
    work = f"mkdir -p src/build; touch src/build/steps; ln -s src/build/steps a; {TICK}"
    assert repo.run(work, flags=["--plan", PLAN, "--check", "test ! -L a || test -e a"]) == 1
    assert "it lacks the uncommitted changes to src/build/steps." in repo.said
    repo.sh("git add -f src/build/steps; git commit -qm Steps")
    assert repo.go_on() == 0


def test_a_folders_name_does_not_make_work_a_by_product(repo, box):
    repo.start({".gitignore": "build/\n"})
    box.write({"build/old.o": "built", "cache/store": "mine\n"})
    assert repo.run(f"echo '*.o' > .gitignore; touch build/release; echo more >> cache/store; {TICK}") == 1
    assert (repo.committed("build/release"), box.status()["undelivered"][0].split()[0]) == ("", "cache/store")


def test_a_new_run_delivers_what_the_last_one_could_not(repo, box):
    repo.start()
    assert repo.run(f"echo a > a; touch .git/index.lock; {TICK}", "touch b; echo '<loopctl:done />'") == 1
    assert "index.lock exists" in repo.concerns()
    repo.sh("rm .git/index.lock")
    assert (repo.relay.run(), repo.committed("a"), uncommitted(box)) == (0, "a\n", [])


@pytest.mark.parametrize("line", ["loopctl run {} > night.log 2>&1", "loopctl run {} | tee night.log"])
def test_the_runs_own_log_is_no_work(line, repo, box):
    repo.start()
    repo.sh(line.format("--no-plan --task Think. --agent-command 'echo Thinking.'") + " || true")
    assert (box.ending(), subjects(box)) == (("stagnated", 3), [])
    assert "Iteration 1/" in repo.read("night.log")


def test_a_branch_that_tracks_another_is_pushed_under_its_own_name(repo):
    repo.start()
    repo.add_remote()
    repo.sh("git checkout -q -b feature --track origin/main")
    assert repo.run(f"echo a > a; {TICK}", flags=["--push"]) == 0
    assert (repo.committed("a", "origin/feature"), repo.committed("a", "origin/main")) == ("a\n", None)
    assert repo.sh("git rev-parse --abbrev-ref @{upstream}") == "origin/main\n"


@pytest.mark.parametrize(
    ("operation", "command"),
    [
        ("merge", "git merge other"),
        ("rebase", "git rebase other"),
        ("cherry-pick", "git cherry-pick other"),
        ("bisect", "git bisect start"),
    ],
)
def test_no_loop_starts_in_the_middle_of_an_operation(operation, command, repo, box):
    repo.start({"a": "a\n"})
    repo.sh("git checkout -qb other; echo b > a; git commit -qam b")
    repo.sh("git checkout -q main; echo c > a; git commit -qam c")
    repo.sh(f"{command} || true")
    assert (repo.run(TICK), repo.relay.agents) == (1, 0)
    assert f"a {operation} is under way" in repo.said
    assert f"a {operation} is under way" in box.loopctl("start-loop", "--task", "Go.").stderr


def test_a_child_without_session_parent_or_environment_is_ended_too(repo, box):
    repo.start()
    script = (
        'os.setsid(); os.fork() or os.execve("/bin/sleep", ["sleep", "600"], {"HOME": os.getenv("HOME")})'
    )
    escape = f"python -c 'import os; {script}' >/dev/null 2>&1"
    repo.hold(f"{escape}; {HOLD}; echo a > a; {TICK}", flags=["--plan", PLAN, "--check", escape])
    assert ["sleep", "600"] in map(command_line, box.processes())
    assert repo.let_go() == 0
    assert ["sleep", "600"] not in map(command_line, box.processes())
